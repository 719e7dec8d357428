#include "ir/text/scan.h"
#include "base/base64.h"
#include "base/unicode.h"
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Mistakes ---- */

static bool starts_character(char c) { return (c & 0xc0) != 0x80; }

static sn_value *stop(scanner *s, const char *place, sn_value *cause) {
    if (!s->failure) {
        size_t line = 1, column = 1;
        for (const char *c = s->text.bytes; c && c < place; c++) {
            line += *c == '\n';
            column = *c == '\n' ? 1 : column + starts_character(*c);
        }
        s->failure = cause == out_of_memory()
                         ? cause
                         : sn_fail(SN_FAULT_SYNTAX, "%s:%zu:%zu: %s", s->origin, line, column,
                                   sn_failure_message(cause));
    }
    s->at = "";
    return releasing(cause, retain(s->failure));
}

sn_value *scan_checked(scanner *s, const char *place, sn_value *value) {
    return failed(value) || s->failure ? stop(s, place, value) : value;
}

sn_value *scan_fail(scanner *s, const char *place, const char *format, ...) {
    buffer cause = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&cause, format, args);
    va_end(args);
    stop(s, place, cause.exhausted ? out_of_memory() : sn_fail_with(0, cause.bytes, NULL));
    buffer_free(&cause);
    return s->failure;
}

sn_value *scan_expected(scanner *s, const char *what) {
    const char *c = s->at;
    if (!*c)
        return scan_fail(s, c, "expected %s, but the text ends", what);
    if (!strncmp(c, "\xc2\xa0", 2))
        return scan_fail(s, c, "expected %s, found a no-break space", what);
    size_t size = 1;
    bool word = continues_word(*c) || *c == '%' || *c == '$';
    while (word ? continues_word(c[size]) : !starts_character(c[size]))
        size++;
    bool quote = *c == '\'' || !strncmp(c, "“", 3) || !strncmp(c, "‘", 3);
    return scan_fail(s, c, "expected %s, found %s%s", what,
                     SHOW(&((sn_value){.kind = SN_TEXT, .bytes = (char *)c, .length = size})),
                     quote ? "; text goes between straight double quotes" : "");
}

/* ---- Tokens ---- */

static void move_to(scanner *s, const char *c) {
    while (*c == ' ' || *c == '\n' || *c == '\t' || *c == '#')
        c += *c == '#' ? strcspn(c, "\n") : 1;
    s->at = s->failure ? "" : c;
}

void scan_start(scanner *s, const char *text, size_t size, const char *origin) {
    *s = (scanner){.origin = origin};
    if (size > MAX_TEXT_BYTES) {
        release(scan_fail(s, NULL, "a program may be at most %d bytes long", MAX_TEXT_BYTES));
        return;
    }
    size_t from = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    buffer_add(&s->text, size ? text + from : "", size - from);
    if (s->text.exhausted) {
        stop(s, NULL, out_of_memory());
        return;
    }
    char *start = s->text.bytes, *end = start;
    for (const char *c = start; c < start + s->text.size; c++)
        if (*c != '\r' || c[1] != '\n')
            *end++ = *c == '\r' ? '\n' : *c;
    *end = '\0';
    move_to(s, start);
    const char *bad = start + utf8_valid_prefix(start, strlen(start));
    bool wide = size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2) ||
                              !text[0] != !text[1]);
    if (bad < end)
        release(scan_fail(s, bad, "%s; save the program as UTF-8",
                          wide   ? "this is UTF-16"
                          : *bad ? "this character is not UTF-8"
                                 : "this is a NUL byte"));
}

bool scan_accept(scanner *s, const char *token) {
    if (*s->at != *token)
        return false;
    size_t size = strlen(token);
    if (strncmp(s->at, token, size) || (starts_word(*token) && continues_word(s->at[size])))
        return false;
    move_to(s, s->at + size);
    return true;
}

static bool missing(scanner *s, const char *others, const char *token) {
    char what[48] = "";
    strcat(strcat(strcat(strcat(what, others), "\""), token), "\"");
    release(scan_expected(s, what));
    return false;
}

bool scan_require(scanner *s, const char *token) {
    return scan_accept(s, token) || missing(s, "", token);
}

bool scan_more(scanner *s, const char *close, size_t count) {
    bool separated = !count || scan_accept(s, ",");
    return !scan_accept(s, close) && !s->failure && (separated || missing(s, "\",\" or ", close));
}

sn_value *scan_name(scanner *s, const char *what) {
    const char *start = s->at, *end = start;
    if (!starts_word(*start))
        return *start == '"' ? scan_text(s) : scan_expected(s, what);
    while (continues_word(*end))
        end++;
    move_to(s, end);
    return scan_checked(s, start, text_trusted(start, (size_t)(end - start)));
}

/* ---- Numbers ---- */

static const char *after_digits(const char *c) { return c + strspn(c, "0123456789"); }

sn_value *scan_number(scanner *s) {
    const char *start = s->at, *digits = start + (*start == '-'), *whole = after_digits(digits);
    if (scan_accept(s, "inf") || scan_accept(s, "-inf") || scan_accept(s, "nan"))
        return scan_checked(s, start,
                            sn_float(*start == 'n'   ? NAN
                                     : *start == 'i' ? INFINITY
                                                     : -INFINITY));
    if (whole == digits)
        return scan_expected(s, "a number");
    char *end;
    errno = 0;
    sn_value *number;
    if (*whole == '.' || *whole == 'e' || *whole == 'E') {
        locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
        if (!plain)
            return stop(s, start, out_of_memory());
        double real = strtod_l(start, &end, plain);
        freelocale(plain);
        errno = isinf(real) ? ERANGE : 0;
        number = errno ? NULL : sn_float(real);
    } else {
        int64_t integer = strtoll(start, &end, 10);
        number = errno ? NULL : sn_int(integer);
    }
    if (!number || continues_word(*end))
        release(scan_fail(s, start, number ? "this is not a number" : "this number is too large"));
    move_to(s, end);
    return scan_checked(s, start, number);
}

/* ---- Text ---- */

/* The number in an escape such as \u00e9, or -1. */
static long escaped_unit(const char *c) {
    char hex[5] = "";
    if (c[0] == '\\' && c[1] == 'u')
        strncat(hex, c + 2, 4);
    return strspn(hex, "0123456789abcdefABCDEF") == 4 ? strtol(hex, NULL, 16) : -1;
}

/* Adds what the escape at `c` stands for, and gives its size. */
static size_t add_escape(scanner *s, buffer *out, const char *c) {
    static const char letters[] = "nrts\\\"", plain[] = "\n\r\t \\\"";
    const char *letter = c[1] ? strchr(letters, c[1]) : NULL;
    if (letter) {
        buffer_char(out, plain[letter - letters]);
        return 2;
    }
    long point = escaped_unit(c), low = point >> 10 == 0x36 ? escaped_unit(c + 6) : 0;
    if (low >> 10 == 0x37)
        point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
    if (point < 0 || point >> 11 == 0x1b) {
        release(scan_fail(s, c,
                          point < 0 ? "unknown escape; a backslash is written \\\\"
                                    : "this is half of a surrogate pair"));
        return 1;
    }
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    buffer_char(out, (char)("\0\xc0\xe0\xf0"[more] | point >> 6 * more));
    while (more--)
        buffer_char(out, (char)(0x80 | (point >> 6 * more & 63)));
    return low ? 12 : 6;
}

static void add_unescaped(scanner *s, buffer *out, const char *c, const char *end) {
    while (c < end && !s->failure) {
        const char *escape = memchr(c, '\\', (size_t)(end - c));
        buffer_add(out, c, (size_t)((escape ? escape : end) - c));
        c = escape ? escape + add_escape(s, out, escape) : end;
    }
}

/* The first of `stops` that is not escaped, or the end of the text. */
static const char *next_unescaped(const char *c, const char *stops) {
    while (*(c += strcspn(c, stops)) == '\\')
        c += c[1] ? 2 : 1;
    return c;
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

/* Adds the lines of the block that `open` starts, and gives its end. */
static const char *add_block(scanner *s, buffer *out, const char *open) {
    const char *first = open + 3 + strspn(open + 3, " \t"), *close = first;
    while (*(close = next_unescaped(close, "\\\"")) && strncmp(close, "\"\"\"", 3))
        close++;
    const char *margin = close;
    while (is_blank(margin[-1]))
        margin--;
    if (*first != '\n')
        release(scan_fail(s, first, "a block's text starts on the line after its \"\"\""));
    else if (!*close)
        release(scan_fail(s, open, "this block is never closed"));
    else if (margin[-1] != '\n')
        release(scan_fail(s, close, "the \"\"\" that closes a block goes on a line of its own"));
    size_t indent = (size_t)(close - margin);
    for (const char *line = first + 1; !s->failure && line < margin;) {
        const char *next = strchr(line, '\n') + 1, *end = next - 1;
        while (end > line && is_blank(end[-1]))
            end--;
        if (end > line && strncmp(line, margin, indent))
            release(scan_fail(s, line, "this line lacks the indentation of the closing \"\"\""));
        else if (end > line)
            add_unescaped(s, out, line + indent, end);
        buffer_add(out, "\n", next < margin);
        line = next;
    }
    return *close ? close + 3 : close;
}

sn_value *scan_text(scanner *s) {
    const char *open = s->at;
    if (*open != '"')
        return scan_expected(s, "a text");
    buffer out = {0};
    const char *close = next_unescaped(open + 1, "\\\"\n");
    if (!strncmp(open, "\"\"\"", 3)) {
        move_to(s, add_block(s, &out, open));
    } else if (*close == '"') {
        add_unescaped(s, &out, open + 1, close);
        move_to(s, close + 1);
    } else {
        return scan_fail(s, open, "this text is not closed on its line");
    }
    return scan_checked(s, open, buffer_finish(&out));
}

sn_value *scan_base64(scanner *s, const sn_value *media_type) {
    const char *place = s->at;
    sn_value *text = scan_text(s);
    const char *c = sn_as_text(text), *digit;
    size_t size = 0;
    unsigned bits = 0, count = 0;
    for (; *c && (digit = strchr(base64_digits, *c)); c++) { /* in place: nobody else has it */
        bits = bits << 6 | (unsigned)(digit - base64_digits);
        if ((count += 6) >= 8)
            text->bytes[size++] = (char)(bits >> (count -= 8));
    }
    if (count == 6 || c + strspn(c, "=") != sn_as_text(text) + sn_length(text))
        return releasing(text, scan_fail(s, place, "this is not base64"));
    sn_value *bytes = sn_bytes(sn_as_text(text), size, sn_as_text(media_type));
    return releasing(text, scan_checked(s, place, bytes));
}
