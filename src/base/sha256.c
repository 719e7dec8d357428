/* SHA-256, with the names that FIPS 180-4 uses. None of the libraries that sennit links offers it.
 */
#include "base/sha256.h"
#include "base/sha256_blocks.h"
#include <string.h>

enum { BLOCK_WORDS = 16, LENGTH_SIZE = 8 };

/* The fractional parts of the cube roots of the first 64 primes. */
const uint32_t sha256_round_constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate_right(uint32_t word, unsigned bits) {
    return word >> bits | word << (32 - bits);
}

/* Each bit of `x` chooses the bit of `y` or that of `z`. */
static uint32_t choose(uint32_t x, uint32_t y, uint32_t z) { return (x & y) ^ (~x & z); }

/* Each bit is what at least two of the three words have there. */
static uint32_t majority(uint32_t x, uint32_t y, uint32_t z) { return (x & y) ^ (x & z) ^ (y & z); }

static uint32_t big_sigma0(uint32_t x) {
    return rotate_right(x, 2) ^ rotate_right(x, 13) ^ rotate_right(x, 22);
}

static uint32_t big_sigma1(uint32_t x) {
    return rotate_right(x, 6) ^ rotate_right(x, 11) ^ rotate_right(x, 25);
}

static uint32_t small_sigma0(uint32_t x) {
    return rotate_right(x, 7) ^ rotate_right(x, 18) ^ x >> 3;
}

static uint32_t small_sigma1(uint32_t x) {
    return rotate_right(x, 17) ^ rotate_right(x, 19) ^ x >> 10;
}

static uint32_t read_big_endian(const unsigned char *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static void write_big_endian(unsigned char *bytes, size_t size, uint64_t number) {
    for (size_t i = 0; i < size; i++)
        bytes[size - 1 - i] = (unsigned char)(number >> (8 * i));
}

/* Stretches a block into the message schedule, which has one word for each round. */
static void expand_block(uint32_t schedule[ROUNDS], const unsigned char block[BLOCK_SIZE]) {
    for (size_t i = 0; i < BLOCK_WORDS; i++)
        schedule[i] = read_big_endian(block + 4 * i);
    for (size_t i = BLOCK_WORDS; i < ROUNDS; i++) {
        schedule[i] = small_sigma1(schedule[i - 2]) + schedule[i - 7] +
                      small_sigma0(schedule[i - 15]) + schedule[i - 16];
    }
}

/* Mixes one block into the state. */
static void compress(uint32_t state[STATE_WORDS], const unsigned char block[BLOCK_SIZE]) {
    uint32_t schedule[ROUNDS];
    expand_block(schedule, block);

    uint32_t a = state[0];
    uint32_t b = state[1];
    uint32_t c = state[2];
    uint32_t d = state[3];
    uint32_t e = state[4];
    uint32_t f = state[5];
    uint32_t g = state[6];
    uint32_t h = state[7];
    for (size_t i = 0; i < ROUNDS; i++) {
        uint32_t t1 = h + big_sigma1(e) + choose(e, f, g) + sha256_round_constants[i] + schedule[i];
        uint32_t t2 = big_sigma0(a) + majority(a, b, c);
        h = g;
        g = f;
        f = e;
        e = d + t1;
        d = c;
        c = b;
        b = a;
        a = t1 + t2;
    }

    const uint32_t mixed[STATE_WORDS] = {a, b, c, d, e, f, g, h};
    for (size_t i = 0; i < STATE_WORDS; i++)
        state[i] += mixed[i];
}

static void mix_plainly(uint32_t state[STATE_WORDS], const unsigned char *blocks, size_t size) {
    for (size_t i = 0; i < size; i += BLOCK_SIZE)
        compress(state, blocks + i);
}

/* Threads that find none chosen yet all choose the same. */
static block_mixer *quickest_mixer(void) {
    static block_mixer *_Atomic chosen;
    block_mixer *mix = chosen;
    if (mix != NULL)
        return mix;

    mix = find_processor_mixer();
    if (mix == NULL)
        mix = mix_plainly;
    chosen = mix;
    return mix;
}

static digest hash_with(block_mixer *mix, const unsigned char *message, size_t size) {
    /* The fractional parts of the square roots of the first eight primes. */
    uint32_t state[STATE_WORDS] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                   0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

    size_t rest_size = size % BLOCK_SIZE;
    size_t whole_size = size - rest_size;
    mix(state, message, whole_size);

    /* The last block or two hold the rest, a 1 bit, zeros, and the message's length in bits. */
    unsigned char tail[2 * BLOCK_SIZE] = {0};
    size_t tail_size = BLOCK_SIZE;
    if (rest_size + 1 + LENGTH_SIZE > BLOCK_SIZE)
        tail_size = sizeof tail;
    memcpy(tail, message + whole_size, rest_size);
    tail[rest_size] = 0x80;
    write_big_endian(tail + tail_size - LENGTH_SIZE, LENGTH_SIZE, (uint64_t)size * 8);
    mix(state, tail, tail_size);

    digest result;
    for (size_t i = 0; i < STATE_WORDS; i++)
        write_big_endian(result.bytes + 4 * i, 4, state[i]);
    return result;
}

digest sha256(const void *data, size_t size) { return hash_with(quickest_mixer(), data, size); }
