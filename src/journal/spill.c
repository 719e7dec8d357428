/* A spill is a few runs in scratch files, each older and larger than the one before. New slots are
 * merged into the first, and a run that grows too large is merged into the next, so the files are
 * only ever written from start to end.
 *
 * A run is sorted by hash, and has gaps, so that each slot lies at or soon after a home that its
 * hash gives. One read therefore finds it. Most keys that are looked for are new, and a Bloom
 * filter tells that without any read. */
#include "journal/spill.h"
#include "base/memory.h"
#include "os/paged_file.h"
#include <errno.h>

enum {
    RUN_COUNT = 8,
    FIRST_RUN_LIMIT = 1 << 16,
    GROWTH = 8, /* A run may have so many times the slots of the one before. */
    PAGE_BITS = 13,
    FILTER_WORDS = 1 << 18
};

/* It is empty while it is zeroed. */
typedef struct {
    paged_file *file;
    uint64_t count;      /* Of the slots that are not empty. */
    uint64_t home_count; /* The hashes are spread over so many places. */
    uint64_t end;        /* The place after its last slot. */
} sorted_run;

struct tally_spill {
    sorted_run runs[RUN_COUNT];
    uint64_t filter[FILTER_WORDS];
};

tally_spill *spill_new(void) { return mem_zeroed(1, sizeof(tally_spill)); }

void spill_free(tally_spill *self) {
    if (self == NULL)
        return;
    for (size_t i = 0; i < RUN_COUNT; i++)
        paged_file_free(self->runs[i].file);
    mem_free(self);
}

/* ---- The filter, in which each hash sets three bits of one word ---- */

static uint64_t *filter_word(tally_spill *self, uint64_t hash) {
    return &self->filter[hash / ((UINT64_MAX / FILTER_WORDS) + 1)];
}

static uint64_t filter_bits(uint64_t hash) {
    enum { BITS_PER_HASH = 3, WORD_BITS = 64 };
    uint64_t bits = 0;
    for (int i = 0; i < BITS_PER_HASH; i++) {
        bits |= (uint64_t)1 << (hash % WORD_BITS);
        hash /= WORD_BITS;
    }
    return bits;
}

/* ---- Runs. The functions that can fail return 0 or an errno. ---- */

/* A higher hash never has a lower home. */
static uint64_t home_of(const sorted_run *run, uint64_t hash) {
    double share = (double)hash / (double)UINT64_MAX;
    return (uint64_t)(share * (double)run->home_count);
}

static int read_slot(const sorted_run *run, uint64_t place, tally_slot *slot) {
    return paged_file_read(run->file, place * sizeof *slot, slot, sizeof *slot);
}

static int append_slot(sorted_run *run, tally_slot slot) {
    uint64_t place = home_of(run, slot.hash);
    if (place < run->end)
        place = run->end;
    run->end = place + 1;
    run->count++;
    return paged_file_write(run->file, place * sizeof slot, &slot, sizeof slot);
}

/* It leaves `*number` as it is if the run lacks the hash. */
static int search_run(const sorted_run *run, uint64_t hash, uint64_t *number) {
    for (uint64_t place = home_of(run, hash); place < run->end; place++) {
        tally_slot slot;
        int error = read_slot(run, place, &slot);
        if (error != 0 || slot.number == 0 || slot.hash > hash)
            return error;
        if (slot.hash == hash)
            *number = slot.number;
    }
    return 0;
}

int spill_get(tally_spill *self, uint64_t hash, uint64_t *number) {
    *number = 0;
    uint64_t bits = filter_bits(hash);
    if ((*filter_word(self, hash) & bits) != bits)
        return 0;

    int error = 0;
    for (size_t i = 0; i < RUN_COUNT && *number == 0 && error == 0; i++)
        error = search_run(&self->runs[i], hash, number);
    return error;
}

/* ---- Merging ---- */

/* Goes through the slots of an array, or else of a run. */
typedef struct {
    const tally_slot *array;
    const sorted_run *run;
    uint64_t left;   /* How many it has yet to come to. */
    uint64_t place;  /* Where it looks next. */
    tally_slot slot; /* The one at which it stands. That is empty after the last. */
} slot_cursor;

static int advance(slot_cursor *cursor) {
    cursor->slot.number = 0;
    if (cursor->left == 0)
        return 0;
    cursor->left--;

    int error = 0;
    for (; cursor->slot.number == 0 && error == 0; cursor->place++) {
        if (cursor->run == NULL)
            cursor->slot = cursor->array[cursor->place];
        else
            error = read_slot(cursor->run, cursor->place, &cursor->slot);
    }
    return error;
}

/* Returns the cursor whose slot comes first. Of equal hashes the older does. */
static slot_cursor *foremost(slot_cursor *newer, slot_cursor *older) {
    if (older->slot.number == 0)
        return newer;
    if (newer->slot.number == 0 || older->slot.hash <= newer->slot.hash)
        return older;
    return newer;
}

static int write_merged(sorted_run *merged, slot_cursor *newer, slot_cursor *older) {
    int error = advance(newer);
    if (error == 0)
        error = advance(older);

    while (error == 0) {
        slot_cursor *first = foremost(newer, older);
        if (first->slot.number == 0)
            break;
        bool is_replaced =
            first == older && newer->slot.number != 0 && newer->slot.hash == older->slot.hash;
        if (!is_replaced)
            error = append_slot(merged, first->slot);
        if (error == 0)
            error = advance(first);
    }
    return error;
}

/* Replaces a run by one that also has the slots of a new cursor. */
static int merge_into(sorted_run *run, slot_cursor newer) {
    uint64_t most = run->count + newer.left;
    sorted_run merged = {.file = paged_file_new(PAGE_BITS), .home_count = most + (most / 8)};
    if (merged.file == NULL)
        return ENOMEM;

    slot_cursor older = {.run = run, .left = run->count};
    int error = write_merged(&merged, &newer, &older);
    paged_file_free(run->file);
    *run = merged;
    return error;
}

int spill_add(tally_spill *self, const tally_slot *slots, size_t count) {
    for (size_t i = 0; i < count; i++)
        *filter_word(self, slots[i].hash) |= filter_bits(slots[i].hash);

    sorted_run *run = self->runs;
    int error = merge_into(run, (slot_cursor){.array = slots, .left = count});

    const sorted_run *last = &self->runs[RUN_COUNT - 1];
    for (uint64_t limit = FIRST_RUN_LIMIT; error == 0 && run < last && run->count >= limit;
         limit *= GROWTH) {
        error = merge_into(run + 1, (slot_cursor){.run = run, .left = run->count});
        paged_file_free(run->file);
        *run = (sorted_run){0};
        run++;
    }
    return error;
}
