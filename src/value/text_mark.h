/* What a file has said of a text beyond its bytes.
 *
 * Only the reading and writing of rows heed a mark. To all else, equality and digests included, a
 * marked text is a text like any other, and what is made from it has no mark. */
#ifndef SN_VALUE_TEXT_MARK_H
#define SN_VALUE_TEXT_MARK_H

#include "value/layout.h"

/* A mark is kept in the place of the text's room. No text has as little room as these would say. */
typedef enum {
    MARK_LONG_INTEGER = 1,  /* JSON had it as a number, which is an integer past 64 bits. */
    MARK_DOUBTFUL_POINT = 2 /* It is like 1.234, in a column where a point may mark thousands. */
} text_mark;

/* Takes a text that nobody else holds, or a failure, and returns it with the mark. */
static inline sn_value *text_marked(sn_value *text, text_mark mark) {
    if (text->kind == SN_TEXT)
        text->room_log2 = (uint8_t)mark;
    return text;
}

/* Whether a value of any kind is a text with this mark. */
static inline bool has_mark(const sn_value *value, text_mark mark) {
    return value->kind == SN_TEXT && value->room_log2 == mark;
}

/* Whether a value of any kind is a text with a mark. */
static inline bool has_any_mark(const sn_value *value) {
    return has_mark(value, MARK_LONG_INTEGER) || has_mark(value, MARK_DOUBTFUL_POINT);
}

#endif
