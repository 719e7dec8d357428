/* Characters of valid UTF-8, and values as Python writes them. */
#ifndef SN_PRIM_UNICODE_H
#define SN_PRIM_UNICODE_H

#include "value/buffer.h"

uint32_t next_character(const char **at); /* moves past it */
void buffer_character(buffer *b, uint32_t c);
size_t character_count(const char *bytes, size_t size);
size_t character_offset(const char *bytes, size_t size, size_t count); /* of so many, or all */
bool is_space(uint32_t c);
bool is_printable(uint32_t c);
uint32_t with_case(uint32_t c, bool upper);

/* spec.c. Each gives NULL or a failure. `conversion` is 0, 's', 'r' or 'a'. */
sn_value *buffer_formatted(buffer *b, sn_value *value, char conversion, const char *spec);

#endif
