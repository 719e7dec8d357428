/* Opens a data file as seekable UTF-8, through a scratch copy if it is a pipe or is not UTF-8. */
#include "base/unicode.h"
#include "dataset/dataset.h"
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK = 8192 };

static FILE *stream_of(int fd, const char *mode) {
    FILE *file = fd < 0 ? NULL : fdopen(fd, mode);
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

static sn_value *unreadable(const reader *r) {
    return sn_fail(SN_FAULT_IO, "cannot read %s: %s", r->path, strerror(errno));
}

static void copy_bytes(FILE *from, FILE *to) {
    char block[BLOCK];
    for (size_t size; !ferror(to) && (size = fread(block, 1, BLOCK, from));)
        fwrite(block, 1, size, to);
}

/* Bytes that mean nothing in the encoding become U+FFFD. Gives the first one's line, or 0. */
static uint64_t convert_bytes(FILE *from, FILE *to, iconv_t converter, size_t unit) {
    char in[BLOCK], out[BLOCK];
    uint64_t line = 1, broken = 0;
    for (size_t left = 0; !ferror(to) && (left += fread(in + left, 1, BLOCK - left, from));) {
        char *next = in, *end = out;
        size_t room = BLOCK;
        int fault = iconv(converter, &next, &left, &end, &room) == (size_t)-1 ? errno : 0;
        fwrite(out, 1, (size_t)(end - out), to);
        for (char *c = out; c < end; c++)
            line += *c == '\n';
        if (fault == EILSEQ || (fault == EINVAL && next == in)) {
            size_t skip = unit < left ? unit : left;
            next += skip, left -= skip;
            fputs("\xef\xbf\xbd", to);
            broken = broken ? broken : line;
        }
        memmove(in, next, left);
    }
    return broken;
}

/* Reads on from a scratch copy, converted from `encoding` unless that is NULL. */
static sn_value *use_copy(reader *r, const char *encoding) {
    iconv_t converter = encoding ? iconv_open("UTF-8", encoding) : NULL;
    if (converter == (iconv_t)-1)
        return sn_fail(SN_FAULT_VALUE, "unknown encoding %s", encoding);
    FILE *copy = stream_of(scratch_file(NULL), "w+");
    uint64_t broken = 0;
    if (copy && encoding)
        broken = convert_bytes(r->file, copy, converter,
                               strstr(encoding, "-16")   ? 2
                               : strstr(encoding, "-32") ? 4
                                                         : 1);
    else if (copy)
        copy_bytes(r->file, copy);
    sn_value *done = ferror(r->file) ? unreadable(r) : sn_none();
    if (!failed(done) && (!copy || fflush(copy) || ferror(copy)))
        done = sn_fail(SN_FAULT_IO, "cannot make a temporary copy of %s: %s", r->path,
                       strerror(errno));
    if (broken)
        notify(r->listener, "%s has bytes that are not %s, first on line %llu; they read as U+FFFD",
               r->path, encoding, (unsigned long long)broken);
    if (converter)
        iconv_close(converter);
    fclose(r->file);
    r->file = copy;
    return done;
}

/* The encoding of a file with no mark: NULL for valid UTF-8, and "" if it cannot be told. */
static const char *guess_encoding(FILE *file) {
    char block[BLOCK];
    uint64_t invalid = 0, sequences = 0, high = 0, adjacent = 0;
    for (size_t size = 0, at; (size += fread(block + size, 1, BLOCK - size, file)); size -= at) {
        size_t whole = size == BLOCK ? BLOCK - 4 : size; /* the rest may be half a character */
        for (at = 0; at < whole;) {
            size_t valid = at + utf8_valid_prefix(block + at, size - at);
            bool stray = valid < whole;
            for (invalid += stray; at < valid + stray; at++) {
                high += block[at] >> 7 & 1;
                adjacent += at && block[at] & block[at - 1] & 0x80;
                sequences += at < valid && (block[at] & 0xc0) == 0xc0;
            }
        }
        memmove(block, block + at, size - at);
    }
    /* Western languages have their accents among plain letters; other scripts come in runs. */
    return !invalid                              ? NULL
           : sequences >= invalid                ? "UTF-8"
           : adjacent > 2 && adjacent * 2 > high ? ""
                                                 : "Windows-1252";
}

static sn_value *refuse_binary(const reader *r, const char *start) {
    static const char *const workbook = "is an Excel workbook or another zipped file; save the "
                                        "sheet as CSV UTF-8, or unpack it";
    const char *const kinds[][2] = {
        {"PK\3\4", workbook},
        {"\xd0\xcf\x11\xe0", "is an Excel workbook; save the sheet as CSV UTF-8"},
        {"PAR1\x15", "is a Parquet file; export it as CSV or JSON Lines, or in Python pass "
                     "pandas.read_parquet(...) to sn.run"},
        {"SQLite format 3", "is an SQLite database; export a table as CSV"},
        {"\x1f\x8b", "is compressed; unpack it, or pipe it in: zcat FILE | sennit run PROGRAM -"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (!strncmp(start, kinds[i][0], strlen(kinds[i][0])))
            return sn_fail(SN_FAULT_VALUE, "%s %s", r->path, kinds[i][1]);
    return sn_none();
}

static const char *wide_encoding(const char *start) {
    if (!memcmp(start, "\xff\xfe\0\0", 4) || !memcmp(start, "\0\0\xfe\xff", 4))
        return *start ? "UTF-32LE" : "UTF-32BE";
    if (!memcmp(start, "\xff\xfe", 2) || (start[0] && !start[1] && start[2] && !start[3]))
        return "UTF-16LE";
    if (!memcmp(start, "\xfe\xff", 2) || (!start[0] && start[1] && !start[2] && start[3]))
        return "UTF-16BE";
    return NULL;
}

static sn_value *open_seekable(reader *r) {
    bool piped = !strcmp(r->path, "-");
    r->file =
        stream_of(piped ? fcntl(0, F_DUPFD_CLOEXEC, 0) : open(r->path, O_RDONLY | O_CLOEXEC), "r");
    if (piped)
        r->path = "standard input";
    struct stat status;
    if (!r->file || fstat(fileno(r->file), &status))
        return unreadable(r);
    return piped || !S_ISREG(status.st_mode) ? use_copy(r, NULL) : sn_none();
}

/* Reads the first bytes, and goes back. */
static bool has_utf8_mark(reader *r, char start[static 16]) {
    rewind(r->file);
    size_t size = fread(start, 1, 15, r->file);
    rewind(r->file);
    return size >= 3 && !memcmp(start, "\xef\xbb\xbf", 3);
}

sn_value *open_as_utf8(reader *r, const char *encoding) {
    char start[16] = {0};
    sn_value *done = open_seekable(r);
    r->marked = !failed(done) && has_utf8_mark(r, start);
    if (failed(done) || failed(done = refuse_binary(r, start)))
        return done;
    if (!encoding && !(encoding = wide_encoding(start)) && (encoding = guess_encoding(r->file))) {
        encoding = r->marked ? "UTF-8" : encoding;
        if (!*encoding)
            return sn_fail(SN_FAULT_VALUE,
                           "%s is not UTF-8, UTF-16 or Windows-1252; save it as UTF-8, or name its "
                           "encoding, as in --encoding shift_jis",
                           r->path);
        if (*encoding == 'W')
            notify(r->listener, "%s is not UTF-8; reading it as %s", r->path, encoding);
    }
    rewind(r->file);
    if (encoding && failed(done = use_copy(r, encoding)))
        return done;
    r->marked |= encoding != NULL;
    reader_seek(r, (place){has_utf8_mark(r, start) ? 3 : 0, 1});
    return done;
}
