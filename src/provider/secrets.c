/* Finds secrets in a body, however it spells them. A secret has only printable ASCII. */
#include "provider/secrets.h"
#include "base/ascii.h"
#include <stdio.h>
#include <string.h>

enum { SHORTEST_MASKED_IN_ANSWERS = 16, SHORTEST_MASKED_IN_ERRORS = 4 };

bool is_masked_in_answers(const sn_value *secret) {
    bool is_phrase = strchr(secret->bytes, ' ') != NULL;
    bool is_link = has_prefix(secret->bytes, "http://") || has_prefix(secret->bytes, "https://");
    return secret->length >= SHORTEST_MASKED_IN_ANSWERS && !is_phrase && !is_link;
}

/* Stars in place of one of JSON's own words would make the error unreadable. */
static bool is_masked_in_errors(const sn_value *secret) {
    bool is_json_word = text_is(secret, "true") || text_is(secret, "false");
    return secret->length >= SHORTEST_MASKED_IN_ERRORS && !is_json_word;
}

static void mask_plain_copies(buffer *body, const sn_value *secret) {
    size_t done = 0;
    while (done < body->size) {
        char *found = memmem(body->bytes + done, body->size - done, secret->bytes, secret->length);
        if (found == NULL)
            return;
        memset(found, '*', secret->length);
        done = (size_t)(found - body->bytes) + secret->length;
    }
}

/* Returns the size of JSON's spelling of `character` at the start of `text`, or 0 if it has none.
 */
static size_t size_of_spelling(const char *text, char character) {
    if (text[0] != '\\')
        return text[0] == character ? 1 : 0;
    if (text[1] == character && strchr("\"\\/", character) != NULL)
        return strlen("\\/");
    if (text[1] != 'u')
        return 0;

    char escape[sizeof "\\u0000"];
    snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)character);
    return has_prefix_in_any_case(text, escape) ? strlen(escape) : 0;
}

/* Does the same for a whole secret. */
static size_t size_of_copy(const char *text, const sn_value *secret) {
    size_t size = 0;
    for (size_t i = 0; i < secret->length; i++) {
        size_t more = size_of_spelling(text + size, secret->bytes[i]);
        if (more == 0)
            return 0;
        size += more;
    }
    return size;
}

static void mask_escaped_copies(buffer *body, const sn_value *secret) {
    for (size_t i = 0; i < body->size; i++) {
        char *here = body->bytes + i;
        if (*here != '\\' && *here != secret->bytes[0])
            continue;
        memset(here, '*', size_of_copy(here, secret));
        if (*here == '\\')
            i++; /* No copy starts in the middle of an escape. */
    }
}

/* No writer of JSON escapes these, so most keys are spared the slower search. */
static bool may_be_escaped(const sn_value *secret) {
    for (const char *at = secret->bytes; *at != '\0'; at++) {
        if (!is_ascii_letter(*at) && !is_digit(*at) && strchr("-_. ", *at) == NULL)
            return true;
    }
    return false;
}

void mask_secrets(buffer *body, const model_target *target, bool is_success) {
    for (size_t i = 0; i < target->secrets->length; i++) {
        const sn_value *secret = target->secrets->items[i];
        bool is_masked = is_success ? is_masked_in_answers(secret) : is_masked_in_errors(secret);
        if (!is_masked)
            continue;
        if (may_be_escaped(secret))
            mask_escaped_copies(body, secret);
        mask_plain_copies(body, secret);
    }
}
