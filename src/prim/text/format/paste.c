/* Making and filling in paste blocks. */
#include "prim/text/format/paste.h"
#include "base/copy.h"
#include "prim/text/format/template.h"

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
    return is_plain_field(piece);
}

bool starts_with_first_operand(const sn_value *pieces) {
    const sn_value *first = sn_item(pieces, 0);
    return first != NULL && is_plain_field(first) && first->integer == 0;
}

static bool only_pastes(const sn_value *pieces) {
    for (size_t i = 0; i < pieces->length; i++) {
        if (!is_pasted_piece(pieces->items[i]))
            return false;
    }
    return true;
}

/* Each field takes a step, and one more ends the block. */
static size_t block_size_in_steps(const sn_value *pieces) {
    size_t size = 1;
    for (size_t i = 0; i < pieces->length; i++) {
        const sn_value *piece = pieces->items[i];
        size += is_literal_piece(piece) ? literal_size_in_steps(piece->length) : 1;
    }
    return size;
}

/* The block is zeroed. The parser never gives two literals in a row, so at most one comes before
 * each field. */
static void write_steps(paste_step *step, const sn_value *pieces) {
    for (size_t i = 0; i < pieces->length; i++) {
        const sn_value *piece = pieces->items[i];
        if (is_literal_piece(piece)) {
            step->literal_size = (uint32_t)piece->length;
            memcpy(step + 1, piece->bytes, piece->length);
            continue;
        }
        step->operand = (int32_t)piece->integer;
        step += 1 + literal_size_in_steps(step->literal_size);
    }
    step->operand = NO_OPERAND;
}

sn_value *paste_block_of(sn_value *pieces) {
    if (!only_pastes(pieces))
        return pieces;
    sn_value *block = text_new(block_size_in_steps(pieces) * sizeof(paste_step));
    if (block == NULL)
        return pieces;

    memset(block->bytes, 0, block->length);
    write_steps((void *)block->bytes, pieces);
    /* Nobody else has seen the new text, so it may still change its kind. */
    block->kind = SN_BYTES;
    block->parts = pieces;
    return block;
}

/* ---- Filling it in ---- */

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
        out = copy_bytes(out, step_literal(step), step->literal_size);
        out = copy_bytes(out, operand->bytes, operand->length);
    }
    copy_bytes(out, step_literal(step), step->literal_size);
    return text;
}

/* Returns a column for each piece of a template, or NULL when memory runs out. */
static column *columns_of_pieces(const sn_value *pieces, const column_step *step) {
    column *parts = columns_new(step->block, pieces->length);
    if (parts == NULL)
        return NULL;

    for (size_t i = 0; i < pieces->length; i++) {
        sn_value *piece = pieces->items[i];
        if (is_literal_piece(piece))
            parts[i] = column_of(step->block, piece);
        else
            parts[i] = step->in[template_field_of(piece).argument->integer];
        if (parts[i] == NULL)
            return NULL;
    }
    return parts;
}

void paste_operand_columns(const sn_value *block, const column_step *step) {
    const sn_value *pieces = kept_parts(block);
    column *parts = columns_of_pieces(pieces, step);
    if (parts == NULL)
        eval_each_row(step);
    else
        paste_columns(step, parts, pieces->length);
}
