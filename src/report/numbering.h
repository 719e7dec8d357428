/* A table whose items are indexes into some array. Each is kept plus 1, so that NULL means none. */
#ifndef SN_REPORT_NUMBERING_H
#define SN_REPORT_NUMBERING_H

#include "value/table.h"

/* Returns the item that stands for an index. */
static inline void *item_for_index(size_t index) { return (void *)(uintptr_t)(index + 1); }

/* Returns the index that an item, which is not NULL, stands for. */
static inline size_t index_in_item(const void *item) { return (size_t)(uintptr_t)item - 1; }

#endif
