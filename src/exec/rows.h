/* The rows of a value that a map or a scan goes through. */
#ifndef SN_EXEC_ROWS_H
#define SN_EXEC_ROWS_H

#include "value/type.h"

/* The count for a zero or a note, which has no rows of its own and stands for every row. */
#define NO_OWN_ROWS SIZE_MAX

/* Returns the number of rows of a container or an array, or NO_OWN_ROWS for any other value. */
static inline size_t own_row_count(const sn_value *rows) {
    if (is_container(rows))
        return rows->length;
    if (array_has_rows(rows))
        return array_dim(rows, 0);
    return NO_OWN_ROWS;
}

/* Returns what a value without rows of its own gives to each row, borrowed. */
static inline sn_value *value_for_all_rows(sn_value *whole) {
    if (!is_zero(whole))
        return whole;

    sn_type *row_type = type_row(carried_type(whole));
    if (row_type == NULL)
        return sn_zero(TYPE_ANY);
    return sn_zero(row_type);
}

/* Returns what a value gives to row `index`. It fails for memory, or because that row has failed.
 */
static inline sn_value *value_for_row(sn_value *rows, size_t index) {
    if (is_container(rows))
        return retain(rows->items[index]);
    if (array_has_rows(rows))
        return array_row(rows, index);
    return retain(value_for_all_rows(rows));
}

#endif
