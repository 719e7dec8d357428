/* How the text form lays out names and values over lines. It knows nothing of programs.
 *
 * The layout depends on no text's length, so a new prompt moves nothing else in a saved file. As
 * with any buffer, writing never fails on the spot: `repr.out.exhausted` is checked at the end. */
#ifndef SN_IR_TEXT_WRITER_H
#define SN_IR_TEXT_WRITER_H

#include "value/repr.h"

/* It starts zeroed, and the caller frees `repr.out`. */
typedef struct {
    repr repr;
    size_t indent; /* The number of levels by which a new line is indented. */
} line_writer;

/* Writes a C string as it is. */
void writer_string(line_writer *writer, const char *string);

/* Ends the line, and indents the next one. */
void writer_new_line(line_writer *writer);

/* Writes a name: as it is if it is a word, and otherwise between quotes. */
void writer_name(line_writer *writer, const char *name, size_t size);

/* For `repr.intercept`: writes a value that takes several lines and returns true, or else writes
 * nothing and returns false. */
bool writer_lay_out(line_writer *writer, const sn_value *value);

#endif
