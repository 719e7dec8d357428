/* Joining sparse feedback.
 *
 * The other pieces are joined first, and the entries are then put into the result. So a loop that
 * carries the feedback on a whole list, and adds to one item in each step, takes linear time. */
#include "derive/join_sparse.h"
#include "derive/feedback.h"
#include "value/list_view.h"
#include "value/sparse.h"
#include <stdlib.h>

/* The pieces of a join, sorted out. Those that are no feedback are left out. */
typedef struct {
    const joining *join;
    const sparse_feedback *largest; /* The sparse piece with the most entries, or NULL. */
    size_t entry_count;             /* Of all the sparse pieces. */
    sn_value **dense;               /* The other pieces, borrowed. */
    size_t *dense_positions;        /* Where each of those is among all the pieces. */
    size_t dense_count;
} sorted_pieces;

/* Returns false when memory runs out. The caller frees the two arrays either way. */
static bool sort_pieces(const joining *join, sorted_pieces *sorted) {
    *sorted = (sorted_pieces){.join = join};
    sorted->dense = (sn_value **)mem_zeroed(join->count, sizeof(sn_value *));
    sorted->dense_positions = mem_zeroed(join->count, sizeof(size_t));
    if (sorted->dense == NULL || sorted->dense_positions == NULL)
        return false;

    for (size_t i = 0; i < join->count; i++) {
        const sparse_feedback *sparse = as_sparse(join->pieces[i]);
        if (sparse != NULL) {
            sorted->entry_count += sparse->count;
            if (sorted->largest == NULL || sparse->count > sorted->largest->count)
                sorted->largest = sparse;
        } else if (!is_no_feedback(join->pieces[i])) {
            sorted->dense[sorted->dense_count] = join->pieces[i];
            sorted->dense_positions[sorted->dense_count] = i;
            sorted->dense_count++;
        }
    }
    return true;
}

/* A loop that gathers entries copies them in each step. From the point where that has cost as much
 * as the dense form does, the dense form is quicker, since it can be changed in place. */
static bool stays_sparse(const sorted_pieces *sorted) {
    if (sorted->dense_count > 0)
        return false;
    size_t gathered = sorted->largest->count;
    size_t added = sorted->entry_count - gathered;
    return added == 0 || added >= gathered || gathered <= sorted->largest->length / gathered;
}

/* Returns the one dense piece, borrowed, if it may be changed for all that its owners care. */
static sn_value *reusable_piece(const sorted_pieces *sorted) {
    if (!sorted->join->owns_pieces || sorted->dense_count != 1 || !is_unshared(sorted->dense[0]))
        return NULL;
    return sorted->dense[0];
}

/* ---- Arrays ---- */

static sn_value *gather_terms(const sorted_pieces *sorted) {
    const sparse_feedback *like = sorted->largest;
    sparse_feedback *all = sparse_new(like->array_type, like->length, sorted->entry_count);
    if (all == NULL)
        return out_of_memory();
    for (size_t i = 0; i < sorted->join->count; i++) {
        const sparse_feedback *sparse = as_sparse(sorted->join->pieces[i]);
        for (size_t j = 0; sparse != NULL && j < sparse->count; j++)
            sparse_add(all, sparse->entries[j]);
    }
    return sparse_seal(all);
}

/* Returns the sum of the dense pieces, as an array that the caller may change. */
static sn_value *array_to_fill(const sorted_pieces *sorted) {
    if (sorted->dense_count == 0)
        return sn_array(sorted->largest->array_type, NULL);
    sn_value *reusable = reusable_piece(sorted);
    if (reusable != NULL)
        return retain(reusable);
    return sum_derivatives(sorted->dense, sorted->dense_count);
}

static sn_value *join_arrays(const sorted_pieces *sorted) {
    if (stays_sparse(sorted))
        return gather_terms(sorted);

    sn_value *total = array_to_fill(sorted);
    if (failed(total))
        return total;
    for (size_t i = 0; i < sorted->join->count; i++) {
        const sparse_feedback *sparse = as_sparse(sorted->join->pieces[i]);
        if (sparse != NULL)
            sparse_add_to_cells(total->cells, sparse);
    }
    return total;
}

/* ---- Lists ---- */

/* An entry of a piece, whose item it borrows. */
typedef struct {
    size_t place;
    size_t position; /* That of its piece. Notes are joined in this order. */
    sn_value *item;
} placed_item;

static int compare_placed_items(const void *first, const void *second) {
    const placed_item *left = first;
    const placed_item *right = second;
    if (left->place != right->place)
        return left->place < right->place ? -1 : 1;
    return left->position < right->position ? -1 : 1;
}

/* Returns all the entries by place, for mem_free, or NULL when memory runs out. */
static placed_item *entries_by_place(const sorted_pieces *sorted) {
    placed_item *all = mem_zeroed(sorted->entry_count, sizeof *all);
    if (all == NULL)
        return NULL;

    size_t count = 0;
    for (size_t i = 0; i < sorted->join->count; i++) {
        const sparse_feedback *sparse = as_sparse(sorted->join->pieces[i]);
        for (size_t j = 0; sparse != NULL && j < sparse->count; j++) {
            sparse_entry entry = sparse->entries[j];
            all[count++] = (placed_item){.place = entry.place, .position = i, .item = entry.item};
        }
    }
    qsort(all, count, sizeof *all, compare_placed_items);
    return all;
}

/* Whether a join of only some pieces, up to this position, must end in a zero that stands for the
 * later ones. Among notes a derivative ends its line if any piece follows, even a zero. */
static bool needs_last_zero(const joining *join, size_t last_position) {
    return last_position + 1 < join->count;
}

/* Returns the join of all the feedback on one item, on which there are `count` entries. `column`
 * has room for a value from each piece. */
static sn_value *join_at_place(const sorted_pieces *sorted, const placed_item *entries,
                               size_t count, sn_value **column) {
    const joining *join = sorted->join;
    size_t place = entries[0].place;
    size_t next_entry = 0;
    size_t next_dense = 0;
    size_t height = 0;
    size_t last_position = 0;
    while (next_entry < count || next_dense < sorted->dense_count) {
        bool is_entry_first = next_dense == sorted->dense_count ||
                              (next_entry < count &&
                               entries[next_entry].position < sorted->dense_positions[next_dense]);
        if (is_entry_first) {
            column[height] = entries[next_entry].item;
            last_position = entries[next_entry].position;
            next_entry++;
        } else {
            column[height] = feedback_part_for(sorted->dense[next_dense], empty_list(), place);
            last_position = sorted->dense_positions[next_dense];
            next_dense++;
        }
        height++;
    }

    if (needs_last_zero(join, last_position))
        column[height++] = sn_zero(TYPE_ANY);
    sn_type *about = type_of_item_in(join->about, empty_list(), place);
    return join_feedback(column, height, about, join->distinct);
}

/* Returns sparse feedback with all the feedback on each item that has an entry. */
static sn_value *join_entries(const sorted_pieces *sorted) {
    placed_item *entries = entries_by_place(sorted);
    sn_value **column = (sn_value **)mem_zeroed(sorted->join->count, sizeof(sn_value *));
    sparse_feedback *joined = NULL;
    if (entries != NULL && column != NULL)
        joined = sparse_new(NULL, sorted->largest->length, sorted->entry_count);

    size_t start = 0;
    while (joined != NULL && start < sorted->entry_count) {
        size_t place = entries[start].place;
        size_t end = start + 1;
        while (end < sorted->entry_count && entries[end].place == place)
            end++;
        sn_value *item = join_at_place(sorted, entries + start, end - start, column);
        sparse_add(joined, (sparse_entry){.place = place, .item = item});
        start = end;
    }

    mem_free(entries);
    mem_free((void *)column);
    if (joined == NULL)
        return out_of_memory();
    return sparse_seal(joined);
}

static sn_value *join_dense_pieces(const sorted_pieces *sorted) {
    const joining *join = sorted->join;
    size_t count = sorted->dense_count;
    if (count == 0 || needs_last_zero(join, sorted->dense_positions[count - 1]))
        sorted->dense[count++] = sn_zero(TYPE_ANY);
    return join_feedback(sorted->dense, count, join->about, join->distinct);
}

/* Returns the join of the dense pieces, as a list that the caller may change. */
static sn_value *list_to_fill(const sorted_pieces *sorted) {
    sn_value *reusable = reusable_piece(sorted);
    if (reusable != NULL && reusable->kind == SN_LIST && list_is_private(reusable))
        return retain(reusable);

    sn_value *whole = join_dense_pieces(sorted);
    if (failed(whole))
        return whole;

    sn_value *list = container_new(NULL, sorted->largest->length);
    for (size_t i = 0; list != NULL && i < list->length; i++)
        list->items[i] = retain(feedback_part_for(whole, list, i));
    release(whole);
    return container_seal_rows(list);
}

static sn_value *join_lists(const sorted_pieces *sorted) {
    sn_value *joined = join_entries(sorted);
    if (failed(joined) || stays_sparse(sorted))
        return joined;

    sn_value *list = list_to_fill(sorted);
    const sparse_feedback *changes = as_sparse(joined);
    for (size_t i = 0; !failed(list) && i < changes->count; i++)
        list_replace_item(list, changes->entries[i].place, retain(changes->entries[i].item));
    release(joined);
    return list;
}

/* ---- Choosing the way ---- */

/* Whether a piece has the places that `like` has, or is a note on each item of that list. */
static bool is_alike(const sn_value *piece, const sparse_feedback *like) {
    const sparse_feedback *sparse = as_sparse(piece);
    if (sparse != NULL)
        return sparse->array_type == like->array_type && sparse->length == like->length;
    if (like->array_type != NULL)
        return piece->kind == SN_ARRAY && carried_type(piece) == like->array_type;
    if (piece->kind == SN_LIST)
        return piece->length == like->length;
    return piece->kind == SN_TEXT || is_plain_number(piece);
}

/* Whether the join can leave the sparse feedback as it is. Items that become one note or one array
 * must be dense, and so must what a host gets. */
static bool suits_sparse(const joining *join, const sparse_feedback *like) {
    bool is_array = like != NULL && like->array_type != NULL;
    if (!is_array && (join->about == TYPE_TEXT || type_rank(join->about) > 0))
        return false;

    for (size_t i = 0; i < join->count; i++) {
        const sn_value *piece = join->pieces[i];
        if (like == NULL && piece->kind == SN_HOST)
            return false;
        if (like != NULL && !is_no_feedback(piece) && !is_alike(piece, like))
            return false;
    }
    return true;
}

static sn_value *join_dense_forms(const joining *join) {
    sn_value *pieces = empty_list();
    for (size_t i = 0; i < join->count; i++)
        pieces = list_append(pieces, made_dense(retain(join->pieces[i])));
    if (failed(pieces))
        return pieces;

    sn_value *joined = join_feedback(pieces->items, pieces->length, join->about, join->distinct);
    release(pieces);
    return joined;
}

static sn_value *join_sorted_pieces(const sorted_pieces *sorted) {
    if (!suits_sparse(sorted->join, sorted->largest))
        return join_dense_forms(sorted->join);
    if (sorted->largest == NULL)
        return NULL;
    if (sorted->largest->array_type != NULL)
        return join_arrays(sorted);
    return join_lists(sorted);
}

sn_value *join_sparse(const joining *join) {
    sorted_pieces sorted;
    sn_value *joined = out_of_memory();
    if (sort_pieces(join, &sorted))
        joined = join_sorted_pieces(&sorted);
    mem_free((void *)sorted.dense);
    mem_free(sorted.dense_positions);
    return joined;
}
