/* Operations that move cells about. They share their derivative rules: applied to the cells'
 * numbers, an operation tells where each cell comes from, and feedback follows those places. */
#include "prim/array/number.h"

/* The param `name`, a tuple of sizes or axes. */
static sn_value *read_extent(const sn_eqn *eqn, const char *name, extent *e) {
    const sn_value *dims = sn_field(eqn->params, name);
    bool valid = dims && is_container(dims) && dims->length <= MAX_RANK;
    *e = (extent){.rank = valid ? dims->length : 0, .is_array = true};
    for (size_t i = 0; i < e->rank; i++) {
        valid &= dims->items[i]->kind == SN_INT && dims->items[i]->integer >= 0;
        e->dims[i] = (size_t)sn_as_int(dims->items[i]);
    }
    return valid ? NULL
                 : sn_fail(SN_FAULT_VALUE, "%s must be at most %d ints, none negative, not %s",
                           name, MAX_RANK, dims ? SHOW(dims) : "missing");
}

static int64_t int_param(const sn_eqn *eqn, const char *name) {
    return sn_as_int(sn_field(eqn->params, name));
}

static size_t axis_of(const sn_eqn *eqn) { return (size_t)int_param(eqn, "axis"); }

static sn_value *missing_axis(const sn_eqn *eqn, extent e) {
    return axis_of(eqn) < e.rank ? NULL
                                 : sn_fail(SN_FAULT_VALUE, "the shape %s has no axis %lld",
                                           SHOW_EXTENT(e), (long long)int_param(eqn, "axis"));
}

/* How many cells the axes from `from` up to `to` span. */
static size_t span(const extent *e, size_t from, size_t to) {
    size_t count = 1;
    for (; from < to; from++)
        count *= e->dims[from];
    return count;
}

/* ---- Views: each turns a sweep over its operand into one over the cells that it takes ---- */

/* reshape (x) {shape} and broadcast (x) {shape} */
static sn_value *shape_view(const sn_eqn *eqn, sweep *s) {
    extent from = s->space, both = from;
    *s = (sweep){0};
    sn_value *failure = read_extent(eqn, "shape", &s->space);
    if (failure)
        return failure;
    bool reshapes = op_of(eqn) == &reshape_op;
    bool fits = reshapes ? extent_cells(&from) == extent_cells(&s->space)
                         : extent_broadcast(&both, s->space) && both.rank == s->space.rank;
    for (size_t axis = 0; fits && !reshapes && axis < both.rank; axis++)
        fits = both.dims[axis] == s->space.dims[axis];
    if (!fits)
        return sn_fail(SN_FAULT_VALUE, "an array of shape %s cannot take the shape %s",
                       SHOW_EXTENT(from), SHOW_EXTENT(s->space));
    sweep_add(s, reshapes ? s->space : from);
    return NULL;
}

/* transpose (x) {axes} */
static sn_value *transpose_view(const sn_eqn *eqn, sweep *s) {
    extent axes;
    sn_value *failure = read_extent(eqn, "axes", &axes);
    const sweep from = *s;
    unsigned seen = 0;
    for (size_t i = 0; i < axes.rank && axes.dims[i] < from.space.rank; i++) {
        seen |= 1U << axes.dims[i];
        s->space.dims[i] = from.space.dims[axes.dims[i]];
        s->strides[0][i] = from.strides[0][axes.dims[i]];
    }
    if (failure || (axes.rank == from.space.rank && seen + 1 == 1U << axes.rank))
        return failure;
    return sn_fail(SN_FAULT_VALUE, "%s is no order of the axes of the shape %s", SHOW_EXTENT(axes),
                   SHOW_EXTENT(from.space));
}

/* slice (x) {axis, start, count, step} */
static sn_value *slice_view(const sn_eqn *eqn, sweep *s) {
    sn_value *failure = missing_axis(eqn, s->space);
    if (failure)
        return failure;
    size_t axis = axis_of(eqn), size = s->space.dims[axis];
    int64_t start = int_param(eqn, "start"), count = int_param(eqn, "count");
    int64_t step = int_param(eqn, "step");
    const char *fault = NULL;
    int64_t last =
        count > 0 ? checked_add(start, checked_mul(count - 1, step, &fault), &fault) : -1;
    if (count && (fault || (size_t)start >= size || (size_t)last >= size))
        return sn_fail(SN_FAULT_INDEX, "the slice leaves axis %zu of the shape %s", axis,
                       SHOW_EXTENT(s->space));
    s->space.dims[axis] = (size_t)count;
    s->at[0] = (size_t)start * s->strides[0][axis];
    s->strides[0][axis] *= (size_t)step;
    return NULL;
}

static sn_value *view_of(const sn_eqn *eqn, sn_value *operand, sweep *s) {
    *s = (sweep){number_extent(operand)};
    s->space.is_array = true;
    sweep_add(s, s->space);
    if (op_of(eqn) == &slice_op)
        return slice_view(eqn, s);
    return op_of(eqn) == &transpose_op ? transpose_view(eqn, s) : shape_view(eqn, s);
}

static sn_type *view_result(const sn_eqn *eqn, sn_value *const *in) {
    sweep s;
    sn_value *failure = view_of(eqn, in[0], &s);
    return failure ? failure : extent_type(&s.space, widest_cell(TYPE_BOOL, in, 1));
}

static sn_value *view_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    sweep s;
    view_of(eqn, in[0], &s);
    bool real = type_cell(type) == TYPE_FLOAT;
    for (size_t i = 0, count = extent_cells(&s.space); i < count; i++, sweep_step(&s))
        out[i] = cell_at(in[0], s.at[0], real);
    return NULL;
}

/* ---- iota () {shape}: the cells' numbers ---- */

static sn_type *iota_result(const sn_eqn *eqn, sn_value *const *in) {
    (void)in;
    extent e;
    sn_value *failure = read_extent(eqn, "shape", &e);
    return failure ? failure : extent_type(&e, TYPE_INT);
}

static sn_value *iota_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)eqn, (void)in;
    extent e = extent_of(type);
    for (size_t i = extent_cells(&e); i--;)
        out[i].integer = (int64_t)i;
    return NULL;
}

/* ---- gather (x, indices) {axis}: the indices' axes take the place of that one ---- */

static sn_type *gather_result(const sn_eqn *eqn, sn_value *const *in) {
    extent from = number_extent(in[0]), indices = number_extent(in[1]), e = from;
    sn_value *failure = missing_axis(eqn, from);
    if (failure)
        return failure;
    if (type_cell(number_type(in[1])) != TYPE_INT)
        return sn_fail(SN_FAULT_TYPE, "an index must be an int, not %s", SHOW(number_type(in[1])));
    if (from.rank - 1 + indices.rank > MAX_RANK)
        return sn_fail(SN_FAULT_VALUE, "an array may have at most %d axes", MAX_RANK);
    e.rank = axis_of(eqn);
    for (size_t axis = 0; axis < indices.rank; axis++)
        e.dims[e.rank++] = indices.dims[axis];
    for (size_t axis = axis_of(eqn) + 1; axis < from.rank; axis++)
        e.dims[e.rank++] = from.dims[axis];
    return extent_type(&e, widest_cell(TYPE_BOOL, in, 1));
}

static sn_value *gather_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    extent from = number_extent(in[0]), indices = number_extent(in[1]);
    size_t axis = axis_of(eqn), size = from.dims[axis], count = extent_cells(&indices);
    size_t outer = span(&from, 0, axis), inner = span(&from, axis + 1, from.rank);
    bool real = type_cell(type) == TYPE_FLOAT;
    for (size_t i = 0; i < count; i++) {
        int64_t index = cell_at(in[1], i, false).integer;
        size_t row = (size_t)index + (index < 0 ? size : 0);
        if (row >= size)
            return sn_fail(SN_FAULT_INDEX,
                           "index %lld is out of range for axis %zu of the shape %s",
                           (long long)index, axis, SHOW_EXTENT(from));
        for (size_t o = 0; o < outer; o++)
            for (size_t k = 0; k < inner; k++)
                out[(o * count + i) * inner + k] =
                    cell_at(in[0], (o * size + row) * inner + k, real);
    }
    return NULL;
}

/* ---- concatenate (arrays) {axis} ---- */

static sn_type *concatenate_result(const sn_eqn *eqn, sn_value *const *in) {
    extent first = number_extent(in[0]), whole = first;
    sn_value *failure = missing_axis(eqn, first);
    if (failure)
        return failure;
    for (size_t i = 1, along = axis_of(eqn); i < eqn->in_count; i++) {
        extent part = number_extent(in[i]);
        bool fits = part.rank == first.rank;
        for (size_t axis = 0; fits && axis < part.rank; axis++)
            fits = axis == along || part.dims[axis] == first.dims[axis];
        if (!fits ||
            __builtin_add_overflow(whole.dims[along], part.dims[along], &whole.dims[along]))
            return sn_fail(SN_FAULT_VALUE, "the shapes %s and %s do not join along axis %zu",
                           SHOW_EXTENT(first), SHOW_EXTENT(part), along);
    }
    return extent_type(&whole, widest_cell(TYPE_BOOL, in, eqn->in_count));
}

static sn_value *concatenate_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type,
                                  sn_cell *out) {
    extent whole = extent_of(type);
    size_t axis = axis_of(eqn), inner = span(&whole, axis + 1, whole.rank);
    bool real = type_cell(type) == TYPE_FLOAT;
    for (size_t o = 0, outer = span(&whole, 0, axis); o < outer; o++)
        for (size_t i = 0; i < eqn->in_count; i++)
            for (size_t k = 0, size = type_dim(number_type(in[i]), axis) * inner; k < size; k++)
                *out++ = cell_at(in[i], o * size + k, real);
    return NULL;
}

/* ---- pick and scatter_add (feedback, places) {about}: each undoes the other's direction ---- */

static sn_type *placed_result(const sn_eqn *eqn, sn_value *const *in) {
    (void)in;
    return derivative_type(eqn);
}

static sn_value *placed_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    bool picks = op_of(eqn) == &pick_op;
    extent given = number_extent(in[0]), made = extent_of(type), places = number_extent(in[1]);
    size_t count = extent_cells(&places), size = extent_cells(picks ? &given : &made);
    bool fits =
        type_cell(number_type(in[1])) == TYPE_INT && count == extent_cells(picks ? &made : &given);
    for (size_t i = 0; fits && i < count; i++) {
        size_t place = (size_t)cell_at(in[1], i, false).integer;
        if ((fits = place < size))
            out[picks ? i : place].real += cell_at(in[0], picks ? place : i, true).real;
    }
    return fits ? NULL
                : sn_fail(SN_FAULT_VALUE, "a derivative of shape %s does not lead to the shape %s",
                          SHOW_EXTENT(given), SHOW_EXTENT(made));
}

static sn_value *placed_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *passed = passed_feedback(eqn, in[0]);
    return passed ? passed : op_eval(eqn, in);
}

/* ---- The rules ---- */

static sn_value *emit_placed(derivation *d, number_op *op, sn_value *feedback, sn_value *places,
                             sn_value *to) {
    return emit1(d->b, &op->prim, VALUES(feedback, places), about_params(d->b, sn_type_of(to)));
}

static sn_value *emit_numbers(derivation *d, sn_value *like) {
    sn_type *type = number_type(like);
    values dims =
        type_rank(type) ? values_slice(items_of(type->aux), 1, type_rank(type) + 1) : (values){0};
    sn_value *params = builder_take(d->b, sn_build("{s:v}", "shape", tuple_of(d->b, dims)));
    return emit1(d->b, &iota_op.prim, (values){0}, params);
}

/* For each cell of the result, the place in the first operand that it comes from. */
static sn_value *emit_sources(derivation *d) {
    values in = values_concat(d->b->pool, VALUES(emit_numbers(d, values_get(d->in, 0))),
                              values_slice(d->in, 1, d->in.count));
    return emit1(d->b, d->eqn->prim, in, d->eqn->params);
}

static void set_derived(derivation *d, size_t i, sn_value *feedback) {
    if (i < d->derived.count)
        d->derived.items[i] = feedback;
}

static passage move_passes(const sn_eqn *eqn, size_t operand) {
    return !operand ? PASSES_ALL : op_of(eqn) == &gather_op ? PASSES_STEERING : PASSES_NOTHING;
}

static void move_push(derivation *d) {
    sn_value *result = primal(d);
    set_derived(d, 0, emit_placed(d, &pick_op, values_get(d->given, 0), emit_sources(d), result));
}

static void move_pull(derivation *d) {
    sn_value *feedback = values_get(d->given, 0);
    if (d->wanted[0])
        set_derived(
            d, 0, emit_placed(d, &scatter_add_op, feedback, emit_sources(d), values_get(d->in, 0)));
    if (d->in.count > 1 && d->wanted[1])
        set_derived(
            d, 1,
            emit_scale(d->b, feedback, sn_zero(TYPE_FLOAT), sn_type_of(values_get(d->in, 1))));
}

static void placed_push(derivation *d) {
    sn_value *result = primal(d);
    set_derived(d, 0,
                emit_placed(d, (number_op *)d->eqn->prim, values_get(d->given, 0),
                            values_get(d->in, 1), result));
}

static void placed_pull(derivation *d) {
    number_op *back = op_of(d->eqn) == &pick_op ? &scatter_add_op : &pick_op;
    set_derived(
        d, 0,
        emit_placed(d, back, values_get(d->given, 0), values_get(d->in, 1), values_get(d->in, 0)));
}

/* For each operand of a concatenate, the places in the result that its cells go to. */
static values emit_targets(derivation *d) {
    sn_value *numbers = emit_numbers(d, values_get(d->out, 0));
    values targets = {0};
    int64_t axis = int_param(d->eqn, "axis"), start = 0;
    for (size_t i = 0; i < d->in.count; i++) {
        int64_t count = (int64_t)type_dim(number_type(values_get(d->in, i)), (size_t)axis);
        sn_value *params = sn_build("{s:i, s:i, s:i, s:i}", "axis", axis, "start", start, "count",
                                    count, "step", (int64_t)1);
        values_push(d->b->pool, &targets,
                    emit1(d->b, &slice_op.prim, VALUES(numbers), builder_take(d->b, params)));
        start += count;
    }
    return targets;
}

static void concatenate_push(derivation *d) {
    sn_value *result = primal(d);
    values targets = emit_targets(d), terms = {0};
    for (size_t i = 0; i < d->in.count; i++)
        if (!is_zero(values_get(d->given, i)))
            values_push(d->b->pool, &terms,
                        emit_placed(d, &scatter_add_op, values_get(d->given, i),
                                    values_get(targets, i), result));
    set_derived(d, 0, emit_join(d->b, terms, sn_type_of(result), false));
}

static void concatenate_pull(derivation *d) {
    values targets = emit_targets(d);
    for (size_t i = 0; i < d->in.count; i++)
        if (d->wanted[i])
            set_derived(d, i,
                        emit_placed(d, &pick_op, values_get(d->given, 0), values_get(targets, i),
                                    values_get(d->in, i)));
}

#define MOVE(name, arity, kind, rules, passage)                                                    \
    number_op name##_op = {{#name, .type = op_type, .eval = op_eval, .passes = (passage),          \
                            .push = rules##_push, .pull = rules##_pull},                           \
                           arity,                                                                  \
                           kind##_result,                                                          \
                           kind##_fill}
MOVE(iota, 0, iota, move, NULL);
MOVE(reshape, 1, view, move, NULL);
MOVE(broadcast, 1, view, move, NULL);
MOVE(transpose, 1, view, move, NULL);
MOVE(slice, 1, view, move, NULL);
MOVE(gather, 2, gather, move, move_passes);
MOVE(concatenate, VARIADIC, concatenate, concatenate, NULL);

#define PLACED(name)                                                                               \
    number_op name##_op = {{#name, .type = derived_type, .eval = placed_eval,                      \
                            .passes = move_passes, .push = placed_push, .pull = placed_pull},      \
                           2,                                                                      \
                           placed_result,                                                          \
                           placed_fill}
PLACED(pick);
PLACED(scatter_add);
