/* Adding up the derivatives that reach one value by several paths. */
#include "derive/feedback.h"
#include "value/repr.h"

/* Returns the first of the arrays with the most axes, or NULL if no term is an array. */
static const sn_value *widest_array(sn_value *const *terms, size_t count) {
    const sn_value *widest = NULL;
    for (size_t i = 0; i < count; i++) {
        if (terms[i]->kind != SN_ARRAY)
            continue;
        if (widest == NULL || array_rank(terms[i]) > array_rank(widest))
            widest = terms[i];
    }
    return widest;
}

static sn_value *sum_scalars(sn_value *const *terms, size_t count) {
    bool is_exact = true;
    int64_t int_total = 0;
    double float_total = 0;
    for (size_t i = 0; i < count; i++) {
        const sn_value *term = terms[i];
        if (!is_zero(term) && term->kind != SN_INT)
            is_exact = false;
        if (__builtin_add_overflow(int_total, sn_as_int(term), &int_total))
            is_exact = false;
        float_total += sn_as_float(term);
    }
    if (is_exact)
        return sn_int(int_total);
    return sn_float(float_total);
}

/* Adds a term to each cell of an array of floats. A term without axes goes to every cell. */
static void add_to_cells(sn_value *total, const sn_value *term) {
    if (term->kind != SN_ARRAY) {
        double number = sn_as_float(term);
        for (size_t i = 0; i < total->length; i++)
            total->cells[i].real += number;
        return;
    }

    bool has_axes = array_rank(term) > 0;
    bool has_floats = array_cell_type(term) == TYPE_FLOAT;
    for (size_t i = 0; i < total->length; i++) {
        sn_cell cell = term->cells[has_axes ? i : 0];
        if (has_floats)
            total->cells[i].real += cell.real;
        else
            total->cells[i].real += (double)cell.integer;
    }
}

static bool have_same_shape(const sn_value *left, const sn_value *right) {
    if (array_rank(left) != array_rank(right))
        return false;
    for (size_t axis = 0; axis < array_rank(left); axis++) {
        if (array_dim(left, axis) != array_dim(right, axis))
            return false;
    }
    return true;
}

sn_value *sum_derivatives(sn_value *const *terms, size_t count) {
    const sn_value *widest = widest_array(terms, count);
    if (widest == NULL)
        return sum_scalars(terms, count);

    sn_value *total = sn_array(type_with_cell(carried_type(widest), TYPE_FLOAT), NULL);
    if (failed(total))
        return total;
    for (size_t i = 0; i < count; i++) {
        const sn_value *term = terms[i];
        if (array_has_rows(term) && !have_same_shape(term, total)) {
            release(total);
            return sn_fail(SN_FAULT_VALUE, "derivatives of types %s and %s cannot be added",
                           SHOW(carried_type(widest)), SHOW(carried_type(term)));
        }
        add_to_cells(total, term);
    }
    return total;
}
