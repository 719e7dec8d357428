/* Opening a file of rows as UTF-8 that can seek. A pipe, or a file in another encoding, is read by
 * way of a scratch copy. */
#include "dataset/input.h"
#include "base/ascii.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "dataset/encoding.h"
#include "dataset/format.h"
#include "os/scratch.h"
#include "value/value.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 16 };

/* Takes a descriptor, or -1, and returns a stream for it, or NULL with errno set. */
static FILE *stream_of(int fd, const char *mode) {
    if (fd < 0)
        return NULL;
    FILE *stream = fdopen(fd, mode);
    if (stream == NULL)
        close(fd);
    return stream;
}

sn_value *input_unreadable(const input_file *input) {
    return sn_fail(SN_FAULT_IO, "cannot read %s: %s", input->name, strerror(errno));
}

/* ---- Scratch copies ---- */

static sn_value *uncopyable(const input_file *input) {
    return sn_fail(SN_FAULT_IO, "cannot make a temporary copy of %s: %s", input->name,
                   strerror(errno));
}

/* Takes a finished copy, and puts it in the place of the input's stream. Returns NULL, or a failure
 * if reading or writing went wrong while it was made. */
static sn_value *switch_to_copy(input_file *input, FILE *copy) {
    sn_value *failure = NULL;
    if (ferror(input->stream))
        failure = input_unreadable(input);
    else if (fflush(copy) != 0 || ferror(copy))
        failure = uncopyable(input);
    fclose(input->stream);
    input->stream = copy;
    return failure;
}

static sn_value *use_plain_copy(input_file *input) {
    FILE *copy = stream_of(scratch_file(NULL), "w+");
    if (copy == NULL)
        return uncopyable(input);

    char block[BUFSIZ];
    size_t size = sizeof block;
    while (size == sizeof block && !ferror(copy)) {
        size = fread(block, 1, sizeof block, input->stream);
        fwrite(block, 1, size, copy);
    }
    return switch_to_copy(input, copy);
}

static sn_value *use_utf8_copy(input_file *input, const char *encoding) {
    utf8_converter converter;
    if (!converter_open(&converter, encoding))
        return sn_fail(SN_FAULT_VALUE, "unknown encoding %s", encoding);

    sn_value *failure;
    FILE *copy = stream_of(scratch_file(NULL), "w+");
    if (copy == NULL) {
        failure = uncopyable(input);
    } else {
        fseeko(input->stream, 0, SEEK_SET);
        converter_copy(&converter, input->stream, copy);
        failure = switch_to_copy(input, copy);
    }

    if (converter.first_broken_line != 0)
        send_notice(input->listener,
                    "%s has bytes that are not %s, first on line %llu; they read as U+FFFD",
                    input->name, encoding, (unsigned long long)converter.first_broken_line);
    converter_close(&converter);
    return failure;
}

static sn_value *open_seekable(input_file *input, const char *path) {
    bool is_standard_input = strcmp(path, "-") == 0;
    if (is_standard_input) {
        input->name = "standard input";
        input->stream = stream_of(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r");
    } else {
        input->name = path;
        input->stream = stream_of(open(path, O_RDONLY | O_CLOEXEC), "r");
    }

    struct stat status;
    if (input->stream == NULL || fstat(fileno(input->stream), &status) != 0)
        return input_unreadable(input);
    if (is_standard_input || !S_ISREG(status.st_mode))
        return use_plain_copy(input);
    return NULL;
}

/* ---- What the first bytes tell ---- */

/* Reads the first bytes of a stream, and goes back to its start. */
static file_start read_start(FILE *stream) {
    file_start start = {0};
    fseeko(stream, 0, SEEK_SET);
    size_t size = fread(start.bytes, 1, sizeof start.bytes - 1, stream);
    start.bytes[size] = '\0';
    fseeko(stream, 0, SEEK_SET);
    return start;
}

static bool starts_with(const file_start *start, const char *signature) {
    return has_prefix(start->bytes, signature);
}

/* Files that hold rows but are not text, and what to do with each. */
static const struct {
    const char *signature;
    const char *advice;
} binary_formats[] = {
    {"PK\3\4", "is an Excel workbook or another zipped file; save the sheet as CSV UTF-8, or "
               "unpack it. In Python, sennit.run reads .xlsx after pip install 'sennit[excel]'"},
    {"\xd0\xcf\x11\xe0", "is an Excel workbook; save the sheet as CSV UTF-8"},
    {"PAR1\x15", "is a Parquet file; export it as CSV or JSON Lines. In Python, sennit.run reads "
                 "it after pip install 'sennit[parquet]'"},
    {"SQLite format 3", "is an SQLite database; export a table as CSV"},
    {"\x1f\x8b", "is compressed; unpack it, or pipe it in: zcat FILE | sennit run PROGRAM -"},
};

static sn_value *refuse_binary(const input_file *input, const file_start *start) {
    for (size_t i = 0; i < COUNT_OF(binary_formats); i++) {
        if (starts_with(start, binary_formats[i].signature))
            return sn_fail(SN_FAULT_VALUE, "%s %s", input->name, binary_formats[i].advice);
    }
    return NULL;
}

/* Sets `*encoding` for a file whose encoding the user has not named. It is NULL for valid UTF-8,
 * which needs no copy. Returns NULL, or a failure if the encoding cannot be told. */
static sn_value *choose_encoding(input_file *input, const file_start *start,
                                 const char **encoding) {
    *encoding = wide_encoding_of(start);
    if (*encoding != NULL)
        return NULL;

    byte_encoding guess = guess_byte_encoding(input->stream);
    if (guess == BYTES_VALID_UTF8)
        return NULL;
    if (guess == BYTES_DAMAGED_UTF8 || starts_with(start, UTF8_MARK)) {
        *encoding = "UTF-8";
        return NULL;
    }
    if (guess == BYTES_WINDOWS_1252) {
        *encoding = "Windows-1252";
        send_notice(input->listener, "%s is not UTF-8; reading it as %s", input->name, *encoding);
        return NULL;
    }
    return sn_fail(SN_FAULT_VALUE,
                   "%s is not UTF-8, UTF-16 or Windows-1252; save it as UTF-8, or name its "
                   "encoding, as in --encoding shift_jis",
                   input->name);
}

/* ---- Opening, moving and closing ---- */

static void start_reading_at(input_file *input, file_position position) {
    fseeko(input->stream, position.offset, SEEK_SET);
    input->at = position;
    input->block_start = position.offset;
    input->block_end = position.offset;
    input->block[0] = '\0';
}

sn_value *input_open(input_file *input, const char *path, const char *encoding,
                     notice_listener listener) {
    *input = (input_file){.listener = listener, .block = mem_alloc(BLOCK_SIZE + 1)};
    if (input->block == NULL)
        return out_of_memory();
    sn_value *failure = open_seekable(input, path);
    if (failure != NULL)
        return failure;

    file_start start = read_start(input->stream);
    failure = refuse_binary(input, &start);
    if (failure == NULL && encoding == NULL)
        failure = choose_encoding(input, &start, &encoding);
    if (failure == NULL && encoding != NULL)
        failure = use_utf8_copy(input, encoding);
    if (failure != NULL)
        return failure;
    input->from_spreadsheet = encoding != NULL || starts_with(&start, UTF8_MARK);

    /* By now the mark of any encoding has become that of UTF-8. */
    file_position first = {.offset = 0, .line = 1};
    start = read_start(input->stream);
    if (starts_with(&start, UTF8_MARK))
        first.offset = strlen(UTF8_MARK);
    start_reading_at(input, first);
    return NULL;
}

void input_close(input_file *input) {
    if (input->stream != NULL)
        fclose(input->stream);
    mem_free(input->block);
    buffer_free(&input->gathered);
}

void input_seek(input_file *input, file_position position) {
    if (position.offset >= input->block_start && position.offset <= input->block_end)
        input->at = position;
    else
        start_reading_at(input, position);
}

bool input_read_block(input_file *input) {
    size_t size = fread(input->block, 1, BLOCK_SIZE, input->stream);
    input->block[size] = '\0';
    input->block_start = input->block_end;
    input->block_end += (int64_t)size;
    return size > 0;
}

void input_gather_run(input_file *input, const char *stops, int64_t limit) {
    if (input->at.offset >= limit)
        return;
    const char *run = input->block + (input->at.offset - input->block_start);
    size_t size = min_size(strcspn(run, stops), (size_t)(limit - input->at.offset));
    buffer_add(&input->gathered, run, size);
    input->at.offset += (int64_t)size;
}

int input_skip(input_file *input, const char *skipped) {
    for (;;) {
        int byte = input_peek(input);
        if (byte == EOF || byte == '\0' || strchr(skipped, byte) == NULL)
            return byte;
        input_next(input);
    }
}
