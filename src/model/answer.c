/* Finds the answer in a model's reply. No byte is scanned more than a few times. */
#include "model/schema.h"
#include "value/value.h"

#include <string.h>

typedef struct {
    const char *at, *end;
} span;

static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static span trimmed(span s) {
    while (s.at < s.end && is_space(*s.at))
        s.at++;
    while (s.at < s.end && is_space(s.end[-1]))
        s.end--;
    return s;
}

static bool starts(const char *at, const char *end, const char *prefix) {
    size_t size = strlen(prefix);
    return (size_t)(end - at) >= size && !memcmp(at, prefix, size);
}

/* If a tag that opens ("<") or closes ("</") reasoning starts here, its end; else NULL. */
static const char *reasoning_tag(const char *at, const char *end, const char *opener) {
    static const char *const names[] = {"think>", "thinking>", "thought>", "reasoning>"};
    if (*at != '<' || !starts(at, end, opener))
        return NULL;
    at += strlen(opener);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (starts(at, end, names[i]))
            return at + strlen(names[i]);
    return NULL;
}

/* The end of the first or the last tag in `s` that closes reasoning, or NULL. */
static const char *reasoning_end(span s, bool last) {
    const char *found = NULL;
    for (const char *at = s.at, *after; at < s.end && (last || !found); at++)
        if ((after = reasoning_tag(at, s.end, "</")))
            found = after;
    return found;
}

/* Whether a bracket opens data, well-formed or not, and is no mere punctuation. */
static bool opens_data(const char *at, const char *end) {
    if (*at != '{' && *at != '[')
        return false;
    const char *next = at + 1;
    while (next < end && is_space(*next))
        next++;
    if (next == end || *next == '"' || *next == '\'')
        return true;
    if (*at == '[')
        return (*next && strchr("[]{-0123456789", *next)) || starts(next, end, "true") ||
               starts(next, end, "false") || starts(next, end, "null");
    return *next == '}';
}

/* Just past the bracket that closes the one at `at`; else NULL, with *stop where the data ends. */
static const char *closing(const char *at, const char *end, const char **stop) {
    bool quoted = false;
    for (size_t depth = 0; at < end; at++) {
        if (quoted && *at == '\\' && at + 1 < end)
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && (*at == '{' || *at == '['))
            depth++;
        else if (!quoted && (*at == '}' || *at == ']') && !--depth)
            return *stop = at + 1;
        else if (!quoted && starts(at, end, "```"))
            break;
    }
    *stop = at;
    return NULL;
}

/* Parses JSON, forgiving the raw line breaks and tabs that models leave in strings. */
static sn_value *parse(span s) {
    buffer b = {0};
    bool quoted = false, escaped = false;
    for (const char *at = s.at; at < s.end; at++) {
        if (quoted && (unsigned char)*at < ' ')
            buffer_printf(&b, "\\u%04x", *at);
        else
            buffer_char(&b, *at);
        quoted ^= *at == '"' && !escaped;
        escaped = *at == '\\' && !escaped;
    }
    sn_value *value = b.exhausted ? out_of_memory() : sn_from_json(b.size ? b.bytes : "", b.size);
    buffer_free(&b);
    if (!failed(value) || ends_run(value))
        return value;
    return releasing(value, sn_fail(SN_FAULT_VALUE, "the answer is not valid JSON: %s",
                                    sn_failure_message(value)));
}

/* Takes a parsed value, and gives it back if it follows the schema. */
static sn_value *checked(const sn_value *schema, sn_value *value) {
    sn_value *verdict = failed(value) ? NULL : schema_check(schema, value);
    return failed(verdict) ? releasing(value, verdict) : value;
}

/* Whether data starts with one of the schema's fields, and so is meant as an answer. */
static bool names_a_field(const sn_value *schema, span s) {
    const sn_value *fields = sn_field(schema_present(schema), "properties");
    const sn_value *keys = fields ? sn_keys(fields) : NULL;
    s = trimmed((span){s.at + 1, s.end});
    for (size_t i = 0; keys && s.at < s.end && i < keys->length; i++) {
        const char *name = sn_as_text(keys->items[i]);
        if (starts(s.at + 1, s.end, name) && starts(s.at + 1 + strlen(name), s.end, "\""))
            return true;
    }
    return false;
}

/* What is in the first fence, or all of `s` if there is none. */
static span unfenced(span s) {
    const char *open = memmem(s.at, s.end - s.at, "```", 3);
    const char *line = open ? memchr(open, '\n', s.end - open) : NULL;
    const char *close = line ? memmem(line, s.end - line, "\n```", 4) : NULL;
    return close ? (span){line, close} : s;
}

/* The last object or array outside reasoning that is meant as an answer, or NULL if there is none.
 * What is nested in other data never counts. Narrows `reply` to what follows the reasoning. */
static sn_value *last_answer(const sn_value *schema, span *reply) {
    sn_value *answer = NULL;
    for (const char *at = reply->at, *end = reply->end; at < end;) {
        const char *after = reasoning_tag(at, end, "</"), *next = at + 1;
        if (reasoning_tag(at, end, "<")) {
            if (!(next = reasoning_end((span){at, end}, false))) {
                reply->end = at;
                break;
            }
            reply->at = next;
        } else if (opens_data(at, end)) {
            bool whole = closing(at, end, &next);
            span data = {at, next};
            sn_value *value =
                whole ? parse(data)
                      : sn_fail(SN_FAULT_VALUE, "the answer's JSON is cut off before its end");
            after = failed(value) ? reasoning_end(data, true) : NULL;
            value = checked(schema, value);
            if (failed(value) && ends_run(value))
                return releasing(answer, value);
            if (!answer || !failed(value) || !whole || names_a_field(schema, data))
                answer = releasing(answer, value);
            else
                release(value);
        }
        if (after) { /* all so far was reasoning that had no opening tag */
            answer = releasing(answer, NULL);
            reply->at = next = after;
        }
        at = next;
    }
    return answer;
}

sn_value *answer_parse(sn_value *schema, sn_value *text) {
    if (failed(text))
        return retain(text);
    span reply = {sn_as_text(text), sn_as_text(text) + (text->kind == SN_TEXT ? text->length : 0)};
    sn_value *value = parse(reply);
    if (!failed(value) || ends_run(value))
        return checked(schema, value);
    release(value);

    sn_value *answer = last_answer(schema, &reply);
    if (answer && (!failed(answer) || ends_run(answer)))
        return answer;
    /* A lone string or number counts only bare or in a fence: amid prose it could mean anything. */
    value = parse(reply);
    if (failed(value) && !ends_run(value))
        value = releasing(value, parse(unfenced(reply)));
    if (failed(value) ? ends_run(value) : !is_container(value))
        return releasing(answer, checked(schema, value));
    release(value);
    return answer ? answer : sn_fail(SN_FAULT_VALUE, "the reply holds no JSON answer");
}
