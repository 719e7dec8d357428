/* A file of rows as a stream of bytes that knows its line. The readers of tables and of JSON are
 * written on top of it. */
#ifndef SN_DATASET_INPUT_H
#define SN_DATASET_INPUT_H

#include "base/buffer.h"
#include "dataset/notice.h"
#include "value/layout.h"
#include <stdio.h>

typedef struct {
    int64_t offset; /* In bytes, from the start. */
    uint64_t line;  /* Counted from 1. */
} file_position;

typedef struct {
    const char *name; /* For messages: the path, or "standard input". */
    notice_listener listener;
    FILE *stream; /* It is UTF-8, and can seek. */
    /* The file had a byte-order mark or another encoding, as a spreadsheet saves it. */
    bool from_spreadsheet;
    file_position at; /* Of the next byte. */

    /* The part of the stream that is in memory lies between two offsets. A NUL follows it. */
    char *block;
    int64_t block_start;
    int64_t block_end;

    buffer gathered; /* The bytes of the cell or the row that is being read. */
} input_file;

/* A row as it comes from a file. The caller of a reader owns its two values. */
typedef struct {
    sn_value *cells;     /* A record of what could be read, or NULL after the last row. */
    sn_value *fault;     /* A failure that says why the row is malformed, or NULL. */
    uint64_t line;       /* Where it starts. */
    size_t size;         /* The number of bytes that it takes in the file. */
    bool is_sole_object; /* It is a JSON object, and the file holds nothing else. */
} file_row;

/* Opens the file at `path`, or standard input for "-", and moves past any byte-order mark.
 * `encoding` is a name that iconv knows, or NULL to go by the file's content. Returns NULL or a
 * failure. Either way the caller closes the input. */
sn_value *input_open(input_file *input, const char *path, const char *encoding,
                     notice_listener listener);

/* Closes an input, which may also be zeroed. */
void input_close(input_file *input);

/* Moves to a position that the input has been at. */
void input_seek(input_file *input, file_position position);

/* Returns the failure to give when the file cannot be read, with errno as its reason. */
NEVER_NULL sn_value *input_unreadable(const input_file *input);

/* Adds to `gathered` some bytes that are not in the C string `stops`, and moves past them. It may
 * stop sooner, and does not pass the offset `limit`. `stops` must have LF and CR. */
void input_gather_run(input_file *input, const char *stops, int64_t limit);

/* For input_peek: reads the block that starts with the next byte. Returns false at the file's end.
 */
bool input_read_block(input_file *input);

/* The functions below may run for each byte of a file, so they are inline. A byte is an unsigned
 * char, or EOF. */

/* Whether a byte is a line break, or the file's end. */
static inline bool ends_line(int byte) { return byte == '\n' || byte == '\r' || byte == EOF; }

/* Returns the next byte, and stays before it. */
static inline int input_peek(input_file *file) {
    if (file->at.offset == file->block_end && !input_read_block(file))
        return EOF;
    return (unsigned char)file->block[file->at.offset - file->block_start];
}

/* Returns the next byte, and moves past it. A line ends with LF, with CR, or with both. */
static inline int input_next(input_file *file) {
    int byte = input_peek(file);
    if (byte == EOF)
        return EOF;
    file->at.offset++;
    if (byte == '\n' || (byte == '\r' && input_peek(file) != '\n'))
        file->at.line++;
    return byte;
}

/* Moves past all bytes that are in the C string `skipped`, and returns the next as input_peek does.
 */
int input_skip(input_file *input, const char *skipped);

#endif
