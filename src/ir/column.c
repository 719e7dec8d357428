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

/* Returns a row's parts as one text. It returns NULL if one is no text, or there is no room. */
static sn_value *pasted_text(scratch_room *room, const column *parts, size_t count, size_t row) {
    char *bytes = scratch_next_text(room);
    if (bytes == NULL)
        return NULL;

    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const sn_value *part = parts[i][row];
        size_t offset = size;
        size += part->length;
        if (part->kind != SN_TEXT || size >= SCRATCH_TEXT_LIMIT)
            return NULL;
        copy_bytes(bytes + offset, part->bytes, part->length);
    }
    return scratch_end_text(room, size);
}

/* A row of texts that could not be pasted is too long, and `eval` would only find that again. */
static void settle_unpasted_row(const column_step *step, const column *parts, size_t count,
                                size_t row) {
    for (size_t i = 0; i < count; i++) {
        if (parts[i][row]->kind != SN_TEXT) {
            eval_in_row(step, row);
            return;
        }
    }
    set_row_result(step, row, NULL);
}

void paste_columns(const column_step *step, const column *parts, size_t count) {
    scratch_room *room = step->result_room;
    column out = step->out;
    size_t row_count = step->block.row_count;
    for (size_t row = 0; row < row_count; row++) {
        out[row] = pasted_text(room, parts, count, row);
        if (out[row] == NULL)
            settle_unpasted_row(step, parts, count, row);
    }
}
