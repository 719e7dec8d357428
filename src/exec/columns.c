/* Which code can run by columns, and running it. A switch splits the rows among its branches. */
#include "exec/columns.h"
#include "exec/control.h"
#include <string.h>

/* ---- Which code can ---- */

/* A list or an array would drop each row, so that is not even tried. */
static bool may_fit_scratch(const sn_type *type) {
    if (type_is(type, SN_TYPE_FEEDBACK) || type_is(type, SN_TYPE_OPTIONAL))
        return may_fit_scratch(type_inner(type));
    return type == TYPE_TEXT || type == TYPE_ANY || type_is_number(type);
}

static bool runs_by_columns(const sn_eqn *eqn) {
    control kind = eqn->prim->control;
    if (kind == CONTROL_CALL || kind == CONTROL_SWITCH)
        return true;
    if (eqn->prim->eval_column == NULL || eqn->out_shape != NULL)
        return false;
    return may_fit_scratch(eqn_result_type(eqn, 0));
}

size_t column_cost(const code *program, size_t most) {
    size_t cost = program->var_count + 1;
    if (program->effects != 0 || cost > most)
        return NOT_BY_COLUMNS;

    for (size_t i = 0; i < program->eqn_count; i++) {
        const sn_eqn *eqn = &program->eqns[i];
        if (!runs_by_columns(eqn))
            return NOT_BY_COLUMNS;
        for (size_t sub = 0; sub < sub_count(eqn); sub++) {
            size_t sub_cost = column_cost(code_of(sub_of(eqn, sub)), most - cost);
            if (sub_cost == NOT_BY_COLUMNS)
                return NOT_BY_COLUMNS;
            cost += sub_cost;
        }
    }
    return cost;
}

/* ---- Variables. Here and below, NULL and false mean that memory has run out. ---- */

/* What a frame is for one row, this is for a block of them. */
typedef struct {
    const code *code;
    row_block block;
    column *variables;
    scratch_room **rooms; /* By variable: where its values are to lie. */
    sn_value **operands;  /* Room for those of one equation in one row. */
} column_frame;

/* Returns a column for each of `count` operands or outputs. */
static column *read_columns(const column_frame *self, const atom *atoms, size_t count) {
    column *columns = columns_new(self->block, count);
    if (columns == NULL)
        return NULL;

    for (size_t i = 0; i < count; i++) {
        if (atom_is_constant(atoms[i]))
            columns[i] = column_of(self->block, atom_constant(self->code, atoms[i]));
        else
            columns[i] = self->variables[atoms[i]];
        if (columns[i] == NULL)
            return NULL;
    }
    return columns;
}

/* A row that has failed before fails again, even if nothing uses that input. */
static void set_input(column_frame *self, uint32_t variable, column input) {
    for (size_t row = 0; row < self->block.row_count; row++) {
        if (failed(input[row]))
            self->block.dropped[row] = true;
        input[row] = as_variable(self->code, variable, input[row]);
    }
    self->variables[variable] = input;
}

/* ---- Calls and switches ---- */

/* The rows of a block that take one branch. */
typedef struct {
    size_t sub;
    size_t *rows;    /* Their numbers in the whole block. */
    row_block block; /* They alone. */
} branch_rows;

static column *inputs_of_branch(const sn_eqn *eqn, const column *in, branch_rows branch) {
    size_t input_count = code_of(sub_of(eqn, branch.sub))->input_count;
    column *inputs = columns_new(branch.block, input_count);
    if (inputs == NULL)
        return NULL;

    for (size_t i = 0; i < input_count; i++) {
        inputs[i] = column_new(branch.block);
        if (inputs[i] == NULL)
            return NULL;
        column whole = in[operand_of_input(eqn, branch.sub, i)];
        for (size_t row = 0; row < branch.block.row_count; row++)
            inputs[i][row] = whole[branch.rows[row]];
    }
    return inputs;
}

static void set_branch_result(column_frame *self, uint32_t variable, size_t row, sn_value *output) {
    scratch_room *room = self->rooms[variable];
    if (is_scratch(output) && room != self->block.room)
        output = scratch_copy(room, output);
    if (output == NULL)
        self->block.dropped[row] = true;
    else
        self->variables[variable][row] = as_variable(self->code, variable, output);
}

/* Runs a branch, and sets the equation's results in its rows. */
static bool compute_branch(column_frame *self, const sn_eqn *eqn, const column *in,
                           branch_rows branch) {
    column *inputs = inputs_of_branch(eqn, in, branch);
    if (inputs == NULL)
        return false;
    column *outputs =
        compute_columns(code_of(sub_of(eqn, branch.sub)), inputs, branch.block, branch.block.room);
    if (outputs == NULL)
        return false;

    for (size_t row = 0; row < branch.block.row_count; row++) {
        size_t whole_row = branch.rows[row];
        self->block.dropped[whole_row] = branch.block.dropped[row];
        for (uint32_t i = 0; i < eqn->out_count; i++)
            set_branch_result(self, eqn->out + i, whole_row, outputs[i][row]);
    }
    return true;
}

/* Returns the number of each row's branch. A row whose key chooses none is dropped. */
static size_t *choose_branches(const sn_eqn *eqn, const column *in, row_block block) {
    size_t *choices = scratch_alloc(block.room, block.row_count * sizeof *choices);
    if (choices == NULL)
        return NULL;
    memset(choices, 0, block.row_count * sizeof *choices);
    if (eqn->prim->control == CONTROL_CALL)
        return choices;

    const sn_value *branches = eqn_param(eqn, "branches");
    for (size_t row = 0; row < block.row_count; row++) {
        sn_value *key = in[0][row];
        if (key->holds != 0)
            block.dropped[row] = true;
        if (block.dropped[row])
            continue;
        sn_value *failure = find_branch(branches, key, &choices[row]);
        block.dropped[row] = failure != NULL;
        release(failure);
    }
    return choices;
}

/* Fills `branch` with the rows that have chosen it and have not been dropped. */
static void find_rows(branch_rows *branch, const size_t *choices, row_block whole) {
    size_t count = 0;
    for (size_t row = 0; row < whole.row_count; row++) {
        if (choices[row] != branch->sub || whole.dropped[row])
            continue;
        branch->rows[count] = row;
        branch->block.dropped[count] = false;
        count++;
    }
    branch->block.row_count = count;
}

static bool compute_branches(column_frame *self, const sn_eqn *eqn, const column *in) {
    row_block whole = self->block;
    for (uint32_t i = 0; i < eqn->out_count; i++) {
        self->variables[eqn->out + i] = column_of(whole, sn_none());
        if (self->variables[eqn->out + i] == NULL)
            return false;
    }

    size_t *choices = choose_branches(eqn, in, whole);
    branch_rows branch = {.block = whole};
    branch.rows = scratch_alloc(whole.room, whole.row_count * sizeof(size_t));
    branch.block.dropped = scratch_alloc(whole.room, whole.row_count * sizeof(bool));
    if (choices == NULL || branch.rows == NULL || branch.block.dropped == NULL)
        return false;

    for (branch.sub = 0; branch.sub < sub_count(eqn); branch.sub++) {
        find_rows(&branch, choices, whole);
        if (branch.block.row_count > 0 && !compute_branch(self, eqn, in, branch))
            return false;
    }
    return true;
}

/* ---- Any equation ---- */

static bool compute_equation(column_frame *self, const sn_eqn *eqn) {
    column *in = read_columns(self, eqn->in, eqn->in_count);
    if (in == NULL)
        return false;
    if (eqn->prim->control != CONTROL_NONE)
        return compute_branches(self, eqn, in);

    column out = column_new(self->block);
    if (out == NULL)
        return false;
    column_step step = {.eqn = eqn,
                        .block = self->block,
                        .in = in,
                        .out = out,
                        .operands = self->operands,
                        .result_room = self->rooms[eqn->out]};
    eqn->prim->eval_column(&step);
    self->variables[eqn->out] = out;
    return true;
}

/* Returns the room for each variable. An output is made where it is wanted, to save copying it. */
static scratch_room **choose_rooms(const code *program, row_block block,
                                   scratch_room *output_room) {
    size_t size = program->var_count * sizeof(scratch_room *);
    scratch_room **rooms = (scratch_room **)scratch_alloc(block.room, size);
    if (rooms == NULL)
        return NULL;

    for (size_t i = 0; i < program->var_count; i++)
        rooms[i] = block.room;
    for (size_t i = 0; i < program->output_count; i++) {
        if (!atom_is_constant(program->outputs[i]))
            rooms[program->outputs[i]] = output_room;
    }
    return rooms;
}

column *compute_columns(const code *program, const column *inputs, row_block block,
                        scratch_room *output_room) {
    column_frame self = {.code = program, .block = block};
    self.variables = columns_new(block, program->var_count);
    self.operands = (sn_value **)scratch_alloc(block.room, program->widest * sizeof(sn_value *));
    self.rooms = choose_rooms(program, block, output_room);
    if (self.variables == NULL || self.rooms == NULL || self.operands == NULL)
        return NULL;

    for (size_t i = 0; i < program->input_count; i++)
        set_input(&self, program->inputs[i].var, inputs[i]);
    for (size_t i = 0; i < program->eqn_count; i++) {
        if (!compute_equation(&self, &program->eqns[i]))
            return NULL;
    }
    return read_columns(&self, program->outputs, program->output_count);
}
