/* An answer as the terms that the metrics compare. A term is a word, a number, one letter of a
 * script without spaces, a symbol, a mark of punctuation, or a space. Two terms are equal texts if
 * they differ only in case, or in how a number is written. */
#ifndef SN_EVAL_TERMS_H
#define SN_EVAL_TERMS_H

#include "value/value.h"

/* Which terms are wanted. */
typedef enum {
    TERMS_WORDS,   /* No punctuation and no spaces. An underscore then parts two words. */
    TERMS_VISIBLE, /* No spaces. */
    TERMS_ALL
} term_choice;

/* Returns a list of the terms in the normal_text of a value. It fails as that does. */
NEVER_NULL sn_value *terms_of(sn_value *value, term_choice choice);

#endif
