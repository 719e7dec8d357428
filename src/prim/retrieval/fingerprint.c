/* fingerprint (value): a short text that is the same for all copies of a value.
 *
 * Texts that differ only in case and spacing are copies. A value with a host's object in it cannot
 * be compared, so its fingerprint is empty. Saved pools hold fingerprints, so they must never
 * change. */
#include "base/hash.h"
#include "base/ngrams.h"
#include "base/unicode.h"
#include "prim/retrieval/retrieval.h"
#include <inttypes.h>

static uint64_t hash_text(uint64_t hash, const sn_value *text) {
    bool has_begun = false;
    bool after_gap = false;
    const char *cursor = text->bytes;
    while (cursor < text->bytes + text->length) {
        uint32_t character = next_character(&cursor);
        if (is_space(character)) {
            after_gap = has_begun;
            continue;
        }
        if (after_gap)
            hash = hash_number(hash, ' ');
        hash = hash_number(hash, folded_case(character));
        has_begun = true;
        after_gap = false;
    }
    return hash;
}

static uint64_t hash_leaves(uint64_t hash, const sn_value *value) {
    if (is_container(value)) {
        for (size_t i = 0; i < value->length; i++)
            hash = hash_leaves(hash, value->items[i]);
        return hash;
    }

    hash = hash_number(hash, value->kind);
    if (value->kind == SN_TEXT)
        return hash_text(hash, value);
    if (value->kind == SN_BYTES)
        return hash_bytes(hash, value->bytes, value->length);
    if (value->kind == SN_ARRAY)
        return hash_bytes(hash, value->cells, value->length * sizeof(sn_cell));
    if (is_plain_number(value))
        return hash_number(hash, (uint64_t)value->integer);
    return hash;
}

uint64_t folded_hash(const sn_value *value) { return hash_leaves(0, value); }

/* A node is a host's too, but its fields are plain values. */
static bool has_host_object(const sn_value *value) {
    if ((value->holds & HOLDS_HOST) == 0)
        return false;
    for (size_t i = 0; i < item_count(value); i++) {
        if (has_host_object(value->items[i]))
            return true;
    }
    return value->kind == SN_HOST;
}

sn_value *fingerprint_of(const sn_value *value) {
    buffer text = {0};
    if (!has_host_object(value))
        buffer_printf(&text, "%016" PRIx64, folded_hash(value));
    return buffer_finish(&text);
}

static sn_value *fingerprint_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    (void)in;
    return TYPE_TEXT;
}

static sn_value *fingerprint_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return fingerprint_of(in[0]);
}

sn_prim fingerprint_prim = {
    .name = "fingerprint",
    .shape = one_operand,
    .type = fingerprint_type,
    .eval = fingerprint_eval,
    .takes_failed_rows = true,
    .passes = passes_nothing,
};
