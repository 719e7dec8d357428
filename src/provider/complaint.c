/* Reduces an error and its request to words, and searches them. */
#include "provider/complaint.h"
#include "base/ascii.h"
#include "value/value.h"

/* An error may echo a whole request, and each search of it may pass over that request again. */
enum { MAX_SAID_BYTES = 4096 };

/* ---- Words ---- */

static bool is_word_character(char character) {
    return is_ascii_letter(character) || is_digit(character);
}

/* Returns the size of `prefix` and `count` hexadecimal digits if `text` starts so, and else 0. */
static size_t numeric_escape_size(const char *text, const char *prefix, size_t count) {
    if (!has_prefix(text, prefix))
        return 0;
    const char *digits = text + strlen(prefix);
    for (size_t i = 0; i < count; i++) {
        if (digits[i] == '\0' || strchr("0123456789abcdefABCDEF", digits[i]) == NULL)
            return 0;
    }
    return strlen(prefix) + count;
}

/* Returns the size of what parts two words at the start of `text`. That is one byte, or an escape
 * of JSON, Python, URLs or HTML, whose letters belong to neither word. */
static size_t separator_size(const char *text) {
    static const struct {
        const char *prefix;
        size_t digit_count;
    } escapes[] = {{"\\n", 0}, {"\\r", 0}, {"\\t", 0}, {"\\b", 0}, {"\\f", 0},
                   {"\\x", 2}, {"\\u", 4}, {"\\U", 8}, {"%", 2}};

    if (*text == '&') {
        size_t size = 1 + strspn(text + 1, "#0123456789abcdefghijklmnopqrstuvwxyz");
        if (text[size] == ';')
            return size;
    }
    if (*text != '\\' && *text != '%')
        return 1;
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        size_t size = numeric_escape_size(text, escapes[i].prefix, escapes[i].digit_count);
        if (size > 0)
            return size;
    }
    return 1;
}

static void end_word(buffer *words) {
    if (words->size == 0 || words->bytes[words->size - 1] != ' ')
        buffer_char(words, ' ');
}

/* What a buffer gets besides the words of the texts in a value. */
typedef enum { WORDS_ALONE, WITH_KEYS, WITH_BARS } additions;

static void end_clause(buffer *words, additions added) {
    end_word(words);
    if (added == WITH_BARS)
        buffer_string(words, "| ");
}

static void add_text(buffer *words, const sn_value *text, additions added) {
    end_clause(words, added);
    size_t done = 0;
    while (done < text->length) {
        char character = text->bytes[done];
        if (!is_word_character(character)) {
            end_word(words);
            if (character == ':' || character == '"' || character == '\'' || character == '`')
                end_clause(words, added);
            done += separator_size(text->bytes + done);
            continue;
        }
        if (character >= 'A' && character <= 'Z')
            character = (char)(character - 'A' + 'a');
        buffer_char(words, character);
        done++;
    }
    end_word(words);
}

/* Adds the words of all the texts in a value, which may be NULL. */
static void add_value(buffer *words, const sn_value *value, additions added) {
    if (value == NULL)
        return;
    if (value->kind == SN_TEXT)
        add_text(words, value, added);
    for (size_t i = 0; i < item_count(value); i++) {
        if (added == WITH_KEYS && is_keyed(value))
            add_value(words, record_key(value, i), added);
        add_value(words, value->items[i], added);
    }
}

static void add_labels(buffer *words, const sn_value *error) {
    const sn_value *labels[] = {sn_field(error, "param"),
                                sn_field(error, "code"),
                                sn_field(error, "type"),
                                sn_field(error, "status"),
                                sn_field(sn_field(error, "details"), "error_code"),
                                sn_field(sn_field(error, "metadata"), "error_type")};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        add_value(words, labels[i], WORDS_ALONE);
}

complaint complaint_of(const sn_value *error, const model_request *request) {
    complaint self = {0};
    add_labels(&self.labels, error);
    add_labels(&self.said, error);
    add_value(&self.said, error, WORDS_ALONE);
    add_value(&self.clauses, error, WITH_BARS);
    if (self.said.size > MAX_SAID_BYTES) {
        self.said.size = MAX_SAID_BYTES;
        self.said.bytes[MAX_SAID_BYTES] = '\0';
    }

    const sn_value *parts[] = {request->messages, request->tools, request->schema, request->stop,
                               request->extra};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_value(&self.request, parts[i], WITH_KEYS);
    return self;
}

bool complaint_is_incomplete(const complaint *self) {
    return self->labels.exhausted || self->said.exhausted || self->clauses.exhausted ||
           self->request.exhausted;
}

void complaint_free(complaint *self) {
    buffer_free(&self->labels);
    buffer_free(&self->said);
    buffer_free(&self->clauses);
    buffer_free(&self->request);
}

/* ---- Searching ---- */

/* Returns the first place from `start` on where a phrase stands as whole words, or NULL. `start` is
 * at a space, or at the end. */
static const char *find_phrase(const char *start, const char *phrase) {
    const char *found = strstr(start, phrase);
    while (found != NULL && (found[-1] != ' ' || found[strlen(phrase)] != ' '))
        found = strstr(found + 1, phrase);
    return found;
}

static bool has_any(const buffer *words, const char *const *phrases) {
    for (size_t i = 0; phrases[i] != NULL; i++) {
        if (find_phrase(buffer_contents(words), phrases[i]) != NULL)
            return true;
    }
    return false;
}

bool is_labelled(const complaint *self, const char *const *phrases) {
    return has_any(&self->labels, phrases);
}

bool mentions(const complaint *self, const char *const *phrases) {
    return has_any(&self->said, phrases);
}

/* A quote may start or end inside a word, so parts of the request's words count too. */
static bool request_has(const complaint *self, const char *words, size_t size) {
    return memmem(buffer_contents(&self->request), self->request.size, words, size) != NULL;
}

static bool has_any_not_in_request(const complaint *self, const buffer *words,
                                   const char *const *phrases) {
    for (size_t i = 0; phrases[i] != NULL; i++) {
        bool is_said = find_phrase(buffer_contents(words), phrases[i]) != NULL;
        if (is_said && !request_has(self, phrases[i], strlen(phrases[i])))
            return true;
    }
    return false;
}

bool surely_says(const complaint *self, const char *const *phrases) {
    return is_labelled(self, phrases) || has_any_not_in_request(self, &self->said, phrases);
}

bool declares(const complaint *self, const char *const *phrases) {
    return is_labelled(self, phrases) || has_any_not_in_request(self, &self->clauses, phrases);
}

/* Returns the space after `count` words from `start`, or NULL if there are fewer. */
static const char *end_of_words(const char *start, size_t count) {
    const char *end = start - 1;
    for (size_t i = 0; i < count && end != NULL; i++)
        end = strchr(end + 1, ' ');
    return end;
}

static bool starts_quote(const complaint *self, const char *word, size_t quote_length) {
    const char *end = end_of_words(word, quote_length);
    return end != NULL && request_has(self, word, (size_t)(end - word));
}

bool has_quote(const complaint *self, size_t quote_length) {
    const char *space = strchr(buffer_contents(&self->said), ' ');
    while (space != NULL) {
        if (starts_quote(self, space + 1, quote_length))
            return true;
        space = strchr(space + 1, ' ');
    }
    return false;
}

/* Whether the word at `word` is among `quote_length` words in a row that the request has too. */
static bool is_in_quote(const complaint *self, const char *word, size_t quote_length) {
    const char *first_word = self->said.bytes + 1;
    const char *start = word;
    for (size_t i = 0; i < quote_length; i++) {
        if (starts_quote(self, start, quote_length))
            return true;
        if (start == first_word)
            return false;

        start--;
        while (start[-1] != ' ')
            start--;
    }
    return false;
}

size_t find_unquoted(const complaint *self, const char *phrase, size_t quote_length) {
    const char *said = buffer_contents(&self->said);
    const char *found = find_phrase(said, phrase);
    while (found != NULL) {
        size_t place = (size_t)(found - said);
        if (place < self->labels.size || !is_in_quote(self, found, quote_length))
            return place;
        found = find_phrase(found + strlen(phrase), phrase);
    }
    return SIZE_MAX;
}
