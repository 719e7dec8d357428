/* Holds back reasoning, secrets and stop sequences. See without_reasoning for the first. */
#include "provider/shown_text.h"
#include "provider/openai_common.h"
#include "provider/secrets.h"
#include <string.h>

/* Whether the text has `sought` at a position, or ends there with a start of it. */
static bool may_have_at(const buffer *text, size_t position, const char *sought, size_t size) {
    return memcmp(text->bytes + position, sought, min_size(size, text->size - position)) == 0;
}

/* Moves past the reasoning, if it has ended. Returns whether the answer has begun. */
static bool skip_reasoning(shown_text *self, const buffer *text) {
    size_t tag_size = strlen(REASONING_END);
    const char *end =
        memmem(text->bytes + self->position, text->size - self->position, REASONING_END, tag_size);
    if (end == NULL) {
        self->position = text->size - min_size(text->size, tag_size);
        return false;
    }

    const char *answer = end + tag_size;
    answer += strspn(answer, " \r\n");
    if (answer == text->bytes + text->size) {
        self->position = (size_t)(end - text->bytes);
        return false;
    }
    self->position = (size_t)(answer - text->bytes);
    return true;
}

static bool find_answer(shown_text *self, const buffer *text) {
    if (!self->may_think_aloud)
        return true;
    size_t start = strspn(text->bytes, " \n");
    if (!may_have_at(text, start, REASONING_START, strlen(REASONING_START)))
        return true;
    return skip_reasoning(self, text);
}

static bool may_have_text_at(const buffer *text, size_t position, const sn_value *sought) {
    return is_text(sought) && sought->length > 0 &&
           may_have_at(text, position, sought->bytes, sought->length);
}

static bool must_wait(const shown_text *self, const buffer *text) {
    for (size_t i = 0; i < item_count(self->stops); i++) {
        if (may_have_text_at(text, self->position, self->stops->items[i]))
            return true;
    }
    for (size_t i = 0; i < item_count(self->secrets); i++) {
        const sn_value *secret = self->secrets->items[i];
        if (may_have_text_at(text, self->position, secret) && is_masked_in_answers(secret))
            return true;
    }
    return false;
}

void show_more_text(shown_text *self, const buffer *text, buffer *out) {
    if (text->size == 0)
        return;
    if (!self->has_found_answer)
        self->has_found_answer = find_answer(self, text);
    if (!self->has_found_answer)
        return;

    size_t start = self->position;
    while (self->position < text->size && !must_wait(self, text))
        self->position++;
    if (self->position > start)
        buffer_add(out, text->bytes + start, self->position - start);
}
