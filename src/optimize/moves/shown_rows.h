/* What the moves that show rows to a model share, for their move_ops. */
#ifndef SN_OPTIMIZE_MOVES_SHOWN_ROWS_H
#define SN_OPTIMIZE_MOVES_SHOWN_ROWS_H

#include "optimize/move.h"
#include "optimize/search.h"

/* Such a move needs a model call to show them to. */
static inline move_obstacle open_with_model_call(search_state *search, void *own_state) {
    (void)own_state;
    if (search->sites.count == 0)
        return (move_obstacle){.reason = study_text(&search->study, "the program calls no model")};
    return (move_obstacle){0};
}

/* One run gives one row to show. */
static inline size_t calls_for_one_row(const search_state *search) { return search->calls_per_row; }

#endif
