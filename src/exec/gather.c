/* Which maps are gathered, and the calls of the run's `gather` function. */
#include "exec/gather.h"
#include "exec/subframe.h"
#include "exec/task.h"
#include "value/sparse.h"

enum {
    /* Fewer rows are not worth a call. */
    FEWEST_ROWS = 16,
    /* The function may have to wait for a lock, such as Python's, so a piece is not very small. */
    VALUES_PER_PIECE = 1 << 16,
    /* It is generous, since room that is never touched costs nothing. Having freed a large chunk,
     * glibc also keeps the pages of the next batch, and does not ask the system for them anew. */
    ROOM_PER_VALUE = 256
};

/* Whether each result of an equation is a list whose one use is to be an output of its code. */
static bool only_returns_lists(const sn_eqn *eqn) {
    const code *program = eqn->code;
    for (uint32_t i = 0; i < eqn->out_count; i++) {
        if (!type_is(eqn_result_type(eqn, i), SN_TYPE_LIST))
            return false;
        if (program->uses[eqn->out + i] != 1)
            return false;
    }

    size_t output_count = 0;
    for (size_t i = 0; i < program->output_count; i++) {
        atom output = program->outputs[i];
        if (output >= (atom)eqn->out && output < (atom)(eqn->out + eqn->out_count))
            output_count++;
    }
    return output_count == eqn->out_count;
}

static bool is_gathered(const task *map, const sn_value *like) {
    if (map->request.run->options.gather == NULL || map->frames_planned < FEWEST_ROWS)
        return false;
    if (like != NULL && like->kind != SN_LIST)
        return false;
    if (!frame_is_outermost(map->frame) || !map_is_pure(map))
        return false;
    return only_returns_lists(map->request.eqn);
}

sn_value *gather_begin(task *map, const sn_value *like) {
    if (!is_gathered(map, like))
        return NULL;
    size_t list_count = map->request.eqn->out_count;
    gathering *state = mem_zeroed(1, sizeof *state + list_count * sizeof(size_t));
    if (state == NULL)
        return out_of_memory();
    map->gathering = state;

    size_t values_per_row = map_body(map)->var_count + list_count;
    size_t piece_rows = max_size(VALUES_PER_PIECE / values_per_row, FEWEST_ROWS);
    state->piece_rows = min_size(piece_rows, map->frames_planned);

    /* One chunk will usually serve. If it cannot be had now, the room grows as it is needed. */
    if (map->blocks != NULL)
        scratch_grow(&state->room, state->piece_rows * list_count * ROOM_PER_VALUE);
    return NULL;
}

/* Moves one of the results into a list that is ready for use, or else returns a failure. */
static sn_value *take_list(task *map, size_t result) {
    gathering *state = map->gathering;
    sn_value *rows = map->results[result];
    bool are_all_in_room = state->in_room[result] == rows->length;
    map->results[result] = NULL;
    state->in_room[result] = 0;
    if (!are_all_in_room)
        return made_dense(container_seal_rows(rows));

    sn_value *list = scratch_list(&state->room, rows);
    if (list == NULL)
        return out_of_memory();
    return list;
}

/* Moves the results into a tuple of lists that are ready for use, or else returns a failure. */
static sn_value *take_piece(task *map) {
    sn_value *piece = container_new(empty_tuple(), map->request.eqn->out_count);
    if (piece == NULL)
        return out_of_memory();
    for (size_t i = 0; i < piece->length; i++)
        piece->items[i] = take_list(map, i);
    return container_seal(piece);
}

/* Gives the results to the function, and keeps what it returns. Returns NULL, or a failure. */
static sn_value *hand_over_piece(task *map) {
    sn_value *piece = take_piece(map);
    if (failed(piece))
        return piece;

    gathering *state = map->gathering;
    size_t list_count = piece->length;
    sn_value *gathered = map->request.run->options.gather(state->gathered, piece);
    release(piece);
    scratch_clear(&state->room);
    if (failed(gathered))
        return gathered;

    replace_value(&state->gathered, gathered);
    if (item_count(gathered) != list_count)
        return sn_fail(SN_FAULT_VALUE, "gather must return a value for each of its %zu lists",
                       list_count);
    return NULL;
}

void gather_piece(task *map) {
    map->first_row = end_of_results(map);
    map->failure = hand_over_piece(map);
    if (map->failure != NULL)
        return;
    size_t rows_left = map->frames_planned - map->first_row;
    map->failure = make_room_for_rows(map, NULL, min_size(map->gathering->piece_rows, rows_left));
}

void gather_end(task *map) {
    gathering *state = map->gathering;
    if (map->failure == NULL)
        map->failure = hand_over_piece(map);

    /* The rows of a piece that was not handed over must go before their room does. */
    for (size_t i = 0; i < map->request.eqn->out_count; i++) {
        replace_value(&map->results[i], NULL);
        if (map->failure == NULL)
            map->results[i] = retain(state->gathered->items[i]);
    }
    release(state->gathered);
    scratch_free(&state->room);
    mem_free(state);
    map->gathering = NULL;
}
