/* Calling a batch rule for a group of rows, and dealing its reply out to them.
 *
 * The rule gets (size, axes, operands), and gives (result, axes). Each `axes` is a tree of bools
 * that says which leaves have a value for each row. The others are the same for all rows. */
#include "exec/batch_barrier.h"
#include "exec/address.h"
#include "exec/gate.h"
#include "exec/host_result.h"
#include "exec/rows.h"
#include "exec/task.h"

bool batch_barrier_applies(const frame *home, const sn_eqn *eqn) {
    return eqn->prim->rules[SN_RULE_BATCH] != NULL && home->gate != NULL &&
           !run_has_flag(home->run, SN_RUN_ROW_BY_ROW);
}

void batch_barrier_wait(task *row) {
    row->is_batched = true;
    gate_hold(row->frame->gate, row);
}

/* ---- Groups ---- */

/* Returns the task of the innermost map or once around a frame that lies in one. */
static const task *map_around(const frame *inner) {
    while (!frame_is_row(inner))
        inner = inner->owner->frame;
    return inner->owner;
}

/* Whether a frame runs once on behalf of all the rows of its batch. */
static bool stands_for_all_rows(const frame *inner) {
    return map_around(inner)->request.prim == &once_prim;
}

/* Returns the number of rows that a group stands for. A once has it as its first operand. */
static size_t batch_size(const task *leader) {
    if (stands_for_all_rows(leader->frame))
        return (size_t)sn_as_int(map_around(leader->frame)->operands[0]);

    size_t size = 1;
    for (const task *follower = leader->followers; follower != NULL; follower = follower->next)
        size++;
    return size;
}

/* Takes the rows that wait at the earliest place, in order. Returns the first that is not doomed,
 * with the others as its followers, or NULL. */
static task *take_earliest_rows(gate *map_gate) {
    sn_value *place = retain(gate_first(map_gate)->order);
    task *leader = NULL;
    task **next_follower = NULL;
    while (gate_first(map_gate) != NULL && orders_share_path(place, gate_first(map_gate)->order)) {
        task *row = gate_take_first(map_gate);
        if (task_is_doomed(row)) {
            task_finish_with(row, skipped());
        } else if (leader == NULL) {
            leader = row;
            next_follower = &leader->followers;
        } else {
            *next_follower = row;
            next_follower = &row->next;
        }
    }
    release(place);
    return leader;
}

/* ---- The rule's arguments ---- */

/* Returns which input a variable is, or the number of inputs if an equation defines it. */
static size_t input_index_of(const code *frame_code, uint32_t variable) {
    size_t index = 0;
    while (index < frame_code->input_count && frame_code->inputs[index].var != variable)
        index++;
    return index;
}

/* Whether an operand can differ from row to row. It goes by where the operand comes from and not by
 * its values, so that a rule gets the same axes whatever the data. */
static bool varies_by_row(const frame *home, atom operand) {
    if (atom_is_constant(operand) || stands_for_all_rows(home))
        return false;

    size_t input_index = input_index_of(home->code, (uint32_t)operand);
    bool is_computed = input_index == home->code->input_count;
    if (is_computed)
        return true;

    const sn_eqn *around = home->owner->request.eqn;
    bool is_row_or_carry = input_index < home->code->arg_count && repeats_body(around);
    if (is_row_or_carry)
        return true;

    /* Any other input is an operand of the control flow around, passed on as it is. */
    if (frame_is_row(home))
        return false;
    atom outer_operand = around->in[operand_of_input(around, home->sub, input_index)];
    return varies_by_row(home->owner->frame, outer_operand);
}

/* Returns operand `index` of each of the `size` rows of a group. A group of all the map's rows
 * comes in the same kind of container as they do, and any other in a list. */
static sn_value *operand_by_row(const task *leader, size_t index, size_t size) {
    const task *map = map_around(leader->frame);
    const sn_value *like = NULL;
    if (size == map->frames_planned && map->request.eqn->out_count > 0)
        like = map->results[0];

    sn_value *rows = container_new(like, size);
    if (rows == NULL)
        return out_of_memory();

    rows->items[0] = retain(leader->operands[index]);
    size_t row = 1;
    for (const task *follower = leader->followers; follower != NULL; follower = follower->next) {
        rows->items[row] = retain(follower->operands[index]);
        row++;
    }
    return container_seal(rows);
}

static sn_value *batch_rule_arguments(const task *leader) {
    const sn_eqn *eqn = leader->request.eqn;
    size_t size = batch_size(leader);
    sn_value *axes = empty_list();
    sn_value *operands = empty_list();
    for (size_t i = 0; i < eqn->own_count; i++) {
        bool has_rows = varies_by_row(leader->frame, eqn->in[i]);
        axes = list_append(axes, sn_bool(has_rows));
        if (has_rows)
            operands = list_append(operands, operand_by_row(leader, i, size));
        else
            operands = list_append(operands, retain(leader->operands[i]));
    }

    sn_value *arguments = out_of_memory();
    if (!failed(axes) && !failed(operands)) {
        sn_value *axes_tree = eqn_tree(eqn, axes->items);
        sn_value *operand_tree = eqn_tree(eqn, operands->items);
        arguments = sn_build("(ioo)", (int64_t)size, axes_tree, operand_tree);
    }
    release(axes);
    release(operands);
    return arguments;
}

task *batch_barrier_take_group(gate *map_gate) {
    task *leader = take_earliest_rows(map_gate);
    if (leader == NULL)
        return NULL;

    sn_request *request = &leader->request;
    request->rule = SN_RULE_BATCH;
    request->function = retain(request->prim->rules[SN_RULE_BATCH]);
    request->args = batch_rule_arguments(leader);
    return leader;
}

/* ---- The rule's reply ---- */

/* A reply, taken apart. It owns its values. */
typedef struct {
    const char *prim_name;
    size_t size;        /* The number of rows of the batch. */
    bool for_all_rows;  /* One task stands for all the rows, so their results must be equal. */
    sn_value *leaves;   /* A list with an item for each of the equation's results. */
    sn_value *has_rows; /* A list of bools: whether that item has a value for each row. */
    sn_value *failure;  /* Unless this is NULL, each row fails with it. */
} batch_reply;

/* Fills in `leaves` and `has_rows`. Returns NULL, or a failure. */
static sn_value *read_reply(const task *leader, batch_reply *parts) {
    enum { REPLY_RESULT, REPLY_AXES, REPLY_LENGTH };
    sn_value *reply = leader->reply;
    if (failed(reply))
        return retain(reply);
    if (item_count(reply) != REPLY_LENGTH)
        return sn_fail(SN_FAULT_VALUE, "the batch rule of %s must give (result, axes), not %s",
                       parts->prim_name, SHOW(reply));

    parts->leaves = host_result_leaves(leader, reply->items[REPLY_RESULT]);
    if (failed(parts->leaves))
        return retain(parts->leaves);

    const sn_value *shape = eqn_out_shape(leader->request.eqn);
    parts->has_rows = shape_leaves(shape, reply->items[REPLY_AXES], is_flag);
    if (failed(parts->has_rows))
        return failure_prefixed(retain(parts->has_rows), "the batch rule of %s: its axes",
                                parts->prim_name);
    return NULL;
}

static bool has_equal_items(const sn_value *container) {
    for (size_t i = 1; i < container->length; i++) {
        if (!sn_equal(container->items[0], container->items[i]))
            return false;
    }
    return true;
}

/* Returns one row of a leaf that is said to have rows, or a failure. */
static sn_value *row_of_leaf(const batch_reply *reply, sn_value *leaf, size_t row, sn_type *type) {
    if (own_row_count(leaf) != reply->size)
        return sn_fail(SN_FAULT_VALUE, "the batch rule of %s gave %s for %zu rows",
                       reply->prim_name, SHOW(leaf), reply->size);
    if (reply->for_all_rows && is_container(leaf) && !has_equal_items(leaf))
        return sn_fail(SN_FAULT_VALUE,
                       "the batch rule of %s gave rows that differ, though no "
                       "operand had rows; return one result and a false axis",
                       reply->prim_name);

    /* A once runs even for a batch without rows. */
    if (reply->size == 0)
        return sn_zero(type);
    return value_for_row(leaf, row);
}

/* Returns result `index` for one row, as a value of `type`, or a failure. */
static sn_value *result_for_row(const batch_reply *reply, size_t index, size_t row, sn_type *type) {
    sn_value *leaf = reply->leaves->items[index];
    sn_value *value;
    if (sn_as_int(reply->has_rows->items[index]) != 0)
        value = row_of_leaf(reply, leaf, row, type);
    else
        value = retain(leaf);
    if (failed(value))
        return value;

    sn_value *admitted = type_admit(type, value);
    release(value);
    return failure_prefixed(admitted, "the batch rule of %s: its result", reply->prim_name);
}

static void finish_row(task *member, const batch_reply *reply, size_t row) {
    if (reply->failure != NULL) {
        member->failure = retain(reply->failure);
    } else {
        for (size_t i = 0; i < member->request.eqn->out_count; i++)
            member->results[i] = result_for_row(reply, i, row, task_result_type(member, i));
    }
    task_finish(member);
}

void batch_barrier_settle(task *leader) {
    batch_reply reply = {.prim_name = leader->request.eqn->prim->name,
                         .size = batch_size(leader),
                         .for_all_rows = stands_for_all_rows(leader->frame),
                         .leaves = empty_list(),
                         .has_rows = empty_list()};
    reply.failure = read_reply(leader, &reply);

    /* Finishing a task frees it, so each link is read first. */
    task *follower = leader->followers;
    finish_row(leader, &reply, 0);
    for (size_t row = 1; follower != NULL; row++) {
        task *next = follower->next;
        finish_row(follower, &reply, row);
        follower = next;
    }

    release(reply.leaves);
    release(reply.has_rows);
    release(reply.failure);
}
