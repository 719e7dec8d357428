/* The engine's allocator. All of the engine's own memory comes from here, so that a host can
 * replace the allocator and a test can fail each allocation in turn. */
#ifndef SN_BASE_MEMORY_H
#define SN_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Replaces the C library's allocator, as sn_set_allocator describes. */
void mem_set_allocator(void *(*resize)(void *block, size_t size));

/* Returns a block of `size` unset bytes for mem_free, or NULL when memory runs out. A size of 0 is
 * allowed, and gives a block too. */
void *mem_alloc(size_t size);

/* Returns a zeroed array for mem_free, or NULL when memory runs out or the size overflows. */
void *mem_zeroed(size_t count, size_t element_size);

/* Moves `block`, which may be NULL, to one of `size` bytes. When memory runs out it returns NULL,
 * and `block` is untouched. */
void *mem_resize(void *block, size_t size);

/* Frees a block from one of the functions above. It accepts NULL. */
void mem_free(void *block);

/* Makes sure that a growing array has an element number `index`. `array_address` is the address of
 * the pointer to the array, which starts as NULL with a `*capacity` of 0, and may move. When memory
 * runs out it returns false, and the array is untouched. */
bool mem_reserve(void *array_address, size_t *capacity, size_t index, size_t element_size);

#endif
