/* Reading the tokens (scan.c) and the values and types (literal.c) of a program's text.
 *
 * A scanner keeps the first mistake. After one it stands at the end of the text, so that loops
 * end, and whatever is read is that failure. */
#ifndef SN_IR_SCAN_H
#define SN_IR_SCAN_H

#include "ir/text/text.h"

typedef struct {
    const char *origin;
    buffer text;       /* with \n for every line end, and no NUL before its end */
    const char *at;    /* the next token: space and comments are skipped after each */
    sn_value *failure; /* owned; NULL so far */
    size_t depth;
} scanner;

void scan_start(scanner *s, const char *text, size_t size, const char *origin);
/* These three give the scanner's failure, retained. The last takes `value`, and gives it back
 * unless it is a failure. */
sn_value *scan_fail(scanner *s, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
sn_value *scan_expected(scanner *s, const char *what);
sn_value *scan_checked(scanner *s, const char *place, sn_value *value);

bool scan_accept(scanner *s, const char *token); /* a whole word, or punctuation */
bool scan_require(scanner *s, const char *token);
/* Whether another item comes before `close`, which it takes. `count` items have been read. */
bool scan_more(scanner *s, const char *close, size_t count);

sn_value *scan_name(scanner *s, const char *what); /* a word or a text, as text */
sn_value *scan_text(scanner *s);
sn_value *scan_number(scanner *s);
sn_value *scan_base64(scanner *s, const sn_value *media_type);

/* Reads what only some trees hold, such as variables. Gives NULL if the next token is not its. */
typedef sn_value *(*leaf_reader)(scanner *s);
sn_value *scan_value(scanner *s, leaf_reader leaf); /* `leaf` may be NULL */
sn_type *scan_type(scanner *s);
/* Takes `key`, and adds it to a list of keys, which `seen` also holds, unless it is there. */
sn_value *scan_add_key(scanner *s, const char *place, sn_value *keys, table *seen, sn_value *key);

#endif
