/* Joining the pieces of feedback on one value, at run time.
 *
 * A value that a program uses twice gets feedback twice. The pieces may differ in kind, since one
 * use may give a note and another a derivative. So join_feedback first looks at what it has, and
 * then chooses how to join it. */
#include "derive/feedback.h"
#include "derive/join_sparse.h"
#include "value/sparse.h"
#include "value/tree.h"

/* What there is among the pieces, leaving out zeros and none. The values are borrowed, or NULL. */
typedef struct {
    sn_value *failure;
    sn_value *first;
    sn_value *longest_container;
    size_t count;
    size_t derivative_count;
    bool has_array;
    bool has_sparse;
} piece_summary;

static piece_summary summarize_pieces(sn_value *const *pieces, size_t count) {
    piece_summary found = {0};
    for (size_t i = 0; i < count; i++) {
        sn_value *piece = pieces[i];
        if (piece->kind == SN_FAILURE) {
            found.failure = piece;
            break;
        }
        if (is_no_feedback(piece))
            continue;

        found.count++;
        if (found.first == NULL)
            found.first = piece;
        if (is_numeric(piece))
            found.derivative_count++;
        if (piece->kind == SN_ARRAY)
            found.has_array = true;
        if (holds_sparse(piece))
            found.has_sparse = true;
        if (is_container(piece) &&
            (found.longest_container == NULL || piece->length > found.longest_container->length))
            found.longest_container = piece;
    }
    return found;
}

static sn_value *join_as_note(sn_value *const *pieces, size_t count, bool distinct) {
    if (distinct)
        return join_distinct_notes(pieces, count);
    return join_all_notes(pieces, count);
}

/* ---- Containers ---- */

/* Takes a container, and returns it with none for each field that only `other` has. Only a record
 * gains fields. */
static sn_value *with_fields_of(sn_value *record, const sn_value *other) {
    const sn_value *keys = sn_keys(other);
    if (record->kind != SN_RECORD || keys == NULL || keys == sn_keys(record))
        return record;

    for (size_t i = 0; i < keys->length && !failed(record); i++) {
        const sn_value *key = keys->items[i];
        if (key->kind == SN_TEXT && record_item_like(record, other, i) == NULL)
            replace_value(&record, record_with(record, key->bytes, sn_none()));
    }
    return record;
}

/* Returns a container like `like`, in which each item is the join of the feedback on it. */
static sn_value *join_item_by_item(const joining *join, const sn_value *like) {
    sn_value *joined = container_new(like, like->length);
    sn_value **column = (sn_value **)mem_zeroed(join->count, sizeof(sn_value *));
    if (joined == NULL || column == NULL) {
        release(joined);
        mem_free((void *)column);
        return out_of_memory();
    }

    for (size_t i = 0; i < like->length; i++) {
        for (size_t j = 0; j < join->count; j++) {
            column[j] = feedback_part_for(join->pieces[j], like, i);
            if (column[j] == NULL)
                column[j] = sn_none();
        }
        sn_type *about = type_of_item_in(join->about, like, i);
        joined->items[i] = join_feedback(column, join->count, about, join->distinct);
    }
    mem_free((void *)column);
    return container_seal_rows(joined);
}

/* Returns the feedback on a whole array, from a container with that on each of its rows. */
static sn_value *feedback_on_array(const joining *join, sn_value *rows) {
    if (!is_container(rows) || (rows->holds & HOLDS_FAILURE) != 0)
        return retain(rows);
    if (says_nothing(rows))
        return sn_zero(join->about);
    if (holds_only_derivatives(rows))
        return array_from(type_with_cell(join->about, TYPE_FLOAT), rows);
    return join_as_note(rows->items, rows->length, join->distinct);
}

/* The result is like the longest container. If that is a record, it has the fields of them all.
 * Feedback on the rows of an array is then made into one array, a zero or a note. */
static sn_value *join_containers(const joining *join, const piece_summary *found) {
    sn_value *joined = retain(found->longest_container);
    for (size_t i = 0; i < join->count; i++)
        joined = with_fields_of(joined, join->pieces[i]);

    if (found->count > 1 && !failed(joined))
        replace_value(&joined, join_item_by_item(join, joined));
    if (type_rank(join->about) > 0)
        replace_value(&joined, feedback_on_array(join, joined));
    return joined;
}

/* Feedback on a list may come as an array. Beside a container, it counts as a list of its rows. */
static sn_value *join_containers_and_arrays(const joining *join) {
    sn_value *pieces = empty_list();
    for (size_t i = 0; i < join->count; i++)
        pieces = list_append(pieces, feedback_by_rows(join->pieces[i]));
    if (failed(pieces))
        return pieces;

    sn_value *joined = join_feedback(pieces->items, pieces->length, join->about, join->distinct);
    release(pieces);
    return joined;
}

sn_value *join_feedback_leaves(sn_value *tree, bool distinct) {
    flat_tree flat;
    sn_value *failure = tree_flatten(tree, &flat);
    if (failure != NULL)
        return failure;

    sn_value *joined = join_feedback(flat.leaves->items, flat.leaves->length, TYPE_TEXT, distinct);
    release(flat.shape);
    release(flat.leaves);
    return joined;
}

/* Feedback on text is a container only if that text was a note that stood for a whole tree. */
static sn_value *join_containers_about_text(const joining *join) {
    sn_value *all = sn_list(join->pieces, join->count);
    if (failed(all))
        return all;
    sn_value *joined = join_feedback_leaves(all, join->distinct);
    release(all);
    return joined;
}

/* ---- All kinds ---- */

/* The class of the first piece says how they are all joined. */
static sn_value *join_host_objects(const joining *join, const sn_host_class *host_class) {
    if (host_class->join == NULL)
        return sn_fail(SN_FAULT_TYPE, "feedback of class %s has no join", host_class->name);

    sn_value *given = empty_list();
    for (size_t i = 0; i < join->count; i++) {
        if (!is_no_feedback(join->pieces[i]))
            given = list_append(given, retain(join->pieces[i]));
    }
    if (failed(given))
        return given;

    sn_value *joined = host_class->join(given);
    release(given);
    return joined;
}

static sn_value *join_pieces(const joining *join) {
    piece_summary found = summarize_pieces(join->pieces, join->count);
    if (found.failure != NULL)
        return retain(found.failure);
    if (found.first == NULL)
        return sn_zero(join->about);

    if (found.has_sparse) {
        sn_value *joined = join_sparse(join);
        if (joined != NULL)
            return joined;
    }

    if (found.longest_container != NULL) {
        if (join->about == TYPE_TEXT)
            return join_containers_about_text(join);
        if (found.has_array)
            return join_containers_and_arrays(join);
        if (found.first->kind != SN_HOST)
            return join_containers(join, &found);
    }

    if (found.count == 1)
        return retain(found.first);
    if (found.first->kind == SN_HOST)
        return join_host_objects(join, class_of(found.first));
    if (found.derivative_count == found.count)
        return sum_derivatives(join->pieces, join->count);
    return join_as_note(join->pieces, join->count, join->distinct);
}

sn_value *join_feedback(sn_value *const *pieces, size_t count, sn_type *about, bool distinct) {
    joining join = {
        .pieces = pieces, .count = count, .about = type_primal(about), .distinct = distinct};
    return join_pieces(&join);
}

sn_value *join_taken_feedback(sn_value *const *pieces, size_t count, sn_type *about,
                              bool distinct) {
    joining join = {.pieces = pieces,
                    .count = count,
                    .about = type_primal(about),
                    .distinct = distinct,
                    .owns_pieces = true};
    sn_value *joined = join_pieces(&join);
    for (size_t i = 0; i < count; i++)
        release(pieces[i]);
    return joined;
}
