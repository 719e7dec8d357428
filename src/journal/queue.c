/* Reading and sorting queues of stored replies. */
#include "journal/queue.h"
#include "journal/about.h"
#include <stdlib.h>
#include <string.h>

/* To read more addresses than this again for each call would take too long. */
enum { MANY_REPLIES = 32 };

/* This leaves room for a reply to be put ahead of its neighbours by many edits to a program. */
enum { SENIORITY_SHIFT = 20 };

/* ---- Reading ---- */

/* Adds the reply at which a query stands, if it belongs. Returns NULL or a failure. */
static sn_value *consider_reply(const queue_source *source, sqlite3_stmt *query,
                                reply_queue *queue) {
    candidate reply = {.id = sqlite3_column_int64(query, FOUND_ID),
                       .state = (reply_state)sqlite3_column_int(query, FOUND_STATE)};
    if (reply.id <= source->floor || reply.id > source->horizon ||
        reply.state > source->worst_state)
        return NULL;

    const char *address = (const char *)sqlite3_column_text(query, FOUND_ADDRESS);
    if (address == NULL)
        return out_of_memory();
    reply.text = text_trusted(address, (size_t)sqlite3_column_bytes(query, FOUND_ADDRESS));
    if (failed(reply.text))
        return reply.text;
    reply.address = address_read(reply.text->bytes);
    if (reply.address.owner.row == 0)
        reply.about = hash_about((const char *)sqlite3_column_text(query, FOUND_ABOUT));
    if (!source->admit(source->data, queue, &reply)) {
        release(reply.text);
        return NULL;
    }

    if (!mem_reserve((void *)&queue->items, &queue->capacity, queue->count, sizeof reply)) {
        release(reply.text);
        return out_of_memory();
    }
    queue->items[queue->count] = reply;
    queue->count++;
    return NULL;
}

sn_value *queue_read(journal *self, const queue_source *source, reply_queue *queue,
                     bool *is_worth_keeping) {
    sqlite3_stmt *query = self->statements[FIND_REPLIES];
    sql_bind_digest(query, FIND_DIGEST, source->key);
    const buffer *bound = source->bound;
    sql_bind_text(query, FIND_FROM, bound->bytes, bound->size - strlen(LAST_CHARACTER));
    sql_bind_text(query, FIND_UP_TO, bound->bytes, bound->size);

    sn_value *failure = NULL;
    size_t read_count = 0;
    while (failure == NULL) {
        int status = sqlite3_step(query);
        if (status == SQLITE_DONE)
            break;
        if (status == SQLITE_ROW)
            failure = consider_reply(source, query, queue);
        else
            failure = journal_failure(self, SN_FAULT_STOPPED, "read");
        read_count++;
    }
    sqlite3_reset(query);

    *is_worth_keeping = read_count > MANY_REPLIES;
    if (failure == NULL && queue->count > 0)
        source->arrange(queue);
    if (failure == NULL)
        failure = tally_failure(&queue->notes);
    return failure;
}

void queue_clear(reply_queue *queue) {
    for (size_t i = 0; i < queue->count; i++)
        release(queue->items[i].text);
    mem_free(queue->items);
    tally_free(&queue->notes);
    *queue = (reply_queue){0};
}

/* ---- Sorting ---- */

static int compare_numbers(uint64_t one, uint64_t other) {
    if (one == other)
        return 0;
    return one < other ? -1 : 1;
}

static int compare_as_drawn(const void *first, const void *second) {
    const candidate *one = first;
    const candidate *other = second;
    int order = compare_numbers(one->state, other->state);
    if (order == 0)
        order = compare_numbers(one->rank, other->rank);
    if (order == 0)
        order = number_list_compare(one->address.path, other->address.path);
    if (order == 0)
        order = number_list_compare(one->address.rows, other->address.rows);
    if (order == 0)
        order = compare_numbers((uint64_t)one->id, (uint64_t)other->id);
    return order;
}

uint64_t seniority_of_id(int64_t id) { return (uint64_t)id << SENIORITY_SHIFT; }

static uint64_t seniority_of(const candidate *reply) {
    if (reply->address.seniority != 0)
        return reply->address.seniority;
    return seniority_of_id(reply->id);
}

void queue_sort_as_drawn(reply_queue *queue) {
    if (queue->count == 1) {
        queue->items[0].rank = seniority_of(&queue->items[0]);
        return;
    }

    /* Programs are ranked by their most senior replies. */
    tally *least_by_program = &queue->notes;
    for (size_t i = 0; i < queue->count; i++) {
        const candidate *reply = &queue->items[i];
        uint64_t least = tally_get(least_by_program, reply->address.owner.program);
        if (least == 0 || seniority_of(reply) < least)
            tally_set(least_by_program, reply->address.owner.program, seniority_of(reply));
    }
    for (size_t i = 0; i < queue->count; i++) {
        candidate *reply = &queue->items[i];
        reply->rank = tally_get(least_by_program, reply->address.owner.program);
    }
    qsort(queue->items, queue->count, sizeof *queue->items, compare_as_drawn);
}

static int compare_by_row(const void *first, const void *second) {
    const candidate *one = first;
    const candidate *other = second;
    int order = compare_numbers(one->rank, other->rank);
    if (order == 0)
        order = compare_numbers(one->place, other->place);
    if (order == 0)
        order = number_list_compare(one->address.rows, other->address.rows);
    if (order == 0)
        order = compare_numbers(one->address.owner.row, other->address.owner.row);
    if (order == 0)
        order = compare_as_drawn(one, other);
    return order;
}

void queue_sort_by_row(reply_queue *queue) {
    qsort(queue->items, queue->count, sizeof *queue->items, compare_by_row);
}
