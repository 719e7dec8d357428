/* Finds the answer in a model's reply. No byte is scanned more than a few times, so a long or
 * strange reply takes linear time. */
#include "model/answer.h"
#include "base/ascii.h"
#include "base/plain_run.h"
#include "model/digits.h"
#include "model/schema.h"
#include "value/characters.h"
#include "value/value.h"
#include <string.h>

/* A part of the reply's text. */
typedef struct {
    const char *start;
    const char *end;
} span;

static const char fence[] = "```";

/* Returns the first place from `at` that is not ASCII white space, or `end`. */
static const char *skip_space(const char *at, const char *end) {
    while (at < end && (*at == ' ' || (*at >= '\t' && *at <= '\r')))
        at++;
    return at;
}

static bool starts_with(const char *at, const char *end, const char *prefix) {
    return bytes_have_prefix(at, (size_t)(end - at), prefix);
}

/* Returns the first place from `at` where `wanted` stands, or NULL. */
static const char *find(const char *at, const char *end, const char *wanted) {
    return memmem(at, (size_t)(end - at), wanted, strlen(wanted));
}

/* Returns what is in the first fence, or all of `text` if there is none. */
static span unfenced(span text) {
    const char *opening = find(text.start, text.end, fence);
    if (opening == NULL)
        return text;
    const char *first_line_end = find(opening, text.end, "\n");
    if (first_line_end == NULL)
        return text;
    const char *closing = find(first_line_end, text.end, "\n```");
    if (closing == NULL)
        return text;
    return (span){first_line_end, closing};
}

/* ---- Reasoning, which some models write between tags such as <think> and </think> ---- */

/* If a reasoning tag that begins with `bracket` starts at `at`, returns its end, and else NULL.
 * `bracket` is "<" for an opening tag, and "</" for a closing one. */
static const char *skip_reasoning_tag(const char *at, const char *end, const char *bracket) {
    static const char *const names[] = {"think>", "thinking>", "thought>", "reasoning>"};
    if (*at != '<' || !starts_with(at, end, bracket))
        return NULL;

    const char *name = at + strlen(bracket);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (starts_with(name, end, names[i]))
            return name + strlen(names[i]);
    }
    return NULL;
}

/* Returns the end of the first tag in `text` that closes reasoning, or NULL. */
static const char *after_first_closing_tag(span text) {
    for (const char *at = text.start; at < text.end; at++) {
        const char *after = skip_reasoning_tag(at, text.end, "</");
        if (after != NULL)
            return after;
    }
    return NULL;
}

/* Returns the end of the last tag in `text` that closes reasoning, or NULL. */
static const char *after_last_closing_tag(span text) {
    const char *last = NULL;
    for (;;) {
        const char *after = after_first_closing_tag(text);
        if (after == NULL)
            return last;
        last = after;
        text.start = after;
    }
}

/* ---- Data: an object or an array, well-formed or not ---- */

/* Whether a bracket at `at` opens data, and is no mere punctuation. */
static bool opens_data(const char *at, const char *end) {
    if (*at != '{' && *at != '[')
        return false;
    const char *next = skip_space(at + 1, end);
    if (next == end || *next == '"' || *next == '\'')
        return true;
    if (*at == '{')
        return *next == '}';

    if (*next != '\0' && strchr("[]{-0123456789", *next) != NULL)
        return true;
    return starts_with(next, end, "true") || starts_with(next, end, "false") ||
           starts_with(next, end, "null");
}

/* `data` starts at a bracket. This moves its end to just past the bracket that closes that one, and
 * returns true. If a fence or the end comes first, the data ends there, and it returns false. */
static bool find_data_end(span *data) {
    bool in_string = false;
    size_t depth = 0;
    for (const char *at = data->start; at < data->end; at++) {
        if (in_string && *at == '\\' && at + 1 < data->end) {
            at++;
        } else if (*at == '"') {
            in_string = !in_string;
        } else if (in_string) {
            continue;
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if (*at == '}' || *at == ']') {
            depth--;
            if (depth == 0) {
                data->end = at + 1;
                return true;
            }
        } else if (starts_with(at, data->end, fence)) {
            data->end = at;
            return false;
        }
    }
    return false;
}

/* Whether data starts with one of the schema's fields, and so is meant as an answer. */
static bool starts_with_field(const sn_value *schema, span data) {
    const sn_value *fields = sn_keys(sn_field(schema_present(schema), "properties"));
    const char *opening_quote = skip_space(data.start + 1, data.end);
    if (opening_quote == data.end)
        return false;

    const char *key = opening_quote + 1;
    for (size_t i = 0; i < item_count(fields); i++) {
        const char *name = sn_as_text(fields->items[i]);
        if (starts_with(key, data.end, name) && starts_with(key + strlen(name), data.end, "\""))
            return true;
    }
    return false;
}

/* ---- Parsing ---- */

/* Appends `json` with an escape for each raw line break or tab that a model left in a string. */
static void escape_control_characters(buffer *out, span json) {
    bool in_string = false;
    bool escaped = false;
    const char *at = json.start;
    while (at < json.end) {
        size_t plain_size = plain_run(at, (size_t)(json.end - at));
        if (plain_size > 0) {
            buffer_add(out, at, plain_size);
            at += plain_size;
            escaped = false;
            continue;
        }

        if (in_string && (unsigned char)*at < ' ')
            buffer_printf(out, "\\u%04x", *at);
        else
            buffer_char(out, *at);
        if (*at == '"' && !escaped)
            in_string = !in_string;
        escaped = *at == '\\' && !escaped;
        at++;
    }
}

/* Whether a value is a failure that the reply is to blame for, unlike a lack of memory. */
static bool is_complaint(const sn_value *value) { return failed(value) && !ends_run(value); }

NEVER_NULL static sn_value *parse_json(const sn_value *schema, span json) {
    buffer mended = {0};
    escape_control_characters(&mended, json);
    sn_value *value = out_of_memory();
    if (!mended.exhausted)
        value = sn_from_json(buffer_contents(&mended), mended.size);
    if (sn_field(schema, "x-digits") != NULL)
        value = with_digits_from(value, buffer_contents(&mended), mended.size);
    buffer_free(&mended);
    if (!is_complaint(value))
        return value;

    sn_value *failure =
        sn_fail(SN_FAULT_VALUE, "the answer is not valid JSON: %s", sn_failure_message(value));
    release(value);
    return failure;
}

/* Takes a parsed value or a failure. Returns it, or the failure for a rule that it breaks. */
NEVER_NULL static sn_value *checked(const sn_value *schema, sn_value *value) {
    if (failed(value))
        return value;
    sn_value *failure = schema_check(schema, value);
    if (failure == NULL)
        return value;
    release(value);
    return failure;
}

/* ---- Searching prose ---- */

/* One pass over a reply, for the last data outside reasoning that is meant as an answer. What is
 * nested in other data never counts. */
typedef struct {
    const sn_value *schema;
    span reply;       /* The part of the reply that is not known to be reasoning. */
    const char *at;   /* The next byte to look at. The search ends at `reply.end`. */
    sn_value *answer; /* The best so far: a value, the failure of one, or NULL. */
} answer_search;

/* Goes past the reasoning that opens here. If it never closes, nothing after it counts. */
static void skip_reasoning(answer_search *search) {
    const char *after = after_first_closing_tag((span){search->at, search->reply.end});
    if (after == NULL) {
        search->reply.end = search->at;
        return;
    }
    search->reply.start = after;
    search->at = after;
}

/* Starts again after a closing tag that had no opening one: all so far was reasoning. */
static void restart_search(answer_search *search, const char *after_tag) {
    replace_value(&search->answer, NULL);
    search->reply.start = after_tag;
    search->at = after_tag;
}

/* Any value passes a reading that is unchecked, but an object is not meant to be an array. */
static bool is_likely_answer(const sn_value *schema, const sn_value *value) {
    if (failed(value))
        return false;
    return value->kind == SN_RECORD || !text_is(sn_field(schema, "type"), "object");
}

/* Reads the data that opens here, and keeps it if it is a better answer than the one so far. */
static void consider_data(answer_search *search) {
    span data = {search->at, search->reply.end};
    bool is_whole = find_data_end(&data);
    search->at = data.end;

    sn_value *value;
    if (is_whole)
        value = parse_json(search->schema, data);
    else
        value = sn_fail(SN_FAULT_VALUE, "the answer's JSON is cut off before its end");

    /* A stray bracket in reasoning may seem to open data that runs on past the closing tag. */
    const char *after_tag = NULL;
    if (failed(value))
        after_tag = after_last_closing_tag(data);

    value = checked(search->schema, value);
    if (failed(value) && ends_run(value)) {
        replace_value(&search->answer, value);
        search->at = search->reply.end;
    } else if (after_tag != NULL) {
        release(value);
        restart_search(search, after_tag);
    } else if (search->answer == NULL || is_likely_answer(search->schema, value) || !is_whole ||
               starts_with_field(search->schema, data)) {
        replace_value(&search->answer, value);
    } else {
        release(value); /* It is some other data, such as the citation [1]. */
    }
}

static void search_prose(answer_search *search) {
    while (search->at < search->reply.end) {
        const char *end = search->reply.end;
        const char *after_closing_tag = skip_reasoning_tag(search->at, end, "</");
        if (after_closing_tag != NULL)
            restart_search(search, after_closing_tag);
        else if (skip_reasoning_tag(search->at, end, "<") != NULL)
            skip_reasoning(search);
        else if (opens_data(search->at, end))
            consider_data(search);
        else
            search->at++;
    }
}

/* Returns the string, number, bool or null that is all of `reply`, or all of its fence. Amid prose
 * such a value could mean anything. It returns NULL if there is none, and fails only for memory. */
static sn_value *lone_scalar(const sn_value *schema, span reply) {
    sn_value *value = parse_json(schema, reply);
    if (is_complaint(value))
        replace_value(&value, parse_json(schema, unfenced(reply)));
    if (is_complaint(value) || is_container(value)) {
        release(value);
        return NULL;
    }
    return value;
}

/* Does what answer_parse does, for a reply that is more than JSON. */
NEVER_NULL static sn_value *answer_in_prose(const sn_value *schema, span reply) {
    answer_search search = {.schema = schema, .reply = reply, .at = reply.start};
    search_prose(&search);
    if (search.answer != NULL && !is_complaint(search.answer))
        return search.answer;

    sn_value *scalar = lone_scalar(schema, search.reply);
    if (scalar != NULL) {
        release(search.answer);
        return checked(schema, scalar);
    }
    if (search.answer != NULL)
        return search.answer;
    return sn_fail(SN_FAULT_VALUE, "the reply holds no JSON answer");
}

/* ---- Remembering ----
 *
 * The runtime reads each answer to see whether it must ask again, and the primitive reads it to
 * make its result. In between, the text's `support` is a tuple of these items. */

enum { REMEMBERED_SCHEMA, REMEMBERED_ANSWER };

void remember_answer(sn_value *text, sn_value *schema, sn_value *answer) {
    sn_value *items[] = {[REMEMBERED_SCHEMA] = schema, [REMEMBERED_ANSWER] = answer};
    sn_value *remembered = sn_tuple(items, COUNT_OF(items));
    if (failed(remembered))
        release(remembered);
    else
        text_offer_support(text, remembered);
}

/* Returns, borrowed, the answer that a text remembers for this very schema, or NULL. */
static sn_value *remembered_answer(const sn_value *text, const sn_value *schema) {
    if (text->kind != SN_TEXT)
        return NULL;
    const sn_value *remembered = text_support(text, SN_TUPLE);
    if (remembered == NULL || remembered->items[REMEMBERED_SCHEMA] != schema)
        return NULL;
    return remembered->items[REMEMBERED_ANSWER];
}

sn_value *without_remembered_answer(sn_value *text) {
    if (text->kind != SN_TEXT || text_support(text, SN_TUPLE) == NULL)
        return retain(text);
    return text_trusted(text->bytes, text->length);
}

/* ---- The whole reply ---- */

sn_value *answer_parse(sn_value *schema, sn_value *text) {
    if (failed(text))
        return retain(text);
    sn_value *known = remembered_answer(text, schema);
    if (known != NULL)
        return retain(known);

    span reply = {sn_as_text(text), sn_as_text(text)};
    if (text->kind == SN_TEXT)
        reply.end += text->length;

    /* Most replies are JSON and nothing else. */
    sn_value *value = parse_json(schema, reply);
    if (!is_complaint(value))
        return checked(schema, value);
    release(value);
    return answer_in_prose(schema, reply);
}
