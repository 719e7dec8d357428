/* SHA-256, by plain C and by the processor. No door can choose between the two, so this has the
 * sources inside it. */
#include "base/sha256.c"           // NOLINT(bugprone-suspicious-include)
#include "base/sha256_processor.c" // NOLINT(bugprone-suspicious-include)
#include "support.h"

static void assert_digest(digest found, const char *expected) {
    char hexadecimal[(2 * sizeof found.bytes) + 1];
    for (size_t i = 0; i < sizeof found.bytes; i++)
        snprintf(hexadecimal + (2 * i), 3, "%02x", found.bytes[i]);
    assert_string_equal(hexadecimal, expected);
}

/* Hashes each start of a message, up to five blocks long, and then all those digests. */
static digest hash_of_hashes(block_mixer *mix) {
    enum { SIZES = 321 };
    unsigned char message[SIZES];
    digest digests[SIZES];
    for (size_t size = 0; size < SIZES; size++) {
        message[size] = (unsigned char)(size * 7);
        digests[size] = hash_with(mix, message, size);
    }
    return hash_with(mix, (const unsigned char *)digests, sizeof digests);
}

static void both_ways_give_what_pythons_hashlib_does(void **state) {
    (void)state;
    static const char expected[] =
        "0e947a64c27dc1c73ee00707865acdb66df678bf51f466c8d9a549d6fbaa898a";
    assert_digest(hash_of_hashes(mix_plainly), expected);
    assert_digest(hash_of_hashes(quickest_mixer()), expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_ways_give_what_pythons_hashlib_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
