/* Making and filling in paste blocks. */
#include "prim/text/format/paste.h"
#include "prim/text/format/template.h"
#include <string.h>

/* A block is a series of steps. Each is followed by the bytes of its literal, which are padded so
 * that the next step is aligned. */
typedef struct {
    uint32_t literal_size;
    int32_t operand; /* The operand that follows the literal. The last step has NO_OPERAND. */
} paste_step;

enum { NO_OPERAND = -1 };

/* Returns how many steps would fit in a literal with its padding. */
static size_t literal_size_in_steps(size_t literal_size) {
    return (literal_size + sizeof(paste_step) - 1) / sizeof(paste_step);
}

static const char *step_literal(const paste_step *step) { return (const char *)(step + 1); }

static const paste_step *next_step(const paste_step *step) {
    return step + 1 + literal_size_in_steps(step->literal_size);
}

/* ---- Making a block ---- */

static bool is_pasted_piece(const sn_value *piece) {
    if (is_literal_piece(piece))
        return piece->length < UINT32_MAX;
    template_field field = template_field_of(piece);
    return field.argument->kind == SN_HOLE && field.path->length == 0 && field.conversion == '\0' &&
           field.spec->length == 0;
}

bool starts_with_first_operand(const sn_value *pieces) {
    const sn_value *first = sn_item(pieces, 0);
    if (first == NULL || is_literal_piece(first) || !is_pasted_piece(first))
        return false;
    return template_field_of(first).argument->integer == 0;
}

static bool only_pastes(const sn_value *pieces) {
    for (size_t i = 0; i < pieces->length; i++) {
        if (!is_pasted_piece(pieces->items[i]))
            return false;
    }
    return true;
}

/* `literal` is a text, or NULL for an empty one. */
static void add_step(buffer *block, const sn_value *literal, int32_t operand) {
    static const char padding[sizeof(paste_step)] = {0};
    size_t size = sn_length(literal);
    paste_step step = {.literal_size = (uint32_t)size, .operand = operand};
    buffer_add(block, &step, sizeof step);
    buffer_add(block, sn_as_text(literal), size);
    buffer_add(block, padding, literal_size_in_steps(size) * sizeof step - size);
}

/* The parser never gives two literals in a row, so at most one comes before each field. */
static void add_steps(buffer *block, const sn_value *pieces) {
    const sn_value *literal = NULL;
    for (size_t i = 0; i < pieces->length; i++) {
        const sn_value *piece = pieces->items[i];
        if (is_literal_piece(piece)) {
            literal = piece;
            continue;
        }
        const sn_value *hole = template_field_of(piece).argument;
        add_step(block, literal, (int32_t)hole->integer);
        literal = NULL;
    }
    add_step(block, literal, NO_OPERAND);
}

sn_value *paste_block_of(sn_value *pieces) {
    if (!only_pastes(pieces))
        return pieces;

    buffer steps = {0};
    add_steps(&steps, pieces);
    sn_value *block = buffer_finish(&steps);
    if (failed(block)) {
        release(block);
        return pieces;
    }
    /* Nobody else has seen the new text, so it may still change its kind. */
    block->kind = SN_BYTES;
    block->parts = pieces;
    return block;
}

/* ---- Filling it in ---- */

/* Copies bytes to `out`, and returns the address that follows them. */
static char *copy_and_advance(char *out, const char *bytes, size_t size) {
    memcpy(out, bytes, size);
    return out + size;
}

sn_value *paste_operands(const sn_value *block, sn_value *const *in) {
    const paste_step *first = (const void *)block->bytes;
    const paste_step *step;

    size_t size = 0;
    for (step = first; step->operand != NO_OPERAND; step = next_step(step)) {
        const sn_value *operand = in[step->operand];
        if (operand->kind != SN_TEXT)
            return NULL;
        size += step->literal_size + operand->length;
    }
    sn_value *text = text_new(size + step->literal_size);
    if (text == NULL)
        return out_of_memory();

    char *out = text->bytes;
    for (step = first; step->operand != NO_OPERAND; step = next_step(step)) {
        const sn_value *operand = in[step->operand];
        out = copy_and_advance(out, step_literal(step), step->literal_size);
        out = copy_and_advance(out, operand->bytes, operand->length);
    }
    memcpy(out, step_literal(step), step->literal_size);
    return text;
}
