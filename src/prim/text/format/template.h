/* Parsing the templates of Python's str.format.
 *
 * A parsed template is a list of pieces, so that an equation can keep it as a value. A piece is a
 * literal text, or else a field, which template_field_of reads. */
#ifndef SN_PRIM_TEXT_FORMAT_TEMPLATE_H
#define SN_PRIM_TEXT_FORMAT_TEMPLATE_H

#include "value/value.h"

/* What a template's fields can name, all borrowed. Each argument is a shape, whose holes are the
 * operands of the equation. */
typedef struct {
    const sn_value *positional; /* A tuple of arguments. */
    const sn_value *named;      /* A tuple with an argument for each key. */
    const sn_value *keys;       /* A container, or NULL if there are none. */
} template_arguments;

/* A field such as {0.name[2]!r:>{width}}, borrowed from its piece. */
typedef struct {
    sn_value *argument;   /* The shape of the argument that it names. */
    const sn_value *path; /* A text such as ".name[2]", which may be empty. */
    char conversion;      /* 'r', 's', 'a', or 0 for none. */
    const sn_value *spec; /* The pieces after the colon, since a spec may have fields too. */
} template_field;

/* Returns the pieces of a template, or a failure that says what is wrong with it. */
NEVER_NULL sn_value *parse_template(const sn_value *template, template_arguments arguments);

/* Does the same, but also fails if the template leaves an argument out. A template that can change
 * must use each one, so that no new template loses the row's data. */
NEVER_NULL sn_value *parse_template_using_all(const sn_value *template,
                                              template_arguments arguments);

/* Whether a piece is a literal text, and not a field. */
static inline bool is_literal_piece(const sn_value *piece) { return piece->kind == SN_TEXT; }

/* Whether a piece is a field that only names an operand, as {} and {name} do. It is then the
 * operand's hole. */
static inline bool is_plain_field(const sn_value *piece) { return piece->kind == SN_HOLE; }

/* Reads a piece that is a field, plain or not. */
template_field template_field_of(sn_value *piece);

/* Whether the next `size` bytes of a C string are all decimal digits. It is true for 0 bytes. */
bool are_digits(const char *string, size_t size);

#endif
