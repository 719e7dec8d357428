/* What the `eval_column` rules of primitives are written with. */
#include "ir/column.h"
#include "base/copy.h"
#include "ir/program.h"

column column_of(row_block block, sn_value *value) {
    column same = column_new(block);
    if (same == NULL)
        return NULL;
    for (size_t row = 0; row < block.row_count; row++)
        same[row] = value;
    return same;
}

/* ---- Row by row ---- */

/* Borrows the operands of a row. It returns false if one is more than plain data: a host's code
 * must not run twice for a row that is dropped later. */
static bool load_plain_operands(const column_step *step, size_t row) {
    for (uint32_t i = 0; i < step->eqn->in_count; i++) {
        step->operands[i] = step->in[i][row];
        if (step->operands[i]->holds != 0)
            return false;
    }
    return true;
}

/* Gives `eval` a share of each operand that it takes. */
static void share_taken_operands(const sn_eqn *eqn, sn_value *const *operands) {
    if (eqn->in_count == 0 || !takes_first_operand(eqn->prim, operands[0]))
        return;
    retain(operands[0]);
    for (uint32_t i = 1; eqn->prim->takes_others && i < eqn->in_count; i++)
        retain(operands[i]);
}

/* Returns a result in a form that needs no owner, or NULL if it has none. */
static sn_value *result_for_column(const column_step *step, sn_value *result) {
    if (result->kind == SN_NONE || result->kind == SN_BOOL || is_zero(result))
        return as_variable(step->eqn->code, step->eqn->out, result);
    if (!fits_scratch(result))
        return NULL;
    return scratch_copy(step->result_room, result);
}

void eval_in_row(const column_step *step, size_t row) {
    if (step->block.dropped[row] || !load_plain_operands(step, row)) {
        set_row_result(step, row, NULL);
        return;
    }

    const sn_eqn *eqn = step->eqn;
    share_taken_operands(eqn, step->operands);
    sn_value *result = eqn->prim->eval(eqn, step->operands);
    set_row_result(step, row, result_for_column(step, result));
    release(result);
}

void eval_each_row(const column_step *step) {
    for (size_t row = 0; row < step->block.row_count; row++)
        eval_in_row(step, row);
}

/* ---- Pasting ---- */

/* Adds a part's size to each row's. One that is no text makes its row too long to paste. */
static void add_sizes(size_t *sizes, column part, size_t row_count) {
    for (size_t row = 0; row < row_count; row++) {
        if (part[row]->kind == SN_TEXT)
            sizes[row] += part[row]->length;
        else
            sizes[row] = SCRATCH_TEXT_LIMIT;
    }
}

/* Makes a row's result a text of `size` unset bytes, and returns those. If it cannot, it leaves the
 * row to `eval` and returns NULL. */
static char *start_text(const column_step *step, size_t row, size_t size) {
    sn_value *text = NULL;
    if (size < SCRATCH_TEXT_LIMIT)
        text = scratch_text(step->result_room, size);
    if (text == NULL) {
        eval_in_row(step, row);
        return NULL;
    }
    char *bytes = text->bytes;
    step->out[row] = text;
    return bytes;
}

/* Copies a part to the end of each row's text, and moves that end on. */
static void append_part(char **ends, column part, size_t row_count) {
    for (size_t row = 0; row < row_count; row++) {
        if (ends[row] != NULL)
            ends[row] = copy_bytes(ends[row], part[row]->bytes, part[row]->length);
    }
}

void paste_columns(const column_step *step, const column *parts, size_t count) {
    size_t row_count = step->block.row_count;
    size_t sizes[LARGEST_BLOCK] = {0};
    for (size_t i = 0; i < count; i++)
        add_sizes(sizes, parts[i], row_count);

    char *ends[LARGEST_BLOCK];
    for (size_t row = 0; row < row_count; row++)
        ends[row] = start_text(step, row, sizes[row]);
    for (size_t i = 0; i < count; i++)
        append_part(ends, parts[i], row_count);
}
