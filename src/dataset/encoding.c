/* The encodings of files of rows. iconv does all the converting. */
#include "dataset/encoding.h"
#include "base/sizes.h"
#include "base/unicode.h"
#include <errno.h>
#include <string.h>

enum { UTF16_UNIT_SIZE = 2, UTF32_UNIT_SIZE = 4, MAX_UTF8_CHARACTER_SIZE = 4 };

/* ---- Reading by blocks ---- */

enum { BLOCK_SIZE = 16384 };

/* Bytes that have been read and not yet used. A character may lie across the end of a block, so
 * what is left of one block starts the next. */
typedef struct {
    char bytes[BLOCK_SIZE];
    size_t size;
} byte_block;

/* Fills up a block. Returns false if it is still empty. */
static bool fill_block(byte_block *block, FILE *stream) {
    if (!feof(stream) && !ferror(stream))
        block->size += fread(block->bytes + block->size, 1, BLOCK_SIZE - block->size, stream);
    return block->size > 0;
}

static void drop_used(byte_block *block, size_t used) {
    block->size -= used;
    memmove(block->bytes, block->bytes + used, block->size);
}

/* ---- Telling the encoding ---- */

const char *wide_encoding_of(const file_start *start) {
    const char *bytes = start->bytes;
    if (memcmp(bytes, "\xff\xfe\0\0", UTF32_UNIT_SIZE) == 0)
        return "UTF-32LE";
    if (memcmp(bytes, "\0\0\xfe\xff", UTF32_UNIT_SIZE) == 0)
        return "UTF-32BE";
    if (memcmp(bytes, "\xff\xfe", UTF16_UNIT_SIZE) == 0)
        return "UTF-16LE";
    if (memcmp(bytes, "\xfe\xff", UTF16_UNIT_SIZE) == 0)
        return "UTF-16BE";

    /* Without a byte-order mark, UTF-16 shows by the zero halves of two Latin characters. */
    if (bytes[0] != 0 && bytes[1] == 0 && bytes[2] != 0 && bytes[3] == 0)
        return "UTF-16LE";
    if (bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0 && bytes[3] != 0)
        return "UTF-16BE";
    return NULL;
}

/* Counts of what is not ASCII in a file. */
typedef struct {
    uint64_t high_bytes;       /* All such bytes. */
    uint64_t high_after_high;  /* Those that follow another. */
    uint64_t invalid_bytes;    /* Those that are no part of a valid UTF-8 character. */
    uint64_t valid_characters; /* The UTF-8 characters that the others make up. */
} byte_counts;

static bool is_high_byte(char byte) { return (byte & 0x80) != 0; }

static void count_high_byte(byte_counts *counts, const byte_block *block, size_t index) {
    counts->high_bytes++;
    if (index > 0 && is_high_byte(block->bytes[index - 1]))
        counts->high_after_high++;
}

/* Counts the valid UTF-8 that starts at index `from`, and returns the index of its end. */
static size_t count_valid_run(byte_counts *counts, const byte_block *block, size_t from) {
    size_t end = from + utf8_valid_prefix(block->bytes + from, block->size - from);
    for (size_t i = from; i < end; i++) {
        if (!is_high_byte(block->bytes[i]))
            continue;
        count_high_byte(counts, block, i);
        if (!is_continuation_byte(block->bytes[i]))
            counts->valid_characters++;
    }
    return end;
}

/* Counts the bytes of a block, and returns how many it has used. */
static size_t count_block(byte_counts *counts, const byte_block *block) {
    /* The last bytes of a full block may seem invalid only because their character goes on. */
    size_t certain = block->size;
    if (block->size == BLOCK_SIZE)
        certain -= MAX_UTF8_CHARACTER_SIZE;

    size_t used = 0;
    while (used < certain) {
        used = count_valid_run(counts, block, used);
        if (used < certain) {
            count_high_byte(counts, block, used);
            counts->invalid_bytes++;
            used++;
        }
    }
    return used;
}

/* Whether the rest of a stream is valid UTF-8. That is far quicker to tell than the counts. */
static bool is_valid_utf8(FILE *stream) {
    byte_block block = {0};
    while (fill_block(&block, stream)) {
        size_t valid_size = utf8_valid_prefix(block.bytes, block.size);
        if (valid_size == 0)
            return false;
        drop_used(&block, valid_size);
    }
    return true;
}

byte_encoding guess_byte_encoding(FILE *stream) {
    if (is_valid_utf8(stream))
        return BYTES_VALID_UTF8;

    fseeko(stream, 0, SEEK_SET);
    byte_counts counts = {0};
    byte_block block = {0};
    while (fill_block(&block, stream))
        drop_used(&block, count_block(&counts, &block));

    if (counts.valid_characters >= counts.invalid_bytes)
        return BYTES_DAMAGED_UTF8;

    /* Western languages have their accents among plain letters. Other scripts come in runs. */
    enum { MAX_CHANCE_NEIGHBOURS = 2 };
    bool comes_in_runs = counts.high_after_high > MAX_CHANCE_NEIGHBOURS &&
                         counts.high_after_high > counts.high_bytes / 2;
    if (comes_in_runs)
        return BYTES_UNKNOWN;
    return BYTES_WINDOWS_1252;
}

/* ---- Converting ---- */

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

static size_t unit_size_of(const char *encoding) {
    if (strstr(encoding, "-16") != NULL)
        return UTF16_UNIT_SIZE;
    if (strstr(encoding, "-32") != NULL)
        return UTF32_UNIT_SIZE;
    return 1;
}

bool converter_open(utf8_converter *converter, const char *encoding) {
    *converter = (utf8_converter){.unit_size = unit_size_of(encoding), .line = 1};
    converter->iconv = iconv_open("UTF-8", encoding);
    return converter->iconv != (iconv_t)-1;
}

static void count_lines(utf8_converter *converter, const char *utf8, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (utf8[i] == '\n')
            converter->line++;
    }
}

/* Converts the start of a block, and returns how many of its bytes it has used. */
static size_t convert_block(utf8_converter *converter, byte_block *block, FILE *to) {
    char utf8[BLOCK_SIZE];
    char *in = block->bytes;
    size_t in_left = block->size;
    char *out = utf8;
    size_t out_left = sizeof utf8;
    int error = 0;
    if (iconv(converter->iconv, &in, &in_left, &out, &out_left) == (size_t)-1)
        error = errno;

    size_t used = block->size - in_left;
    size_t utf8_size = sizeof utf8 - out_left;
    fwrite(utf8, 1, utf8_size, to);
    count_lines(converter, utf8, utf8_size);

    /* EINVAL means half a character. If that starts the block, the file has no more of it. */
    bool is_broken = error == EILSEQ || (error == EINVAL && used == 0);
    if (!is_broken)
        return used;
    fputs(REPLACEMENT_CHARACTER, to);
    if (converter->first_broken_line == 0)
        converter->first_broken_line = converter->line;
    return used + min_size(converter->unit_size, in_left);
}

void converter_copy(utf8_converter *converter, FILE *from, FILE *to) {
    byte_block block = {0};
    while (!ferror(to) && fill_block(&block, from))
        drop_used(&block, convert_block(converter, &block, to));
}

void converter_close(utf8_converter *converter) { iconv_close(converter->iconv); }
