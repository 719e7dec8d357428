/* Values that hold no others: numbers, text, bytes and host objects. */
#include "value/repr.h"
#include <string.h>

static sn_value none = {.kind = SN_NONE};
static sn_value truths[] = {{.kind = SN_BOOL, .integer = 0}, {.kind = SN_BOOL, .integer = 1}};

sn_kind sn_kind_of(const sn_value *value) { return value->kind; }
sn_value *sn_none(void) { return &none; }
sn_value *sn_bool(bool truth) { return &truths[truth]; }

sn_value *sn_int(int64_t number) {
    sn_value *value = value_new(SN_INT, 0);
    if (!value)
        return out_of_memory();
    value->integer = number;
    return value;
}

sn_value *sn_float(double number) {
    sn_value *value = value_new(SN_FLOAT, 0);
    if (!value)
        return out_of_memory();
    value->real = number;
    return value;
}

int64_t sn_as_int(const sn_value *value) {
    bool counts =
        value && (value->kind == SN_INT || value->kind == SN_BOOL || value->kind == SN_HOLE);
    return counts ? value->integer : 0;
}

double sn_as_float(const sn_value *value) {
    return value && value->kind == SN_FLOAT ? value->real : (double)sn_as_int(value);
}

size_t sn_length(const sn_value *value) {
    return value && value->kind >= SN_TEXT && value->kind <= SN_NODE ? value->length : 0;
}

/* ---- Text and bytes ---- */

/* The size of the character at `s`, or 0 if it is overlong, a surrogate, too large or cut off. */
static size_t utf8_character(const unsigned char *s, size_t left) {
    size_t size = s[0] < 0xC2 ? 0 : s[0] < 0xE0 ? 2 : s[0] < 0xF0 ? 3 : s[0] < 0xF5 ? 4 : 0;
    if (!size || size > left)
        return 0;
    unsigned low = s[0] == 0xE0 ? 0xA0 : s[0] == 0xF0 ? 0x90 : 0x80;
    unsigned high = s[0] == 0xED ? 0x9F : s[0] == 0xF4 ? 0x8F : 0xBF;
    if (s[1] < low || s[1] > high)
        return 0;
    for (size_t i = 2; i < size; i++)
        if ((s[i] & 0xC0) != 0x80)
            return 0;
    return size;
}

size_t utf8_valid_prefix(const char *bytes, size_t size) {
    const unsigned char *s = (const unsigned char *)bytes;
    size_t i = 0;
    for (uint64_t word; i + sizeof word <= size; i += sizeof word) { /* most text is ASCII */
        memcpy(&word, s + i, sizeof word);
        if (word & 0x8080808080808080)
            break;
    }
    for (size_t step = 1; i < size && step; i += step)
        step = s[i] < 0x80 ? 1 : utf8_character(s + i, size - i);
    return i;
}

sn_value *text_new(size_t size) {
    enum { SHORT = 5 }; /* log2: a short text has room to grow, and all of them one size of block */
    sn_value *text =
        size < SIZE_MAX ? value_new(SN_TEXT, size < 1 << SHORT ? 1 << SHORT : size + 1) : NULL;
    if (text) {
        text->detail = size < 1 << SHORT ? SHORT : 0;
        text->length = size;
        text->bytes[size] = '\0';
    }
    return text;
}

sn_value *text_trusted(const char *utf8, size_t size) {
    sn_value *text = text_new(size);
    if (text && size)
        memcpy(text->bytes, utf8, size);
    return text ? text : out_of_memory();
}

sn_value *text_grow(sn_value *text, size_t more) {
    size_t size = text->length + more;
    bool in_place =
        is_unshared(text) && !text->aux && (text->length >= 64 || size < (size_t)1 << text->detail);
    sn_value *grown = in_place ? value_grow(text, text->length, size + 1) : text_new(size);
    if (grown && !in_place)
        memcpy(grown->bytes, text->bytes, text->length);
    if (!grown || !in_place)
        release(text);
    if (!grown)
        return out_of_memory();
    grown->length = size;
    grown->bytes[size] = '\0';
    return grown;
}

sn_value *sn_text(const char *utf8, size_t size) {
    size_t valid = utf8_valid_prefix(utf8, size);
    if (valid < size)
        return sn_fail(SN_FAULT_VALUE, "text is not valid UTF-8 at byte %zu", valid);
    return text_trusted(utf8, size);
}

sn_value *sn_string(const char *utf8) { return sn_text(utf8, strlen(utf8)); }

bool text_is(const sn_value *value, const char *string) {
    return value && value->kind == SN_TEXT && value->length == strlen(string) &&
           !memcmp(value->bytes, string, value->length);
}

sn_value *sn_bytes(const void *data, size_t size, const char *media_type) {
    sn_value *type = sn_string(media_type ? media_type : "application/octet-stream");
    sn_value *bytes = failed(type) ? retain(type) : text_trusted(data, size);
    if (failed(bytes))
        return releasing(type, bytes);
    bytes->kind = SN_BYTES;
    bytes->aux = type;
    return bytes;
}

const char *sn_as_text(const sn_value *value) {
    return value && (value->kind == SN_TEXT || value->kind == SN_BYTES) ? value->bytes : "";
}

const char *sn_media_type(const sn_value *bytes) {
    return bytes && bytes->kind == SN_BYTES ? bytes->aux->bytes : "";
}

/* ---- Host objects ---- */

sn_value *boxed_new(sn_kind kind, const sn_host_class *host_class, void *object) {
    sn_value *value = value_new(kind, sizeof(boxed_value) - sizeof(sn_value));
    if (!value) {
        if (host_class->release)
            host_class->release(object);
        return out_of_memory();
    }
    value->holds = HOLDS_HOST;
    value->object = object;
    ((boxed_value *)value)->host_class = host_class;
    return value;
}

sn_value *sn_host(const sn_host_class *host_class, void *object) {
    return boxed_new(SN_HOST, host_class, object);
}

void *sn_as_host(const sn_value *value, const sn_host_class *host_class) {
    return value && value->kind == SN_HOST && class_of(value) == host_class ? value->object : NULL;
}

sn_value *sn_host_call(sn_value *function, sn_builder *builder, sn_value *args, sn_value *params) {
    if (failed(function) || failed(args) || failed(params))
        return retain(failed(function) ? function : failed(args) ? args : params);
    if (function->kind != SN_HOST || !class_of(function)->call)
        return sn_fail(SN_FAULT_TYPE, "%s is not a function", SHOW(function));
    sn_value *result =
        class_of(function)->call(function->object, builder, args, params ? params : empty_record());
    return result ? result : sn_fail(SN_FAULT_HOST, "%s gave NULL", class_of(function)->name);
}
