/* The part that a character plays in writing, by which a text can be split into words. */
#ifndef SN_BASE_WRITING_H
#define SN_BASE_WRITING_H

#include <stdint.h>

typedef enum {
    ROLE_LETTER,      /* Of a script that has spaces between its words. */
    ROLE_UNSPACED,    /* A letter of a script in which spaces do not show where a word ends. */
    ROLE_DIGIT,       /* A decimal digit of any script. */
    ROLE_MARK,        /* It belongs to the character before it, as an accent does. */
    ROLE_SYMBOL,      /* One beyond ASCII that means something alone, such as an emoji. */
    ROLE_PUNCTUATION, /* Any other that can be seen. */
    ROLE_SPACE
} character_role;

/* Returns a character's role. */
character_role role_of(uint32_t character);

/* Returns the ASCII for a digit of any script, a full-width letter or point, or a minus sign. Any
 * other character comes back as it is. */
uint32_t plain_character(uint32_t character);

#endif
