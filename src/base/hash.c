/* A quick hash that may be stored. */
#include "base/hash.h"
#include <limits.h>

/* The output function of SplitMix64, in which each bit of the input moves each of the result. */
static uint64_t scramble(uint64_t bits) {
    bits += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

uint64_t hash_number(uint64_t hash, uint64_t number) { return scramble(scramble(hash) ^ number); }

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const unsigned char *data = bytes;
    hash = hash_number(hash, size);
    for (size_t start = 0; start < size; start += sizeof(uint64_t)) {
        uint64_t word = 0;
        for (size_t i = 0; i < sizeof word && start + i < size; i++)
            word |= (uint64_t)data[start + i] << (i * CHAR_BIT);
        hash = scramble(hash ^ word);
    }
    return hash;
}
