/* Reads a vector in each form that servers and hosts give, and packs one for the journal. */
#include "model/embedding.h"
#include "base/base64.h"
#include "value/type.h"
#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum { WIDE_BITS = 64 };

/* Returns a vector of zeros, or a failure. */
static sn_value *vector_new(size_t length) {
    if (length == 0)
        return sn_fail(SN_FAULT_MODEL, "the reply has no embedding for this text");
    return sn_array(type_array(TYPE_FLOAT, &length, 1), NULL);
}

static sn_value *not_a_vector(void) {
    return sn_fail(SN_FAULT_MODEL, "the reply's embedding is no list of finite numbers");
}

/* ---- Floats as bytes. `width` is the size of a float or of a double. ---- */

static double read_float(const char *bytes, size_t width) {
    uint64_t bits = 0;
    for (size_t i = 0; i < width; i++)
        bits |= (uint64_t)(unsigned char)bytes[i] << (CHAR_BIT * i);
    if (width == sizeof(double)) {
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    }
    uint32_t narrow_bits = (uint32_t)bits;
    float narrow;
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    return narrow;
}

static void write_float(unsigned char *bytes, double number, size_t width) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    if (width == sizeof(float)) {
        float narrow = (float)number;
        uint32_t narrow_bits;
        memcpy(&narrow_bits, &narrow, sizeof narrow_bits);
        bits = narrow_bits;
    }
    for (size_t i = 0; i < width; i++)
        bytes[i] = (unsigned char)(bits >> (CHAR_BIT * i));
}

/* ---- Reading ---- */

static sn_value *vector_from_bytes(const buffer *bytes, size_t width) {
    if (bytes->exhausted)
        return out_of_memory();
    sn_value *vector = vector_new(bytes->size / width);
    if (failed(vector))
        return vector;
    for (size_t i = 0; i < vector->length; i++)
        vector->cells[i].real = read_float(bytes->bytes + (i * width), width);
    return vector;
}

static sn_value *vector_from_base64(const sn_value *text, size_t width) {
    buffer bytes = {0};
    bool is_base64 = buffer_from_base64(&bytes, text->bytes, text->length);
    sn_value *vector;
    if (bytes.exhausted || (is_base64 && bytes.size % width == 0))
        vector = vector_from_bytes(&bytes, width);
    else
        vector = not_a_vector();
    buffer_free(&bytes);
    return vector;
}

/* `list` may be NULL, or of any kind. */
static sn_value *vector_from_list(const sn_value *list) {
    size_t length = item_count(list);
    for (size_t i = 0; i < length; i++) {
        sn_kind kind = list->items[i]->kind;
        if (is_keyed(list) || (kind != SN_FLOAT && kind != SN_INT))
            return not_a_vector();
    }
    sn_value *vector = vector_new(length);
    if (failed(vector))
        return vector;
    for (size_t i = 0; i < length; i++)
        vector->cells[i].real = sn_as_float(list->items[i]);
    return vector;
}

static sn_value *read_vector(const sn_value *reply) {
    sn_value *given = sn_field(reply, "embedding");
    if (given != NULL && given->kind == SN_TEXT) {
        bool is_wide = sn_as_int(sn_field(reply, "bits")) == WIDE_BITS;
        return vector_from_base64(given, is_wide ? sizeof(double) : sizeof(float));
    }
    if (given == NULL || given->kind != SN_ARRAY)
        return vector_from_list(given);
    if (array_rank(given) != 1 || array_cell_type(given) != TYPE_FLOAT || given->length == 0)
        return not_a_vector();
    return retain(given);
}

sn_value *embedding_of_reply(const sn_value *reply) {
    sn_value *vector = read_vector(reply);
    if (failed(vector))
        return vector;
    for (size_t i = 0; i < vector->length; i++) {
        if (!isfinite(vector->cells[i].real)) {
            release(vector);
            return not_a_vector();
        }
    }
    return vector;
}

sn_value *check_embedding_length(const sn_value *vector, const sn_value *dimensions,
                                 sn_fault fault) {
    if (dimensions == NULL || sn_as_int(dimensions) == (int64_t)vector->length)
        return NULL;
    return sn_fail(fault,
                   "the model gives vectors of %zu numbers, and not the %lld that were asked for; "
                   "set dimensions to %zu",
                   vector->length, (long long)sn_as_int(dimensions), vector->length);
}

/* ---- Packing ---- */

static bool fits_narrow_floats(const sn_value *vector) {
    for (size_t i = 0; i < vector->length; i++) {
        double number = vector->cells[i].real;
        if (fabs(number) > FLT_MAX || (double)(float)number != number)
            return false;
    }
    return true;
}

static sn_value *vector_as_base64(const sn_value *vector, size_t width) {
    unsigned char *bytes = mem_zeroed(vector->length, width);
    if (bytes == NULL)
        return out_of_memory();
    for (size_t i = 0; i < vector->length; i++)
        write_float(bytes + (i * width), vector->cells[i].real, width);

    buffer text = {0};
    buffer_base64(&text, bytes, vector->length * width);
    mem_free(bytes);
    return buffer_finish(&text);
}

sn_value *embedding_packed(const sn_value *vector) {
    if (fits_narrow_floats(vector))
        return sn_build("{s:o}", "embedding", vector_as_base64(vector, sizeof(float)));
    return sn_build("{s:o, s:i}", "embedding", vector_as_base64(vector, sizeof(double)), "bits",
                    (int64_t)WIDE_BITS);
}
