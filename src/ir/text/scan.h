/* The scanner, which reads the tokens of a program's text.
 *
 * It keeps the first mistake, and from then on it stands at the end of the text. So each loop ends,
 * whatever is read is that failure, and a reader need not check after each token.
 *
 * A `place` is a pointer into the scanner's text, where a message says that a mistake is. */
#ifndef SN_IR_TEXT_SCAN_H
#define SN_IR_TEXT_SCAN_H

#include "ir/text/words.h"
#include "value/value.h"

typedef struct {
    const char *origin; /* What messages call the text. */
    buffer text;        /* A copy, with \n for each line end and no NUL before its end. */
    const char *at;     /* The next token. Space and comments are skipped after each one. */
    sn_value *failure;  /* The first mistake, which the scanner owns, or NULL. */
    size_t depth;       /* How many values and types are being read, one inside the other. */
} text_scanner;

/* Starts a scanner at the first token. A text that is too long, or not UTF-8, is its first mistake.
 * `origin` must outlive it. */
void scan_start(text_scanner *scanner, const char *text, size_t size, const char *origin);

/* Frees a scanner's text, and releases its failure. */
void scan_free(text_scanner *scanner);

/* ---- Mistakes ---- */

/* Notes a mistake at `place`, unless there has been one. Returns the first, borrowed. */
NEVER_NULL sn_value *scan_fail(text_scanner *scanner, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Does that for the next token, with the message "expected WHAT, found ...". */
NEVER_NULL sn_value *scan_expected(text_scanner *scanner, const char *what);

/* Does that with the message of the failure `cause`, which it borrows. */
NEVER_NULL sn_value *scan_fail_because(text_scanner *scanner, const char *place,
                                       const sn_value *cause);

/* Takes a value that was read at `place`, and notes it as a mistake if it is a failure. Returns the
 * value, or the first mistake if there has been one, for the caller to own. */
NEVER_NULL sn_value *scan_checked(text_scanner *scanner, const char *place, sn_value *value);

/* ---- Words and punctuation ---- */

/* Moves to the first token at or after `place`. */
void scan_move_to(text_scanner *scanner, const char *place);

/* Moves past the next token and returns true if it is `token`: a whole word, or punctuation. */
bool scan_accept(text_scanner *scanner, const char *token);

/* Moves past the next token, and notes a mistake unless it is `token`. */
void scan_require(text_scanner *scanner, const char *token);

/* Steps through items that commas separate, of which `count` have been read. Returns true if
 * another follows. Otherwise it moves past `closer`, or notes a mistake. A last comma is allowed.
 */
bool scan_more(text_scanner *scanner, const char *closer, size_t count);

/* ---- Tokens with a value. Each returns it, or the first mistake, for the caller to own. ---- */

/* Reads a word or a quoted text, as text. `what` is for the message if neither comes next. */
NEVER_NULL sn_value *scan_name(text_scanner *scanner, const char *what);

/* Reads an int or a float. */
NEVER_NULL sn_value *scan_number(text_scanner *scanner);

/* Reads a text between quotes, or a block. */
NEVER_NULL sn_value *scan_text(text_scanner *scanner);

/* Reads a text in base64, and returns its bytes with this media type. */
NEVER_NULL sn_value *scan_base64(text_scanner *scanner, const sn_value *media_type);

#endif
