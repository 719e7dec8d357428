/* What the public interface shows of programs and equations. It shows a variable as a hole with the
 * variable's number and type, and a constant as itself. */
#include "ir/ir.h"
#include "ir/list_tree.h"
#include "value/repr.h"

static sn_value *show_variable(const code *program, size_t variable) {
    return hole_new(variable, program->types[variable]);
}

static sn_value *show_atom(const code *program, atom shown) {
    if (atom_is_constant(shown))
        return retain(atom_constant(program, shown));
    return show_variable(program, (size_t)shown);
}

/* Returns a list of these atoms. */
static sn_value *show_atoms(const code *program, const atom *atoms, size_t count) {
    sn_value *list = empty_list();
    for (size_t i = 0; i < count; i++)
        list = list_append(list, show_atom(program, atoms[i]));
    return list;
}

/* ---- Programs ---- */

/* Returns the tuple ("arg1", "arg2", ...), for a program whose arguments have no names. */
static sn_value *numbered_names(size_t count) {
    sn_value *names = empty_list();
    for (size_t i = 0; i < count; i++) {
        buffer name = {0};
        buffer_printf(&name, "arg%zu", i + 1);
        names = list_append(names, buffer_finish(&name));
    }
    return list_to_tuple(names);
}

sn_value *sn_ir_names(sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;

    const code *program = code_of(ir);
    if (program->names == NULL)
        return numbered_names(program->in_shape->length);
    return retain(program->names);
}

sn_value *sn_ir_inputs(sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;

    const code *program = code_of(ir);
    sn_value *leaves = empty_list();
    for (size_t i = 0; i < program->arg_count; i++) {
        const program_input *leaf = &program->inputs[i];
        if (leaf->fixed != NULL)
            leaves = list_append(leaves, retain(leaf->fixed));
        else
            leaves = list_append(leaves, show_variable(program, leaf->var));
    }
    return list_to_tree(leaves, program->in_shape);
}

sn_value *sn_ir_outputs(sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;

    const code *program = code_of(ir);
    sn_value *outputs = show_atoms(program, program->outputs, program->output_count);
    return list_to_tree(outputs, program->out_shape);
}

sn_value *sn_ir_flat(sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;

    const code *program = code_of(ir);
    sn_value *inputs = empty_list();
    sn_value *names = empty_list();
    for (size_t i = 0; i < program->input_count; i++) {
        const program_input *shown = &program->inputs[i];
        inputs = list_append(inputs, show_variable(program, shown->var));
        if (shown->name != NULL)
            names = list_append(names, retain(shown->name));
        else
            names = list_append(names, sn_none());
    }
    sn_value *outputs = show_atoms(program, program->outputs, program->output_count);
    return sn_build("(ooo)", inputs, names, outputs);
}

sn_value *sn_ir_extras(sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;
    return retain(program_defaults(ir));
}

sn_ir *sn_ir_with_extras(sn_ir *ir, sn_value *extras) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;
    if (failed(extras))
        return retain(extras);

    const code *program = code_of(ir);
    if (extras->kind != SN_TUPLE || extras->length != extra_count(program))
        return sn_fail(SN_FAULT_VALUE, "expected a tuple of %zu values, got %s",
                       extra_count(program), SHOW(extras));
    for (size_t i = 0; i < extras->length; i++) {
        sn_type *wanted = input_type(program, program->arg_count + i);
        if (!type_fits(wanted, sn_type_of(extras->items[i])))
            return sn_fail(SN_FAULT_TYPE, "[%zu]: expected %s, got %s", i, SHOW(wanted),
                           SHOW(extras->items[i]));
    }
    return program_new(program, extras);
}

size_t sn_ir_size(const sn_ir *ir) {
    if (ir->kind != SN_PROGRAM)
        return 0;
    return code_of(ir)->eqn_count;
}

const sn_eqn *sn_ir_eqn(const sn_ir *ir, size_t index) {
    if (index >= sn_ir_size(ir))
        return NULL;
    return &code_of(ir)->eqns[index];
}

/* ---- Equations ---- */

sn_prim *sn_eqn_prim(const sn_eqn *eqn) { return eqn->prim; }

sn_value *sn_eqn_inputs(const sn_eqn *eqn) {
    sn_value *own = show_atoms(eqn->code, eqn->in, eqn->own_count);
    return list_to_tree(own, eqn->in_shape);
}

sn_value *sn_eqn_operands(const sn_eqn *eqn) {
    return show_atoms(eqn->code, eqn->in, eqn->in_count);
}

sn_value *sn_eqn_outputs(const sn_eqn *eqn) {
    if (eqn->out_shape == NULL)
        return show_variable(eqn->code, eqn->out);

    sn_value *results = empty_list();
    for (size_t i = 0; i < eqn->out_count; i++)
        results = list_append(results, show_variable(eqn->code, eqn->out + i));
    return list_to_tree(results, eqn->out_shape);
}

sn_value *sn_eqn_arguments(const sn_eqn *eqn, sn_value *operands) {
    if (failed(operands))
        return retain(operands);
    if (!is_container(operands) || operands->length != eqn->in_count)
        return sn_fail(SN_FAULT_VALUE, "%s takes %u operands, not %s", eqn->prim->name,
                       eqn->in_count, SHOW(operands));

    sn_value *tree = eqn_tree(eqn, operands->items);
    sn_value *params = closed_params(eqn, operands->items);
    return sn_build("(oo)", tree, params);
}

sn_value *sn_eqn_params(const sn_eqn *eqn) { return retain(eqn->params); }

sn_value *sn_eqn_tags(const sn_eqn *eqn) {
    if (eqn->tags == NULL)
        return empty_tuple();
    return retain(eqn->tags);
}

sn_value *sn_eqn_source(const sn_eqn *eqn) { return source_text(eqn->file, eqn->line); }
