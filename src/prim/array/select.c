/* select (condition, if true, if false): each cell from one operand or the other. All broadcast. */
#include "prim/array/elementwise.h"
#include "prim/array/sweep.h"

/* The positions of the operands. */
enum { CONDITION, IF_TRUE, IF_FALSE, OPERAND_COUNT };

/* Returns the result's type or a failure. The operands are known to be numbers or arrays. */
static sn_type *select_result(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (number_cell_type(in[CONDITION]) != TYPE_BOOL)
        return sn_fail(SN_FAULT_TYPE, "the condition is %s, not bool",
                       SHOW(number_type(in[CONDITION])));

    extent space = {0};
    sn_value *failure = broadcast_all(&space, in, OPERAND_COUNT);
    if (failure != NULL)
        return failure;
    return extent_type(&space, widest_cell(TYPE_BOOL, in, OPERAND_COUNT));
}

/* Sets the cells of a result of that type. Returns NULL, since it cannot fail. */
static sn_value *select_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)eqn;
    cell_reading reading = reading_for(type_cell(type));
    cell_reader conditions = cells_of(in[CONDITION], AS_STORED);
    cell_reader true_cells = cells_of(in[IF_TRUE], reading);
    cell_reader false_cells = cells_of(in[IF_FALSE], reading);

    sweep cells = {.space = extent_of(type)};
    const sweep_cursor *in_conditions = sweep_add(&cells, number_extent(in[CONDITION]));
    const sweep_cursor *in_true = sweep_add(&cells, number_extent(in[IF_TRUE]));
    const sweep_cursor *in_false = sweep_add(&cells, number_extent(in[IF_FALSE]));
    size_t count = extent_cells(&cells.space);
    for (size_t i = 0; i < count; i++) {
        if (read_cell(&conditions, in_conditions->cell).integer != 0)
            out[i] = read_cell(&true_cells, in_true->cell);
        else
            out[i] = read_cell(&false_cells, in_false->cell);
        sweep_step(&cells);
    }
    return NULL;
}

/* The slope of each side is the mask of the cells that it gives. The condition is `at->x`. */
static sn_value *where_true(const slope_point *at) { return at->x; }

static sn_value *where_false(const slope_point *at) { return emit_unary(at, &not_op, at->x); }

/* prim/registry.c lists this record. */
number_op select_op = {
    .prim = {.name = "select", OP_RULES, SLOPE_RULES},
    .arity = OPERAND_COUNT,
    .result = select_result,
    .fill = select_fill,
    .slopes = {[IF_TRUE] = where_true, [IF_FALSE] = where_false},
};
