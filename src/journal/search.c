/* Choosing the stored reply that is to serve a call, by the rule in docs/journal-format.md.
 *
 * Each step of that rule is a scope: a range of addresses, a test for the replies in it, and an
 * order. A call takes the first reply that has not served from the first scope that has one. */
#include "journal/search.h"
#include "base/hash.h"
#include "journal/spares.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DECIMAL = 10 };

typedef enum {
    SAME_CALL,     /* The same row, program and path. */
    OTHER_PROGRAM, /* The same row, in the program as it was before some edit. */
    OTHER_INNER,   /* The same outermost row, and a row inside it that is gone. */
    SAME_NUMBERS,  /* A numbered address that is the call's. */
    SAME_PLACE,    /* A numbered address with the call's rows. */
    OTHER_ROW      /* A row that is not on the roster, or no row. See spares.h. */
} scope;

/* One look into a scope. */
typedef struct {
    reply_search *search;
    scope scope;
    call_address at; /* The call's address, with the rows that stand for its own. */
} look;

/* ---- Ending a search ---- */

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
    default:
        return true;
    }
}

static bool admit(void *data, reply_queue *queue, candidate *reply) {
    const look *into = data;
    (void)queue;
    if (into->scope == SAME_NUMBERS)
        return number_list_compare(reply->address.path, into->at.path) == 0;
    return is_free(into, reply);
}

/* Appends what the addresses in a scope start with. */
static void add_prefix(buffer *out, const look *into) {
    call_address address = into->at;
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

/* Returns the reply of a queue that is best for the call, or NULL. */
static const candidate *best_in(const look *into, reply_queue *queue) {
    if (into->scope == OTHER_ROW)
        return best_spare(into->search, queue);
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
    hash = hash_bytes(hash, source->bound->bytes, source->bound->size);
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

/* Returns the queue that was kept for a source, or NULL. */
static reply_queue *kept_queue(const look *into, const queue_source *source) {
    served_replies *served = into->search->served;
    if (served->queue_count == 0)
        return NULL;
    uint64_t place = tally_get(&served->queue_indexes, queue_key(into, source));
    if (place == 0)
        return NULL;
    return &served->queues[place - 1];
}

/* Returns a scope's queue, which is a kept one or else `passing`. It may set the search's failure.
 */
static reply_queue *find_queue(look *into, const buffer *bound, reply_queue *passing) {
    reply_search *search = into->search;
    queue_source source = {.admit = admit,
                           .arrange = queue_sort_as_drawn,
                           .data = into,
                           .key = search->key,
                           .bound = bound,
                           .worst_state = search->worst_state,
                           .floor = search->replay->floor,
                           .horizon = search->replay->horizon};
    if (into->scope == OTHER_ROW) {
        source.admit = admit_spare;
        source.arrange = arrange_spares;
        source.data = search;
        source.worst_state = REPLY_GOOD; /* One row's failure is not another's. */
    }

    reply_queue *kept = kept_queue(into, &source);
    if (kept != NULL)
        return kept;

    bool is_worth_keeping = false;
    search->failure = queue_read(search->journal, &source, passing, &is_worth_keeping);
    if (search->failure == NULL && is_worth_keeping)
        return keep_queue(search->served, queue_key(into, &source), passing);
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
    buffer bound = {0};
    add_prefix(&bound, &into);
    buffer_string(&bound, LAST_CHARACTER);
    if (bound.exhausted) {
        buffer_free(&bound);
        into.search->failure = out_of_memory();
        return (finding){0};
    }

    reply_queue passing = {0};
    reply_queue *queue = find_queue(&into, &bound, &passing);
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
    buffer_free(&bound);
    return found;
}

/* Chooses the best reply of a scope, if it has one, and returns whether the search is over. */
static bool take_from(reply_search *search, scope which, call_address at) {
    finding found = look_into((look){.search = search, .scope = which, .at = at});
    if (found.reply.id != 0)
        choose(search, which, &found.reply);
    return is_over(search);
}

static bool take_from_row(reply_search *search, call_owner holder) {
    if (holder.row == 0)
        return false;
    call_address at = search->call;
    at.owner.row = holder.row;
    at.owner.inner = holder.inner;
    return take_from(search, SAME_CALL, at) || take_from(search, OTHER_PROGRAM, at);
}

bool search_own_call(reply_search *search) {
    return search->call.owner.row != 0 && take_from(search, SAME_CALL, search->call);
}

bool search_own_row(reply_search *search) {
    if (search->call.owner.row == 0)
        return false;
    return take_from(search, OTHER_PROGRAM, search->call) ||
           take_from(search, OTHER_INNER, search->call);
}

/* Appends the places of a call's rows, with the outermost as it was for the numbered addresses. */
static void add_former_places(buffer *out, const reply_search *search) {
    number_list rows = search->call.rows;
    const char *inner = memchr(rows.text, '/', rows.size);
    if (inner == NULL) {
        buffer_add(out, rows.text, rows.size);
        return;
    }
    uint64_t place = strtoull(rows.text, NULL, DECIMAL);
    place = former_place_of(&search->replay->roster.former, place, search->about);
    buffer_printf(out, "%" PRIu64, place);
    buffer_add(out, inner, rows.size - (size_t)(inner - rows.text));
}

bool search_own_place(reply_search *search) {
    row_roster *roster = &search->replay->roster;
    if (roster->is_complete)
        search->failure = former_places_match(search->journal, &roster->former);
    if (search->failure != NULL)
        return true;

    buffer rows = {0};
    add_former_places(&rows, search);
    call_address at = search->call;
    at.rows = (number_list){.text = buffer_contents(&rows), .size = rows.size};
    if (rows.exhausted)
        search->failure = out_of_memory();
    else if (!take_from(search, SAME_NUMBERS, at))
        take_from(search, SAME_PLACE, at);
    buffer_free(&rows);
    return is_over(search);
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
        inherit_spares(search, &forerunner);
        if (take_from_row(search, forerunner))
            return true;
    }
    choose(search, OTHER_ROW, &found.reply);
    return true;
}
