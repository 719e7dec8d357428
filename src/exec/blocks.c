/* From a map's lists to the columns of a block, and from its outputs to the map's results. */
#include "exec/blocks.h"
#include "exec/columns.h"
#include "exec/gather.h"
#include "exec/rows.h"
#include "exec/subframe.h"
#include "exec/task.h"
#include <string.h>

enum {
    /* Fewer rows are quicker one by one. */
    SMALLEST_BLOCK = 8,
    /* More rows would not stay in the processor's nearest cache. */
    LARGEST_BLOCK = 64,
    /* This bounds a block's memory, and the time for which it puts off a tick. */
    MOST_VALUES = 1 << 15,
    /* A dropped row is computed twice, so a map gives up on blocks once it drops one in so many. */
    ROWS_PER_DROP = 4,
    /* A block keeps each step's values, where a frame frees them or appends to them in place. So a
     * map of many steps on longer texts, which needs more room than this, is quicker in frames. */
    LARGEST_ROOM = 4 << 20
};

struct row_blocks {
    size_t cost;       /* The body's column_cost. */
    size_t end;        /* The first row that no block has had. */
    size_t drop_count; /* How many of the rows before that were dropped. */
    scratch_room room;
};

void blocks_begin(task *map) {
    if (map->frames_planned < SMALLEST_BLOCK || !map_is_pure(map))
        return;
    size_t cost = column_cost(map_body(map), MOST_VALUES / SMALLEST_BLOCK);
    if (cost == NOT_BY_COLUMNS)
        return;

    map->blocks = mem_zeroed(1, sizeof *map->blocks);
    if (map->blocks != NULL)
        map->blocks->cost = cost;
}

void blocks_end(task *map) {
    if (map->blocks == NULL)
        return;
    scratch_free(&map->blocks->room);
    mem_free(map->blocks);
    map->blocks = NULL;
}

/* ---- Inputs. Each function returns NULL if it cannot make its columns. ---- */

/* Returns what value_for_row gives for each row of a block, which begins at row `start`. */
static column column_of_rows(row_block block, sn_value *rows, size_t start) {
    if (array_has_rows(rows))
        return NULL;
    if (!is_container(rows))
        return column_of(block, value_for_all_rows(rows));

    column items = column_new(block);
    if (items != NULL)
        memcpy((void *)items, (void *)(rows->items + start), block.row_count * sizeof(sn_value *));
    return items;
}

static column *input_columns(const task *map, row_block block, size_t start) {
    const code *body = map_body(map);
    column *inputs = columns_new(block, body->input_count);
    if (inputs == NULL)
        return NULL;

    for (size_t i = 0; i < body->input_count; i++) {
        sn_value *operand = map->operands[i];
        if (i < body->arg_count)
            inputs[i] = column_of_rows(block, operand, start);
        else
            inputs[i] = column_of(block, operand);
        if (inputs[i] == NULL)
            return NULL;
    }
    return inputs;
}

/* ---- Outputs ---- */

/* The rows of a map that is gathered may stay in scratch room. Any others are copied out of it. */
static scratch_room *room_for_outputs(const task *map) {
    if (map->gathering != NULL)
        return &map->gathering->room;
    return &map->blocks->room;
}

/* Stores copies or shares of an output in the places of the rows that were not dropped. */
static void keep_output(sn_value **places, column output, row_block block) {
    for (size_t row = 0; row < block.row_count; row++) {
        if (block.dropped[row])
            continue;
        if (is_scratch(output[row]))
            places[row] = copy_from_scratch(output[row]);
        else
            places[row] = retain(output[row]);
    }
}

/* Does the same, but leaves values in scratch room where they are, and returns their number. */
static size_t lend_output(sn_value **places, column output, row_block block) {
    size_t lent_count = 0;
    for (size_t row = 0; row < block.row_count; row++) {
        if (block.dropped[row])
            continue;
        places[row] = output[row];
        if (is_scratch(output[row]))
            lent_count++;
        else
            retain(output[row]);
    }
    return lent_count;
}

static void store_outputs(task *map, const column *outputs, row_block block, size_t start) {
    for (size_t i = 0; i < map->request.eqn->out_count; i++) {
        sn_value **places = row_result(map, i, start);
        if (map->gathering == NULL)
            keep_output(places, outputs[i], block);
        else
            map->gathering->in_room[i] += lend_output(places, outputs[i], block);
    }
}

/* ---- Blocks ---- */

/* The first blocks are small, so that little is wasted if they do not pay. */
static size_t rows_in_block(const task *map, size_t start) {
    size_t usual_count = min_size(MOST_VALUES / map->blocks->cost, LARGEST_BLOCK);
    size_t count = min_size(usual_count, start + SMALLEST_BLOCK);
    return min_size(count, end_of_results(map) - start);
}

static bool blocks_pay(const row_blocks *blocks) {
    bool drops_many = blocks->drop_count > blocks->end / ROWS_PER_DROP;
    return !drops_many && scratch_capacity(&blocks->room) <= LARGEST_ROOM;
}

/* Computes the block that begins at row `start`. It returns false if it cannot. */
static bool compute_block(task *map, size_t start) {
    row_blocks *blocks = map->blocks;
    bool dropped[LARGEST_BLOCK] = {0};
    row_block block = {
        .row_count = rows_in_block(map, start), .dropped = dropped, .room = &blocks->room};
    scratch_clear(block.room);

    column *inputs = input_columns(map, block, start);
    if (inputs == NULL)
        return false;
    column *outputs = compute_columns(map_body(map), inputs, block, room_for_outputs(map));
    if (outputs == NULL)
        return false;
    store_outputs(map, outputs, block, start);

    for (size_t row = 0; row < block.row_count; row++)
        blocks->drop_count += dropped[row];
    blocks->end = start + block.row_count;
    task_exec(map)->fuel -= (long)(blocks->cost * block.row_count);
    return true;
}

bool blocks_have_row(task *map, size_t row) {
    const row_blocks *blocks = map->blocks;
    /* When a tick is due the row gets a frame, which pauses for it. */
    if (row >= blocks->end && task_exec(map)->fuel >= 0) {
        if (!blocks_pay(blocks) || !compute_block(map, row))
            blocks_end(map);
    }
    return *row_result(map, 0, row) != NULL;
}
