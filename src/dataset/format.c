/* The formats of files of rows. */
#include "dataset/format.h"
#include "base/sizes.h"
#include <string.h>
#include <strings.h>

static const struct {
    const char *extension;
    file_format format;
} known_extensions[] = {
    {".csv", FORMAT_CSV},     {".tsv", FORMAT_TSV},      {".tab", FORMAT_TSV},
    {".jsonl", FORMAT_JSONL}, {".ndjson", FORMAT_JSONL}, {".json", FORMAT_JSON},
};

file_format format_of(const char *path) {
    const char *extension = strrchr(path, '.');
    if (extension == NULL)
        return FORMAT_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(known_extensions); i++) {
        if (strcasecmp(extension, known_extensions[i].extension) == 0)
            return known_extensions[i].format;
    }
    return FORMAT_UNKNOWN;
}

sn_value *row_too_large(void) {
    return sn_fail(SN_FAULT_VALUE, "the row is over the limit of %d MiB or %d columns",
                   MAX_ROW_MEBIBYTES, MAX_COLUMNS);
}
