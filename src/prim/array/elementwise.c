/* Applying the kernel of an elementwise operation to numbers and arrays. */
#include "prim/array/elementwise.h"
#include "prim/array/sweep.h"

enum { X };

/* Returns the second operand. A unary operation gets its only one again, and ignores it, so that
 * one loop serves both arities. */
static sn_value *y_operand(const number_op *op, sn_value *const *in) { return in[op->arity - 1]; }

/* Returns the narrowest cell type that a kernel computes in. */
static sn_type *least_cell(const cell_kernel *kernel) {
    if (kernel->domain == CELLS_FLOATS)
        return TYPE_FLOAT;
    if (kernel->domain == CELLS_NUMBERS)
        return TYPE_INT;
    return TYPE_BOOL;
}

static sn_type *result_cell(const cell_kernel *kernel, sn_type *computed_in) {
    if (kernel->gives_bools)
        return TYPE_BOOL;
    return computed_in;
}

/* ---- One cell ---- */

/* A kernel, as it is applied to the operands of one equation. */
typedef struct {
    const cell_kernel *kernel;
    sn_type *cell_type;  /* What it computes in. */
    bool refuses_zero_y; /* Dividing by the float 0 gives an infinity, but by the int 0 it fails. */
    arithmetic_fault fault;
} kernel_call;

static inline sn_cell apply_to_floats(const cell_kernel *kernel, double x, double y) {
    double result;
    if (kernel->on_floats != NULL)
        result = kernel->on_floats(x, y);
    else
        result = kernel->on_float(x);

    if (kernel->gives_bools)
        return (sn_cell){.integer = result != 0};
    return (sn_cell){.real = result};
}

static inline sn_cell apply_to_ints(kernel_call *call, int64_t x, int64_t y) {
    int64_t result;
    if (call->kernel->on_ints != NULL)
        result = call->kernel->on_ints(x, y, &call->fault);
    else
        result = call->kernel->on_int(x, &call->fault);

    if (call->cell_type == TYPE_BOOL)
        result &= 1; /* A bool has one bit, though `not` flips all 64. */
    return (sn_cell){.integer = result};
}

static inline sn_cell apply_kernel(kernel_call *call, sn_cell x, sn_cell y) {
    /* An int 0 has no bit set, even if it was read as a float. */
    if (call->refuses_zero_y && y.integer == 0) {
        call->fault = ARITHMETIC_ZERO_DIVISION;
        return y;
    }
    if (call->cell_type == TYPE_FLOAT)
        return apply_to_floats(call->kernel, x.real, y.real);
    return apply_to_ints(call, x.integer, y.integer);
}

/* ---- Arrays ---- */

sn_type *elementwise_result(const sn_eqn *eqn, sn_value *const *in) {
    const cell_kernel *kernel = &op_of(eqn)->kernel;
    sn_type *cell_type = widest_cell(least_cell(kernel), in, eqn->in_count);
    if (kernel->domain == CELLS_BITS && cell_type == TYPE_FLOAT)
        return sn_fail(SN_FAULT_TYPE, "expected bools or ints, got floats");

    extent space = {0};
    sn_value *failure = broadcast_all(&space, in, eqn->in_count);
    if (failure != NULL)
        return failure;

    /* Finding an array's type by its shape is slow, and most results are like the first operand. */
    sn_type *cell = result_cell(kernel, cell_type);
    sn_type *first = sn_type_of(in[X]);
    if (type_is(first, SN_TYPE_ARRAY) && number_cell_type(in[X]) == cell) {
        extent first_space = extent_of(first);
        if (same_dims(&first_space, &space))
            return first;
    }
    return extent_type(&space, cell);
}

sn_value *elementwise_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    const number_op *op = op_of(eqn);
    sn_value *x = in[X];
    sn_value *y = y_operand(op, in);
    kernel_call call = {
        .kernel = &op->kernel,
        .cell_type = widest_cell(least_cell(&op->kernel), in, eqn->in_count),
        .refuses_zero_y = op->kernel.divides && number_cell_type(y) != TYPE_FLOAT,
    };
    cell_reader x_cells = cells_of(x, reading_for(call.cell_type));
    cell_reader y_cells = cells_of(y, reading_for(call.cell_type));

    sweep cells = {.space = extent_of(type)};
    const sweep_cursor *in_x = sweep_add(&cells, number_extent(x));
    const sweep_cursor *in_y = sweep_add(&cells, number_extent(y));
    size_t count = extent_cells(&cells.space);
    for (size_t i = 0; i < count; i++) {
        sn_cell x_cell = read_cell(&x_cells, in_x->cell);
        sn_cell y_cell = read_cell(&y_cells, in_y->cell);
        out[i] = apply_kernel(&call, x_cell, y_cell);
        sweep_step(&cells);
    }
    return arithmetic_failure(call.fault);
}

/* ---- Plain numbers, which are most operands, and need no extents ---- */

/* Does what widest_cell does, from the kinds alone. */
static sn_type *widest_plain_cell(const cell_kernel *kernel, const sn_value *x, const sn_value *y) {
    if (x->kind == SN_FLOAT || y->kind == SN_FLOAT || kernel->domain == CELLS_FLOATS)
        return TYPE_FLOAT;
    if (x->kind == SN_INT || y->kind == SN_INT)
        return TYPE_INT;
    return least_cell(kernel);
}

/* Sets `call` up for two operands. It returns false unless they are plain numbers that it takes. */
static inline bool plan_plain_call(kernel_call *call, const cell_kernel *kernel, const sn_value *x,
                                   const sn_value *y) {
    if (!is_plain_number(x) || !is_plain_number(y))
        return false;
    *call = (kernel_call){
        .kernel = kernel,
        .cell_type = widest_plain_cell(kernel, x, y),
        .refuses_zero_y = kernel->divides && y->kind != SN_FLOAT,
    };
    return kernel->domain != CELLS_BITS || call->cell_type != TYPE_FLOAT;
}

static inline sn_cell apply_to_plain(kernel_call *call, const sn_value *x, const sn_value *y) {
    cell_reading reading = reading_for(call->cell_type);
    return apply_kernel(call, plain_number_cell(x, reading), plain_number_cell(y, reading));
}

sn_value *elementwise_eval(const sn_eqn *eqn, sn_value *const *in) {
    const number_op *op = op_of(eqn);
    const sn_value *x = in[X];
    const sn_value *y = y_operand(op, in);
    kernel_call call;
    if (!plan_plain_call(&call, &op->kernel, x, y))
        return op_eval(eqn, in);

    sn_cell result = apply_to_plain(&call, x, y);
    if (call.fault != ARITHMETIC_OK)
        return arithmetic_failure(call.fault);
    return number_from_cell(result_cell(&op->kernel, call.cell_type), result);
}

/* Returns the result in scratch room, or NULL if the call fails. */
static inline sn_value *apply_in_scratch(scratch_room *room, kernel_call *call, const sn_value *x,
                                         const sn_value *y) {
    sn_cell result = apply_to_plain(call, x, y);
    if (call->fault != ARITHMETIC_OK)
        return NULL;

    sn_type *type = result_cell(call->kernel, call->cell_type);
    if (type == TYPE_BOOL)
        return sn_bool(result.integer != 0);
    return scratch_number(room, type == TYPE_FLOAT ? SN_FLOAT : SN_INT, result);
}

void elementwise_column(const column_step *step) {
    const number_op *op = op_of(step->eqn);
    column xs = step->in[X];
    column ys = step->in[op->arity - 1];
    for (size_t row = 0; row < step->block.row_count; row++) {
        kernel_call call;
        if (plan_plain_call(&call, &op->kernel, xs[row], ys[row]))
            set_row_result(step, row, apply_in_scratch(step->result_room, &call, xs[row], ys[row]));
        else
            eval_in_row(step, row);
    }
}

/* ---- Steps that several slopes take ---- */

sn_value *emit_select(const slope_point *at, sn_value *condition, sn_value *if_true,
                      sn_value *if_false) {
    return emit_one(at->builder, &select_op.prim, VALUES(condition, if_true, if_false), NULL);
}

sn_value *emit_is_zero(const slope_point *at, sn_value *number) {
    return emit_binary(at, &eq_op, number, slope_constant(at, 0));
}

sn_value *emit_ones_for_zeros(const slope_point *at, sn_value *number) {
    sn_value *where_zero = emit_is_zero(at, number);
    return emit_select(at, where_zero, slope_constant(at, 1), number);
}
