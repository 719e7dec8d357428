/* Finding the runs of a text that go between quotes as they are. Most of a prompt is such runs, so
 * these functions test many bytes at a time. */
#ifndef SN_BASE_PLAIN_RUN_H
#define SN_BASE_PLAIN_RUN_H

#include <stddef.h>

/* Returns how many of `size` bytes come before the first quote, backslash or byte below a space. */
size_t plain_run(const char *bytes, size_t size);

/* Does the same, but also stops at DEL and at any byte beyond ASCII. */
size_t plain_ascii_run(const char *bytes, size_t size);

#endif
