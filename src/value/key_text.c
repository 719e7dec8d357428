/* A hash table of a fixed size, which only fills. It takes no lock, so a fork may come at any time.
 * A key that finds no place in it is an ordinary text. */
#include "value/key_text.h"
#include "base/unicode.h"
#include <string.h>

enum { KEPT_KEY_ROOM = 32, MOST_KEPT_KEYS = 512, SLOT_COUNT = 4 * MOST_KEPT_KEYS, MOST_PROBES = 4 };

typedef struct {
    sn_value text;
    char bytes[KEPT_KEY_ROOM];
} kept_key;

static kept_key kept_keys[MOST_KEPT_KEYS];
static _Atomic size_t claimed_count; /* Threads that race may take it a little past the most. */
static sn_value *_Atomic slots[SLOT_COUNT];

static size_t hash_of(const char *utf8, size_t size) {
    enum { MULTIPLIER = 31 };
    size_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = hash * MULTIPLIER + (unsigned char)utf8[i];
    return hash;
}

/* Returns a place that no other thread has, or NULL if all are taken. */
static kept_key *claim_place(void) {
    if (atomic_load_explicit(&claimed_count, memory_order_relaxed) >= MOST_KEPT_KEYS)
        return NULL;
    size_t index = atomic_fetch_add_explicit(&claimed_count, 1, memory_order_relaxed);
    if (index >= MOST_KEPT_KEYS)
        return NULL;
    return &kept_keys[index];
}

/* Makes a key that belongs in a slot that was empty. If two threads fill one slot, the later wins,
 * and the other's key is still a good text. */
static sn_value *keep_key(sn_value *_Atomic *slot, const char *utf8, size_t size) {
    kept_key *place = NULL;
    if (utf8_valid_prefix(utf8, size) == size)
        place = claim_place();
    if (place == NULL)
        return sn_text(utf8, size);

    memcpy(place->bytes, utf8, size);
    place->text = (sn_value){.kind = SN_TEXT, .length = size, .bytes = place->bytes};
    atomic_store_explicit(slot, &place->text, memory_order_release);
    return &place->text;
}

sn_value *key_text(const char *utf8, size_t size) {
    if (size >= KEPT_KEY_ROOM)
        return sn_text(utf8, size);

    size_t hash = hash_of(utf8, size);
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        sn_value *_Atomic *slot = &slots[(hash + probe) % SLOT_COUNT];
        sn_value *kept = atomic_load_explicit(slot, memory_order_acquire);
        if (kept == NULL)
            return keep_key(slot, utf8, size);
        if (kept->length == size && memcmp(kept->bytes, utf8, size) == 0)
            return kept;
    }
    return sn_text(utf8, size);
}

sn_value *key_string(const char *utf8) { return key_text(utf8, strlen(utf8)); }
