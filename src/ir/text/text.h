/* The text form, which docs/program-format.md describes: what its writer and reader share. */
#ifndef SN_IR_TEXT_H
#define SN_IR_TEXT_H

#include "ir/ir.h"

enum { TEXT_VERSION = 1, MAX_TEXT_BYTES = 1 << 30 };

/* Before a host primitive's name, so that no built-in one, now or later, is taken for it. */
#define HOST_MARK "host."

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool starts_word(char c) { return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z'); }
static inline bool continues_word(char c) { return starts_word(c) || is_digit(c) || c == '.'; }

/* A program's text, or a failure that names what could not be read back. */
sn_value *print_for_saving(sn_ir *ir);

/* `find` gives the primitive of a name, or NULL. */
sn_ir *parse_program(const char *text, size_t size, const char *origin,
                     sn_prim *(*find)(const char *name));

#endif
