/* A tally is a hash table that is never more than half full. Once it may grow no more, new keys go
 * to a temporary database, so each key is in just one of the two. */
#include "journal/tally.h"
#include "base/hash.h"
#include "os/fork.h"
#include <sqlite3.h>

enum { FIRST_CAPACITY = 16, CAPACITY_BEFORE_SPILLING = 1 << 16 };

typedef struct tally_slot {
    uint64_t key;
    uint64_t number; /* 0 in an empty slot. */
} tally_slot;

typedef struct tally_spill {
    unsigned generation; /* The fork_generation of the process that made it. */
    sqlite3 *db;
    sqlite3_stmt *select;
    sqlite3_stmt *replace;
} tally_spill;

enum { SPILL_KEY = 1, SPILL_NUMBER };

/* ---- On disk ---- */

/* Nothing needs to outlive the process, so all goes into one transaction that is never ended. */
static bool connect_spill(tally_spill *spill) {
    static const char set_up[] = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -1024; BEGIN;"
                                 "CREATE TABLE tally (key INTEGER PRIMARY KEY, number INTEGER)";
    static const char select[] = "SELECT number FROM tally WHERE key = ?";
    static const char replace[] = "REPLACE INTO tally VALUES (?, ?)";

    spill->generation = fork_generation();
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    return sqlite3_open_v2("", &spill->db, flags, NULL) == SQLITE_OK &&
           sqlite3_exec(spill->db, set_up, NULL, NULL, NULL) == SQLITE_OK &&
           sqlite3_prepare_v2(spill->db, select, -1, &spill->select, NULL) == SQLITE_OK &&
           sqlite3_prepare_v2(spill->db, replace, -1, &spill->replace, NULL) == SQLITE_OK;
}

/* The file is still the parent's, so a forked child neither uses it nor closes it. */
static void leave_spill_if_forked(tally *self) {
    if (self->spill != NULL && self->spill->generation != fork_generation())
        self->spill = NULL;
}

static uint64_t get_spilled(tally *self, uint64_t key) {
    sqlite3_stmt *select = self->spill->select;
    sqlite3_bind_int64(select, SPILL_KEY, (int64_t)key);
    uint64_t number = 0;
    int status = sqlite3_step(select);
    if (status == SQLITE_ROW)
        number = (uint64_t)sqlite3_column_int64(select, 0);
    else if (status != SQLITE_DONE)
        self->has_failed = true;
    sqlite3_reset(select);
    return number;
}

static bool set_spilled(tally *self, uint64_t key, uint64_t number) {
    leave_spill_if_forked(self);
    if (self->spill == NULL) {
        self->spill = mem_zeroed(1, sizeof *self->spill);
        if (self->spill == NULL || !connect_spill(self->spill))
            return false;
    }
    sqlite3_stmt *replace = self->spill->replace;
    sqlite3_bind_int64(replace, SPILL_KEY, (int64_t)key);
    sqlite3_bind_int64(replace, SPILL_NUMBER, (int64_t)number);
    int status = sqlite3_step(replace);
    sqlite3_reset(replace);
    return status == SQLITE_DONE;
}

/* ---- In memory ---- */

/* Returns the slot that has a key, or the empty one where it belongs. There must be slots. */
static tally_slot *slot_for(const tally *self, uint64_t key) {
    size_t mask = self->capacity - 1;
    size_t index = (size_t)hash_number(0, key) & mask;
    while (self->slots[index].number != 0 && self->slots[index].key != key)
        index = (index + 1) & mask;
    return &self->slots[index];
}

static bool grow(tally *self) {
    tally old = *self;
    size_t capacity = max_size(2 * old.capacity, FIRST_CAPACITY);
    tally_slot *slots = mem_zeroed(capacity, sizeof *slots);
    if (slots == NULL)
        return false;

    self->slots = slots;
    self->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].number != 0)
            *slot_for(self, old.slots[i].key) = old.slots[i];
    }
    mem_free(old.slots);
    return true;
}

static bool add_key(tally *self, uint64_t key, uint64_t number) {
    if (2 * self->count >= self->capacity) {
        if (self->may_spill && self->capacity >= CAPACITY_BEFORE_SPILLING)
            return set_spilled(self, key, number);
        if (!grow(self))
            return false;
    }
    *slot_for(self, key) = (tally_slot){.key = key, .number = number};
    self->count++;
    return true;
}

/* ---- In either ---- */

uint64_t tally_get(tally *self, uint64_t key) {
    if (self->capacity == 0 || self->has_failed)
        return 0;
    uint64_t number = slot_for(self, key)->number;
    leave_spill_if_forked(self);
    if (number != 0 || self->spill == NULL)
        return number;
    return get_spilled(self, key);
}

void tally_set(tally *self, uint64_t key, uint64_t number) {
    if (self->has_failed)
        return;
    if (self->capacity > 0) {
        tally_slot *slot = slot_for(self, key);
        if (slot->number != 0) {
            slot->number = number;
            return;
        }
    }
    if (!add_key(self, key, number))
        self->has_failed = true;
}

uint64_t tally_count(tally *self, uint64_t key) {
    uint64_t count = tally_get(self, key) + 1;
    tally_set(self, key, count);
    return count;
}

sn_value *no_room_for_rows(void) {
    return sn_fail(SN_FAULT_STOPPED,
                   "cannot keep the list of rows in a temporary file; set TMPDIR to a folder "
                   "that can be written and has room");
}

sn_value *tally_failure(const tally *self) {
    if (!self->has_failed)
        return NULL;
    if (self->spill == NULL)
        return out_of_memory();
    return no_room_for_rows();
}

void tally_free(tally *self) {
    leave_spill_if_forked(self);
    if (self->spill != NULL) {
        sqlite3_finalize(self->spill->select);
        sqlite3_finalize(self->spill->replace);
        sqlite3_close(self->spill->db);
        mem_free(self->spill);
    }
    mem_free(self->slots);
    *self = (tally){0};
}
