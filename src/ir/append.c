/* Adding a checked equation to a draft. Every traced or copied equation passes through here, so it
 * allocates only the tracers and their sequence, apart from the growth of the draft's arrays. */
#include "ir/builder_internal.h"

/* The atoms of so many operands fit on the stack, which is enough for nearly every equation. */
enum { FEW_OPERANDS = 8 };

/* The rules of a pure primitive are pure too. */
static bool is_pure(const sn_prim *prim) {
    if (prim->base != NULL)
        prim = prim->base;
    return (prim->flags & SN_PRIM_PURE) != 0;
}

/* Sets an equation's effects from those of its primitive and its sub-programs. */
static void set_effects(sn_eqn *eqn) {
    unsigned effects = eqn->prim->effects;
    /* A custom function has no effect of its own, but its batch rule is host code. */
    if (eqn->prim->rules[SN_RULE_BATCH] != NULL)
        effects |= EFFECT_HOST;
    eqn->effects = (uint8_t)effects;
    eqn->ordered = eqn->effects;
    if (eqn->overlaps || is_pure(eqn->prim))
        eqn->ordered = 0;

    for (size_t i = 0; i < sub_count(eqn); i++) {
        const code *sub = code_of(sub_of(eqn, i));
        eqn->effects |= sub->effects;
        eqn->ordered |= sub->ordered;
    }
}

/* Raises the draft's nesting above that of an equation's sub-programs. The limit on it lets any
 * function recurse over sub-programs. */
static void note_nesting(sn_builder *builder, const sn_eqn *eqn) {
    for (size_t i = 0; i < sub_count(eqn); i++) {
        size_t nesting = code_of(sub_of(eqn, i))->nesting + 1;
        if (nesting > SN_MAX_NESTING) {
            builder_take(builder, sn_fail(SN_FAULT_VALUE, "programs may be nested at most %d deep",
                                          SN_MAX_NESTING));
            return;
        }
        builder->draft->nesting = max_size(builder->draft->nesting, nesting);
    }
}

/* Writes an atom for each operand past the end of the draft's operands, and leaves it to the caller
 * to count them. Returns false if the build has failed. */
static bool write_operands(sn_builder *builder, values in) {
    /* Making an atom may emit a pack equation with operands of its own, so the atoms are gathered
     * before any is written. */
    atom few_atoms[FEW_OPERANDS];
    atom *atoms = few_atoms;
    if (in.count > FEW_OPERANDS)
        atoms = pool_alloc(builder->pool, in.count, sizeof(atom));
    if (atoms == NULL || !can_build(builder))
        return false;
    for (size_t i = 0; i < in.count; i++) {
        atoms[i] = builder_atom_of(builder, in.items[i]);
        if (!can_build(builder))
            return false;
    }

    code *draft = builder->draft;
    size_t start = builder->operand_count;
    if (!builder_reserve(builder, (void *)&draft->operands, &builder->capacity.operands,
                         start + in.count, sizeof(atom)))
        return false;
    for (size_t i = 0; i < in.count; i++)
        draft->operands[start + i] = atoms[i];
    return true;
}

static values add_results(sn_builder *builder, sn_value *const *types, size_t count) {
    values results = values_repeat(builder->pool, NULL, count);
    for (size_t i = 0; i < results.count; i++)
        results.items[i] = builder_add_variable(builder, sn_type_of(types[i]));
    return results;
}

/* Adds a copy of `pattern` whose results start at the variable `first_result`. The draft has room.
 */
static void store_equation(sn_builder *builder, const sn_eqn *pattern, size_t first_result) {
    code *draft = builder->draft;
    sn_eqn *eqn = &draft->eqns[draft->eqn_count];
    draft->eqn_count++;

    *eqn = *pattern;
    eqn->out = (uint32_t)first_result;
    eqn->tags = builder->location.tags;
    eqn->file = builder->location.file;
    eqn->line = builder->location.line;
    set_effects(eqn);
    eqn_retain_values(eqn);
}

values builder_append_equation(sn_builder *builder, const sn_eqn *pattern, values in,
                               sn_value *const *types) {
    if (!write_operands(builder, in))
        return (values){0};
    note_nesting(builder, pattern);

    code *draft = builder->draft;
    if (!builder_reserve(builder, (void *)&draft->eqns, &builder->capacity.eqns, draft->eqn_count,
                         sizeof(sn_eqn)))
        return (values){0};
    size_t first_result = draft->var_count;
    values results = add_results(builder, types, pattern->out_count);
    if (!can_build(builder))
        return (values){0};

    /* A user's trace may go on after a failure, so nothing is counted until nothing can fail. */
    store_equation(builder, pattern, first_result);
    builder->operand_count += in.count;
    return results;
}
