/* Checks a user's headers, and merges them into a target's own. */
#include "provider/custom_headers.h"
#include "base/ascii.h"
#include "value/record.h"
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The last word of a value, as in "Bearer TOKEN", is a secret by itself if it is this long. */
enum { SHORTEST_TOKEN = 8 };

/* ---- Checking ---- */

static bool is_header_name(const sn_value *name) {
    if (!is_text(name) || name->length == 0)
        return false;
    for (size_t i = 0; i < name->length; i++) {
        char character = name->bytes[i];
        bool is_mark = character != '\0' && strchr("!#$%&'*+-.^_`|~", character) != NULL;
        if (!is_ascii_letter(character) && !is_digit(character) && !is_mark)
            return false;
    }
    return true;
}

static bool is_printable_ascii(const sn_value *text) {
    for (size_t i = 0; i < text->length; i++) {
        if (text->bytes[i] < ' ' || text->bytes[i] > '~')
            return false;
    }
    return true;
}

/* A wrong one of these would make the server misread this request, and the next. */
static bool gives_size_of_body(const sn_value *name) {
    return strcasecmp(name->bytes, "Content-Length") == 0 ||
           strcasecmp(name->bytes, "Transfer-Encoding") == 0;
}

static sn_value *check_header(const sn_value *name, const sn_value *value) {
    if (!is_header_name(name))
        return sn_fail(SN_FAULT_CONFIG, "a header's name must be like X-Title, without spaces, "
                                        "colons or line ends");
    if (gives_size_of_body(name))
        return sn_fail(SN_FAULT_CONFIG, "the header %s cannot be set, since it depends on the body",
                       name->bytes);
    if (value->kind == SN_NONE || (is_text(value) && is_printable_ascii(value)))
        return NULL;
    return sn_fail(SN_FAULT_CONFIG,
                   "the value of the header %s must be text in printable ASCII, without line ends",
                   name->bytes);
}

sn_value *check_custom_headers(const sn_value *headers) {
    for (size_t i = 0; i < headers->length; i++) {
        sn_value *failure = check_header(record_key(headers, i), headers->items[i]);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

/* ---- Merging ---- */

/* Returns the text from `start` up to `end`, without the white space around it. */
NEVER_NULL static sn_value *trimmed_text(const char *start, const char *end) {
    static const char white_space[] = " \t\r";
    while (start < end && strchr(white_space, *start) != NULL)
        start++;
    while (end > start && strchr(white_space, end[-1]) != NULL)
        end--;
    return text_trusted(start, (size_t)(end - start));
}

static bool has_name(const char *line, const sn_value *name) {
    return strcspn(line, ":;") == name->length && strncasecmp(line, name->bytes, name->length) == 0;
}

NEVER_NULL static sn_value *lines_without(const sn_value *lines, const sn_value *name) {
    sn_value *kept = empty_list();
    for (size_t i = 0; i < lines->length; i++) {
        if (!has_name(lines->items[i]->bytes, name))
            kept = list_append(kept, retain(lines->items[i]));
    }
    return kept;
}

/* libcurl drops a header that ends at its colon, and sends an empty one for a semicolon. */
NEVER_NULL static sn_value *header_line(const sn_value *name, const sn_value *value) {
    buffer line = {0};
    if (value->kind == SN_NONE)
        buffer_printf(&line, "%s:", name->bytes);
    else if (value->length == 0)
        buffer_printf(&line, "%s;", name->bytes);
    else
        buffer_printf(&line, "%s: %s", name->bytes, value->bytes);
    return buffer_finish(&line);
}

/* Takes a list of secrets, and returns it with those in a header's value. */
NEVER_NULL static sn_value *with_secrets_of(sn_value *secrets, const sn_value *value) {
    if (value->kind == SN_NONE)
        return secrets;
    sn_value *whole = trimmed_text(value->bytes, value->bytes + value->length);
    secrets = list_append(secrets, retain(whole));
    const char *space = strrchr(sn_as_text(whole), ' ');
    if (space != NULL && strlen(space + 1) >= SHORTEST_TOKEN)
        secrets = list_append(secrets, sn_string(space + 1));
    release(whole);
    return secrets;
}

static sn_value *add_header(model_target *target, const sn_value *name, const sn_value *value) {
    replace_value(&target->headers, lines_without(target->headers, name));
    target->headers = list_append(target->headers, header_line(name, value));
    if (failed(target->headers))
        return retain(target->headers);
    target->secrets = with_secrets_of(target->secrets, value);
    if (failed(target->secrets))
        return retain(target->secrets);

    bool is_key = has_name(target->protocol->key_header, name) ||
                  has_name("Authorization:", name) || has_name("api-key:", name);
    if (is_key)
        target->missing_key = NULL;
    return NULL;
}

sn_value *add_custom_headers(model_target *target, const sn_value *headers) {
    for (size_t i = 0; i < item_count(headers); i++) {
        sn_value *failure = add_header(target, record_key(headers, i), headers->items[i]);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

/* ---- The environment ---- */

/* A line without a colon is passed over, as the providers' own packages do. */
static sn_value *add_header_of_line(model_target *target, const char *line, size_t size) {
    const char *colon = memchr(line, ':', size);
    if (colon == NULL)
        return NULL;

    sn_value *name = trimmed_text(line, colon);
    sn_value *value = trimmed_text(colon + 1, line + size);
    sn_value *failure = out_of_memory();
    if (!failed(name) && !failed(value))
        failure = check_header(name, value);
    if (failure == NULL)
        failure = add_header(target, name, value);
    release(name);
    release(value);
    return failure;
}

sn_value *add_headers_of_variable(model_target *target, const char *variable) {
    if (variable == NULL)
        return NULL;
    const char *line = getenv(variable);
    while (line != NULL && *line != '\0') {
        size_t size = strcspn(line, "\n");
        sn_value *failure = add_header_of_line(target, line, size);
        if (failure != NULL)
            return failure_prefixed(failure, "%s: ", variable);
        line += size;
        line += strspn(line, "\n");
    }
    return NULL;
}
