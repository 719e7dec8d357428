/* Unicode's full case mappings. utf8proc has only those from one character to one, and lacks the
 * two properties that say where a word ends, so the rest is derived here. */
#include "base/letter_case.h"
#include "base/ascii.h"
#include "base/sizes.h"
#include "base/unicode.h"
#include <utf8proc.h>

enum {
    CAPITAL_I_WITH_DOT = 0x130,
    COMBINING_DOT_ABOVE = 0x307,
    CAPITAL_SIGMA = 0x3A3,
    FINAL_SIGMA = 0x3C2,
    LONGEST_MAPPING = 3,
    ASCII_LETTERS = 26
};

/* ---- ASCII, which most text is ---- */

/* Writes the run of ASCII at the cursor, and moves past it. The letters of the alphabet that starts
 * with `from` become those of the one that starts with `to`. */
static void write_ascii_run(buffer *out, const char **cursor, const char *end, char from, char to) {
    const char *start = *cursor;
    while (*cursor < end && (unsigned char)**cursor < FIRST_NON_ASCII)
        (*cursor)++;

    size_t old_size = out->size;
    buffer_add(out, start, (size_t)(*cursor - start));
    for (size_t i = old_size; i < out->size; i++) {
        int place = out->bytes[i] - from;
        if (place >= 0 && place < ASCII_LETTERS)
            out->bytes[i] = (char)(to + place);
    }
}

/* ---- Upper case ---- */

/* A letter that has several capitals, such as a ligature, is one that folds to several letters. */
static void write_upper_case(buffer *out, utf8proc_int32_t character) {
    utf8proc_int32_t letters[LONGEST_MAPPING];
    utf8proc_ssize_t count = 1;
    if (character >= FIRST_NON_ASCII && utf8proc_category(character) != UTF8PROC_CATEGORY_LU)
        count =
            utf8proc_decompose_char(character, letters, LONGEST_MAPPING, UTF8PROC_CASEFOLD, NULL);
    if (count <= 1 || count > LONGEST_MAPPING) {
        buffer_character(out, (uint32_t)utf8proc_toupper(character));
        return;
    }
    for (utf8proc_ssize_t i = 0; i < count; i++)
        buffer_character(out, (uint32_t)utf8proc_toupper(letters[i]));
}

void buffer_upper_text(buffer *out, const char *utf8, size_t size) {
    const char *cursor = utf8;
    const char *end = utf8 + size;
    while (cursor < end) {
        write_ascii_run(out, &cursor, end, 'a', 'A');
        if (cursor < end)
            write_upper_case(out, (utf8proc_int32_t)next_character(&cursor));
    }
}

/* ---- Where a word ends ---- */

/* The apostrophes, points and colons that may stand within a word. */
static const uint32_t marks_within_words[] = {
    '\'',   '.',    ':',    0x00B7, 0x0387, 0x055F, 0x05F4, 0x2018, 0x2019,
    0x2024, 0x2027, 0xFE13, 0xFE52, 0xFE55, 0xFF07, 0xFF0E, 0xFF1A,
};

/* What has a case though it is no letter that has one. */
static const struct {
    uint32_t first;
    uint32_t last;
} cased_symbols[] = {
    {0x00AA, 0x00AA},   /* The feminine ordinal. */
    {0x00BA, 0x00BA},   /* The masculine ordinal. */
    {0x2160, 0x217F},   /* Roman numerals. */
    {0x24B6, 0x24E9},   /* Letters in circles. */
    {0x1F130, 0x1F149}, /* Letters in squares. */
    {0x1F150, 0x1F169}, /* Letters in black circles. */
    {0x1F170, 0x1F189}, /* Letters in black squares. */
};

/* Unicode's property Case_Ignorable. */
static bool is_case_ignorable(uint32_t character) {
    for (size_t i = 0; i < COUNT_OF(marks_within_words); i++) {
        if (character == marks_within_words[i])
            return true;
    }
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)character);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
           category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
           category == UTF8PROC_CATEGORY_SK;
}

/* Unicode's property Cased, for a character that is not ignorable. */
static bool is_cased(uint32_t character) {
    for (size_t i = 0; i < COUNT_OF(cased_symbols); i++) {
        if (character >= cased_symbols[i].first && character <= cased_symbols[i].last)
            return true;
    }
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)character);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL ||
           category == UTF8PROC_CATEGORY_LT;
}

/* The next two tell whether the nearest character that is not ignorable has a case. */

static bool ends_with_cased(const char *start, const char *end) {
    while (end > start) {
        end--;
        if (is_continuation_byte(*end))
            continue;
        const char *cursor = end;
        uint32_t character = next_character(&cursor);
        if (!is_case_ignorable(character))
            return is_cased(character);
    }
    return false;
}

static bool starts_with_cased(const char *start, const char *end) {
    while (start < end) {
        uint32_t character = next_character(&start);
        if (!is_case_ignorable(character))
            return is_cased(character);
    }
    return false;
}

/* ---- Lower case ---- */

/* Writes the character at the cursor, and moves past it. The whole text is from `utf8` to `end`. */
static void write_lower_case(buffer *out, const char **cursor, const char *utf8, const char *end) {
    const char *start = *cursor;
    uint32_t character = next_character(cursor);
    bool is_final_sigma = character == CAPITAL_SIGMA && ends_with_cased(utf8, start) &&
                          !starts_with_cased(*cursor, end);
    if (is_final_sigma)
        character = FINAL_SIGMA;

    buffer_character(out, (uint32_t)utf8proc_tolower((utf8proc_int32_t)character));
    if (character == CAPITAL_I_WITH_DOT)
        buffer_character(out, COMBINING_DOT_ABOVE);
}

void buffer_lower_text(buffer *out, const char *utf8, size_t size) {
    const char *cursor = utf8;
    const char *end = utf8 + size;
    while (cursor < end) {
        write_ascii_run(out, &cursor, end, 'A', 'a');
        if (cursor < end)
            write_lower_case(out, &cursor, utf8, end);
    }
}

/* ---- Title case ---- */

/* Of the several letters that a ligature folds to, only the first that has a case is a capital. */
static void write_title_case(buffer *out, utf8proc_int32_t character) {
    utf8proc_int32_t title = utf8proc_totitle(character);
    utf8proc_int32_t letters[LONGEST_MAPPING];
    utf8proc_ssize_t count = 1;
    bool has_one_title = utf8proc_category(title) == UTF8PROC_CATEGORY_LT;
    if (utf8proc_category(character) == UTF8PROC_CATEGORY_LL && !has_one_title)
        count =
            utf8proc_decompose_char(character, letters, LONGEST_MAPPING, UTF8PROC_CASEFOLD, NULL);
    if (count <= 1 || count > LONGEST_MAPPING) {
        buffer_character(out, (uint32_t)title);
        return;
    }

    bool has_capital = false;
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        utf8proc_int32_t letter = letters[i];
        if (!has_capital)
            letter = utf8proc_totitle(letter);
        has_capital = has_capital || is_cased((uint32_t)letters[i]);
        buffer_character(out, (uint32_t)letter);
    }
}

void buffer_title_text(buffer *out, const char *utf8, size_t size) {
    const char *cursor = utf8;
    bool is_in_word = false;
    while (cursor < utf8 + size) {
        const char *next = cursor;
        uint32_t character = next_character(&next);
        if (is_in_word)
            write_lower_case(out, &cursor, utf8, utf8 + size);
        else
            write_title_case(out, (utf8proc_int32_t)character);
        cursor = next;
        is_in_word = is_cased(character);
    }
}

void buffer_capitalized_text(buffer *out, const char *utf8, size_t size) {
    const char *cursor = utf8;
    if (size > 0)
        write_title_case(out, (utf8proc_int32_t)next_character(&cursor));
    while (cursor < utf8 + size)
        write_lower_case(out, &cursor, utf8, utf8 + size);
}
