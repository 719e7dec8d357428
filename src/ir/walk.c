/* The walker, and the steps that open a program or a sub-program for it. */
#include "ir/builder_internal.h"

/* Returns the new value of each of these atoms. `variables` has one for each variable so far. */
static values look_up_atoms(sn_builder *builder, const code *program, values variables,
                            const atom *atoms, size_t count) {
    values found = values_repeat(builder->pool, NULL, count);
    for (size_t i = 0; i < found.count; i++) {
        if (atom_is_constant(atoms[i]))
            found.items[i] = atom_constant(program, atoms[i]);
        else
            found.items[i] = values_get(variables, (size_t)atoms[i]);
    }
    return found;
}

/* Returns the builder's location, whose values the pool keeps alive after the builder moves on. */
static builder_location save_location(sn_builder *builder) {
    builder_location saved = builder->location;
    builder_take(builder, retain(saved.file));
    builder_take(builder, retain(saved.tags));
    return saved;
}

values walk(sn_builder *builder, const code *program, values inputs, eqn_handler handle,
            void *state) {
    builder_location outer = save_location(builder);
    values variables = values_repeat(builder->pool, NULL, program->var_count);
    for (size_t i = 0; i < program->input_count; i++)
        values_set(variables, program->inputs[i].var, values_get(inputs, i));

    for (size_t i = 0; i < program->eqn_count && build_failure(builder) == NULL; i++) {
        const sn_eqn *eqn = &program->eqns[i];
        values operands = look_up_atoms(builder, program, variables, eqn->in, eqn->in_count);
        builder_locate_at(builder, eqn);
        if (build_failure(builder) != NULL)
            break;

        values results = handle(builder, eqn, operands, state);
        for (size_t j = 0; j < eqn->out_count; j++)
            values_set(variables, eqn->out + j, values_get(results, j));
    }
    if (build_failure(builder) != NULL)
        return (values){0};

    sn_builder_locate(builder, outer.file, outer.line, outer.tags);
    return look_up_atoms(builder, program, variables, program->outputs, program->output_count);
}

values copy_equation(sn_builder *builder, const sn_eqn *eqn, values in, void *unused) {
    (void)unused;
    return emit_copy(builder, eqn, in);
}

/* ---- Opening ---- */

values sub_extras(const sn_eqn *eqn, size_t sub, values in) {
    size_t start = extras_start(eqn, sub);
    size_t count = extra_count(code_of(sub_of(eqn, sub)));
    return values_slice(in, start, start + count);
}

opened_program open_sub(sn_builder *builder, const sn_eqn *eqn, size_t sub, values in) {
    const code *program = code_of(sub_of(eqn, sub));
    sn_builder *child = builder_child(builder);

    values args = {0};
    for (size_t i = 0; i < program->arg_count; i++)
        values_push(builder->pool, &args, add_input(child, input_type(program, i)));
    values inputs = values_concat(builder->pool, args, sub_extras(eqn, sub, in));
    return (opened_program){.builder = child, .code = program, .args = args, .inputs = inputs};
}

static opened_program open_with_builder(sn_builder *builder, sn_ir *ir) {
    const code *program = code_of(ir);
    values args = inputs_like(builder, program);
    values inputs = values_concat(builder->pool, args, extras_of(builder, ir));
    return (opened_program){.builder = builder, .code = program, .args = args, .inputs = inputs};
}

sn_value *open_program(opened_program *whole, sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;
    sn_builder *builder = sn_builder_new();
    if (builder == NULL)
        return out_of_memory();

    *whole = open_with_builder(builder, ir);
    return NULL;
}

/* ---- Rewriting ---- */

sn_ir *walk_to_end(const opened_program *old, eqn_handler handle, void *state) {
    values outputs = walk(old->builder, old->code, old->inputs, handle, state);
    return builder_end(old->builder, signature_of(old->code), outputs);
}

values rebuild(sn_builder *builder, const sn_eqn *eqn, values in, eqn_handler handle, void *state) {
    if (eqn->prim->control == CONTROL_NONE)
        return emit_copy(builder, eqn, in);

    values subs = {0};
    for (size_t i = 0; i < sub_count(eqn); i++) {
        opened_program sub = open_sub(builder, eqn, i, in);
        values_push(builder->pool, &subs, walk_to_end(&sub, handle, state));
    }
    values own = values_slice(in, 0, eqn->own_count);
    return emit_control(builder, eqn, own, subs, carry_count(eqn));
}

sn_ir *rewrite(sn_ir *ir, eqn_handler handle, void *state) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;
    sn_builder *builder = sn_builder_new();
    if (builder == NULL)
        return out_of_memory();

    opened_program whole = open_with_builder(builder, ir);
    sn_ir *rewritten = walk_to_end(&whole, handle, state);
    return builder_free(builder, rewritten);
}
