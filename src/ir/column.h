/* Computing one equation for a block of rows at once, which is what an `eval_column` rule does.
 *
 * A rule handles only the easy rows, whose results are numbers and short texts. It drops any other,
 * such as one that fails. The executor then runs that row from its start in the ordinary way, so
 * `eval` alone decides what a failure says and how a long text grows. */
#ifndef SN_IR_COLUMN_H
#define SN_IR_COLUMN_H

#include "ir/equation.h"
#include "value/scratch.h"

/* A borrowed value for each row of a block. That of a dropped row means nothing, but is a value. */
typedef sn_value **column;

/* Some rows that are computed together. */
typedef struct {
    size_t row_count;
    bool *dropped;      /* By row. */
    scratch_room *room; /* For whatever need only last as long as this block. */
} row_block;

struct column_step {
    const sn_eqn *eqn;
    row_block block;
    const column *in;          /* One for each operand. */
    column out;                /* The rule sets each of its rows. */
    sn_value **operands;       /* Room for those of one row. */
    scratch_room *result_room; /* Each int, float or text among the results must be made here. */
};

/* Returns a column of unset rows, or NULL when memory runs out. */
static inline column column_new(row_block block) {
    return (column)scratch_alloc(block.room, block.row_count * sizeof(sn_value *));
}

/* Returns room for `count` columns, or NULL when memory runs out. */
static inline column *columns_new(row_block block, size_t count) {
    return (column *)scratch_alloc(block.room, count * sizeof(column));
}

/* Returns a column with this value in each row, or NULL when memory runs out. */
column column_of(row_block block, sn_value *value);

/* Sets the result of one row, or drops the row if `result` is NULL. */
static inline void set_row_result(const column_step *step, size_t row, sn_value *result) {
    if (result == NULL) {
        step->block.dropped[row] = true;
        result = sn_none();
    }
    step->out[row] = result;
}

/* Sets the result of one row by the primitive's `eval` rule. */
void eval_in_row(const column_step *step, size_t row);

/* A ready rule, which calls `eval` for each row. It suits any pure primitive that gives numbers or
 * texts, provided that it keeps no operand anywhere but in its result. */
void eval_each_row(const column_step *step);

/* Sets each result to the texts of `count` columns, end to end. A row in which one of them is no
 * text is left to `eval`. */
void paste_columns(const column_step *step, const column *parts, size_t count);

#endif
