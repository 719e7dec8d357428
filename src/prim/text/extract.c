/* extract (text) {pattern}: the first match of a regular expression, or none. If the pattern has
 * groups, the result is what its first group matched. */
#include "prim/text/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { TEXT, OPERAND_COUNT };

/* \C matches one byte, so it could cut a character in two. */
enum { PATTERN_OPTIONS = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C };

/* A longer message from PCRE2 is cut to this size. */
enum { PATTERN_MESSAGE_SIZE = 120 };

static void free_pattern(void *pattern) { pcre2_code_free(pattern); }

static const sn_host_class pattern_class = {.name = "pattern", .release = free_pattern};

/* Compiles the pattern once, when the equation is recorded. */
static sn_value *extract_prepare(const sn_eqn *eqn) {
    const sn_value *source = sn_field(eqn->params, "pattern");
    if (source == NULL || source->kind != SN_TEXT)
        return sn_fail(SN_FAULT_TYPE, "the pattern must be text");

    int error;
    PCRE2_SIZE error_offset;
    pcre2_code *pattern = pcre2_compile((PCRE2_SPTR)source->bytes, source->length, PATTERN_OPTIONS,
                                        &error, &error_offset, NULL);
    if (pattern != NULL)
        return sn_host(&pattern_class, pattern);

    PCRE2_UCHAR message[PATTERN_MESSAGE_SIZE];
    pcre2_get_error_message(error, message, sizeof message);
    return sn_fail(SN_FAULT_VALUE, "the pattern %s has a mistake at %zu: %s", SHOW(source),
                   error_offset, message);
}

static sn_value *extract_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, sn_type_new(SN_TYPE_OPTIONAL, TYPE_TEXT));
}

/* Returns the part of `text` that a successful match extracts, or none if its group is unset. */
static sn_value *extracted_text(const sn_value *text, pcre2_match_data *match) {
    /* PCRE2 gives a pair of offsets for the whole match, and then one for each group. */
    enum { START, END, PAIR_LENGTH };
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(match);
    if (pcre2_get_ovector_count(match) > 1)
        offsets += PAIR_LENGTH;

    if (offsets[START] == PCRE2_UNSET || offsets[START] > offsets[END])
        return sn_none();
    return text_between(text->bytes + offsets[START], text->bytes + offsets[END]);
}

static sn_value *search(const pcre2_code *pattern, const sn_value *text, pcre2_match_data *match) {
    int outcome = pcre2_match(pattern, (PCRE2_SPTR)text->bytes, text->length, 0, PCRE2_NO_UTF_CHECK,
                              match, NULL);
    if (outcome == PCRE2_ERROR_NOMATCH)
        return sn_none();
    if (outcome < 0)
        return sn_fail(SN_FAULT_VALUE, "extract: the pattern takes too long on %s", SHOW(text));
    return extracted_text(text, match);
}

static sn_value *extract_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;

    const pcre2_code *pattern = eqn->prepared->object;
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(pattern, NULL);
    if (match == NULL)
        return out_of_memory();
    sn_value *found = search(pattern, text_operand(in[TEXT]), match);
    pcre2_match_data_free(match);
    return found;
}

sn_prim extract_prim = {
    .name = "extract",
    .prepare = extract_prepare,
    .type = extract_type,
    .eval = extract_eval,
    NOTE_RULES,
};
