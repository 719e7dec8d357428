/* Allocation, through the C library or through the host's allocator. */
#include "base/memory.h"
#include "base/sizes.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_ARRAY = 8 };

/* The host's allocator, or NULL for the C library's. */
static void *(*host_resize)(void *block, size_t size);

void mem_set_allocator(void *(*resize)(void *block, size_t size)) { host_resize = resize; }

/* To an allocator a size of 0 means "free", so an empty block takes one byte. */
static size_t at_least_one(size_t size) { return max_size(size, 1); }

void *mem_alloc(size_t size) {
    if (host_resize != NULL)
        return host_resize(NULL, at_least_one(size));
    return malloc(at_least_one(size));
}

void *mem_zeroed(size_t count, size_t element_size) {
    size_t size;
    if (__builtin_mul_overflow(count, element_size, &size))
        return NULL;

    void *block = mem_alloc(size);
    if (block == NULL)
        return NULL;
    memset(block, 0, size);
    return block;
}

void *mem_resize(void *block, size_t size) {
    if (host_resize != NULL)
        return host_resize(block, at_least_one(size));
    return realloc(block, at_least_one(size));
}

void mem_free(void *block) {
    if (host_resize == NULL)
        free(block);
    else if (block != NULL)
        host_resize(block, 0);
}

bool mem_reserve(void *array_address, size_t *capacity, size_t index, size_t element_size) {
    if (index < *capacity)
        return true;
    if (index > SIZE_MAX / 4 / element_size)
        return false;

    /* The caller's pointer may be of any type, so it is copied and not cast. */
    void *array;
    memcpy((void *)&array, array_address, sizeof array);

    size_t new_capacity = max_size(2 * index, SMALLEST_ARRAY);
    array = mem_resize(array, new_capacity * element_size);
    if (array == NULL)
        return false;

    memcpy(array_address, (void *)&array, sizeof array);
    *capacity = new_capacity;
    return true;
}
