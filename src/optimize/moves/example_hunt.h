/* Finding worked examples, for the moves that give them to model calls.
 *
 * An example is what a call asked and was told on a training row that went well. There are two
 * sources. From good runs, the model answers, the row must score well, and the answer must not
 * contradict the row's labels. From labels, the program's last call is not made: it is answered
 * with the row's labels, and the program's output must then equal them. */
#ifndef SN_OPTIMIZE_MOVES_EXAMPLE_HUNT_H
#define SN_OPTIMIZE_MOVES_EXAMPLE_HUNT_H

#include "optimize/call_log.h"
#include "optimize/moves/contradiction.h"
#include "optimize/search.h"

typedef enum { FROM_LABELS, FROM_GOOD_RUNS } example_source;

/* One attempt to find examples. The caller sets the first four fields, and zeroes the rest. */
typedef struct {
    search_state *search;
    candidate *parent;
    example_source origin;
    values sites; /* Those that it finds examples for. From labels, that is only the last one. */

    outcome_list rows; /* Those that are worth showing, */
    call_log log;      /* and the calls of all that were run. */
    known_labels known;
} example_hunt;

/* All is borrowed from the hunt. */
typedef struct {
    const job_row *row;
    values question;  /* The call's own messages, after its system messages. */
    sn_value *answer; /* Text. */
} worked_example;

/* Returns "labels" or "good runs". */
const char *source_name(example_source origin);

/* Returns each site once, or for labels only the last. */
values sites_for_source(search_state *search, example_source origin);

/* Returns how many calls one hunt may make. */
size_t hunt_allowance(const example_hunt *hunt);

/* Runs some training rows, and sets the hunt's `rows` to the first `wanted` that went well. */
void hunt_run(example_hunt *hunt, outcome_list rows, size_t wanted);

/* Fills `example` with what item `index` of the hunt's rows gives a site. Returns false if that row
 * gives it no example. */
bool hunt_example(const example_hunt *hunt, size_t index, const sn_value *site,
                  worked_example *example);

/* Adds an example's question to a set of them. Returns false if it was there already, or if the
 * study fails. */
bool add_question(study_state *study, table *questions, const worked_example *example);

/* Frees what a hunt holds outside the study's pool. */
void hunt_free(example_hunt *hunt);

#endif
