/* A scratch file of which a few pages are in memory. It takes a fixed amount of that, and small
 * reads and writes make few system calls if they come roughly in order. What has never been written
 * reads as zeros. */
#ifndef SN_OS_PAGED_FILE_H
#define SN_OS_PAGED_FILE_H

#include <stddef.h>
#include <stdint.h>

typedef struct paged_file paged_file;

/* Returns an empty file with pages of 2 to the power `page_bits` bytes, or NULL when memory runs
 * out. Unless paged_file_place is called, it goes among the system's temporary files, and only once
 * it outgrows its memory. */
paged_file *paged_file_new(unsigned page_bits);

/* The next three return 0, or else an errno. */

/* Puts a new file on the disk at once, beside the file `neighbour`. */
int paged_file_place(paged_file *self, const char *neighbour);

int paged_file_write(paged_file *self, uint64_t offset, const void *bytes, size_t size);
int paged_file_read(paged_file *self, uint64_t offset, void *bytes, size_t size);

/* Forgets the part that is on the disk, and leaves that open. A forked child does this, since the
 * descriptor leads to its parent's file. */
void paged_file_disown(paged_file *self);

/* Frees a file and all that it holds. It accepts NULL. */
void paged_file_free(paged_file *self);

#endif
