/* A quick hash that is the same in every process, so that it may be stored.
 *
 * Journals hold such hashes, so the arithmetic must never change. */
#ifndef SN_BASE_HASH_H
#define SN_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Return the hash of what `hash` stands for, followed by a number or by `size` bytes. */
uint64_t hash_number(uint64_t hash, uint64_t number);
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

#endif
