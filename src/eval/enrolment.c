/* Hashing a study's rows, and listing them. */
#include "eval/enrolment.h"
#include "job/listing.h"
#include "job/preview.h"
#include <string.h>

typedef struct {
    row_listing listing;
    buffer hashes;
} hashing;

static sn_value *add_row(void *data, const job_row *row) {
    hashing *work = data;
    row_hashes hashes = {0};
    sn_value *failure = listing_hash(&work->listing, row, &hashes);
    buffer_add(&work->hashes, &hashes, sizeof hashes);
    return failure;
}

static size_t hashed_count(const study_state *study) {
    return sn_length(study->row_hashes) / sizeof(row_hashes);
}

sn_value *hash_source_rows(study_state *study, row_source *from, sn_value *(*rewind)(void *data),
                           uint64_t *first_listed) {
    hashing work = {0};
    sn_value *failure = listing_open(&work.listing, study->runtime);
    if (work.listing.roster == NULL)
        return failure;

    *first_listed = hashed_count(study) + 1;
    if (study->row_hashes != NULL)
        buffer_add(&work.hashes, study->row_hashes->bytes, study->row_hashes->length);
    source_preview preview = {.visit = add_row, .data = &work, .rewind = rewind};
    failure = preview_rows(from, &preview);

    sn_value *all = out_of_memory();
    if (!work.hashes.exhausted)
        all = sn_bytes(buffer_contents(&work.hashes), work.hashes.size, NULL);
    buffer_free(&work.hashes);
    study->row_hashes = pool_take(&study->pool, all);
    return failure;
}

void enrol_rows(study_state *study) {
    row_listing listing = {0};
    if (!study_ok(study) || !study_check(study, listing_open(&listing, study->runtime)))
        return;
    if (listing.roster == NULL)
        return;

    for (size_t i = 0; i < hashed_count(study) && study_ok(study); i++) {
        row_hashes hashes;
        memcpy(&hashes, study->row_hashes->bytes + (i * sizeof hashes), sizeof hashes);
        study_check(study, listing_add(&listing, hashes));
    }
    listing_complete(&listing);
}
