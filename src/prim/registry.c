/* Primitives by name, and the host's own with their rules. */
#include "ir/text/text.h"
#include "prim/prim.h"
#include <string.h>

static sn_prim *const structural_prims[] = {
    &call_prim,      &once_prim,   &attempt_prim, &switch_prim,     &while_prim,
    &scan_prim,      &map_prim,    &pack_prim,    &unpack_prim,     &join_prim,
    &join_rows_prim, &spread_prim, &steer_prim,   &count_rows_prim, &fill_rows_prim,
    &last_row_prim,  NULL};

static sn_prim *const *const families[] = {text_prims,   model_prims, structural_prims,
                                           marker_prims, list_prims,  number_prims};

/* A host primitive, with one derived from it for each rule that a transform calls. */
typedef struct host_prim {
    sn_prim prims[SN_RULE_COUNT];
    struct host_prim *older;
    char names[];
} host_prim;

static _Atomic(host_prim *) newest;

static sn_prim *find_built_in(const char *name) {
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        for (sn_prim *const *prim = families[i]; *prim; prim++)
            if (!strcmp((*prim)->name, name))
                return *prim;
    return NULL;
}

sn_prim *sn_prim_find(const char *name) {
    bool marked = !strncmp(name, HOST_MARK, sizeof HOST_MARK - 1);
    sn_prim *prim = marked ? NULL : find_built_in(name);
    name += marked ? sizeof HOST_MARK - 1 : 0;
    for (host_prim *host = newest; host && !prim; host = host->older)
        for (sn_rule rule = 0; rule < SN_RULE_COUNT; rule++)
            if (host->prims[rule].name && !strcmp(host->prims[rule].name, name))
                prim = &host->prims[rule];
    return prim;
}

static sn_value *type_if_traced(sn_value *leaf, void *unused) {
    (void)unused;
    return leaf->kind == SN_TRACER ? leaf->aux : retain(leaf);
}

static sn_value *host_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *rule = eqn->prim->rules[SN_RULE_ABSTRACT];
    if (!rule)
        return sn_fail(SN_FAULT_KEY, "it has no abstract rule; set one in abstract_rules");
    sn_value *tree = eqn_tree(eqn, in),
             *types = releasing(tree, tree_map(tree, type_if_traced, NULL));
    return releasing(types, sn_host_call(rule, NULL, types, eqn->params));
}

sn_prim *sn_prim_new(const char *name) {
    size_t room = strlen(name) + sizeof ".pull_fwd";
    host_prim *host = mem_zeroed(1, sizeof *host + SN_RULE_COUNT * room);
    if (!host)
        return NULL;
    sn_prim *base = host->prims;
    for (sn_rule rule = 0; rule < SN_RULE_COUNT; rule += rule ? 1 : SN_RULE_PUSH) {
        char *own = host->names + rule * room, *end = stpcpy(own, name);
        host->prims[rule] = (sn_prim){own, EFFECT_HOST, .type = host_type,
                                      .base = rule ? base : NULL, .role = rule};
        if (rule) {
            stpcpy(stpcpy(end, "."), rule_names[rule]);
            base->derived[rule] = &host->prims[rule];
        }
    }
    host->older = newest;
    while (!atomic_compare_exchange_weak(&newest, &host->older, host)) {
    }
    return base;
}

const char *sn_prim_name(const sn_prim *prim) { return prim->name; }
bool sn_prim_has_flag(const sn_prim *prim, sn_prim_flag flag) { return prim->flags & flag; }

void sn_prim_set_flag(sn_prim *prim, sn_prim_flag flag) {
    if (flag & SN_PRIM_CUSTOM && (!is_host(prim) || prim->base))
        return;
    prim->flags |= flag;
    for (sn_rule rule = 0; flag & SN_PRIM_ACTS && is_host(prim) && rule < SN_RULE_PULL_BWD; rule++)
        (prim->derived[rule] ? prim->derived[rule] : prim)->effects |= EFFECT_ACTS;
    if (flag & SN_PRIM_CUSTOM) {
        prim->effects = 0;
        prim->control = CONTROL_CALL;
        prim->shape = call_prim.shape;
        prim->type = call_prim.type;
    }
}

sn_value *sn_prim_rule(const sn_prim *prim, sn_rule rule) {
    return rule < SN_RULE_COUNT ? prim->rules[rule] : NULL;
}

sn_value *sn_prim_set_rule(sn_prim *prim, sn_rule rule, sn_value *function) {
    if (failed(function))
        return retain(function);
    if (!is_host(prim) || prim->base || rule >= SN_RULE_COUNT)
        return sn_fail(SN_FAULT_UNSUPPORTED, "the rules of the built-in primitive %s cannot be set",
                       prim->name);
    if (function->kind != SN_HOST || !class_of(function)->call)
        return sn_fail(SN_FAULT_TYPE, "a rule must be a function, not %s", SHOW(function));
    sn_value *old = prim->rules[rule];
    prim->rules[rule] = retain(function);
    return releasing(old, sn_none());
}

sn_value *sn_compute(sn_prim *prim, sn_value *tree, sn_value *params) {
    if (!prim->eval || prim->effects & EFFECT_MODEL)
        return NULL;
    if (tree->holds & HOLDS_TRACER)
        return sn_fail(SN_FAULT_TYPE, "%s: a traced value is used outside the trace that made it",
                       prim->name);
    sn_ir *ir = sn_ir_of(prim, tree, params);
    if (failed(ir))
        return ir;
    const code *c = code_of(ir);
    sn_value *const *in = c->constants; /* its operands, and nothing else */
    if (tree->holds & HOLDS_FAILURE && !prim->takes_failed_rows)
        return releasing(ir, retain(first_failure(tree)));
    if (prim->takes_first && c->constant_count)
        retain(in[0]);
    return releasing(ir, prim->eval(c->eqns, in));
}
