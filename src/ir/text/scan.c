/* The scanner's start, its mistakes, and its words and punctuation. Numbers are in scan_number.c,
 * and texts in scan_text.c. */
#include "ir/text/scan.h"
#include "base/unicode.h"
#include "ir/text/text.h"
#include <stdio.h>

/* What editors and word processors put in a text, and a message should name. */
#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"
#define UTF16_LITTLE_ENDIAN_MARK "\xff\xfe"
#define UTF16_BIG_ENDIAN_MARK "\xfe\xff"
#define CURLY_DOUBLE_QUOTE "\xe2\x80\x9c"
#define CURLY_SINGLE_QUOTE "\xe2\x80\x98"

/* ---- Mistakes ---- */

/* Returns a failure with the line and the column of `place`. Columns count characters from 1. */
static sn_value *mistake_at(const text_scanner *scanner, const char *place, const char *message) {
    size_t line = 1;
    size_t column = 1;
    for (const char *byte = scanner->text.bytes; byte != NULL && byte < place; byte++) {
        if (*byte == '\n') {
            line++;
            column = 1;
        } else if (!is_continuation_byte(*byte)) {
            column++;
        }
    }
    return sn_fail(SN_FAULT_SYNTAX, "%s:%zu:%zu: %s", scanner->origin, line, column, message);
}

sn_value *scan_fail_because(text_scanner *scanner, const char *place, const sn_value *cause) {
    if (scanner->failure != NULL)
        return scanner->failure;

    scanner->at = "";
    if (cause == out_of_memory())
        scanner->failure = out_of_memory();
    else
        scanner->failure = mistake_at(scanner, place, sn_failure_message(cause));
    return scanner->failure;
}

sn_value *scan_checked(text_scanner *scanner, const char *place, sn_value *value) {
    if (!failed(value) && scanner->failure == NULL)
        return value;
    sn_value *mistake = retain(scan_fail_because(scanner, place, value));
    release(value);
    return mistake;
}

sn_value *scan_fail(text_scanner *scanner, const char *place, const char *format, ...) {
    buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);

    sn_value *cause = out_of_memory();
    if (!message.exhausted)
        cause = sn_fail_with(SN_FAULT_SYNTAX, buffer_contents(&message), NULL);
    buffer_free(&message);

    sn_value *mistake = scan_fail_because(scanner, place, cause);
    release(cause);
    return mistake;
}

/* Returns the size of what a message quotes as found: a word or a variable, or else one character.
 */
static size_t found_size(const char *token) {
    if (continues_word(*token) || *token == '%' || *token == '$')
        return (size_t)(end_of_word(token + 1) - token);

    size_t size = 1;
    while (is_continuation_byte(token[size]))
        size++;
    return size;
}

static bool is_wrong_quote(const char *token) {
    return *token == '\'' || has_prefix(token, CURLY_DOUBLE_QUOTE) ||
           has_prefix(token, CURLY_SINGLE_QUOTE);
}

sn_value *scan_expected(text_scanner *scanner, const char *what) {
    const char *token = scanner->at;
    if (*token == '\0')
        return scan_fail(scanner, token, "expected %s, but the text ends", what);
    if (has_prefix(token, NO_BREAK_SPACE))
        return scan_fail(scanner, token, "expected %s, found a no-break space", what);

    /* This text only borrows the token's bytes. */
    sn_value found = {.kind = SN_TEXT, .bytes = (char *)token, .length = found_size(token)};
    const char *hint = "";
    if (is_wrong_quote(token))
        hint = "; text goes between straight double quotes";
    return scan_fail(scanner, token, "expected %s, found %s%s", what, SHOW(&found), hint);
}

/* ---- The start ---- */

/* Whether a text starts with the mark of UTF-16, or with an ASCII character in two bytes. */
static bool looks_like_utf16(const char *text, size_t size) {
    if (bytes_have_prefix(text, size, UTF16_LITTLE_ENDIAN_MARK) ||
        bytes_have_prefix(text, size, UTF16_BIG_ENDIAN_MARK))
        return true;
    return size >= 2 && (text[0] == '\0') != (text[1] == '\0');
}

/* Turns each \r\n, and each \r on its own, into \n. */
static void normalize_line_ends(buffer *text) {
    size_t size = 0;
    for (size_t i = 0; i < text->size; i++) {
        char byte = text->bytes[i];
        if (byte == '\r' && text->bytes[i + 1] == '\n')
            continue;
        text->bytes[size] = byte == '\r' ? '\n' : byte;
        size++;
    }
    text->bytes[size] = '\0';
    text->size = size;
}

/* Notes a mistake at the first byte of the scanner's copy that is a NUL, or is not UTF-8. */
static void check_encoding(text_scanner *scanner, bool is_utf16) {
    const char *text = scanner->text.bytes;
    size_t valid_size = utf8_valid_prefix(text, strlen(text));
    if (valid_size == scanner->text.size)
        return;

    const char *problem = "this character is not UTF-8";
    if (is_utf16)
        problem = "this is UTF-16";
    else if (text[valid_size] == '\0')
        problem = "this is a NUL byte";
    scan_fail(scanner, text + valid_size, "%s; save the program as UTF-8", problem);
}

void scan_start(text_scanner *scanner, const char *text, size_t size, const char *origin) {
    *scanner = (text_scanner){.origin = origin};
    if (size > MAX_TEXT_BYTES) {
        scan_fail(scanner, NULL, "a program may be at most %d bytes long", MAX_TEXT_BYTES);
        return;
    }
    if (size == 0)
        text = ""; /* The caller's may be NULL. */

    size_t mark_size = 0;
    if (bytes_have_prefix(text, size, UTF8_BYTE_ORDER_MARK))
        mark_size = strlen(UTF8_BYTE_ORDER_MARK);
    buffer_add(&scanner->text, text + mark_size, size - mark_size);
    if (scanner->text.exhausted) {
        scan_fail_because(scanner, NULL, out_of_memory());
        return;
    }

    normalize_line_ends(&scanner->text);
    scan_move_to(scanner, scanner->text.bytes);
    check_encoding(scanner, looks_like_utf16(text, size));
}

void scan_free(text_scanner *scanner) {
    buffer_free(&scanner->text);
    release(scanner->failure);
    scanner->failure = NULL;
}

/* ---- Words and punctuation ---- */

void scan_move_to(text_scanner *scanner, const char *place) {
    if (scanner->failure != NULL)
        return;
    while (*place == ' ' || *place == '\n' || *place == '\t' || *place == '#') {
        if (*place == '#')
            place += strcspn(place, "\n");
        else
            place++;
    }
    scanner->at = place;
}

bool scan_accept(text_scanner *scanner, const char *token) {
    /* The parser tries many tokens at each place, and the first byte rules out nearly all. */
    if (*scanner->at != *token || !has_prefix(scanner->at, token))
        return false;
    const char *end = scanner->at + strlen(token);
    if (starts_word(*token) && continues_word(*end))
        return false;
    scan_move_to(scanner, end);
    return true;
}

/* Notes that `token` is missing. `alternative` is what else would do, or is empty. */
static void note_missing(text_scanner *scanner, const char *alternative, const char *token) {
    enum { LONGEST_DESCRIPTION = 48 };
    char what[LONGEST_DESCRIPTION];
    snprintf(what, sizeof what, "%s\"%s\"", alternative, token);
    scan_expected(scanner, what);
}

void scan_require(text_scanner *scanner, const char *token) {
    if (!scan_accept(scanner, token))
        note_missing(scanner, "", token);
}

bool scan_more(text_scanner *scanner, const char *closer, size_t count) {
    bool lacks_comma = count > 0 && !scan_accept(scanner, ",");
    if (scan_accept(scanner, closer) || scanner->failure != NULL)
        return false;
    if (lacks_comma) {
        note_missing(scanner, "\",\" or ", closer);
        return false;
    }
    return true;
}

sn_value *scan_name(text_scanner *scanner, const char *what) {
    const char *start = scanner->at;
    if (*start == '"')
        return scan_text(scanner);
    if (!starts_word(*start))
        return retain(scan_expected(scanner, what));

    const char *end = end_of_word(start);
    scan_move_to(scanner, end);
    return scan_checked(scanner, start, text_trusted(start, (size_t)(end - start)));
}
