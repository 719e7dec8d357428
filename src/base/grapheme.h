/* Where a text can be cut without parting what a reader sees as one character. */
#ifndef SN_BASE_GRAPHEME_H
#define SN_BASE_GRAPHEME_H

#include <stdbool.h>
#include <stdint.h>

/* Whether two characters that follow each other belong together, as a letter and its accent do. It
 * knows only these two, so it takes a whole row of flags for one. */
bool belong_together(uint32_t first, uint32_t second);

#endif
