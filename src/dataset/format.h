/* The formats of files of rows, and the limits on a row in any of them. */
#ifndef SN_DATASET_FORMAT_H
#define SN_DATASET_FORMAT_H

#include "value/layout.h"

/* The limits keep a file that is no data set, or has lost a quote, from filling the memory. */
enum { MAX_ROW_MEBIBYTES = 64, MAX_ROW_BYTES = MAX_ROW_MEBIBYTES << 20, MAX_COLUMNS = 1 << 16 };

/* The byte-order mark, by which a spreadsheet knows that a file is UTF-8. */
#define UTF8_MARK "\xef\xbb\xbf"

/* The end of a message about JSON that holds its rows in some other way. */
#define JSON_ROWS_ADVICE "write an object for each row, as pandas does with orient=\"records\""

typedef enum { FORMAT_UNKNOWN, FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL, FORMAT_JSON } file_format;

/* Returns the format that the extension of `path` names, in any case. */
file_format format_of(const char *path);

/* Whether a format is CSV or TSV. A file in either is called a table. */
static inline bool is_table_format(file_format format) {
    return format == FORMAT_CSV || format == FORMAT_TSV;
}

/* Returns the failure for a row that is over the limits. */
NEVER_NULL sn_value *row_too_large(void);

#endif
