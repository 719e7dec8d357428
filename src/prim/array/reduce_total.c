/* Reductions that add or multiply. Bools count as ints, and an int that overflows is a failure. */
#include "prim/array/elementwise.h"
#include "prim/array/reduce.h"

enum { X, Y };

static sn_type *total_result(const sn_eqn *eqn, sn_value *const *in) {
    return reduction_type(eqn, in, widest_cell(TYPE_INT, in, eqn->in_count));
}

/* ---- reduce_sum (x) {axes} ---- */

static sn_value *sum_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    reduction_sweep folding;
    sn_value *failure = start_reduction(eqn, in, &folding);
    if (failure != NULL)
        return failure;

    cell_reading reading = reading_for(type_cell(type));
    cell_reader terms = cells_of(in[X], reading);
    arithmetic_fault fault = ARITHMETIC_OK;
    for (size_t i = 0; i < folding.count; i++) {
        sn_cell *sum = &out[folding.in_result->cell];
        sn_cell term = read_cell(&terms, folding.in_x->cell);
        if (reading == AS_FLOATS)
            sum->real += term.real;
        else
            sum->integer = checked_add(sum->integer, term.integer, &fault);
        sweep_step(&folding.cells);
    }
    return arithmetic_failure(fault);
}

number_op reduce_sum_op = {
    .prim = {.name = "reduce_sum", OP_RULES, SLOPE_RULES},
    .arity = 1,
    .result = total_result,
    .fill = sum_fill,
    .slopes = {[X] = slope_one},
};

/* ---- dot_general (x, y) {axes}: the sum of x * y, without an array of the products ---- */

static sn_value *dot_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    reduction_sweep folding;
    sn_value *failure = start_reduction(eqn, in, &folding);
    if (failure != NULL)
        return failure;

    cell_reading reading = reading_for(type_cell(type));
    cell_reader x_cells = cells_of(in[X], reading);
    cell_reader y_cells = cells_of(in[Y], reading);
    arithmetic_fault fault = ARITHMETIC_OK;
    for (size_t i = 0; i < folding.count; i++) {
        sn_cell *sum = &out[folding.in_result->cell];
        sn_cell x = read_cell(&x_cells, folding.in_x->cell);
        sn_cell y = read_cell(&y_cells, folding.in_y->cell);
        if (reading == AS_FLOATS) {
            sum->real += x.real * y.real;
        } else {
            int64_t product = checked_mul(x.integer, y.integer, &fault);
            sum->integer = checked_add(sum->integer, product, &fault);
        }
        sweep_step(&folding.cells);
    }
    return arithmetic_failure(fault);
}

number_op dot_general_op = {
    .prim = {.name = "dot_general", OP_RULES, SLOPE_RULES},
    .arity = 2,
    .result = total_result,
    .fill = dot_fill,
    .slopes = {[X] = slope_y, [Y] = slope_x},
};

/* ---- reduce_prod (x) {axes} ---- */

static sn_value *product_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    reduction_sweep folding;
    sn_value *failure = start_reduction(eqn, in, &folding);
    if (failure != NULL)
        return failure;

    cell_reading reading = reading_for(type_cell(type));
    if (reading == AS_FLOATS)
        fill_with(type, out, (sn_cell){.real = 1});
    else
        fill_with(type, out, (sn_cell){.integer = 1});

    cell_reader factors = cells_of(in[X], reading);
    arithmetic_fault fault = ARITHMETIC_OK;
    for (size_t i = 0; i < folding.count; i++) {
        sn_cell *product = &out[folding.in_result->cell];
        sn_cell factor = read_cell(&factors, folding.in_x->cell);
        if (reading == AS_FLOATS)
            product->real *= factor.real;
        else
            product->integer = checked_mul(factor.integer, product->integer, &fault);
        sweep_step(&folding.cells);
    }
    return arithmetic_failure(fault);
}

/* The slope of reduce_prod emits reduce_prod. */
extern number_op reduce_prod_op;

/* For each cell, the product of the other cells of its fold that are not 0. */
static sn_value *product_of_other_nonzeros(const slope_point *at) {
    sn_value *factors = emit_ones_for_zeros(at, at->x);
    sn_value *product = emit_reduction(at, &reduce_prod_op, factors);
    sn_value *own_factor = emit_ones_for_zeros(at, at->x);
    return emit_binary(at, &div_op, product, own_factor);
}

/* For each cell, the sum of `term` over the other cells of its fold. */
static sn_value *sum_over_others(const slope_point *at, slope_rule term) {
    sn_value *terms = term(at);
    sn_value *sum = emit_reduction(at, &reduce_sum_op, terms);
    sn_value *own_term = term(at);
    return emit_binary(at, &sub_op, sum, own_term);
}

static sn_value *where_zero(const slope_point *at) { return emit_is_zero(at, at->x); }

/* Each cell of this is 0, but those that come from x carry its derivative. */
static sn_value *zeros_of_x(const slope_point *at) {
    sn_value *mask = where_zero(at);
    return emit_select(at, mask, at->x, slope_constant(at, 0));
}

/* The product of the other cells. The zeros are taken apart, so as not to divide by them. Their
 * part is their sum to the power of their count: that is 1 if there are none and else 0, and it has
 * the right derivative in turn. */
static sn_value *product_slope(const slope_point *at) {
    sn_value *nonzero_part = product_of_other_nonzeros(at);
    sn_value *sum_of_zeros = sum_over_others(at, zeros_of_x);
    sn_value *count_of_zeros = sum_over_others(at, where_zero);
    sn_value *zero_part = emit_binary(at, &pow_op, sum_of_zeros, count_of_zeros);
    return emit_binary(at, &mul_op, nonzero_part, zero_part);
}

number_op reduce_prod_op = {
    .prim = {.name = "reduce_prod", OP_RULES, SLOPE_RULES},
    .arity = 1,
    .result = total_result,
    .fill = product_fill,
    .slopes = {[X] = product_slope},
};
