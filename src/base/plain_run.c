/* Plain runs, with the compiler's vectors. An operator on a block acts on each of its bytes. */
#include "base/plain_run.h"
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef unsigned char block __attribute__((vector_size(16)));

/* In these functions, `highest` is the last byte that counts as plain. */

static bool is_plain_byte(unsigned char byte, unsigned char highest) {
    return byte >= ' ' && byte <= highest && byte != '"' && byte != '\\';
}

static bool is_plain_block(const char *start, unsigned char highest) {
    block bytes;
    memcpy(&bytes, start, sizeof bytes);
    block stops = (block)((bytes < ' ') | (bytes > highest) | (bytes == '"') | (bytes == '\\'));

    uint64_t halves[2];
    memcpy(halves, &stops, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

static inline size_t run_up_to(const char *bytes, size_t size, unsigned char highest) {
    size_t done = 0;
    while (done + sizeof(block) <= size && is_plain_block(bytes + done, highest))
        done += sizeof(block);
    while (done < size && is_plain_byte((unsigned char)bytes[done], highest))
        done++;
    return done;
}

size_t plain_run(const char *bytes, size_t size) { return run_up_to(bytes, size, UCHAR_MAX); }

size_t plain_ascii_run(const char *bytes, size_t size) { return run_up_to(bytes, size, '~'); }
