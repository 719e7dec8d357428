/* Operations whose result is a view of their one operand: its cells, taken at even steps along each
 * axis. Each only plans its view. The result is a copy, and always an array. */
#include "prim/array/move.h"
#include "prim/array/sweep.h"

enum { X, OPERAND_COUNT };

typedef struct {
    extent shape;        /* That of the result. */
    sweep_cursor source; /* It finds the operand's cells during a sweep over the result. */
} array_view;

/* Fills in the view of an operand with the extent `from`. Returns NULL or a failure. */
typedef sn_value *(*view_planner)(const sn_value *params, const extent *from, array_view *view);

static sn_value *plan_view(const sn_eqn *eqn, sn_value *const *in, view_planner plan,
                           array_view *view) {
    *view = (array_view){0};
    extent from = number_extent(in[X]);
    from.is_array = true;
    return plan(eqn->params, &from, view);
}

static sn_type *view_type(const sn_eqn *eqn, sn_value *const *in, view_planner plan) {
    array_view view;
    sn_value *failure = plan_view(eqn, in, plan, &view);
    if (failure != NULL)
        return failure;
    return extent_type(&view.shape, number_cell_type(in[X]));
}

static sn_value *copy_view(const sn_eqn *eqn, sn_value *const *in, view_planner plan, sn_type *type,
                           sn_cell *out) {
    array_view view;
    sn_value *failure = plan_view(eqn, in, plan, &view);
    if (failure != NULL)
        return failure;

    move_source source = move_source_of(eqn, in[X], type);
    sweep cells = {.space = view.shape};
    const sweep_cursor *in_source = sweep_add_cursor(&cells, view.source);
    size_t count = extent_cells(&view.shape);
    for (size_t i = 0; i < count; i++) {
        out[i] = read_moved(&source, in_source->cell);
        sweep_step(&cells);
    }
    return NULL;
}

/* ---- reshape (x) {shape}: the same cells in the same order ---- */

static sn_value *cannot_take_shape(const extent *from, const extent *to) {
    return sn_fail(SN_FAULT_VALUE, "an array of shape %s cannot take the shape %s",
                   SHOW_EXTENT(from), SHOW_EXTENT(to));
}

static sn_value *plan_reshape(const sn_value *params, const extent *from, array_view *view) {
    sn_value *failure = read_extent_param(params, "shape", &view->shape);
    if (failure != NULL)
        return failure;
    if (extent_cells(from) != extent_cells(&view->shape))
        return cannot_take_shape(from, &view->shape);
    view->source = cursor_over(&view->shape, &view->shape);
    return NULL;
}

static sn_type *reshape_result(const sn_eqn *eqn, sn_value *const *in) {
    return view_type(eqn, in, plan_reshape);
}

static sn_value *reshape_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    return copy_view(eqn, in, plan_reshape, type, out);
}

number_op reshape_op = {
    .prim = {.name = "reshape", OP_RULES, MOVE_RULES},
    .arity = OPERAND_COUNT,
    .result = reshape_result,
    .fill = reshape_fill,
};

/* ---- broadcast (x) {shape}: the cells, repeated to fill the shape ---- */

static bool broadcasts_to(const extent *from, const extent *to) {
    extent both = *from;
    return extent_broadcast(&both, to) && same_dims(&both, to);
}

static sn_value *plan_broadcast(const sn_value *params, const extent *from, array_view *view) {
    sn_value *failure = read_extent_param(params, "shape", &view->shape);
    if (failure != NULL)
        return failure;
    if (!broadcasts_to(from, &view->shape))
        return cannot_take_shape(from, &view->shape);
    view->source = cursor_over(&view->shape, from);
    return NULL;
}

static sn_type *broadcast_result(const sn_eqn *eqn, sn_value *const *in) {
    return view_type(eqn, in, plan_broadcast);
}

static sn_value *broadcast_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type,
                                sn_cell *out) {
    return copy_view(eqn, in, plan_broadcast, type, out);
}

number_op broadcast_op = {
    .prim = {.name = "broadcast", OP_RULES, MOVE_RULES},
    .arity = OPERAND_COUNT,
    .result = broadcast_result,
    .fill = broadcast_fill,
};

/* ---- transpose (x) {axes}: axis i of the result is axis `axes[i]` of x ---- */

/* Whether `order` lists each of `rank` axes once. */
static bool is_order_of_axes(const extent *order, size_t rank) {
    if (order->rank != rank)
        return false;
    bool seen[MAX_RANK] = {false};
    for (size_t i = 0; i < rank; i++) {
        size_t axis = order->dims[i];
        if (axis >= rank || seen[axis])
            return false;
        seen[axis] = true;
    }
    return true;
}

static sn_value *plan_transpose(const sn_value *params, const extent *from, array_view *view) {
    extent order;
    sn_value *failure = read_extent_param(params, "axes", &order);
    if (failure != NULL)
        return failure;
    if (!is_order_of_axes(&order, from->rank))
        return sn_fail(SN_FAULT_VALUE, "%s is no order of the axes of the shape %s",
                       SHOW_EXTENT(&order), SHOW_EXTENT(from));

    sweep_cursor unmoved = cursor_over(from, from);
    view->shape = *from;
    for (size_t i = 0; i < from->rank; i++) {
        size_t axis = order.dims[i];
        view->shape.dims[i] = from->dims[axis];
        view->source.strides[i] = unmoved.strides[axis];
    }
    return NULL;
}

static sn_type *transpose_result(const sn_eqn *eqn, sn_value *const *in) {
    return view_type(eqn, in, plan_transpose);
}

static sn_value *transpose_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type,
                                sn_cell *out) {
    return copy_view(eqn, in, plan_transpose, type, out);
}

number_op transpose_op = {
    .prim = {.name = "transpose", OP_RULES, MOVE_RULES},
    .arity = OPERAND_COUNT,
    .result = transpose_result,
    .fill = transpose_fill,
};

/* ---- slice (x) {axis, start, count, step}: `count` places along one axis ---- */

typedef struct {
    int64_t axis;
    int64_t start;
    int64_t count;
    int64_t step; /* It may be negative. */
} slice_params;

static slice_params read_slice_params(const sn_value *params) {
    return (slice_params){
        .axis = sn_as_int(sn_field(params, "axis")),
        .start = sn_as_int(sn_field(params, "start")),
        .count = sn_as_int(sn_field(params, "count")),
        .step = sn_as_int(sn_field(params, "step")),
    };
}

static bool is_within(int64_t place, size_t size) { return place >= 0 && (size_t)place < size; }

static bool stays_within(slice_params slice, size_t size) {
    if (slice.count == 0)
        return true;
    if (slice.count < 0)
        return false;
    arithmetic_fault fault = ARITHMETIC_OK;
    int64_t distance = checked_mul(slice.count - 1, slice.step, &fault);
    int64_t last = checked_add(slice.start, distance, &fault);
    return fault == ARITHMETIC_OK && is_within(slice.start, size) && is_within(last, size);
}

static sn_value *plan_slice(const sn_value *params, const extent *from, array_view *view) {
    slice_params slice = read_slice_params(params);
    sn_value *failure = missing_axis(from, slice.axis);
    if (failure != NULL)
        return failure;
    size_t axis = (size_t)slice.axis;
    if (!stays_within(slice, from->dims[axis]))
        return sn_fail(SN_FAULT_INDEX, "the slice leaves axis %zu of the shape %s", axis,
                       SHOW_EXTENT(from));

    view->shape = *from;
    view->shape.dims[axis] = (size_t)slice.count;
    view->source = cursor_over(from, from);
    view->source.cell = (size_t)slice.start * view->source.strides[axis];
    view->source.strides[axis] *= (size_t)slice.step;
    return NULL;
}

static sn_type *slice_result(const sn_eqn *eqn, sn_value *const *in) {
    return view_type(eqn, in, plan_slice);
}

static sn_value *slice_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    return copy_view(eqn, in, plan_slice, type, out);
}

number_op slice_op = {
    .prim = {.name = "slice", OP_RULES, MOVE_RULES},
    .arity = OPERAND_COUNT,
    .result = slice_result,
    .fill = slice_fill,
};
