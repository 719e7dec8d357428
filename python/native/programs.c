/* The functions of _core that look into programs and equations, and read and write programs. */
#include "programs.h"
#include "binding.h"
#include "handle.h"
#include <string.h>

/* ---- Programs ---- */

/* The places in what sn_ir_flat gives. */
typedef enum { FLAT_INPUTS, FLAT_PARAM_NAMES, FLAT_OUTPUTS } flat_part;

static sn_value *part_of_flat_program(sn_ir *ir, flat_part part) {
    sn_value *flat = sn_ir_flat(ir);
    if (sn_failed(flat))
        return flat;

    sn_value *wanted = sn_retain(sn_item(flat, part));
    sn_release(flat);
    return wanted;
}

static sn_value *ir_flat_inputs(sn_ir *ir) { return part_of_flat_program(ir, FLAT_INPUTS); }

static sn_value *ir_flat_param_names(sn_ir *ir) {
    return part_of_flat_program(ir, FLAT_PARAM_NAMES);
}

static sn_value *ir_flat_outputs(sn_ir *ir) { return part_of_flat_program(ir, FLAT_OUTPUTS); }

static sn_value *ir_size(sn_ir *ir) { return sn_int((int64_t)sn_ir_size(ir)); }

static sn_value *ir_equation(sn_ir *ir, sn_value *index) {
    return equation_with_owner(sn_ir_eqn(ir, (size_t)sn_as_int(index)));
}

static bool is_model_or_tool(const sn_prim *prim) {
    const char *name = sn_prim_name(prim);
    return strcmp(name, "lm_call") == 0 || strcmp(name, "embed") == 0 ||
           sn_prim_has_flag(prim, SN_PRIM_TOOL);
}

static bool holds_call(const sn_value *value);

static bool program_holds_call(const sn_ir *ir) {
    bool found = false;
    for (size_t i = 0; i < sn_ir_size(ir) && !found; i++) {
        const sn_eqn *eqn = sn_ir_eqn(ir, i);
        sn_value *params = sn_eqn_params(eqn);
        found = is_model_or_tool(sn_eqn_prim(eqn)) || holds_call(params);
        sn_release(params);
    }
    return found;
}

/* Whether a program, or one among an equation's params, calls a model or a tool. */
static bool holds_call(const sn_value *value) {
    sn_kind kind = sn_kind_of(value);
    if (kind == SN_PROGRAM)
        return program_holds_call(value);
    if (kind != SN_RECORD && kind != SN_LIST && kind != SN_TUPLE)
        return false;
    for (size_t i = 0; i < sn_length(value); i++) {
        if (holds_call(sn_item(value, i)))
            return true;
    }
    return false;
}

static sn_value *ir_makes_calls(sn_ir *ir) { return sn_bool(holds_call(ir)); }

static sn_value *ir_parse(sn_value *text) {
    return sn_ir_parse(sn_as_text(text), sn_length(text), NULL);
}

static sn_value *ir_save(sn_ir *ir, sn_value *path) { return sn_ir_save(ir, sn_as_text(path)); }

static sn_value *ir_load(sn_value *path) { return sn_ir_load(sn_as_text(path)); }

/* ---- Equations. Each `eqn` is a reference to an sn_eqn. ---- */

sn_value *equation_with_owner(const sn_eqn *eqn) {
    sn_value *reference = reference_new(eqn);
    sn_value *owner = sn_eqn_owner(eqn);
    return sn_build("(oo)", reference, owner);
}

static sn_value *eqn_prim(sn_value *eqn) {
    return reference_new(sn_eqn_prim(reference_target(eqn)));
}

static sn_value *eqn_inputs(sn_value *eqn) { return sn_eqn_inputs(reference_target(eqn)); }

static sn_value *eqn_operands(sn_value *eqn) { return sn_eqn_operands(reference_target(eqn)); }

static sn_value *eqn_outputs(sn_value *eqn) { return sn_eqn_outputs(reference_target(eqn)); }

static sn_value *eqn_params(sn_value *eqn) { return sn_eqn_params(reference_target(eqn)); }

static bool holds_program(const sn_value *tree) {
    for (size_t i = 0; sn_item(tree, i) != NULL; i++) {
        if (holds_program(sn_item(tree, i)))
            return true;
    }
    return sn_kind_of(tree) == SN_PROGRAM;
}

static sn_value *eqn_has_sub_programs(sn_value *eqn) {
    sn_value *params = sn_eqn_params(reference_target(eqn));
    bool found = holds_program(params);
    sn_release(params);
    return sn_bool(found);
}

static sn_value *eqn_tags(sn_value *eqn) { return sn_eqn_tags(reference_target(eqn)); }

static sn_value *eqn_source(sn_value *eqn) { return sn_eqn_source(reference_target(eqn)); }

static sn_value *eqn_arguments(sn_value *eqn, sn_value *operands) {
    return sn_eqn_arguments(reference_target(eqn), operands);
}

const binding program_bindings[] = {
    {BIND_AS("ir_names", sn_ir_names)},
    {BIND_AS("ir_inputs", sn_ir_inputs)},
    {BIND_AS("ir_outputs", sn_ir_outputs)},
    {BIND_AS("ir_params", sn_ir_params)},
    {BIND_AS("ir_ranges", sn_ir_ranges)},
    {BIND_AS("ir_with_params", sn_ir_with_params)},
    {BIND(ir_flat_inputs)},
    {BIND(ir_flat_param_names)},
    {BIND(ir_flat_outputs)},
    {BIND_AS("ir_extras", sn_ir_extras)},
    {BIND_AS("ir_with_extras", sn_ir_with_extras)},
    {BIND(ir_size)},
    {BIND(ir_equation)},
    {BIND_AS("ir_verify", sn_ir_verify)},
    {BIND_AS("ir_print", sn_ir_print)},
    {BIND_AS("ir_serialize", sn_ir_serialize)},
    {BIND_AS("ir_dot", sn_ir_dot)},
    {BIND(ir_makes_calls)},
    {BIND(ir_parse)},
    {BIND(ir_save)},
    {BIND(ir_load)},
    {BIND(eqn_prim)},
    {BIND(eqn_inputs)},
    {BIND(eqn_operands)},
    {BIND(eqn_outputs)},
    {BIND(eqn_params)},
    {BIND(eqn_has_sub_programs)},
    {BIND(eqn_tags)},
    {BIND(eqn_source)},
    {BIND(eqn_arguments)},
    {0},
};
