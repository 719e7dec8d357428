/* Reading texts: those between quotes on one line, blocks of several lines, and base64. */
#include "base/base64.h"
#include "base/unicode.h"
#include "ir/text/scan.h"
#include <stdlib.h>

/* ---- Escapes ---- */

/* As in JSON, \uXXXX is one unit of UTF-16. A character from U+10000 on takes a pair of surrogates,
 * each of which holds ten of its bits. */
enum {
    LETTER_ESCAPE_SIZE = 2,
    UNIT_DIGITS = 4,
    UNIT_ESCAPE_SIZE = LETTER_ESCAPE_SIZE + UNIT_DIGITS,
    NO_UNIT = -1,
    SURROGATE_BITS = 10,
    FIRST_PAIRED_CHARACTER = 0x10000
};

/* Returns the byte that a backslash and this letter stand for, or NUL if they stand for none. */
static char escaped_byte(char letter) {
    switch (letter) {
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    case 's':
        return ' ';
    case '\\':
    case '"':
        return letter;
    default:
        return '\0';
    }
}

/* Returns the number in the escape \uXXXX at `escape`, or NO_UNIT if there is no such escape. */
static long escaped_unit(const char *escape) {
    enum { HEXADECIMAL = 16 };
    if (!has_prefix(escape, "\\u"))
        return NO_UNIT;
    char digits[UNIT_DIGITS + 1] = "";
    strncat(digits, escape + LETTER_ESCAPE_SIZE, UNIT_DIGITS);
    if (strspn(digits, "0123456789abcdefABCDEF") != UNIT_DIGITS)
        return NO_UNIT;
    return strtol(digits, NULL, HEXADECIMAL);
}

static bool is_high_surrogate(long unit) {
    return unit >= FIRST_HIGH_SURROGATE && unit < FIRST_LOW_SURROGATE;
}

static bool is_low_surrogate(long unit) {
    return unit >= FIRST_LOW_SURROGATE && unit <= LAST_SURROGATE;
}

static uint32_t join_surrogates(long high, long low) {
    long bits = (high - FIRST_HIGH_SURROGATE) << SURROGATE_BITS | (low - FIRST_LOW_SURROGATE);
    return (uint32_t)(FIRST_PAIRED_CHARACTER + bits);
}

/* Appends what the escape at `escape` stands for, and returns its size. For a mistake that is 0. */
static size_t append_escape(text_scanner *scanner, buffer *out, const char *escape) {
    char byte = escaped_byte(escape[1]);
    if (byte != '\0') {
        buffer_char(out, byte);
        return LETTER_ESCAPE_SIZE;
    }

    long unit = escaped_unit(escape);
    if (unit == NO_UNIT) {
        scan_fail(scanner, escape, "unknown escape; a backslash is written \\\\");
        return 0;
    }
    if (!is_high_surrogate(unit) && !is_low_surrogate(unit)) {
        buffer_character(out, (uint32_t)unit);
        return UNIT_ESCAPE_SIZE;
    }

    long next_unit = escaped_unit(escape + UNIT_ESCAPE_SIZE);
    if (!is_high_surrogate(unit) || !is_low_surrogate(next_unit)) {
        scan_fail(scanner, escape, "this is half of a surrogate pair");
        return 0;
    }
    buffer_character(out, join_surrogates(unit, next_unit));
    return 2 * UNIT_ESCAPE_SIZE;
}

/* Appends the bytes from `start` up to `end`, with each escape replaced by what it stands for. */
static void append_unescaped(text_scanner *scanner, buffer *out, const char *start,
                             const char *end) {
    while (start < end && scanner->failure == NULL) {
        const char *escape = memchr(start, '\\', (size_t)(end - start));
        if (escape == NULL) {
            buffer_add(out, start, (size_t)(end - start));
            return;
        }
        buffer_add(out, start, (size_t)(escape - start));
        start = escape + append_escape(scanner, out, escape);
    }
}

/* Returns the first byte that is among `stops` and is not escaped, or else the end of the text.
 * `stops` must include the backslash, which is itself never returned. */
static const char *find_unescaped(const char *text, const char *stops) {
    text += strcspn(text, stops);
    while (*text == '\\') {
        text++;
        if (*text != '\0')
            text++;
        text += strcspn(text, stops);
    }
    return text;
}

/* ---- Blocks ---- */

/* Where the parts of a block lie. The blanks before its closing quotes are its indentation, which
 * each of its lines starts with and which is no part of the text. */
typedef struct {
    const char *first_line;
    const char *closing_line;
    const char *closing_quotes;
} block_parts;

static bool is_space_or_tab(char byte) { return byte == ' ' || byte == '\t'; }

/* Returns where the run of blanks that ends at `end` starts, which is not before `limit`. */
static const char *start_of_blanks(const char *limit, const char *end) {
    while (end > limit && is_space_or_tab(end[-1]))
        end--;
    return end;
}

/* Returns the next quotes that close a block, or else the end of the text. */
static const char *find_closing_quotes(const char *text) {
    const char *quote = find_unescaped(text, "\\\"");
    while (*quote != '\0' && !has_prefix(quote, BLOCK_QUOTES))
        quote = find_unescaped(quote + 1, "\\\"");
    return quote;
}

/* Finds the parts of the block that comes next. Returns false after noting a mistake. */
static bool find_block(text_scanner *scanner, block_parts *block) {
    const char *opening_quotes = scanner->at;
    const char *line_end = opening_quotes + BLOCK_QUOTES_SIZE;
    line_end += strspn(line_end, " \t");
    if (*line_end != '\n') {
        scan_fail(scanner, line_end, "a block's text starts on the line after its " BLOCK_QUOTES);
        return false;
    }

    block->first_line = line_end + 1;
    block->closing_quotes = find_closing_quotes(block->first_line);
    if (*block->closing_quotes == '\0') {
        scan_fail(scanner, opening_quotes, "this block is never closed");
        return false;
    }

    block->closing_line = start_of_blanks(block->first_line, block->closing_quotes);
    if (block->closing_line[-1] != '\n') {
        scan_fail(scanner, block->closing_quotes,
                  "the " BLOCK_QUOTES " that closes a block goes on a line of its own");
        return false;
    }
    return true;
}

/* Appends one line of a block, without its indentation. Blanks at its end do not count, since
 * editors add and strip them, so a line of nothing else needs no indentation. */
static void append_block_line(text_scanner *scanner, buffer *out, const block_parts *block,
                              const char *line, const char *line_end) {
    const char *end = start_of_blanks(line, line_end);
    if (end == line)
        return;

    size_t indentation = (size_t)(block->closing_quotes - block->closing_line);
    if (strncmp(line, block->closing_line, indentation) != 0) {
        scan_fail(scanner, line, "this line lacks the indentation of the closing " BLOCK_QUOTES);
        return;
    }
    append_unescaped(scanner, out, line + indentation, end);
}

static void read_block(text_scanner *scanner, buffer *out) {
    block_parts block;
    if (!find_block(scanner, &block))
        return;

    const char *line = block.first_line;
    while (line < block.closing_line && scanner->failure == NULL) {
        if (line != block.first_line)
            buffer_char(out, '\n');
        const char *line_end = line + strcspn(line, "\n");
        append_block_line(scanner, out, &block, line, line_end);
        line = line_end + 1;
    }
    scan_move_to(scanner, block.closing_quotes + BLOCK_QUOTES_SIZE);
}

/* ---- Texts ---- */

static void read_quoted_line(text_scanner *scanner, buffer *out) {
    const char *opening_quote = scanner->at;
    const char *end = find_unescaped(opening_quote + 1, "\\\"\n");
    if (*end != '"') {
        scan_fail(scanner, opening_quote, "this text is not closed on its line");
        return;
    }
    append_unescaped(scanner, out, opening_quote + 1, end);
    scan_move_to(scanner, end + 1);
}

sn_value *scan_text(text_scanner *scanner) {
    const char *start = scanner->at;
    if (*start != '"')
        return retain(scan_expected(scanner, "a text"));

    buffer text = {0};
    if (has_prefix(start, BLOCK_QUOTES))
        read_block(scanner, &text);
    else
        read_quoted_line(scanner, &text);
    return scan_checked(scanner, start, buffer_finish(&text));
}

/* ---- Base64 ---- */

sn_value *scan_base64(text_scanner *scanner, const sn_value *media_type) {
    const char *start = scanner->at;
    sn_value *text = scan_text(scanner);
    if (failed(text))
        return text;

    buffer decoded = {0};
    sn_value *bytes;
    if (!buffer_from_base64(&decoded, text->bytes, text->length))
        bytes = sn_fail(SN_FAULT_SYNTAX, "this is not base64");
    else if (decoded.exhausted)
        bytes = out_of_memory();
    else
        bytes = sn_bytes(buffer_contents(&decoded), decoded.size, sn_as_text(media_type));
    buffer_free(&decoded);
    release(text);
    return scan_checked(scanner, start, bytes);
}
