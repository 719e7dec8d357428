/* Text, and bytes with a media type. */
#include "base/unicode.h"
#include "value/characters.h"
#include "value/text_mark.h"
#include "value/value.h"
#include <string.h>

enum {
    /* All short texts take one size of block, which the allocator reuses well, and so have room
     * to grow. */
    SHORT_ROOM_LOG2 = 5,
    SHORT_ROOM = 1 << SHORT_ROOM_LOG2,
    /* A text of this length that grows is likely to grow again, so its room is doubled. */
    WORTH_DOUBLING = 64
};

sn_value *text_new(size_t size) {
    if (size == SIZE_MAX)
        return NULL;
    sn_value *text = value_new(SN_TEXT, max_size(size + 1, SHORT_ROOM));
    if (text == NULL)
        return NULL;

    if (size < SHORT_ROOM)
        text->room_log2 = SHORT_ROOM_LOG2;
    text->length = size;
    text->bytes[size] = '\0';
    return text;
}

sn_value *text_trusted(const char *utf8, size_t size) {
    sn_value *text = text_new(size);
    if (text == NULL)
        return out_of_memory();
    if (size > 0)
        memcpy(text->bytes, utf8, size);
    return text;
}

/* Whether a text may be changed, and either has room for `size` bytes or deserves more. */
static bool grows_in_place(const sn_value *text, size_t size) {
    if (!text_is_private(text))
        return false;
    return text->length >= WORTH_DOUBLING || size < (size_t)1 << text->room_log2;
}

/* Takes `text`, and returns a new one of `size` bytes that starts with it. */
static sn_value *grow_by_copying(sn_value *text, size_t size) {
    sn_value *grown = text_new(size);
    if (grown == NULL) {
        release(text);
        return out_of_memory();
    }
    memcpy(grown->bytes, text->bytes, text->length);
    release(text);
    return grown;
}

/* Takes `text`, and returns it as a private one with `more` unset bytes at its end. */
static sn_value *text_grow(sn_value *text, size_t more) {
    size_t size = text->length + more;
    if (!grows_in_place(text, size))
        return grow_by_copying(text, size);

    sn_value *grown = value_grow(text, text->length, size + 1);
    if (grown == NULL) {
        release(text);
        return out_of_memory();
    }
    grown->length = size;
    grown->bytes[size] = '\0';
    return grown;
}

sn_value *text_append(sn_value *text, sn_value *const *more, size_t count) {
    size_t added_size = 0;
    for (size_t i = 0; i < count; i++) {
        if (more[i]->kind == SN_TEXT)
            added_size += more[i]->length;
    }

    size_t old_size = text->length;
    text = text_grow(text, added_size);
    if (failed(text))
        return text;

    char *out = text->bytes + old_size;
    for (size_t i = 0; i < count; i++) {
        if (more[i]->kind != SN_TEXT)
            continue;
        memcpy(out, more[i]->bytes, more[i]->length);
        out += more[i]->length;
    }
    if (text->owned != NULL)
        text_index_growth(text, old_size);
    return text;
}

sn_value *buffer_finish(buffer *source) {
    sn_value *text = out_of_memory();
    if (!source->exhausted)
        text = text_trusted(source->bytes, source->size);
    buffer_free(source);
    return text;
}

sn_value *sn_text(const char *utf8, size_t size) {
    size_t valid_size = utf8_valid_prefix(utf8, size);
    if (valid_size < size)
        return sn_fail(SN_FAULT_VALUE, "text is not valid UTF-8 at byte %zu", valid_size);
    return text_trusted(utf8, size);
}

sn_value *sn_string(const char *utf8) { return sn_text(utf8, strlen(utf8)); }

bool text_is(const sn_value *value, const char *string) {
    if (value == NULL || value->kind != SN_TEXT)
        return false;
    if (value->bytes[0] != string[0])
        return false; /* Most comparisons end here, and measure no string. */
    return value->length == strlen(string) && memcmp(value->bytes, string, value->length) == 0;
}

static sn_value *attach_digits(const sn_value *number, const sn_value *digits) {
    if (digits->length == 0 || strspn(sn_as_text(digits), "0123456789+-.eE") != digits->length)
        return sn_fail(SN_FAULT_VALUE, "only its digits can be attached to a float");
    sn_value *copy = text_trusted(digits->bytes, digits->length);
    if (failed(copy))
        return copy;
    sn_value *carrier = sn_float(number->real);
    if (failed(carrier)) {
        release(copy);
        return carrier;
    }
    carrier->attachment = copy;
    return carrier;
}

sn_value *sn_attach(sn_value *text, sn_value *attachment) {
    if (failed(text))
        return retain(text);
    if (failed(attachment))
        return retain(attachment);
    if (text != NULL && text->kind == SN_FLOAT && attachment != NULL && attachment->kind == SN_TEXT)
        return attach_digits(text, attachment);
    if (text == NULL || text->kind != SN_TEXT || attachment == NULL || attachment->kind != SN_TEXT)
        return sn_fail(SN_FAULT_TYPE, "only a text can be attached, to a text or a float");

    /* The copy has no attachment of its own, so freeing never follows a long chain. */
    sn_value *copy = text_trusted(attachment->bytes, attachment->length);
    if (failed(copy))
        return copy;
    sn_value *carrier = text_trusted(text->bytes, text->length);
    if (failed(carrier)) {
        release(copy);
        return carrier;
    }
    carrier->attachment = copy;
    return carrier;
}

sn_value *sn_attachment(const sn_value *text) {
    if (text != NULL && text->kind == SN_FLOAT)
        return text->attachment;
    if (text == NULL || text->kind != SN_TEXT)
        return NULL;
    if (text->room_log2 == ROOM_OF_VIEW)
        return NULL;
    return text_support(text, SN_TEXT);
}

sn_value *sn_bytes(const void *data, size_t size, const char *media_type) {
    if (media_type == NULL)
        media_type = "application/octet-stream";
    sn_value *media_type_text = sn_string(media_type);
    if (failed(media_type_text))
        return media_type_text;

    /* Bytes are laid out as text is. */
    sn_value *bytes = text_trusted(data, size);
    if (failed(bytes)) {
        release(media_type_text);
        return bytes;
    }
    bytes->kind = SN_BYTES;
    bytes->media_type = media_type_text;
    return bytes;
}

const char *sn_as_text(const sn_value *value) {
    if (value == NULL || (value->kind != SN_TEXT && value->kind != SN_BYTES))
        return "";
    return value->bytes;
}

const char *sn_as_plain_text(const sn_value *value, size_t *size) {
    if (value == NULL || value->kind != SN_TEXT)
        return NULL;
    if (has_mark(value, MARK_LONG_INTEGER) || sn_attachment(value) != NULL)
        return NULL;
    *size = value->length;
    return value->bytes;
}

const char *sn_media_type(const sn_value *bytes) {
    if (bytes == NULL || bytes->kind != SN_BYTES)
        return "";
    return bytes->media_type->bytes;
}
