/* Reading an equation: its sub-programs, its operands and its source line. */
#include "ir/equation.h"
#include "ir/program.h"
#include "value/tree.h"

/* ---- Sub-programs ---- */

size_t extras_start(const sn_eqn *eqn, size_t sub) {
    size_t start = eqn->own_count;
    for (size_t i = 0; i < sub; i++)
        start += extra_count(code_of(sub_of(eqn, i)));
    return start;
}

/* The values that a pass over a tree of params has yet to use. */
typedef struct {
    sn_value *const *next;
} value_cursor;

/* Replaces a program with the cursor's next value. */
static sn_value *replace_sub(sn_value *leaf, void *data) {
    if (leaf->kind != SN_PROGRAM)
        return retain(leaf);
    value_cursor *subs = data;
    sn_ir *replacement = *subs->next;
    subs->next++;
    return retain(replacement);
}

sn_value *params_with_subs(sn_value *params, sn_value *const *subs) {
    value_cursor cursor = {.next = subs};
    return tree_map(params, replace_sub, &cursor);
}

/* Gives a program the cursor's next values as its defaults. */
static sn_value *close_sub(sn_value *leaf, void *data) {
    if (leaf->kind != SN_PROGRAM)
        return retain(leaf);
    value_cursor *extras = data;
    const code *sub = code_of(leaf);
    sn_value *defaults = sn_tuple(extras->next, extra_count(sub));
    extras->next += extra_count(sub);

    sn_ir *closed = program_new(sub, defaults);
    release(defaults);
    return closed;
}

sn_value *closed_params(const sn_eqn *eqn, sn_value *const *in) {
    if (eqn->in_count == eqn->own_count)
        return retain(eqn->params);
    value_cursor cursor = {.next = in + eqn->own_count};
    return tree_map(eqn->params, close_sub, &cursor);
}

/* ---- Operands and results ---- */

sn_value *eqn_tree(const sn_eqn *eqn, sn_value *const *in) {
    if (eqn->in_shape == NULL)
        return sn_tuple(in, eqn->own_count);
    return shape_fill(eqn->in_shape, in);
}

const sn_value *eqn_out_shape(const sn_eqn *eqn) {
    static const sn_value only_hole = {.kind = SN_HOLE};
    if (eqn->out_shape == NULL)
        return &only_hole;
    return eqn->out_shape;
}

sn_value *check_operand_count(const sn_eqn *eqn, size_t count) {
    if (eqn->in_count == count)
        return NULL;
    return sn_fail(SN_FAULT_TYPE, "expected %zu operands, got %u", count, eqn->in_count);
}

/* ---- Source lines ---- */

sn_value *source_text(const sn_value *file, int line) {
    if (file == NULL)
        return sn_none();
    buffer text = {0};
    buffer_printf(&text, "%s:%d", file->bytes, line);
    return buffer_finish(&text);
}

sn_value *failure_at_eqn(sn_value *failure, const sn_eqn *eqn) {
    sn_value *source = source_text(eqn->file, eqn->line);
    sn_value *located = failure_located(failure, source);
    release(source);
    return located;
}

/* ---- Ownership ---- */

void eqn_retain_values(const sn_eqn *eqn) {
    retain(eqn->in_shape);
    retain(eqn->out_shape);
    retain(eqn->params);
    retain(eqn->prepared);
    retain(eqn->subs);
    retain(eqn->tags);
    retain(eqn->file);
}

void eqn_release_values(const sn_eqn *eqn) {
    release(eqn->in_shape);
    release(eqn->out_shape);
    release(eqn->params);
    release(eqn->prepared);
    release(eqn->subs);
    release(eqn->tags);
    release(eqn->file);
}
