/* The encodings of files of rows: telling the few that spreadsheets save, and converting any. */
#ifndef SN_DATASET_ENCODING_H
#define SN_DATASET_ENCODING_H

#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { FILE_START_SIZE = 16 };

/* The first bytes of a file. At least the last is NUL, and so are those past a short file's end. */
typedef struct {
    char bytes[FILE_START_SIZE];
} file_start;

/* Returns iconv's name for the kind of UTF-16 or UTF-32 that a file is in, or NULL for neither. */
const char *wide_encoding_of(const file_start *start);

typedef enum {
    BYTES_VALID_UTF8,
    BYTES_DAMAGED_UTF8, /* It is UTF-8 for the most part. */
    BYTES_WINDOWS_1252,
    BYTES_UNKNOWN
} byte_encoding;

/* Reads a stream that is not in a wide encoding to its end, and says what it seems to be in. */
byte_encoding guess_byte_encoding(FILE *stream);

typedef struct {
    iconv_t iconv;
    size_t unit_size;           /* How many bytes to pass over where they mean nothing. */
    uint64_t line;              /* The line that is being converted, counted from 1. */
    uint64_t first_broken_line; /* The first that had such bytes, or 0. */
} utf8_converter;

/* Prepares to convert from `encoding` to UTF-8. If iconv does not know that name it returns false,
 * and there is nothing to close. */
bool converter_open(utf8_converter *converter, const char *encoding);

/* Copies the rest of `from` to `to` as UTF-8. Bytes that mean nothing in the encoding become
 * U+FFFD. The caller checks both streams for errors. */
void converter_copy(utf8_converter *converter, FILE *from, FILE *to);

/* Frees an open converter. */
void converter_close(utf8_converter *converter);

#endif
