/* Primitives that a host defines, with their flags and rules.
 *
 * A transform cannot call a host's derivative rule itself, since the rule needs the values of a
 * run. It emits a derived primitive, such as "NAME.push", which runs that rule. */
#include "prim/host.h"
#include "ir/ir.h"
#include <stdio.h>
#include <string.h>

/* The rules that have a derived primitive. */
static const sn_rule derivative_rules[] = {SN_RULE_PUSH, SN_RULE_PULL_FWD, SN_RULE_PULL_BWD};

/* The longest ending of a derived primitive's name. */
#define LONGEST_SUFFIX ".pull_fwd"

/* A host primitive and those derived from it, in one block that is never freed. */
typedef struct host_family {
    sn_prim base;
    sn_prim derived[COUNT_OF(derivative_rules)];
    struct host_family *older;
    char names[]; /* The base's name and then the others', each in a slot of the same size. */
} host_family;

/* The list only grows, and only at this end, so it is read without a lock. */
static _Atomic(host_family *) newest_family;

sn_prim *find_host_prim(const char *name) {
    for (host_family *family = newest_family; family != NULL; family = family->older) {
        if (strcmp(family->base.name, name) == 0)
            return &family->base;
        for (size_t i = 0; i < COUNT_OF(derivative_rules); i++) {
            if (strcmp(family->derived[i].name, name) == 0)
                return &family->derived[i];
        }
    }
    return NULL;
}

/* ---- Making one ---- */

static sn_value *type_if_traced(sn_value *leaf, void *unused) {
    (void)unused;
    if (leaf->kind == SN_TRACER)
        return carried_type(leaf);
    return retain(leaf);
}

/* Asks the host's abstract rule, which sees a type in place of each tracer. */
static sn_value *host_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *rule = eqn->prim->rules[SN_RULE_ABSTRACT];
    if (rule == NULL)
        return sn_fail(SN_FAULT_KEY, "it has no abstract rule; set one in abstract_rules");

    sn_value *operands = eqn_tree(eqn, in);
    sn_value *abstract_operands = tree_map(operands, type_if_traced, NULL);
    release(operands);
    sn_value *types = sn_host_call(rule, NULL, abstract_operands, eqn->params);
    release(abstract_operands);
    return types;
}

static void add_family(host_family *family) {
    family->older = newest_family;
    while (!atomic_compare_exchange_weak(&newest_family, &family->older, family)) {
        /* A failed exchange has stored the present newest in `older`. */
    }
}

sn_prim *sn_prim_new(const char *name) {
    size_t slot_size = strlen(name) + sizeof LONGEST_SUFFIX;
    size_t name_count = 1 + COUNT_OF(derivative_rules);
    host_family *family = mem_zeroed(1, sizeof *family + name_count * slot_size);
    if (family == NULL)
        return NULL;

    char *slot = family->names;
    snprintf(slot, slot_size, "%s", name);
    family->base =
        (sn_prim){.name = slot, .effects = EFFECT_HOST, .type = host_type, .role = SN_RULE_IMPL};

    for (size_t i = 0; i < COUNT_OF(derivative_rules); i++) {
        sn_rule rule = derivative_rules[i];
        slot += slot_size;
        snprintf(slot, slot_size, "%s.%s", name, rule_names[rule]);
        family->derived[i] = (sn_prim){
            .name = slot,
            .effects = EFFECT_HOST,
            .type = host_type,
            .base = &family->base,
            .role = rule,
        };
        family->base.derived[rule] = &family->derived[i];
    }

    add_family(family);
    return &family->base;
}

/* ---- Flags ---- */

/* Whether a primitive came from sn_prim_new, and so is neither built in nor derived. */
static bool is_host_base(const sn_prim *prim) { return is_host(prim) && prim->base == NULL; }

/* The rules that compute the result again also act. The backward rule does not. */
static void mark_as_acting(sn_prim *prim) {
    prim->effects |= EFFECT_ACTS;
    if (!is_host_base(prim))
        return;
    prim->derived[SN_RULE_PUSH]->effects |= EFFECT_ACTS;
    prim->derived[SN_RULE_PULL_FWD]->effects |= EFFECT_ACTS;
}

/* A custom function is typed and run as a call of its body, whose effects are its only ones. */
static void make_custom(sn_prim *prim) {
    prim->effects = 0;
    prim->control = CONTROL_CALL;
    prim->shape = call_prim.shape;
    prim->type = call_prim.type;
}

void sn_prim_set_flag(sn_prim *prim, sn_prim_flag flag) {
    bool custom = (flag & SN_PRIM_CUSTOM) != 0;
    if (custom && !is_host_base(prim))
        return;

    prim->flags |= flag;
    if ((flag & SN_PRIM_ACTS) != 0 && is_host(prim))
        mark_as_acting(prim);
    if (custom)
        make_custom(prim);
}

bool sn_prim_has_flag(const sn_prim *prim, sn_prim_flag flag) { return (prim->flags & flag) != 0; }

/* ---- Rules ---- */

sn_value *sn_prim_rule(const sn_prim *prim, sn_rule rule) {
    if (rule >= SN_RULE_COUNT)
        return NULL;
    return prim->rules[rule];
}

sn_value *sn_prim_set_rule(sn_prim *prim, sn_rule rule, sn_value *function) {
    if (failed(function))
        return retain(function);
    if (!is_host_base(prim) || rule >= SN_RULE_COUNT)
        return sn_fail(SN_FAULT_UNSUPPORTED, "the rules of the built-in primitive %s cannot be set",
                       prim->name);
    if (!is_host_function(function))
        return sn_fail(SN_FAULT_TYPE, "a rule must be a function, not %s", SHOW(function));

    replace_value(&prim->rules[rule], retain(function));
    return sn_none();
}

/* ---- Keeping the host's objects alive ---- */

/* A `prepare` rule, whose result the equation holds and never reads. */
static sn_value *ask_keeper(const sn_eqn *eqn) {
    const sn_prim *prim = eqn->prim;
    if (prim->base != NULL)
        prim = prim->base;
    return sn_host_call(prim->keeper, NULL, empty_tuple(), NULL);
}

sn_value *sn_prim_set_keeper(sn_prim *prim, sn_value *function) {
    if (failed(function))
        return retain(function);
    if (!is_host_base(prim))
        return sn_fail(SN_FAULT_UNSUPPORTED, "the built-in primitive %s cannot have a keeper",
                       prim->name);
    if (!is_host_function(function))
        return sn_fail(SN_FAULT_TYPE, "a keeper must be a function, not %s", SHOW(function));

    replace_value(&prim->keeper, retain(function));
    prim->prepare = ask_keeper;
    for (size_t i = 0; i < COUNT_OF(derivative_rules); i++)
        prim->derived[derivative_rules[i]]->prepare = ask_keeper;
    return sn_none();
}
