/* Asks utf8proc where graphemes end. */
#include "base/grapheme.h"
#include <utf8proc.h>

enum { ZERO_WIDTH_JOINER = 0x200D };

bool belong_together(uint32_t first, uint32_t second) {
    /* Without the characters before it, utf8proc cannot tell that a joiner is inside an emoji. */
    if (first == ZERO_WIDTH_JOINER)
        return true;
    return !utf8proc_grapheme_break((utf8proc_int32_t)first, (utf8proc_int32_t)second);
}
