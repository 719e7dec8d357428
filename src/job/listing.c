/* Hashing the rows of a data set for a roster. */
#include "job/listing.h"
#include "dataset/cell.h"
#include "job/preview.h"
#include "journal/about.h"
#include "value/content.h"
#include "value/record.h"

sn_value *listing_open(row_listing *listing, sn_runtime *runtime) {
    runtime_parts parts;
    sn_value *failure = runtime_open(runtime, &parts);
    if (failure != NULL || parts.core->journal == NULL)
        return failure;
    listing->journal = parts.core->journal;
    listing->roster = &parts.view->replay.roster;
    listing->needs_about = journal_has_numbered_rows(listing->journal);
    return NULL;
}

/* ---- Hashing a row ---- */

/* Adds the hash of a cell to a sum, which is the same in any order of the columns. A cell counts by
 * its text, so that a row is the same in any kind of file. Returns NULL or a failure. */
static sn_value *add_cell(uint64_t *sum, const sn_value *column, sn_value *cell) {
    if (is_blank_cell(cell))
        return NULL;
    sn_value *text = cell_text(cell);
    if (failed(text) && ends_run(text))
        return text;

    content_hash content = {0};
    content_add(&content, column);
    content_add(&content, failed(text) ? cell : text);
    release(text);
    *sum += content.hash;
    return NULL;
}

sn_value *listing_hash(const row_listing *listing, const job_row *row, row_hashes *hashes) {
    if (failed(row->args) && ends_run(row->args))
        return retain(row->args);
    content_hash inputs = {0};
    content_add(&inputs, row->args);

    /* In a job's output, a row is known by as many of its first cells as the journal has seen. */
    uint64_t sum = 0;
    uint64_t known_sum = 0;
    for (size_t i = 0; i < row->cells->length; i++) {
        sn_value *failure = add_cell(&sum, record_key(row->cells, i), row->cells->items[i]);
        if (failure != NULL)
            return failure;
        if (listing->is_of_output && roster_knows_cells(listing->journal, sum))
            known_sum = sum;
    }
    if (known_sum != 0)
        sum = known_sum;
    *hashes = (row_hashes){.cells = sum, .inputs = content_of_row(inputs)};

    if (listing->needs_about && !failed(row->args)) {
        sn_value *about = describe_input(row->args);
        hashes->about = hash_about(sn_as_text(about));
        release(about);
    }
    return NULL;
}

/* ---- Listing ---- */

sn_value *listing_add(row_listing *listing, row_hashes hashes) {
    listing->count++;
    return roster_list(listing->journal, listing->roster, hashes);
}

void listing_complete(const row_listing *listing) {
    roster_complete(listing->journal, listing->roster);
}

static sn_value *add_row(void *data, const job_row *row) {
    row_listing *listing = data;
    row_hashes hashes = {0};
    sn_value *failure = listing_hash(listing, row, &hashes);
    if (failure != NULL)
        return failure;
    return listing_add(listing, hashes);
}

/* Trying a program again and again on the first rows of a long file must not read it all. */
static bool may_others_have_replies(void *data) {
    const row_listing *listing = data;
    roster_note_limit(listing->journal, listing->roster);
    return journal_horizon(listing->journal) > 0 &&
           !roster_is_as_saved(listing->journal, listing->roster);
}

sn_value *listing_look_ahead(row_listing *listing, row_source *from,
                             sn_value *(*rewind)(void *data)) {
    if (listing->roster == NULL || listing->count > 0)
        return NULL;

    source_preview preview = {.visit = add_row,
                              .data = listing,
                              .rewind = rewind,
                              .goes_past_limit = may_others_have_replies};
    sn_value *failure = preview_rows(from, &preview);
    if (preview.saw_all)
        listing_complete(listing);
    return failure;
}

sn_value *listing_follow(row_listing *listing, const row_source *from, job_row *row) {
    if (listing->roster == NULL)
        return NULL;
    if (from->ended) {
        if (from->options->limit == 0 || from->read < from->options->limit)
            listing_complete(listing);
        return NULL;
    }

    row->listed = row->index + 1;
    if (row->index < listing->count)
        return NULL;
    return add_row(listing, row);
}
