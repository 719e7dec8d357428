/* Each page has one slot in memory that it can be in, and takes turns there with others. */
#include "os/paged_file.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "os/scratch.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { SLOT_COUNT = 8, NO_FILE = -1 };

static const uint64_t NO_PAGE = UINT64_MAX;

typedef struct {
    uint64_t start; /* The offset of its page in the file, or NO_PAGE. */
    bool has_changed;
    char *bytes;
} page_slot;

struct paged_file {
    int fd;
    uint64_t size_on_disk;
    unsigned page_bits;
    size_t page_size;
    page_slot slots[SLOT_COUNT];
    char pages[];
};

paged_file *paged_file_new(unsigned page_bits) {
    size_t page_size = (size_t)1 << page_bits;
    paged_file *self = mem_alloc(sizeof *self + (SLOT_COUNT * page_size));
    if (self == NULL)
        return NULL;

    *self = (paged_file){.fd = NO_FILE, .page_bits = page_bits, .page_size = page_size};
    for (size_t i = 0; i < SLOT_COUNT; i++)
        self->slots[i] = (page_slot){.start = NO_PAGE, .bytes = self->pages + (i * page_size)};
    return self;
}

int paged_file_place(paged_file *self, const char *neighbour) {
    self->fd = scratch_file(neighbour);
    if (self->fd == NO_FILE)
        return errno;
    return 0;
}

void paged_file_disown(paged_file *self) {
    self->fd = NO_FILE;
    self->size_on_disk = 0;
}

void paged_file_free(paged_file *self) {
    if (self != NULL && self->fd != NO_FILE)
        close(self->fd);
    mem_free(self);
}

/* ---- Pages. On failure these set errno. ---- */

static bool write_page(paged_file *self, const page_slot *slot) {
    if (self->fd == NO_FILE)
        self->fd = scratch_file(NULL);
    /* The working folder is the last resort. */
    if (self->fd == NO_FILE)
        self->fd = scratch_file("sennit");
    if (self->fd == NO_FILE || !scratch_write(self->fd, slot->bytes, self->page_size, slot->start))
        return false;

    if (slot->start >= self->size_on_disk)
        self->size_on_disk = slot->start + self->page_size;
    return true;
}

/* Puts a page in its slot, in place of the one that is there. */
static bool bring_in(paged_file *self, page_slot *slot, uint64_t start) {
    if (slot->has_changed && !write_page(self, slot))
        return false;
    slot->has_changed = false;
    slot->start = NO_PAGE;

    if (start >= self->size_on_disk)
        memset(slot->bytes, 0, self->page_size);
    else if (!scratch_read(self->fd, slot->bytes, self->page_size, start))
        return false;
    slot->start = start;
    return true;
}

/* Returns the slot with the page of an offset, or NULL. */
static page_slot *slot_with(paged_file *self, uint64_t offset) {
    uint64_t page = offset >> self->page_bits;
    uint64_t start = page << self->page_bits;
    page_slot *slot = &self->slots[page % SLOT_COUNT];
    if (slot->start != start && !bring_in(self, slot, start))
        return NULL;
    return slot;
}

/* ---- Bytes ---- */

int paged_file_write(paged_file *self, uint64_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        page_slot *slot = slot_with(self, offset + done);
        if (slot == NULL)
            return errno;
        size_t within = offset + done - slot->start;
        size_t count = min_size(size - done, self->page_size - within);
        memcpy(slot->bytes + within, (const char *)bytes + done, count);
        slot->has_changed = true;
        done += count;
    }
    return 0;
}

int paged_file_read(paged_file *self, uint64_t offset, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const page_slot *slot = slot_with(self, offset + done);
        if (slot == NULL)
            return errno;
        size_t within = offset + done - slot->start;
        size_t count = min_size(size - done, self->page_size - within);
        memcpy((char *)bytes + done, slot->bytes + within, count);
        done += count;
    }
    return 0;
}
