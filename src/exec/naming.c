/* Naming the rows that a request is in. */
#include "exec/naming.h"
#include "base/hash.h"
#include "exec/rows.h"
#include "exec/scope.h"
#include "exec/task.h"
#include "value/content.h"
#include "value/host.h"
#include <string.h>

/* ---- The program ---- */

static uint64_t hash_code(const code *program);

static void add_equation(content_hash *content, const sn_eqn *eqn) {
    const char *name = eqn->prim->name;
    content->hash = hash_bytes(content->hash, name, strlen(name));
    content->hash = hash_bytes(content->hash, eqn->in, eqn->in_count * sizeof(atom));
    content_add(content, eqn->params);
    for (size_t i = 0; i < sub_count(eqn); i++)
        content->hash = hash_number(content->hash, hash_code(code_of(sub_of(eqn, i))));
}

/* Threads that find no hash yet all store the same one. */
static uint64_t hash_code(const code *program) {
    if (program->hash != 0)
        return program->hash;

    content_hash content = {0};
    for (size_t i = 0; i < program->eqn_count; i++)
        add_equation(&content, &program->eqns[i]);
    for (size_t i = 0; i < program->constant_count; i++)
        content_add(&content, program->constants[i]);
    ((code *)program)->hash = content.hash;
    return content.hash;
}

/* The hash is kept, since each row of a job is a run, and a param may be as large as a data set. */
static uint64_t hash_with_defaults(sn_ir *ir) {
    boxed_value *box = (boxed_value *)ir;
    if (box->content_hash != 0)
        return box->content_hash;

    content_hash content = {.hash = hash_code(code_of(ir))};
    content_add(&content, program_defaults(ir));
    box->content_hash = content.hash;
    return content.hash;
}

/* Returns a hash of all that decides which calls a row makes, and at which paths. */
static uint64_t hash_program(const sn_run *run) {
    uint64_t hash = hash_number(hash_with_defaults(run->ir), run_parent_owner(run).program);
    hash = hash_number(hash, run->ordinal);
    hash = hash_number(hash, run->naming.listed != NULL);

    /* It is in every address, and 32 bits tell apart the programs that one journal meets. */
    return (uint32_t)hash;
}

/* ---- The run's own row ---- */

void run_set_listed_rows(sn_run *run, uint64_t *numbers, size_t count, bool is_chunk) {
    run->naming.listed = numbers;
    run->naming.listed_count = count;
    run->naming.is_chunk = is_chunk;
}

/* Finds what all the calls of a run have in common. Returns NULL or a failure. */
static sn_value *start_naming(sn_run *run, const row_registrar *registrar) {
    run_naming *naming = &run->naming;
    call_owner owner = run_parent_owner(run);
    if (naming->listed != NULL) {
        sn_value *failure =
            registrar->name_listed(registrar->data, naming->listed, naming->listed_count);
        if (failure != NULL)
            return failure;
        owner = (call_owner){0};
        if (!naming->is_chunk)
            owner.row = naming->listed[0];
    }
    owner.program = hash_program(run);
    naming->owner = owner;
    naming->has_started = true;
    return NULL;
}

static bool has_map(const code *program) {
    for (size_t i = 0; i < program->eqn_count; i++) {
        if (program->eqns[i].prim == &map_prim)
            return true;
    }
    return false;
}

/* Names a run as a row of its own. The calls that stand beside a map are for all its rows, and must
 * not change hands whenever one of those does, so they are for no row. */
static sn_value *name_run(sn_run *run, const row_registrar *registrar) {
    run_naming *naming = &run->naming;
    content_hash content = {0};
    if (!has_map(code_of(run->ir)))
        content_add(&content, naming->args);

    uint64_t row = content_of_row(content);
    call_owner around = naming->owner;
    sn_value *failure = registrar->name_inputs(registrar->data, &around, false, &row, 1);
    if (failure == NULL)
        naming->own_name = row;
    return failure;
}

/* ---- The rows of a map ---- */

/* Sets `*hash` to that of a row's inputs. Returns NULL, or a failure for memory. */
static sn_value *hash_row_of_map(const task *map, size_t index, uint64_t *hash) {
    content_hash content = {0};
    for (size_t i = 0; i < map->request.eqn->own_count; i++) {
        sn_value *input = value_for_row(map->operands[i], index);
        if (failed_with(input, SN_FAULT_MEMORY))
            return input;
        content_add(&content, input);
        release(input);
    }
    *hash = content_of_row(content);
    return NULL;
}

static sn_value *fill_names(map_names *names, const task *map, call_owner around,
                            const row_registrar *registrar) {
    const run_naming *naming = &map->request.run->naming;
    if (naming->is_chunk && frame_is_outermost(map->frame)) {
        memcpy(names->rows, naming->listed, naming->listed_count * sizeof(uint64_t));
        return NULL;
    }

    for (size_t i = 0; i < map->frames_planned; i++) {
        sn_value *failure = hash_row_of_map(map, i, &names->rows[i]);
        if (failure != NULL)
            return failure;
    }
    sn_value *failure =
        registrar->name_inputs(registrar->data, &around, true, names->rows, map->frames_planned);
    names->turn = around.turn;
    return failure;
}

/* All the rows are named at once, so that the first knows which others there are. */
static sn_value *name_map(task *map, call_owner around, const row_registrar *registrar) {
    map_names *names = mem_zeroed(1, sizeof *names + (map->frames_planned * sizeof(uint64_t)));
    if (names == NULL)
        return out_of_memory();
    sn_value *failure = fill_names(names, map, around, registrar);
    if (failure != NULL) {
        mem_free(names);
        return failure;
    }
    map->names = names;
    return NULL;
}

/* ---- Requests ---- */

/* Sets `*owner` for the calls in a frame, whose row stays 0 if only the run itself is left to be
 * one. It returns false if a map on the way has no names. */
static bool find_owner(const frame *inner, call_owner *owner) {
    if (frame_is_outermost(inner)) {
        *owner = inner->run->naming.owner;
        return inner->run->naming.has_started;
    }
    if (!find_owner(inner->owner->frame, owner))
        return false;
    if (!frame_is_row_of_map(inner))
        return true;

    const map_names *names = inner->owner->names;
    if (names == NULL)
        return false;
    if (owner->row == 0) {
        owner->row = names->rows[inner->index];
        owner->turn = names->turn;
    } else {
        owner->inner = names->rows[inner->index];
    }
    return true;
}

/* Names the maps from the top of the run down to a frame. Returns NULL or a failure. */
static sn_value *name_maps_around(const frame *inner, const row_registrar *registrar) {
    if (frame_is_outermost(inner))
        return NULL;
    task *above = inner->owner;
    sn_value *failure = name_maps_around(above->frame, registrar);
    if (failure != NULL || !frame_is_row_of_map(inner) || above->names != NULL)
        return failure;

    call_owner around = {0};
    find_owner(above->frame, &around);
    return name_map(above, around, registrar);
}

sn_value *request_name_rows(const sn_request *request, const row_registrar *registrar) {
    sn_run *run = request->run;
    sn_value *failure = NULL;
    if (!run->naming.has_started)
        failure = start_naming(run, registrar);
    if (failure == NULL)
        failure = name_maps_around(task_of_request(request)->frame, registrar);
    if (failure == NULL && request_owner(request).row == 0)
        failure = name_run(run, registrar);
    return failure;
}

call_owner request_owner(const sn_request *request) {
    call_owner owner = {0};
    if (!find_owner(task_of_request(request)->frame, &owner))
        return (call_owner){0};
    if (owner.row == 0)
        owner.row = request->run->naming.own_name;
    if (owner.row == 0)
        return (call_owner){0};
    return owner;
}
