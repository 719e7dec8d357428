/* Splitting an answer into terms. */
#include "eval/terms.h"
#include "base/ascii.h"
#include "base/unicode.h"
#include "base/writing.h"
#include "eval/normal_form.h"
#include "eval/numeral.h"

/* Returns a value's normal text in plain characters, or a failure. */
static sn_value *plain_text(sn_value *value) {
    sn_value *text = normal_text(value);
    if (failed(text))
        return text;

    buffer plain = {0};
    const char *cursor = text->bytes;
    while (cursor < text->bytes + text->length)
        buffer_character(&plain, plain_character(next_character(&cursor)));
    release(text);
    return buffer_finish(&plain);
}

static character_role role_at(const char *text) { return role_of(next_character(&text)); }

static bool is_in_word(character_role role) { return role == ROLE_LETTER || role == ROLE_DIGIT; }

/* Returns the place after one character and its marks. */
static const char *after_character(const char *text) {
    next_character(&text);
    while (role_at(text) == ROLE_MARK)
        next_character(&text);
    return text;
}

/* Whether the punctuation at `text`, which follows a part of a word, is inside that word, as in
 * top_up and v1.7. */
static bool joins_word(const char *text, term_choice choice) {
    if (*text == '_')
        return choice != TERMS_WORDS && is_in_word(role_at(text + 1));
    return *text == '.' && is_digit(text[-1]) && is_digit(text[1]);
}

static const char *after_word(const char *text, term_choice choice) {
    const char *end = after_character(text);
    while (is_in_word(role_at(end)) || joins_word(end, choice))
        end = after_character(end);
    return end;
}

typedef struct {
    const char *cursor;
    term_choice choice;
    /* A dash or a point here belongs to what came before, as in 5-7, 5%-7% and "well...7". */
    bool is_attached;
} term_reader;

/* Appends the next term to `term`, moves past it, and returns the role of its first character. For
 * any number that is ROLE_DIGIT. */
static character_role read_term(term_reader *reader, buffer *term) {
    const char *start = reader->cursor;
    character_role role = role_at(start);
    if (role == ROLE_DIGIT || !reader->is_attached) {
        size_t size = read_numeral(term, start);
        if (size > 0) {
            reader->cursor += size;
            reader->is_attached = true;
            return ROLE_DIGIT;
        }
    }

    if (role == ROLE_LETTER)
        reader->cursor = after_word(start, reader->choice);
    else
        reader->cursor = after_character(start);
    reader->is_attached = role == ROLE_LETTER || strchr("%.-", *start) != NULL;
    buffer_add(term, start, (size_t)(reader->cursor - start));
    return role;
}

static bool is_chosen(character_role role, term_choice choice) {
    if (role == ROLE_SPACE)
        return choice == TERMS_ALL;
    return role != ROLE_PUNCTUATION || choice != TERMS_WORDS;
}

sn_value *terms_of(sn_value *value, term_choice choice) {
    sn_value *text = plain_text(value);
    if (failed(text))
        return text;

    sn_value *terms = empty_list();
    term_reader reader = {.cursor = text->bytes, .choice = choice};
    while (reader.cursor < text->bytes + text->length) {
        buffer term = {0};
        character_role role = read_term(&reader, &term);
        if (is_chosen(role, choice))
            terms = list_append(terms, buffer_finish(&term));
        else
            buffer_free(&term);
    }
    release(text);
    return terms;
}
