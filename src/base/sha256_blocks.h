/* What the plain SHA-256 shares with the one that uses a processor's own instructions. */
#ifndef SN_BASE_SHA256_BLOCKS_H
#define SN_BASE_SHA256_BLOCKS_H

#include <stddef.h>
#include <stdint.h>

enum { BLOCK_SIZE = 64, STATE_WORDS = 8, ROUNDS = 64 };

extern const uint32_t sha256_round_constants[ROUNDS];

/* Mixes `size` bytes, which are whole blocks, into the state. */
typedef void block_mixer(uint32_t state[STATE_WORDS], const unsigned char *blocks, size_t size);

/* Returns a mixer that uses this processor's instructions for SHA-256, or NULL if it has none. It
 * may be slow, since a virtual machine has to ask its host. */
block_mixer *find_processor_mixer(void);

#endif
