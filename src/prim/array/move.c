/* The derivative rules of moves, and the two operations that carry feedback between places. */
#include "prim/array/move.h"
#include "derive/emit.h"
#include "prim/array/scale.h"
#include "value/sparse.h"

move_source move_source_of(const sn_eqn *eqn, const sn_value *moved, sn_type *type) {
    sn_type *cell = type_cell(type);
    return (move_source){
        .cells = cells_of(moved, reading_for(cell)),
        .gives_places = is_zero(moved) && cell == TYPE_INT && eqn_flag(eqn, "places"),
    };
}

/* ---- pick (feedback, places) {about} and scatter_add (feedback, places) {about} ----
 *
 * `places` has the number of a cell in the one array for each cell of the other. A pick reads at
 * those places, and a scatter_add writes there. So each is the other's pullback. */

enum { FEEDBACK, PLACES, OPERAND_COUNT };

static sn_type *placed_result(const sn_eqn *eqn, sn_value *const *in) {
    (void)in;
    return derivative_type(eqn);
}

/* Whether `places` is `count` ints, each the number of one of `cell_count` cells. */
static bool are_valid_places(sn_value *places, size_t count, size_t cell_count) {
    if (number_cell_type(places) != TYPE_INT || type_cell_count(number_type(places)) != count)
        return false;
    cell_reader cells = cells_of(places, AS_STORED);
    for (size_t i = 0; i < count; i++) {
        if ((size_t)read_cell(&cells, i).integer >= cell_count)
            return false;
    }
    return true;
}

static sn_value *wrong_places(sn_value *feedback, const sn_type *type) {
    extent given = number_extent(feedback);
    extent wanted = extent_of(type);
    return sn_fail(SN_FAULT_VALUE, "a derivative of shape %s does not lead to the shape %s",
                   SHOW_EXTENT(&given), SHOW_EXTENT(&wanted));
}

static sn_value *pick_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)eqn;
    size_t count = type_cell_count(type);
    if (!are_valid_places(in[PLACES], count, type_cell_count(number_type(in[FEEDBACK]))))
        return wrong_places(in[FEEDBACK], type);

    cell_reader feedback = cells_of(in[FEEDBACK], AS_FLOATS);
    cell_reader places = cells_of(in[PLACES], AS_STORED);
    for (size_t i = 0; i < count; i++) {
        size_t place = (size_t)read_cell(&places, i).integer;
        out[i].real += read_cell(&feedback, place).real;
    }
    return NULL;
}

static sn_value *scatter_add_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type,
                                  sn_cell *out) {
    (void)eqn;
    size_t count = type_cell_count(number_type(in[FEEDBACK]));
    if (!are_valid_places(in[PLACES], count, type_cell_count(type)))
        return wrong_places(in[FEEDBACK], type);

    cell_reader feedback = cells_of(in[FEEDBACK], AS_FLOATS);
    cell_reader places = cells_of(in[PLACES], AS_STORED);
    for (size_t i = 0; i < count; i++) {
        size_t place = (size_t)read_cell(&places, i).integer;
        out[place].real += read_cell(&feedback, i).real;
    }
    return NULL;
}

static sn_value *placed_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (!is_numeric(in[FEEDBACK]))
        return pass_feedback(eqn, in[FEEDBACK]);
    return op_eval(eqn, in);
}

/* Does what scatter_add_fill does, for `count` valid places. */
static sn_value *scatter_sparsely(sn_value *const *in, sn_type *type, size_t count) {
    sparse_feedback *sparse = sparse_new(type, type_cell_count(type), count);
    if (sparse == NULL)
        return out_of_memory();

    cell_reader feedback = cells_of(in[FEEDBACK], AS_FLOATS);
    cell_reader places = cells_of(in[PLACES], AS_STORED);
    for (size_t i = 0; i < count; i++) {
        size_t place = (size_t)read_cell(&places, i).integer;
        sparse_add(sparse, (sparse_entry){.place = place, .term = read_cell(&feedback, i).real});
    }
    return sparse_seal(sparse);
}

static sn_value *scatter_add_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_type *type = derivative_type(eqn);
    if (!type_is(type, SN_TYPE_ARRAY) || !is_numeric(in[FEEDBACK]) || !is_numeric(in[PLACES]))
        return placed_eval(eqn, in);

    size_t count = type_cell_count(number_type(in[FEEDBACK]));
    size_t cell_count = type_cell_count(type);
    if (is_worth_keeping_sparse(count, cell_count) &&
        are_valid_places(in[PLACES], count, cell_count))
        return scatter_sparsely(in, type, count);
    return placed_eval(eqn, in);
}

static sn_value *emit_placed(sn_builder *builder, sn_prim *prim, sn_value *feedback,
                             sn_value *places, sn_value *about) {
    return emit_one(builder, prim, VALUES(feedback, places),
                    about_params(builder, sn_type_of(about)));
}

/* Both are linear, so the same operation gives the tangent. */
static void placed_push(derivation *rule) {
    sn_value *result = primal(rule);
    sn_value *tangent = values_get(rule->given, FEEDBACK);
    sn_value *places = values_get(rule->in, PLACES);
    values_set(rule->derived, 0,
               emit_placed(rule->builder, rule->eqn->prim, tangent, places, result));
}

static void pick_pull(derivation *rule) {
    sn_value *feedback = values_get(rule->given, 0);
    sn_value *places = values_get(rule->in, PLACES);
    sn_value *operand = values_get(rule->in, FEEDBACK);
    values_set(rule->derived, FEEDBACK, emit_scatter_add(rule->builder, feedback, places, operand));
}

static void scatter_add_pull(derivation *rule) {
    sn_value *feedback = values_get(rule->given, 0);
    sn_value *places = values_get(rule->in, PLACES);
    sn_value *operand = values_get(rule->in, FEEDBACK);
    values_set(rule->derived, FEEDBACK, emit_pick(rule->builder, feedback, places, operand));
}

number_op pick_op = {
    .prim = {.name = "pick",
             .type = feedback_op_type,
             .eval = placed_eval,
             .passes = passes_first,
             .push = placed_push,
             .pull = pick_pull},
    .arity = OPERAND_COUNT,
    .result = placed_result,
    .fill = pick_fill,
};

number_op scatter_add_op = {
    .prim = {.name = "scatter_add",
             .type = feedback_op_type,
             .eval = scatter_add_eval,
             .passes = passes_first,
             .push = placed_push,
             .pull = scatter_add_pull},
    .arity = OPERAND_COUNT,
    .result = placed_result,
    .fill = scatter_add_fill,
};

sn_value *emit_pick(sn_builder *builder, sn_value *feedback, sn_value *places, sn_value *about) {
    return emit_placed(builder, &pick_op.prim, feedback, places, about);
}

sn_value *emit_scatter_add(sn_builder *builder, sn_value *feedback, sn_value *places,
                           sn_value *about) {
    return emit_placed(builder, &scatter_add_op.prim, feedback, places, about);
}

/* ---- The rules ---- */

/* The operand whose cells are moved. */
enum { MOVED };

sn_value *emit_cell_numbers(sn_builder *builder, sn_value *like) {
    extent shape = number_extent(like);
    sn_value *dims = empty_list();
    for (size_t axis = 0; axis < shape.rank; axis++)
        dims = list_append(dims, sn_int((int64_t)shape.dims[axis]));
    sn_value *params = builder_take(builder, sn_build("{s:o}", "shape", list_to_tuple(dims)));
    return emit_one(builder, &iota_op.prim, (values){0}, params);
}

/* Returns, for each cell of the result, the place in the first operand that it comes from. */
static sn_value *emit_sources(derivation *rule) {
    sn_builder *builder = rule->builder;
    extent shape = number_extent(values_get(rule->in, MOVED));
    shape.is_array = true;
    values operands = copy_of_values(builder, rule->in);
    values_set(operands, MOVED, builder_take(builder, sn_zero(extent_type(&shape, TYPE_INT))));

    sn_value *params = record_with(rule->eqn->params, "places", sn_bool(true));
    return emit_one(builder, rule->eqn->prim, operands, builder_take(builder, params));
}

void move_push(derivation *rule) {
    sn_value *result = primal(rule);
    sn_value *sources = emit_sources(rule);
    sn_value *tangent = values_get(rule->given, MOVED);
    values_set(rule->derived, 0, emit_pick(rule->builder, tangent, sources, result));
}

void move_pull(derivation *rule) {
    if (!rule->wanted[MOVED])
        return;
    sn_value *sources = emit_sources(rule);
    sn_value *feedback = values_get(rule->given, 0);
    sn_value *moved = values_get(rule->in, MOVED);
    values_set(rule->derived, MOVED, emit_scatter_add(rule->builder, feedback, sources, moved));
}
