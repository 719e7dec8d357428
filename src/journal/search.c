/* Choosing the stored reply that is to serve a call, by the rule in docs/journal-format.md.
 *
 * Each step of that rule is a scope: a range of addresses, a test for the replies in it, and an
 * order. A call takes the first reply that has not served from the first scope that has one. */
#include "journal/search.h"
#include "base/hash.h"
#include <limits.h>
#include <string.h>

typedef enum {
    SAME_CALL,     /* The same row, program and path. */
    OTHER_PROGRAM, /* The same row, in the program as it was before some edit. */
    OTHER_INNER,   /* The same outermost row, and a row inside it that is gone. */
    SAME_NUMBERS,  /* A numbered address that is the call's. */
    SAME_PLACE,    /* A numbered address with the call's rows. */
    OTHER_ROW      /* A row that is not on the roster, or no row. */
} scope;

/* When the first spare replies are kept for others, a call looks no further than this. */
enum { MAX_SPARES_TRIED = 64 };

/* One look into a scope. */
typedef struct {
    reply_search *search;
    scope scope;
    call_owner holder; /* The rows that stand for the call's own. */
} look;

/* ---- Which replies have served ---- */

static bool has_served(const reply_search *search, const candidate *reply) {
    return (search->served->bits[reply->id / CHAR_BIT] & (1U << (reply->id % CHAR_BIT))) != 0;
}

/* A reply that is chosen by the order of the calls must wait for that order. */
static void choose(reply_search *search, scope from, const candidate *reply) {
    if (search->is_early && from != SAME_CALL && from != SAME_NUMBERS) {
        search->must_wait = true;
        return;
    }
    search->served->bits[reply->id / CHAR_BIT] |= 1U << (reply->id % CHAR_BIT);
    search->id = reply->id;
    search->state = reply->state;
    search->found = reply->address;
    if (from == OTHER_PROGRAM && reply->address.owner.row == search->call.owner.row)
        search->program_seniority = reply->rank;
}

static bool is_over(const reply_search *search) {
    return search->id != 0 || search->failure != NULL || search->must_wait;
}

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
static void inherit(const reply_search *search, const call_owner *forerunner) {
    const call_owner *heir = &search->call.owner;
    tally *heirs = &search->served->heirs;
    tally_set(heirs, relation_key(search, FORERUNNER_ROW, heir), forerunner->row);
    /* A tally holds no 0. */
    tally_set(heirs, relation_key(search, FORERUNNER_INNER, heir), ~forerunner->inner);
    tally_set(heirs, relation_key(search, HEIR_ROW, forerunner), heir->row);
}

/* Returns the rows whose replies the call's have taken over. Its row is 0 if there are none. */
static call_owner forerunner_of(const reply_search *search) {
    const call_owner *heir = &search->call.owner;
    return (call_owner){.row = related(search, FORERUNNER_ROW, heir),
                        .inner = ~related(search, FORERUNNER_INNER, heir)};
}

/* ---- What each scope holds ---- */

/* Whether a reply in a scope's range is free for the call. Once it is not, it stays so. */
static bool is_free(const look *into, const candidate *reply) {
    const reply_search *search = into->search;
    if (has_served(search, reply))
        return false;

    row_roster *roster = &search->replay->roster;
    const call_owner *caller = &search->call.owner;
    const call_owner *owner = &reply->address.owner;
    switch (into->scope) {
    case OTHER_PROGRAM:
        return owner->program != caller->program;
    case OTHER_INNER:
        if (owner->inner == 0)
            return owner->program != caller->program;
        return !roster_has_inner(roster, caller->row, owner->inner);
    case OTHER_ROW:
        return !roster_has_row(roster, owner->row) && related(search, HEIR_ROW, owner) == 0;
    default:
        return true;
    }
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

static bool admit(void *data, reply_queue *queue, candidate *reply) {
    const look *into = data;
    if (into->scope == OTHER_ROW)
        rank_spare(queue, reply);
    if (into->scope == SAME_NUMBERS)
        return number_list_compare(reply->address.path, into->search->call.path) == 0;
    if (!is_free(into, reply))
        return false;

    if (into->scope == OTHER_ROW && reply->address.owner.row != 0)
        reply->place = roster_saved_place(into->search->journal, reply->address.owner.row);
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

/* Sorts spare replies, and notes the first with each key of likeness. */
static void arrange_spare(reply_queue *queue) {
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

/* Appends what the addresses in a scope start with. */
static void add_prefix(buffer *out, const look *into) {
    call_address address = into->search->call;
    address.owner.row = into->holder.row;
    address.owner.inner = into->holder.inner;
    switch (into->scope) {
    case SAME_CALL:
        buffer_named_address(out, &address, UP_TO_PATH);
        break;
    case OTHER_PROGRAM:
        buffer_named_address(out, &address, UP_TO_INNER);
        break;
    case OTHER_INNER:
        buffer_named_address(out, &address, UP_TO_ROW);
        break;
    case SAME_NUMBERS:
        buffer_numbered_address(out, &address);
        break;
    case SAME_PLACE:
        address.path.size = 0;
        buffer_numbered_address(out, &address);
        break;
    case OTHER_ROW:
        break;
    }
}

/* ---- Taking from a queue ---- */

/* Returns the first free reply of a queue, or NULL. */
static const candidate *first_free(const look *into, reply_queue *queue) {
    while (queue->next < queue->count && !is_free(into, &queue->items[queue->next]))
        queue->next++;
    if (queue->next == queue->count)
        return NULL;
    return &queue->items[queue->next];
}

/* The rows of a map that the program has yet to reach are not known, and may want their replies. */
static bool lies_ahead(const reply_search *search, const candidate *reply) {
    return reply->address.owner.program == search->call.owner.program &&
           number_list_compare(reply->address.path, search->call.path) > 0;
}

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

static bool may_have_spare(const look *into, const reply_queue *queue, const candidate *reply) {
    const reply_search *search = into->search;
    if (!is_free(into, reply) || !has_gone(search, queue, reply))
        return false;

    /* An edited row may still hold the inner row that had the reply. */
    const call_owner *caller = &search->call.owner;
    uint64_t inner = reply->address.owner.inner;
    return inner == caller->inner || !roster_has_inner(&search->replay->roster, caller->row, inner);
}

static const candidate *best_spare(const look *into, reply_queue *queue) {
    const reply_search *search = into->search;
    candidate ideal = {
        .address = search->call, .about = search->about, .place = address_place(&search->call)};
    ideal.address.former_row = search->call.owner.row;
    for (likeness kind = 0; kind < LIKENESS_COUNT; kind++) {
        uint64_t index = tally_get(&queue->notes, likeness_key(kind, &ideal));
        if (index != 0 && may_have_spare(into, queue, &queue->items[index - 1]))
            return &queue->items[index - 1];
    }

    if (first_free(into, queue) == NULL)
        return NULL;
    size_t end = min_size(queue->count, queue->next + MAX_SPARES_TRIED);
    for (size_t i = queue->next; i < end; i++) {
        if (may_have_spare(into, queue, &queue->items[i]))
            return &queue->items[i];
    }
    return NULL;
}

/* Returns the reply of a queue that is best for the call, or NULL. */
static const candidate *best_in(const look *into, reply_queue *queue) {
    if (into->scope == OTHER_ROW)
        return best_spare(into, queue);
    const candidate *reply = first_free(into, queue);
    if (reply != NULL && into->scope == OTHER_INNER && lies_ahead(into->search, reply))
        return NULL;
    return reply;
}

/* ---- Reading queues, and keeping the long ones ---- */

/* Returns a hash of all that decides what a queue holds. */
static uint64_t queue_key(const look *into, const queue_source *source) {
    const call_owner *caller = &into->search->call.owner;
    uint64_t hash = hash_number(into->scope, source->worst_state);
    hash = hash_bytes(hash, source->key->bytes, sizeof *source->key);
    hash = hash_bytes(hash, source->prefix, strlen(source->prefix));
    if (into->scope == OTHER_PROGRAM || into->scope == OTHER_INNER)
        hash = hash_number(hash_number(hash, caller->program), caller->row);
    return hash;
}

/* Moves a queue among those that are kept, and returns it. Without the memory for that it returns
 * the queue as it is, which only makes the next search slower. */
static reply_queue *keep_queue(served_replies *served, uint64_t key, reply_queue *queue) {
    size_t index = served->queue_count;
    if (!mem_reserve((void *)&served->queues, &served->queue_capacity, index, sizeof *queue))
        return queue;
    served->queues[index] = *queue;
    served->queue_count++;
    tally_set(&served->queue_indexes, key, served->queue_count);
    *queue = (reply_queue){0};
    return &served->queues[index];
}

/* Returns a scope's queue, which is a kept one or else `passing`. It may set the search's failure.
 */
static reply_queue *find_queue(look *into, const char *prefix, reply_queue *passing) {
    reply_search *search = into->search;
    queue_source source = {.admit = admit,
                           .arrange = queue_sort_as_drawn,
                           .data = into,
                           .key = search->key,
                           .prefix = prefix,
                           .worst_state = search->worst_state,
                           .floor = search->replay->floor,
                           .horizon = search->replay->horizon};
    if (into->scope == OTHER_ROW) {
        source.arrange = arrange_spare;
        source.worst_state = REPLY_GOOD; /* One row's failure is not another's. */
    }

    uint64_t key = queue_key(into, &source);
    uint64_t place = tally_get(&search->served->queue_indexes, key);
    if (place != 0)
        return &search->served->queues[place - 1];

    bool is_worth_keeping = false;
    search->failure = queue_read(search->journal, &source, passing, &is_worth_keeping);
    if (search->failure == NULL && is_worth_keeping)
        return keep_queue(search->served, key, passing);
    return passing;
}

void served_replies_free(served_replies *served) {
    for (size_t i = 0; i < served->queue_count; i++)
        queue_clear(&served->queues[i]);
    mem_free(served->queues);
    mem_free(served->bits);
    tally_free(&served->queue_indexes);
    tally_free(&served->heirs);
}

/* ---- Searching ---- */

/* What a look has found. It does not borrow from the queue. */
typedef struct {
    candidate reply; /* Its id is 0 if there is none. It has no text, path or rows. */
    bool had_choice; /* The scope has other replies too. */
} finding;

static finding look_into(look into) {
    buffer prefix = {0};
    add_prefix(&prefix, &into);
    if (prefix.exhausted) {
        buffer_free(&prefix);
        into.search->failure = out_of_memory();
        return (finding){0};
    }

    reply_queue passing = {0};
    reply_queue *queue = find_queue(&into, buffer_contents(&prefix), &passing);
    const candidate *best = NULL;
    if (into.search->failure == NULL)
        best = best_in(&into, queue);

    finding found = {.had_choice = queue->count > 1};
    if (best != NULL) {
        found.reply = *best;
        found.reply.text = NULL;
        found.reply.address.path = (number_list){0};
        found.reply.address.rows = (number_list){0};
    }
    queue_clear(&passing);
    buffer_free(&prefix);
    return found;
}

/* Chooses the best reply of a scope, if it has one, and returns whether the search is over. */
static bool take_from(reply_search *search, scope which, call_owner holder) {
    finding found = look_into((look){.search = search, .scope = which, .holder = holder});
    if (found.reply.id != 0)
        choose(search, which, &found.reply);
    return is_over(search);
}

static bool take_from_row(reply_search *search, call_owner holder) {
    if (holder.row == 0)
        return false;
    return take_from(search, SAME_CALL, holder) || take_from(search, OTHER_PROGRAM, holder);
}

bool search_own_row(reply_search *search) {
    call_owner own = search->call.owner;
    if (own.row == 0)
        return false;
    return take_from_row(search, own) || take_from(search, OTHER_INNER, own);
}

bool search_own_place(reply_search *search) {
    call_owner own = search->call.owner;
    return take_from(search, SAME_NUMBERS, own) || take_from(search, SAME_PLACE, own);
}

/* A row takes over all that another has for a request, so that its samples stay together. */
bool search_spare(reply_search *search) {
    if (take_from_row(search, forerunner_of(search)))
        return true;

    finding found = look_into((look){.search = search, .scope = OTHER_ROW});
    if (found.reply.id == 0)
        return is_over(search);

    call_owner forerunner = found.reply.address.owner;
    if (found.had_choice && search->call.owner.row != 0 && forerunner.row != 0) {
        inherit(search, &forerunner);
        if (take_from_row(search, forerunner))
            return true;
    }
    choose(search, OTHER_ROW, &found.reply);
    return true;
}
