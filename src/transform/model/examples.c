#include "transform/model/examples.h"
#include "ir/builder.h"

typedef struct {
    opened top;
    sn_value *params; /* those that the program had */
    sn_value *given;  /* a record of the examples to add; NULL to give each call an empty list */
    values sites;
} siting;

static sn_value *param_name(const siting *s, const sn_value *tracer) {
    for (size_t i = s->top.c->arg_count; i < s->top.c->input_count; i++)
        if (values_get(s->top.in, i) == tracer)
            return s->top.c->inputs[i].name;
    return NULL;
}

/* Calls of one name share their examples. A name that the program has already gains underscores. */
static sn_value *new_site(sn_builder *b, const siting *s, const sn_value *call) {
    for (int more = 0;; more++) {
        buffer text = {0};
        buffer_printf(&text, "%s_examples", sn_as_text(call));
        for (int i = 0; i < more; i++)
            buffer_char(&text, '_');
        sn_value *name = builder_take(b, buffer_finish(&text));
        if (failed(name) || !sn_lookup(s->params, name))
            return name;
    }
}

static sn_value *call_name(sn_builder *b, const sn_eqn *eqn, size_t number) {
    sn_value *name = param_of(eqn, "name");
    if (name && name->kind == SN_TEXT)
        return name;
    buffer text = {0};
    buffer_printf(&text, "call_%zu", number);
    return builder_take(b, buffer_finish(&text));
}

static values add_examples(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    if (eqn->prim->control || !(eqn->effects & EFFECT_MODEL))
        return eqn->effects & EFFECT_MODEL ? rebuild(b, eqn, in, add_examples, state)
                                           : emit_copy(b, eqn, in);
    siting *s = state;
    sn_value *request = tree_of(b, eqn->in_shape, in),
             *call = call_name(b, eqn, s->sites.count + 1);
    sn_value *examples = sn_field(request, "examples"),
             *bound = examples ? param_name(s, examples) : NULL;
    sn_value *site = bound ? bound : new_site(b, s, call);
    sn_value *value = s->given ? sn_lookup(s->given, site) : empty_list();
    values_push(b->pool, &s->sites, site);
    if (!bound && value && (sn_length(value) || !s->given))
        request =
            builder_take(b, record_with(request, "examples", add_param(s->top.b, site, value)));
    sn_eqn like = *eqn;
    if (!s->given)
        like.params = builder_take(
            b, record_with(builder_take(b, record_with(eqn->params, "name", call)), "site", site));
    in = leaves_of(b, request, &like.in_shape);
    values types = {eqn->code->types + eqn->out, eqn->out_count};
    return emit_as(b, &like, in,
                   eqn->out_shape ? tree_of(b, eqn->out_shape, types) : values_get(types, 0));
}

static sn_value *sited(sn_ir *ir, sn_value *given) {
    siting s = {.given = given};
    sn_value *failure = open_program(&s.top, ir);
    if (failure)
        return failure;
    sn_builder *b = s.top.b;
    s.params = builder_take(b, sn_ir_params(ir));
    ir = builder_end(b, signature_of(s.top.c), walk(b, s.top.c, s.top.in, add_examples, &s));
    return builder_free(b, builder_take(b, sn_build("(vv)", ir, tuple_of(b, s.sites))));
}

sn_value *with_sites(sn_ir *ir) { return sited(ir, NULL); }

static sn_value *wrong_examples(const sn_value *name, const sn_value *examples) {
    bool sound = is_container(examples) && !is_keyed(examples);
    for (size_t i = 0; sound && i < examples->length; i++)
        sound = sn_length(sn_field(examples->items[i], "role"));
    return sound ? NULL
                 : sn_fail(SN_FAULT_TYPE, "param %s: expected a list of messages, got %s",
                           sn_as_text(name), SHOW(examples));
}

/* Examples may have any shape, so they replace a default unchecked, and the walk retypes it. */
static sn_ir *with_examples_of(sn_ir *ir, sn_value *record, const sn_value *sites) {
    const code *c = code_of(ir);
    sn_value *defaults = empty_list();
    for (size_t i = 0; i < extra_count(c); i++) {
        sn_value *name = c->inputs[c->arg_count + i].name;
        sn_value *value = name && has_item(sites, name) ? sn_lookup(record, name) : NULL;
        defaults = list_append(defaults, retain(value ? value : ir->aux->items[i]));
    }
    if (!failed(defaults))
        defaults = releasing(defaults, sn_tuple(defaults->items, defaults->length));
    ir = releasing(defaults, program_new(c, defaults));
    sn_value *pair = releasing(ir, sited(ir, record));
    return failed(pair) ? pair : releasing(pair, retain(pair->items[0]));
}

sn_ir *sn_ir_with_params(sn_ir *ir, sn_value *record) {
    if (ir->kind != SN_PROGRAM || !(code_of(ir)->effects & EFFECT_MODEL) ||
        record->kind != SN_RECORD)
        return with_defaults(ir, record);
    sn_value *pair = with_sites(ir), *others = retain(failed(pair) ? pair : record);
    for (size_t i = 0; !failed(others) && i < record->length; i++) {
        sn_value *name = record->aux->items[i];
        if (has_item(pair->items[1], name)) {
            sn_value *failure = wrong_examples(name, record->items[i]);
            others = releasing(others, failure ? failure : record_with(others, name->bytes, NULL));
        }
    }
    sn_ir *changed = with_defaults(ir, others);
    if (!failed(changed) && others != record)
        changed = releasing(changed, with_examples_of(changed, record, pair->items[1]));
    return releasing(pair, releasing(others, changed));
}

sn_value *add_example_sites(sn_ir *ir, sited_program *result) {
    sn_value *pair = with_sites(ir);
    if (failed(pair))
        return pair;
    result->ir = retain(pair->items[0]);
    result->sites = retain(pair->items[1]);
    release(pair);
    return NULL;
}

void sited_program_free(sited_program *result) {
    release(result->ir);
    release(result->sites);
    *result = (sited_program){0};
}
