/* Giving model calls worked examples: messages that show the model how such a call is answered.
 *
 * A program is traced without any. But each of its model calls has a site, which is the name of a
 * param that it could take examples from, such as "draft_examples". To give examples to a site, the
 * program is walked, and the calls of that site gain the param as one more part of their request.
 * From then on it is a param like any other.
 *
 * A site may be given a pool in the same way. Its calls then get their examples from a search of
 * the pool, which passes on those of the site first. */
#include "transform/model/examples.h"
#include "derive/types.h"
#include "ir/builder.h"
#include "prim/retrieval/retrieval.h"
#include "transform/model/model_call.h"
#include "transform/model/retrieval.h"

/* The state of the walk. */
typedef struct {
    opened_program top;
    sn_value *old_params; /* A record of the params that the program had. */
    /* A record of the examples to add, by site. If it is NULL, each call gets an empty list, and
     * its equation is labelled with its name and its site. */
    sn_value *examples;
    values sites; /* Of the calls so far. */

    values retrieved;    /* The result of each search of a pool that the program had, */
    values pooled_sites; /* and at the same index its site. */
} site_walk;

/* ---- Names ---- */

/* Returns the name that the user gave a call, or else one made from its number, counted from 1. */
static sn_value *name_of_call(sn_builder *builder, const sn_eqn *call, size_t number) {
    sn_value *name = eqn_param(call, "name");
    if (name != NULL && name->kind == SN_TEXT)
        return name;
    buffer text = {0};
    buffer_printf(&text, "call_%zu", number);
    return builder_take(builder, buffer_finish(&text));
}

/* Returns the site whose pool these examples were retrieved from, or NULL if there is none. */
static sn_value *site_of_retrieved(const site_walk *state, const sn_value *examples) {
    for (size_t i = 0; i < state->retrieved.count; i++) {
        if (state->retrieved.items[i] == examples)
            return values_get(state->pooled_sites, i);
    }
    return NULL;
}

/* Returns the name of the param that these examples are, or NULL if they are none. */
static sn_value *existing_site(const site_walk *state, const sn_value *examples) {
    const code *program = state->top.code;
    for (size_t i = program->arg_count; i < program->input_count; i++) {
        if (values_get(state->top.inputs, i) == examples)
            return program->inputs[i].name;
    }
    return NULL;
}

/* Calls of one name get one site, and so share their examples. If the program has a param of that
 * name already, the site gains underscores until it is new. */
static sn_value *new_site(sn_builder *builder, const site_walk *state, const sn_value *call_name) {
    for (size_t underscores = 0;; underscores++) {
        buffer text = {0};
        buffer_printf(&text, "%s_examples", sn_as_text(call_name));
        for (size_t i = 0; i < underscores; i++)
            buffer_char(&text, '_');
        sn_value *site = builder_take(builder, buffer_finish(&text));
        if (failed(site) || sn_lookup(state->old_params, site) == NULL)
            return site;
    }
}

/* ---- The walk ---- */

/* Whether the walk gives a pool to a site that had none. */
static bool gains_pool(const site_walk *state, const sn_value *site) {
    const sn_value *name = retrieval_param_name(state->top.builder->pool, site, RETRIEVAL_POOL);
    if (state->examples == NULL || sn_lookup(state->old_params, name) != NULL)
        return false;
    return sn_lookup(state->examples, name) != NULL;
}

static retrieval_place place_of(sn_builder *builder, const site_walk *state, const sn_value *site) {
    const sn_value *given = state->examples != NULL ? state->examples : empty_record();
    return (retrieval_place){.top = &state->top, .builder = builder, .site = site, .given = given};
}

/* Returns a request that has its site's examples, with those of the site's new pool after them. */
static sn_value *request_with_pool(sn_builder *builder, const site_walk *state, sn_value *request,
                                   const sn_value *site) {
    if (failed(request))
        return request;
    retrieval_place place = place_of(builder, state, site);
    sn_value *examples =
        emit_retrieval(&place, sn_field(request, "examples"), sn_field(request, "messages"));
    return builder_take(builder, record_with(request, "examples", examples));
}

/* Returns the request with a new param for its examples, or as it is if its site gets none. */
static sn_value *request_with_examples(sn_builder *builder, const site_walk *state,
                                       sn_value *request, sn_value *site) {
    sn_value *examples = empty_list();
    if (state->examples != NULL) {
        sn_value *given = sn_lookup(state->examples, site);
        if (item_count(given) > 0)
            examples = given;
        else if (!gains_pool(state, site))
            return request;
    }
    sn_value *param = add_param(state->top.builder, site, examples);
    return builder_take(builder, record_with(request, "examples", param));
}

static sn_value *labelled_params(sn_builder *builder, const sn_eqn *call, sn_value *name,
                                 sn_value *site) {
    sn_value *named = builder_take(builder, record_with(call->params, "name", name));
    return builder_take(builder, record_with(named, "site", site));
}

static values emit_sited_call(sn_builder *builder, site_walk *state, const sn_eqn *call,
                              values operands) {
    sn_value *request = tree_of(builder, call->in_shape, operands);
    sn_value *name = name_of_call(builder, call, state->sites.count + 1);
    const sn_value *examples = sn_field(request, "examples");
    sn_value *site = existing_site(state, examples);
    if (site == NULL)
        site = site_of_retrieved(state, examples);
    if (site == NULL) {
        site = new_site(builder, state, name);
        request = request_with_examples(builder, state, request, site);
    }
    if (gains_pool(state, site))
        request = request_with_pool(builder, state, request, site);
    values_push(builder->pool, &state->sites, site);

    sn_eqn like = *call;
    if (state->examples == NULL)
        like.params = labelled_params(builder, call, name, site);
    values leaves = leaves_of(builder, request, &like.in_shape);
    sn_value *types = tree_of(builder, out_shape_of(builder, call), result_types(call));
    return emit_as(builder, &like, leaves, types);
}

static values emit_sited_search(sn_builder *builder, site_walk *state, const sn_eqn *search,
                                values operands) {
    sn_value *site = existing_site(state, values_get(operands, NEAREST_EXAMPLES));
    if (site == NULL)
        return emit_copy(builder, search, operands);

    retrieval_place place = place_of(builder, state, site);
    sn_value *examples = emit_retrieval_again(&place, operands);
    values_push(builder->pool, &state->retrieved, examples);
    values_push(builder->pool, &state->pooled_sites, site);
    return values_repeat(builder->pool, examples, 1);
}

static values add_site(sn_builder *builder, const sn_eqn *eqn, values operands, void *state) {
    if (eqn->prim == &nearest_prim)
        return emit_sited_search(builder, state, eqn, operands);
    if (!reaches_model_call(eqn) || is_embedding_call(eqn))
        return emit_copy(builder, eqn, operands);
    if (eqn->prim->control != CONTROL_NONE)
        return rebuild(builder, eqn, operands, add_site, state);
    return emit_sited_call(builder, state, eqn, operands);
}

/* Does what add_example_sites does, with `examples` as site_walk describes it. Returns NULL after
 * filling `sited`, or else the failure of the build. */
static sn_value *walk_sites(sn_ir *ir, sn_value *examples, sited_program *sited) {
    site_walk state = {.examples = examples};
    sn_value *failure = open_program(&state.top, ir);
    if (failure != NULL)
        return failure;
    sn_builder *builder = state.top.builder;
    state.old_params = builder_take(builder, sn_ir_params(ir));

    values outputs = walk(builder, state.top.code, state.top.inputs, add_site, &state);
    sn_ir *changed = builder_end(builder, signature_of(state.top.code), outputs);
    sn_value *sites = tuple_of(builder, state.sites);
    sn_value *pooled_sites = tuple_of(builder, state.pooled_sites);
    failure = retain(build_failure(builder));
    if (failure == NULL) {
        sited->ir = retain(changed);
        sited->sites = retain(sites);
        sited->pooled_sites = retain(pooled_sites);
    }
    release(builder_free(builder, NULL));
    return failure;
}

sn_value *add_example_sites(sn_ir *ir, sited_program *sited) { return walk_sites(ir, NULL, sited); }

void sited_program_free(sited_program *sited) {
    release(sited->ir);
    release(sited->sites);
    release(sited->pooled_sites);
    *sited = (sited_program){0};
}

/* ---- Setting params, of which some may be sites ---- */

static bool is_list_of_messages(const sn_value *examples) {
    if (!is_container(examples) || is_keyed(examples))
        return false;
    for (size_t i = 0; i < examples->length; i++) {
        if (sn_length(sn_field(examples->items[i], "role")) == 0)
            return false;
    }
    return true;
}

/* Adds to `names` those of the params of a site's pool that only a walk can set: the pool, whose
 * entries may have any shape, and any that the program lacks. */
static void add_names_for_pool(value_pool *pool, values *names, const sn_value *site,
                               const sn_value *old_params) {
    for (retrieval_param which = 0; which < RETRIEVAL_PARAM_COUNT; which++) {
        sn_value *name = retrieval_param_name(pool, site, which);
        if (which == RETRIEVAL_POOL || sn_lookup(old_params, name) == NULL)
            values_push(pool, names, name);
    }
}

/* Returns a tuple of the names that are set by a walk, if `params` has them. A param of the user's
 * own stays an ordinary one, even if it is named as a pool would be. */
static sn_value *names_set_by_walk(sn_ir *ir, const sited_program *sited, const sn_value *params) {
    value_pool pool = {0};
    const sn_value *old_params = pool_take(&pool, sn_ir_params(ir));
    values names = items_of(sited->sites);
    for (size_t i = 0; i < item_count(sited->sites); i++) {
        const sn_value *site = sited->sites->items[i];
        const sn_value *name = retrieval_param_name(&pool, site, RETRIEVAL_POOL);
        bool is_new = sn_lookup(params, name) != NULL && sn_lookup(old_params, name) == NULL;
        if (is_new || has_item(sited->pooled_sites, site))
            add_names_for_pool(&pool, &names, site, old_params);
    }
    sn_value *tuple = pool_take(&pool, container_of(empty_tuple(), names.items, names.count));
    return pool_close(&pool, tuple);
}

/* Returns `params` without those that `names` has. It fails if a site is given no messages. */
static sn_value *ordinary_params(sn_value *params, sn_value *names, const sn_value *sites) {
    if (failed(names))
        return retain(names);
    sn_value *others = retain(params);
    for (size_t i = 0; i < params->length && !failed(others); i++) {
        const sn_value *name = record_key(params, i);
        if (!has_item(names, name))
            continue;
        if (has_item(sites, name) && !is_list_of_messages(params->items[i])) {
            release(others);
            return sn_fail(SN_FAULT_TYPE, "param %s: expected a list of messages, got %s",
                           sn_as_text(name), SHOW(params->items[i]));
        }
        replace_value(&others, record_with(others, sn_as_text(name), NULL));
    }
    return others;
}

/* Returns the program with new defaults for those `names` that are its params already. Examples may
 * have any shape, so they are not checked against the old type. The walk will type them anew. */
static sn_ir *with_site_defaults(sn_ir *ir, const sn_value *params, const sn_value *names) {
    const code *program = code_of(ir);
    sn_value *defaults = empty_list();
    for (size_t i = 0; i < extra_count(program); i++) {
        const sn_value *name = extra_name(program, i);
        sn_value *value = NULL;
        if (name != NULL && has_item(names, name))
            value = sn_lookup(params, name);
        if (value == NULL)
            value = extra_default(ir, i);
        defaults = list_append(defaults, retain(value));
    }

    defaults = list_to_tuple(defaults);
    sn_ir *changed = program_new(program, defaults);
    release(defaults);
    return changed;
}

/* Returns the program with the examples and the pools that `params` has under `names`. */
static sn_ir *with_examples(sn_ir *ir, sn_value *params, const sn_value *names) {
    sn_ir *with_new_defaults = with_site_defaults(ir, params, names);
    sited_program sited = {0};
    sn_value *failure = walk_sites(with_new_defaults, params, &sited);
    release(with_new_defaults);
    if (failure != NULL)
        return failure;
    sn_ir *changed = retain(sited.ir);
    sited_program_free(&sited);
    return changed;
}

sn_ir *sn_ir_with_params(sn_ir *ir, sn_value *record) {
    bool has_sites = ir->kind == SN_PROGRAM && (code_of(ir)->effects & EFFECT_MODEL) != 0;
    if (!has_sites || record->kind != SN_RECORD)
        return program_with_defaults(ir, record);

    sited_program sited = {0};
    sn_value *failure = add_example_sites(ir, &sited);
    if (failure != NULL)
        return failure;

    sn_value *names = names_set_by_walk(ir, &sited, record);
    sn_value *others = ordinary_params(record, names, sited.sites);
    sn_ir *changed = program_with_defaults(ir, others);
    if (!failed(changed) && others->length < record->length)
        replace_value(&changed, with_examples(changed, record, names));
    release(names);
    release(others);
    sited_program_free(&sited);
    return changed;
}
