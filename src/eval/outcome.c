/* Making and searching lists of outcomes. */
#include "eval/outcome.h"
#include <math.h>

outcome_list outcomes_new(study_state *study, size_t count) {
    row_outcome *items = pool_alloc(&study->pool, count, sizeof *items);
    if (items == NULL)
        return (outcome_list){0};
    return (outcome_list){.items = items, .count = count};
}

outcome_list outcomes_for(study_state *study, outcome_list rows) {
    outcome_list fresh = outcomes_new(study, rows.count);
    for (size_t i = 0; i < fresh.count; i++)
        fresh.items[i].row = rows.items[i].row;
    return fresh;
}

outcome_list outcomes_slice(outcome_list rows, size_t from, size_t count) {
    if (from >= rows.count)
        return (outcome_list){0};
    return (outcome_list){.items = rows.items + from, .count = min_size(count, rows.count - from)};
}

size_t count_errors(outcome_list rows) {
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].error != NULL)
            count++;
    }
    return count;
}

sn_value *first_row_error(outcome_list rows) {
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].error != NULL)
            return rows.items[i].error;
    }
    return NULL;
}

size_t count_unscored(outcome_list rows) {
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (!is_scored(&rows.items[i]))
            count++;
    }
    return count;
}

sn_value *first_metric_error(outcome_list rows) {
    for (size_t i = 0; i < rows.count; i++) {
        if (!is_scored(&rows.items[i]))
            return rows.items[i].metric_error;
    }
    return NULL;
}

double lowest_score(outcome_list rows) {
    double lowest = INFINITY;
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].error == NULL && is_scored(&rows.items[i]))
            lowest = fmin(lowest, rows.items[i].score);
    }
    return lowest;
}

double highest_score(outcome_list rows) {
    double highest = -INFINITY;
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].error == NULL && is_scored(&rows.items[i]))
            highest = fmax(highest, rows.items[i].score);
    }
    return highest;
}

void score_failures(outcome_list rows, double lowest) {
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].error != NULL)
            rows.items[i].score = fmin(0, lowest);
    }
}
