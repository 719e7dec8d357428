/* SHA-256 with the instructions that x86-64 and ARM have for it.
 *
 * Both work on vectors of four words. They keep only the next four vectors of the message schedule,
 * and make a new one for each that four rounds use up. */
#include "base/sha256_blocks.h"

enum { VECTOR_WORDS = 4, VECTOR_SIZE = 16, BLOCK_VECTORS = BLOCK_SIZE / VECTOR_SIZE };

#if defined(__x86_64__)

#include <cpuid.h>
#include <immintrin.h>

#define WITH_SHA __attribute__((target("sha,ssse3")))

static __m128i load(const void *words) { return _mm_loadu_si128(words); }

WITH_SHA static __m128i load_big_endian(const unsigned char *bytes) {
    __m128i order = _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
    return _mm_shuffle_epi8(load(bytes), order);
}

WITH_SHA static void advance_schedule(__m128i next[BLOCK_VECTORS]) {
    __m128i sums = _mm_sha256msg1_epu32(next[0], next[1]);
    sums = _mm_add_epi32(sums, _mm_alignr_epi8(next[3], next[2], sizeof(uint32_t)));
    next[0] = next[1];
    next[1] = next[2];
    next[2] = next[3];
    next[3] = _mm_sha256msg2_epu32(sums, next[2]);
}

WITH_SHA static void mix_blocks(uint32_t state[STATE_WORDS], const unsigned char *blocks,
                                size_t size) {
    /* The instructions want the working variables in these two groups, from the high end down. */
    enum { A, B, C, D, E, F, G, H, REVERSED = 0x1B, HIGH_HALF = 0x0E };
    __m128i abef = _mm_set_epi32((int)state[A], (int)state[B], (int)state[E], (int)state[F]);
    __m128i cdgh = _mm_set_epi32((int)state[C], (int)state[D], (int)state[G], (int)state[H]);

    for (const unsigned char *block = blocks; block < blocks + size; block += BLOCK_SIZE) {
        __m128i next[BLOCK_VECTORS];
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK_VECTORS; i++)
            next[i] = load_big_endian(block + (i * VECTOR_SIZE));

        __m128i abef_before = abef;
        __m128i cdgh_before = cdgh;
#pragma GCC unroll 16
        for (size_t round = 0; round < ROUNDS; round += VECTOR_WORDS) {
            /* Two rounds move the first group into the second, so the two take turns. */
            __m128i words = _mm_add_epi32(next[0], load(sha256_round_constants + round));
            cdgh = _mm_sha256rnds2_epu32(cdgh, abef, words);
            abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32(words, HIGH_HALF));
            advance_schedule(next);
        }
        abef = _mm_add_epi32(abef, abef_before);
        cdgh = _mm_add_epi32(cdgh, cdgh_before);
    }

    _mm_storeu_si128((void *)state, _mm_shuffle_epi32(_mm_unpackhi_epi64(cdgh, abef), REVERSED));
    _mm_storeu_si128((void *)(state + E),
                     _mm_shuffle_epi32(_mm_unpacklo_epi64(cdgh, abef), REVERSED));
}

block_mixer *find_processor_mixer(void) {
    enum { EXTENDED_FEATURES = 7 };
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    __get_cpuid_count(EXTENDED_FEATURES, 0, &eax, &ebx, &ecx, &edx);
    if ((ebx & bit_SHA) == 0)
        return NULL;
    return mix_blocks;
}

/* Where the compiler may not assume the instructions, only GCC lets one function use them. */
#elif defined(__AARCH64EL__) &&                                                                    \
    (defined(__ARM_FEATURE_SHA2) || (defined(__linux__) && !defined(__clang__)))

#include <arm_neon.h>

#if defined(__ARM_FEATURE_SHA2)
#define WITH_SHA
#else
#include <sys/auxv.h>
#define WITH_SHA __attribute__((target("+crypto")))
#endif

WITH_SHA static void advance_schedule(uint32x4_t next[BLOCK_VECTORS]) {
    uint32x4_t sums = vsha256su0q_u32(next[0], next[1]);
    next[0] = next[1];
    next[1] = next[2];
    next[2] = next[3];
    next[3] = vsha256su1q_u32(sums, next[1], next[2]);
}

WITH_SHA static void mix_blocks(uint32_t state[STATE_WORDS], const unsigned char *blocks,
                                size_t size) {
    uint32x4_t abcd = vld1q_u32(state);
    uint32x4_t efgh = vld1q_u32(state + VECTOR_WORDS);

    for (const unsigned char *block = blocks; block < blocks + size; block += BLOCK_SIZE) {
        uint32x4_t next[BLOCK_VECTORS];
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK_VECTORS; i++)
            next[i] = vreinterpretq_u32_u8(vrev32q_u8(vld1q_u8(block + (i * VECTOR_SIZE))));

        uint32x4_t abcd_before = abcd;
        uint32x4_t efgh_before = efgh;
#pragma GCC unroll 16
        for (size_t round = 0; round < ROUNDS; round += VECTOR_WORDS) {
            uint32x4_t words = vaddq_u32(next[0], vld1q_u32(sha256_round_constants + round));
            uint32x4_t new_abcd = vsha256hq_u32(abcd, efgh, words);
            efgh = vsha256h2q_u32(efgh, abcd, words);
            abcd = new_abcd;
            advance_schedule(next);
        }
        abcd = vaddq_u32(abcd, abcd_before);
        efgh = vaddq_u32(efgh, efgh_before);
    }

    vst1q_u32(state, abcd);
    vst1q_u32(state + VECTOR_WORDS, efgh);
}

block_mixer *find_processor_mixer(void) {
#if !defined(__ARM_FEATURE_SHA2)
    if ((getauxval(AT_HWCAP) & HWCAP_SHA2) == 0)
        return NULL;
#endif
    return mix_blocks;
}

#else

block_mixer *find_processor_mixer(void) { return NULL; }

#endif
