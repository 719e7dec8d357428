/* Matching the rows of a data set with the places in numbered addresses.
 *
 * A row that has ever paid for a reply where it stands keeps its place, so that data which has not
 * changed replays as it always did. Any other takes a place at which its input was the last to pay.
 * The rest keep their places if those are left, and no two rows that move get the same place. */
#include "journal/former_places.h"
#include "base/hash.h"
#include "journal/about.h"
#include "journal/query.h"

#define NUMBERED_REPLIES " FROM replies WHERE address >= '" AFTER_NAMED_ADDRESSES "'"

/* ---- The facts in the tally ---- */

/* Those about a place. Their keys are small and rise, so they lie together on disk. */
typedef enum {
    PRESENT_ROW,  /* The hash_about of the row that stands there. */
    FORMER_PLACE, /* That row's former place. */
    LAST_PAYER,   /* The hash_about of the row that last paid for a reply there. */
    NEXT_PLACE,   /* The next place that has the same last payer and is not taken. */
    IS_TAKEN,     /* It is some row's former place. */
    FACTS_PER_PLACE
} place_fact;

/* This ends a list of places, since a tally holds no 0. */
static const uint64_t NO_PLACE = UINT64_MAX;

static uint64_t fact_at(former_places *places, uint64_t place, place_fact fact) {
    return tally_get(&places->facts, (place * FACTS_PER_PLACE) + fact);
}

static void set_fact(former_places *places, uint64_t place, place_fact fact, uint64_t number) {
    tally_set(&places->facts, (place * FACTS_PER_PLACE) + fact, number);
}

/* Returns the first place in the list of those that a row with this hash_about may take. */
static uint64_t first_place_for(former_places *places, uint64_t about) {
    uint64_t place = tally_get(&places->facts, about);
    return place != 0 ? place : NO_PLACE;
}

static void give_place(former_places *places, uint64_t row_place, uint64_t former) {
    set_fact(places, row_place, FORMER_PLACE, former);
    set_fact(places, former, IS_TAKEN, 1);
}

static bool lacks_place(former_places *places, uint64_t row_place) {
    return fact_at(places, row_place, FORMER_PLACE) == 0;
}

/* ---- Matching ---- */

static sn_value *heed_reply(void *data, sqlite3_stmt *reply) {
    enum { ADDRESS, ABOUT };
    former_places *places = data;
    const char *address = (const char *)sqlite3_column_text(reply, ADDRESS);
    if (address == NULL)
        return out_of_memory();
    uint64_t about = hash_about((const char *)sqlite3_column_text(reply, ABOUT));
    int64_t place = address_row_number(address);
    if (about == 0 || place <= 0 || place > UINT32_MAX)
        return NULL;

    set_fact(places, place, LAST_PAYER, about);
    places->last_place = max_size(places->last_place, place);
    if (fact_at(places, place, PRESENT_ROW) == about)
        give_place(places, place, place);
    return NULL;
}

/* Each list rises, so that rows with equal inputs keep their order. */
static void list_free_places(former_places *places) {
    for (uint64_t place = places->last_place; place > 0; place--) {
        uint64_t about = fact_at(places, place, LAST_PAYER);
        if (about == 0 || fact_at(places, place, IS_TAKEN) != 0)
            continue;
        set_fact(places, place, NEXT_PLACE, first_place_for(places, about));
        tally_set(&places->facts, about, place);
    }
}

static void place_moved_rows(former_places *places) {
    for (uint64_t place = 1; place <= places->row_count; place++) {
        uint64_t about = fact_at(places, place, PRESENT_ROW);
        if (about == 0 || !lacks_place(places, place))
            continue;
        uint64_t former = first_place_for(places, about);
        if (former == NO_PLACE || places->facts.has_failed)
            continue;
        give_place(places, place, former);
        tally_set(&places->facts, about, fact_at(places, former, NEXT_PLACE));
    }
}

/* These rows are new or edited, or else have never paid for anything. */
static void place_other_rows(former_places *places) {
    for (uint64_t place = 1; place <= places->row_count; place++) {
        if (lacks_place(places, place) && fact_at(places, place, IS_TAKEN) == 0)
            give_place(places, place, place);
    }

    uint64_t vacant = 1;
    for (uint64_t place = 1; place <= places->row_count; place++) {
        if (!lacks_place(places, place))
            continue;
        while (fact_at(places, vacant, IS_TAKEN) != 0)
            vacant++;
        give_place(places, place, vacant);
    }
}

sn_value *former_places_match(journal *self, former_places *places) {
    if (places->is_matched || places->row_count == 0)
        return NULL;
    places->is_matched = true;

    journal_query query = {.sql = "SELECT address, about" NUMBERED_REPLIES " ORDER BY id",
                           .visit = heed_reply,
                           .data = places};
    sn_value *failure = run_query_locked(self, &query);
    if (failure != NULL)
        return failure;

    list_free_places(places);
    place_moved_rows(places);
    place_other_rows(places);
    return tally_failure(&places->facts);
}

/* ---- Noting and asking ---- */

bool journal_has_numbered_rows(journal *self) {
    journal_lock(self);
    /* The query reads a whole index if there are none, and then none will come. */
    if (self->db != NULL && !self->has_only_named_rows)
        self->has_only_named_rows =
            journal_query_number(self, "SELECT EXISTS (SELECT 1" NUMBERED_REPLIES ")") == 0;
    bool has_some = self->db != NULL && !self->has_only_named_rows;
    pthread_mutex_unlock(&self->lock);
    return has_some;
}

void former_places_note(former_places *places, uint64_t place, uint64_t about) {
    if (about == 0)
        return;
    places->facts.may_spill = true;
    set_fact(places, place, PRESENT_ROW, about);
    places->row_count = place;
}

uint64_t former_place_of(former_places *places, uint64_t place, uint64_t about) {
    if (about == 0 || fact_at(places, place, PRESENT_ROW) != about || lacks_place(places, place))
        return place;
    return fact_at(places, place, FORMER_PLACE);
}
