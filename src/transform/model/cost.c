/* cost: the least and the most model calls that a run of a program can make.
 *
 * Nothing is run. The calls of a sequence add up, a switch makes those of one of its branches, and
 * a loop makes those of its body once for each step. The steps of a scan or a map are the rows of a
 * list. So beside the count, this keeps what is known of the length of each variable. */
#include "transform/equation.h"
#include "transform/model/model_call.h"
#include <math.h>

/* ---- Ranges of counts ---- */

/* They are doubles, so that a product cannot overflow, and INFINITY can stand for no bound. */
typedef struct {
    double least;
    double most;
} count_range;

static const count_range any_count = {.least = 0, .most = INFINITY};

static count_range exactly(double count) { return (count_range){.least = count, .most = count}; }

static count_range range_sum(count_range a, count_range b) {
    return (count_range){.least = a.least + b.least, .most = a.most + b.most};
}

static count_range range_product(count_range a, count_range b) {
    count_range product = {.least = a.least * b.least};
    /* No calls, however often they are repeated, are no calls. But 0 * INFINITY is not a number. */
    if (a.most != 0 && b.most != 0)
        product.most = a.most * b.most;
    return product;
}

static count_range range_either(count_range a, count_range b) {
    return (count_range){.least = fmin(a.least, b.least), .most = fmax(a.most, b.most)};
}

/* ---- Lengths ---- */

/* One program or sub-program, at one place. */
typedef struct {
    const code *code;
    count_range *lengths; /* By variable: how many rows it has. */
    bool *exhausted;      /* Set when memory runs out. All the scopes of one count share it. */
} cost_scope;

/* Returns the number of rows of a value, or of the values of a type, as far as the type tells. */
static count_range length_by_type(sn_value *value) {
    sn_type *type = sn_type_of(value);
    if (type_rank(type) > 0)
        return exactly((double)type_dim(type, 0));
    if (type_is(type, SN_TYPE_TREE))
        return exactly((double)item_count(type_members(type)));
    return any_count;
}

static count_range length_of_atom(const cost_scope *scope, atom value) {
    if (atom_is_constant(value))
        return length_by_type(atom_constant(scope->code, value));
    return scope->lengths[value];
}

/* Sets the scope's `lengths`, which the caller must free. Returns false when memory runs out. */
static bool open_scope(cost_scope *scope) {
    const code *program = scope->code;
    scope->lengths = mem_zeroed(program->var_count, sizeof(count_range));
    if (scope->lengths == NULL) {
        *scope->exhausted = true;
        return false;
    }
    for (size_t i = 0; i < program->var_count; i++)
        scope->lengths[i] = length_by_type(program->types[i]);
    return true;
}

/* Returns the steps that a loop's own params allow. */
static count_range declared_steps(const sn_eqn *eqn) {
    if (is_fixpoint_eqn(eqn))
        return (count_range){.least = 1, .most = (double)sn_as_int(eqn_param(eqn, "max_iters"))};
    if (has_loop_condition(eqn)) {
        const sn_value *limit = eqn_param(eqn, "max_iters");
        if (limit == NULL)
            return any_count;
        return (count_range){.least = 0, .most = (double)sn_as_int(limit)};
    }

    const sn_value *length = eqn_param(eqn, "length");
    if (length == NULL)
        return any_count;
    return exactly((double)sn_as_int(length));
}

/* All the lists of a loop have one length, so the one with the lowest bound tells most. */
static count_range count_steps(const cost_scope *scope, const sn_eqn *eqn) {
    count_range steps = declared_steps(eqn);
    for (size_t i = carry_count(eqn); i < eqn->own_count; i++) {
        count_range length = length_of_atom(scope, eqn->in[i]);
        if (length.most < steps.most)
            steps = length;
    }
    return steps;
}

/* ---- Calls ---- */

static count_range count_calls(const cost_scope *scope);

/* Counts the calls of one run of a sub-program. */
static count_range count_sub_calls(const cost_scope *outer, const sn_eqn *eqn, size_t sub) {
    cost_scope inner = {.code = code_of(sub_of(eqn, sub)), .exhausted = outer->exhausted};
    if (!open_scope(&inner))
        return any_count;

    /* The arguments of a step are rows, or change from step to step. Only its extras are known. */
    size_t first_known = 0;
    if (repeats_body(eqn))
        first_known = inner.code->arg_count;
    for (size_t i = first_known; i < inner.code->input_count; i++) {
        atom operand = eqn->in[operand_of_input(eqn, sub, i)];
        inner.lengths[inner.code->inputs[i].var] = length_of_atom(outer, operand);
    }

    count_range calls = count_calls(&inner);
    mem_free(inner.lengths);
    return calls;
}

static count_range count_branch_calls(const cost_scope *scope, const sn_eqn *eqn) {
    count_range calls = count_sub_calls(scope, eqn, 0);
    for (size_t i = 1; i < sub_count(eqn); i++)
        calls = range_either(calls, count_sub_calls(scope, eqn, i));
    if (is_attempt_eqn(eqn))
        calls.least = 0; /* It may fail before its first call, and the run goes on. */
    return calls;
}

/* It also notes that each stacked result has a row for each step. */
static count_range count_loop_calls(const cost_scope *scope, const sn_eqn *eqn) {
    count_range steps = count_steps(scope, eqn);
    for (size_t i = carry_count(eqn); i < eqn->out_count; i++)
        scope->lengths[eqn->out + i] = steps;

    count_range calls = range_product(count_sub_calls(scope, eqn, body_index(eqn)), steps);
    if (!has_loop_condition(eqn))
        return calls;

    /* The condition runs before each step that the limit allows, so at least once if any is. */
    count_range checks = {.least = 0, .most = steps.most};
    if (steps.most > 0)
        checks.least = 1;
    count_range in_condition = count_sub_calls(scope, eqn, WHILE_SUB_CONDITION);
    return range_sum(range_product(in_condition, checks), calls);
}

/* A call makes no request if its messages are a zero, as feedback may turn out to be. */
static count_range count_model_call(const sn_eqn *eqn) {
    size_t messages;
    if (find_request_operand(eqn, "messages", &messages) &&
        type_is_open(atom_type(eqn->code, eqn->in[messages])))
        return (count_range){.least = 0, .most = 1};
    return exactly(1);
}

static count_range count_calls(const cost_scope *scope) {
    count_range total = exactly(0);
    for (size_t i = 0; i < scope->code->eqn_count; i++) {
        const sn_eqn *eqn = &scope->code->eqns[i];
        if (repeats_body(eqn))
            total = range_sum(total, count_loop_calls(scope, eqn));
        else if (eqn->prim->control != CONTROL_NONE)
            total = range_sum(total, count_branch_calls(scope, eqn));
        else if (is_model_call(eqn))
            total = range_sum(total, count_model_call(eqn));
    }
    return total;
}

/* ---- A whole program ---- */

/* Notes the lengths of the extras' defaults, and of `arg_leaves` unless that is NULL. */
static void note_input_lengths(const cost_scope *scope, const sn_ir *ir,
                               const sn_value *arg_leaves) {
    const code *program = scope->code;
    for (size_t i = 0; i < program->input_count; i++) {
        const sn_value *value;
        if (i < program->arg_count)
            value = sn_item(arg_leaves, i);
        else
            value = extra_default(ir, i - program->arg_count);
        if (value != NULL && is_container(value))
            scope->lengths[program->inputs[i].var] = exactly((double)value->length);
    }
}

/* Returns the tuple (least, most). If the most is too large for an int, it is none. */
static sn_value *range_as_tuple(count_range calls) {
    const double int_limit = 0x1p63;
    int64_t least = INT64_MAX;
    if (calls.least < int_limit)
        least = (int64_t)calls.least;
    if (calls.most < int_limit)
        return sn_build("(ii)", least, (int64_t)calls.most);
    return sn_build("(in)", least);
}

static sn_value *count_program_calls(const sn_ir *ir, const sn_value *arg_leaves) {
    bool exhausted = false;
    cost_scope scope = {.code = code_of(ir), .exhausted = &exhausted};
    if (!open_scope(&scope))
        return out_of_memory();
    note_input_lengths(&scope, ir, arg_leaves);
    count_range calls = count_calls(&scope);
    mem_free(scope.lengths);

    if (exhausted)
        return out_of_memory();
    return range_as_tuple(calls);
}

sn_value *sn_cost(sn_ir *ir, sn_value *args) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;
    if (args == NULL)
        return count_program_calls(ir, NULL);

    sn_value *inputs = program_arguments(ir, args);
    if (failed(inputs))
        return inputs;
    sn_value *cost = count_program_calls(ir, inputs);
    release(inputs);
    return cost;
}
