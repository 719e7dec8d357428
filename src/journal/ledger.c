/* A ledger is cut into pages. Each has one slot in memory that it can be in, and takes turns there
 * with others. A page that has never been written to the file is all zeros. */
#include "journal/ledger.h"
#include "journal/tally.h"
#include "os/fork.h"
#include "os/scratch.h"
#include <string.h>
#include <unistd.h>

enum { NUMBERS_PER_PAGE = 512, SLOT_COUNT = 64, NO_FILE = -1 };

typedef struct {
    uint64_t page;
    bool has_changed;
    uint64_t numbers[NUMBERS_PER_PAGE];
} ledger_slot;

typedef struct ledger_pages {
    int file;
    uint64_t file_size;
    unsigned generation; /* The fork_generation of the process that opened the file. */
    ledger_slot slots[SLOT_COUNT];
} ledger_pages;

/* ---- The file ---- */

static void leave_file_if_forked(ledger_pages *pages) {
    if (pages->generation == fork_generation())
        return;
    pages->generation = fork_generation();
    pages->file = NO_FILE;
    pages->file_size = 0;
}

/* The working folder is the last resort, as it is for SQLite. */
static int open_file(void) {
    int file = scratch_file(NULL);
    if (file == NO_FILE)
        file = scratch_file("sennit");
    return file;
}

static bool write_page(ledger_pages *pages, const ledger_slot *slot) {
    if (pages->file == NO_FILE)
        pages->file = open_file();
    if (pages->file == NO_FILE)
        return false;

    uint64_t offset = slot->page * sizeof slot->numbers;
    if (offset >= pages->file_size)
        pages->file_size = offset + sizeof slot->numbers;
    return scratch_write(pages->file, slot->numbers, sizeof slot->numbers, offset);
}

/* Puts a page in its slot, in place of the one that is there. Returns whether it could. */
static bool bring_in(ledger_pages *pages, ledger_slot *slot, uint64_t page) {
    leave_file_if_forked(pages);
    if (slot->has_changed && !write_page(pages, slot))
        return false;

    slot->page = page;
    slot->has_changed = false;
    uint64_t offset = page * sizeof slot->numbers;
    if (offset < pages->file_size)
        return scratch_read(pages->file, slot->numbers, sizeof slot->numbers, offset);
    memset(slot->numbers, 0, sizeof slot->numbers);
    return true;
}

/* ---- Numbers ---- */

static ledger_pages *pages_new(void) {
    ledger_pages *pages = mem_zeroed(1, sizeof *pages);
    if (pages != NULL)
        pages->file = NO_FILE;
    return pages;
}

/* Returns the slot with the page of an index, or NULL if the ledger has failed. */
static ledger_slot *slot_with(ledger *self, uint64_t index) {
    if (self->has_failed)
        return NULL;
    if (self->pages == NULL)
        self->pages = pages_new();

    if (self->pages != NULL) {
        uint64_t page = index / NUMBERS_PER_PAGE;
        ledger_slot *slot = &self->pages->slots[page % SLOT_COUNT];
        if (slot->page == page || bring_in(self->pages, slot, page))
            return slot;
    }
    self->has_failed = true;
    return NULL;
}

uint64_t ledger_get(ledger *self, uint64_t index) {
    const ledger_slot *slot = slot_with(self, index);
    if (slot == NULL)
        return 0;
    return slot->numbers[index % NUMBERS_PER_PAGE];
}

void ledger_set(ledger *self, uint64_t index, uint64_t number) {
    ledger_slot *slot = slot_with(self, index);
    if (slot == NULL)
        return;
    slot->numbers[index % NUMBERS_PER_PAGE] = number;
    slot->has_changed = true;
}

sn_value *ledger_failure(const ledger *self) {
    if (!self->has_failed)
        return NULL;
    if (self->pages == NULL)
        return out_of_memory();
    return no_room_for_rows();
}

void ledger_free(ledger *self) {
    if (self->pages != NULL) {
        leave_file_if_forked(self->pages);
        if (self->pages->file != NO_FILE)
            close(self->pages->file);
    }
    mem_free(self->pages);
    *self = (ledger){0};
}
