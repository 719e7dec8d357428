/* Sharing out spare replies, so that an edited row gets those of its old self. */
#include "journal/spares.h"
#include "base/hash.h"

/* When the first spare replies are kept for others, a call looks no further than this. */
enum { MAX_SPARES_TRIED = 64 };

/* ---- Which row has taken over the replies of which ---- */

typedef enum { FORERUNNER_ROW, FORERUNNER_INNER, HEIR_ROW } relation;

static uint64_t rows_key(uint64_t kind, uint64_t row, uint64_t inner) {
    return hash_number(hash_number(kind, row), inner);
}

static uint64_t relation_key(const reply_search *search, relation kind, const call_owner *owner) {
    uint64_t hash = rows_key(kind, owner->row, owner->inner);
    return hash_bytes(hash, search->key->bytes, sizeof *search->key);
}

static uint64_t related(const reply_search *search, relation kind, const call_owner *owner) {
    return tally_get(&search->served->heirs, relation_key(search, kind, owner));
}

/* If memory runs out here, rows only share out the spare replies in another way. */
void inherit_spares(const reply_search *search, const call_owner *forerunner) {
    const call_owner *heir = &search->call.owner;
    tally *heirs = &search->served->heirs;
    tally_set(heirs, relation_key(search, FORERUNNER_ROW, heir), forerunner->row);
    /* A tally holds no 0. */
    tally_set(heirs, relation_key(search, FORERUNNER_INNER, heir), ~forerunner->inner);
    tally_set(heirs, relation_key(search, HEIR_ROW, forerunner), heir->row);
}

call_owner forerunner_of(const reply_search *search) {
    const call_owner *heir = &search->call.owner;
    return (call_owner){.row = related(search, FORERUNNER_ROW, heir),
                        .inner = ~related(search, FORERUNNER_INNER, heir)};
}

/* ---- Making a queue ---- */

/* Once a reply is not spare, it stays so. */
static bool is_spare(const reply_search *search, const candidate *reply) {
    const call_owner *owner = &reply->address.owner;
    if (has_served(search, reply) || roster_has_row(&search->replay->roster, owner->row))
        return false;
    return related(search, HEIR_ROW, owner) == 0;
}

/* The rank of another row's reply is the first turn in which that row would have shown up. It is 0
 * if the reply has no named row to wait for. */
static void rank_spare(reply_queue *queue, candidate *reply) {
    uint64_t family = row_family(reply->address.owner.row);
    if (family != 0)
        reply->rank = max_size(reply->address.owner.turn, 1);
    else
        family = reply->about;
    if (family == 0)
        return;

    if (queue->family != 0 && queue->family != family)
        queue->has_many_rows = true;
    queue->family = family;
}

bool admit_spare(void *search, reply_queue *queue, candidate *reply) {
    const reply_search *asking = search;
    rank_spare(queue, reply);
    if (!is_spare(asking, reply))
        return false;

    if (reply->address.owner.row != 0)
        reply->place = roster_saved_place(asking->journal, reply->address.owner.row);
    if (reply->place == 0)
        reply->place = address_place(&reply->address);
    return true;
}

/* What a call and a spare reply may have in common, with the best sign that they belong together
 * first. */
typedef enum {
    HAD_BEFORE,      /* The call's row has had the reply. */
    INPUT,           /* The reply's address is numbered, and its input starts as the call's. */
    PLACE_AND_INNER, /* Their outermost rows stand in one place, and any inner ones are the same. */
    INNER,           /* The same inner row. */
    PLACES,          /* The reply was stored for rows in the same places. */
    LIKENESS_COUNT
} likeness;

/* Returns a key that is the same for two replies that are alike in this way, or 0 if none is. */
static uint64_t likeness_key(likeness kind, const candidate *reply) {
    const call_address *address = &reply->address;
    switch (kind) {
    case HAD_BEFORE:
        if (address->former_row == 0)
            return 0;
        return rows_key(kind, address->former_row, address->owner.inner);
    case INPUT:
        return reply->about;
    case PLACE_AND_INNER:
        return rows_key(kind, reply->place, address->owner.inner);
    case INNER:
        return address->owner.inner;
    default:
        return hash_bytes(kind, address->rows.text, address->rows.size);
    }
}

/* It also notes the first reply with each key of likeness. */
void arrange_spares(reply_queue *queue) {
    queue_sort_by_row(queue);
    for (size_t i = queue->count; i > 0; i--) {
        const candidate *reply = &queue->items[i - 1];
        for (likeness kind = 0; kind < LIKENESS_COUNT; kind++) {
            uint64_t key = likeness_key(kind, reply);
            if (key != 0)
                tally_set(&queue->notes, key, i);
        }
    }
}

/* ---- Choosing ---- */

/* Whether the row that has a reply, and is not on the roster, can be taken to have gone. */
static bool has_gone(const reply_search *search, const reply_queue *queue, const candidate *reply) {
    const call_owner *caller = &search->call.owner;
    /* A numbered row is on no roster, so only its input can tell that it is the caller's. */
    if (reply->about != 0 && search->about != 0)
        return reply->about == search->about || !queue->has_many_rows;
    if (search->replay->roster.is_complete || reply->rank <= caller->turn || caller->row == 0)
        return true;
    /* A request that only one row has made is about that row, so the caller is that row, edited. */
    return !queue->has_many_rows && queue->family != row_family(caller->row);
}

static bool may_have_spare(const reply_search *search, const reply_queue *queue,
                           const candidate *reply) {
    if (!is_spare(search, reply) || !has_gone(search, queue, reply))
        return false;

    /* An edited row may still hold the inner row that had the reply. */
    const call_owner *caller = &search->call.owner;
    uint64_t inner = reply->address.owner.inner;
    return inner == caller->inner || !roster_has_inner(&search->replay->roster, caller->row, inner);
}

const candidate *best_spare(const reply_search *search, reply_queue *queue) {
    candidate ideal = {
        .address = search->call, .about = search->about, .place = address_place(&search->call)};
    ideal.address.former_row = search->call.owner.row;
    for (likeness kind = 0; kind < LIKENESS_COUNT; kind++) {
        uint64_t index = tally_get(&queue->notes, likeness_key(kind, &ideal));
        if (index != 0 && may_have_spare(search, queue, &queue->items[index - 1]))
            return &queue->items[index - 1];
    }

    while (queue->next < queue->count && !is_spare(search, &queue->items[queue->next]))
        queue->next++;
    size_t end = min_size(queue->count, queue->next + MAX_SPARES_TRIED);
    for (size_t i = queue->next; i < end; i++) {
        if (may_have_spare(search, queue, &queue->items[i]))
            return &queue->items[i];
    }
    return NULL;
}
