/* chunks (text, size, overlap): a list of parts of the text, in order, that cover all of it. Each
 * has at most `size` characters, and repeats at most `overlap` from the end of the one before.
 *
 * Prompts are made of the parts, so a change to where they are cut makes users pay again. */
#include "base/grapheme.h"
#include "base/unicode.h"
#include "prim/text/text.h"

enum { TEXT, SIZE, OVERLAP };

static sn_value *wrong_operands(sn_value *const *in) {
    sn_value *failure = wrong_text(in, TEXT);
    if (failure == NULL)
        failure = wrong_type(in, SIZE, TYPE_INT);
    if (failure == NULL)
        failure = wrong_type(in, OVERLAP, TYPE_INT);
    return failure;
}

static sn_value *chunks_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_operands(in);
    if (failure != NULL)
        return failure;
    return type_list(TYPE_TEXT);
}

/* ---- How good a place is for a cut ---- */

/* What starts at a place, from the worst for a cut to the best. */
typedef enum { NOTHING, CHARACTER, SPACE, WORD, SENTENCE, LINE, PARAGRAPH } boundary;

/* What a scan remembers of the characters that it has passed. */
typedef struct {
    uint32_t last;
    uint32_t last_mark; /* The last that is neither white space nor closes a quotation. */
    size_t line_breaks; /* In the white space that the scan is in. */
} scan;

static bool is_among(uint32_t character, const char *characters) {
    while (*characters != '\0') {
        if (next_character(&characters) == character)
            return true;
    }
    return false;
}

static bool is_closing(uint32_t character) { return is_among(character, "\"')]”’»」』）"); }

/* White space stays with what comes before it. */
static boundary boundary_before(const scan *passed, uint32_t next) {
    if (belong_together(passed->last, next))
        return NOTHING;
    if (is_space(next))
        return SPACE;
    if (passed->line_breaks > 1)
        return PARAGRAPH;
    if (passed->line_breaks == 1)
        return LINE;

    /* Chinese and Japanese put no space after a sentence. */
    if (is_among(passed->last_mark, "。！？") && !is_closing(next))
        return SENTENCE;
    if (!is_space(passed->last))
        return CHARACTER;
    if (is_among(passed->last_mark, ".!?…؟।"))
        return SENTENCE;
    return WORD;
}

/* Passes the character at `*cursor`, and returns the boundary before it. */
static boundary pass_character(scan *passed, const char **cursor) {
    uint32_t next = next_character(cursor);
    boundary found = boundary_before(passed, next);

    passed->last = next;
    if (next == '\n')
        passed->line_breaks++;
    if (is_space(next))
        return found;
    passed->line_breaks = 0;
    if (!is_closing(next))
        passed->last_mark = next;
    return found;
}

/* ---- Cutting ---- */

typedef struct {
    const char *end; /* Of the whole text. */
    size_t size;
    size_t overlap;
} cutting;

/* Returns where the chunk from `start` ends: at the last of the best boundaries that leave it at
 * least half of its room for new characters. */
static const char *end_of_chunk(const cutting *self, const char *start) {
    size_t shortest = self->size - (self->size - self->overlap) / 2;
    scan passed = {0};
    const char *cursor = start;
    const char *cut = self->end;
    boundary best = NOTHING;
    for (size_t count = 0; count <= self->size; count++) {
        if (cursor == self->end)
            return self->end;
        const char *place = cursor;
        boundary found = pass_character(&passed, &cursor);
        if (count >= shortest && found >= best) {
            best = found;
            cut = place;
        }
    }
    return cut;
}

/* Returns where the chunk after the one from `start` to `cut` starts: at the first word within the
 * overlap, or else at its first whole character. */
static const char *start_of_next(const cutting *self, const char *start, const char *cut) {
    size_t unrepeated = character_count(start, (size_t)(cut - start)) - self->overlap;
    scan passed = {0};
    const char *cursor = start;
    const char *first_character = cut;
    for (size_t count = 0; cursor < cut; count++) {
        const char *place = cursor;
        boundary found = pass_character(&passed, &cursor);
        if (count < unrepeated)
            continue;
        if (found >= WORD)
            return place;
        if (found != NOTHING && first_character == cut)
            first_character = place;
    }
    return first_character;
}

static sn_value *chunks_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_operands(in);
    if (failure != NULL)
        return failure_prefixed(failure, "chunks: ");
    int64_t size = sn_as_int(in[SIZE]);
    int64_t overlap = sn_as_int(in[OVERLAP]);
    if (overlap < 0 || size <= overlap)
        return sn_fail(SN_FAULT_VALUE,
                       "chunks: expected 0 <= overlap < size, got size %lld and overlap %lld",
                       (long long)size, (long long)overlap);

    const sn_value *text = text_operand(in[TEXT]);
    cutting how = {.end = text_end(text), .size = (size_t)size, .overlap = (size_t)overlap};
    sn_value *chunks = empty_list();
    const char *start = text->bytes;
    while (start < how.end && !failed(chunks)) {
        const char *cut = end_of_chunk(&how, start);
        chunks = list_append(chunks, text_between(start, cut));
        if (cut == how.end)
            break;
        start = start_of_next(&how, start, cut);
    }
    return chunks;
}

sn_prim chunks_prim = {
    .name = "chunks",
    .shape = three_operands,
    .type = chunks_type,
    .eval = chunks_eval,
    .passes = passes_first,
    NOTE_RULES,
};
