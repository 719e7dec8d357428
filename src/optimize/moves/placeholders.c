/* Finding what looks like a placeholder in a prompt. */
#include "optimize/moves/placeholders.h"
#include "base/ascii.h"
#include <string.h>

static bool is_name_byte(char byte) {
    return is_digit(byte) || is_ascii_letter(byte) || byte == '_' ||
           (unsigned char)byte >= FIRST_NON_ASCII;
}

/* Returns the size of the placeholder that starts at an opening brace, or 0 if none does. */
static size_t placeholder_size(const char *brace) {
    const char *end = brace + 1;
    while (is_name_byte(*end))
        end++;

    /* An attribute, an index, a conversion or a format may follow the name. */
    if (*end == '.' || *end == '[' || *end == '!' || *end == ':')
        end += strcspn(end, "{}\" \n");
    if (*end != '}')
        return 0;
    return (size_t)(end + 1 - brace);
}

values find_placeholders(study_state *study, const sn_value *text) {
    values found = {0};
    const char *brace = strchr(sn_as_text(text), '{');
    while (brace != NULL) {
        size_t size = placeholder_size(brace);
        if (size > 0)
            values_push(&study->pool, &found, pool_take(&study->pool, text_trusted(brace, size)));

        /* A doubled brace stands for a plain one, so its second half starts nothing. */
        const char *rest = brace + 1;
        if (*rest == '{')
            rest++;
        brace = strchr(rest, '{');
    }
    return found;
}
