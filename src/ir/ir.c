/* Finished programs: their lifetime, their arguments, and what the public interface shows. */
#include "ir/draft.h"
#include <stdlib.h>
#include <string.h>

const char *const rule_names[] = {"impl", "abstract", "batch", "push", "pull_fwd", "pull_bwd"};

static void eqn_clear(sn_eqn *eqn) {
    sn_value *owned[] = {eqn->in_shape, eqn->out_shape, eqn->params, eqn->prepared,
                         eqn->subs,     eqn->tags,      eqn->file};
    for (size_t i = 0; i < sizeof owned / sizeof(void *); i++)
        release(owned[i]);
}

void code_release(code *c) {
    if (atomic_fetch_sub(&c->refs, 1) != 1)
        return;
    for (size_t i = 0; i < c->eqn_count; i++)
        eqn_clear(&c->eqns[i]);
    for (size_t i = 0; i < c->input_count; i++) {
        release(c->inputs[i].fixed);
        release(c->inputs[i].name);
    }
    for (size_t i = 0; i < c->constant_count; i++)
        release(c->constants[i]);
    release(c->names);
    release(c->in_shape);
    release(c->out_shape);
    void *blocks[] = {c->eqns,          c->inputs, c->outputs,
                      (void *)c->types, c->uses,   (void *)c->constants,
                      c->operands,      c};
    for (size_t i = 0; i < sizeof blocks / sizeof(void *); i++)
        mem_free(blocks[i]);
}

static void release_object(void *c) { code_release(c); }
static const sn_host_class code_class = {"program", release_object};

sn_value *sn_eqn_owner(const sn_eqn *eqn) {
    atomic_fetch_add(&((code *)eqn->code)->refs, 1);
    return sn_host(&code_class, (code *)eqn->code);
}

sn_ir *program_new(const code *c, sn_value *defaults) {
    if (failed(defaults))
        return retain(defaults);
    atomic_fetch_add(&((code *)c)->refs, 1);
    sn_ir *ir = boxed_new(SN_PROGRAM, &code_class, (code *)c);
    if (!failed(ir)) {
        ir->aux = retain(defaults);
        ir->holds |= defaults->holds & HOLDS_TRACER;
    }
    return ir;
}

sn_value *not_a_program(sn_value *value) {
    if (value && value->kind == SN_PROGRAM)
        return NULL;
    return failed(value) ? retain(value)
                         : sn_fail(SN_FAULT_TYPE, "expected a program, got %s", SHOW(value));
}

/* ---- Equations ---- */

size_t extras_start(const sn_eqn *eqn, size_t sub) {
    size_t start = eqn->own_count;
    for (size_t i = 0; i < sub; i++)
        start += extra_count(code_of(sub_of(eqn, i)));
    return start;
}

sn_value *eqn_tree(const sn_eqn *eqn, sn_value *const *in) {
    return eqn->in_shape ? shape_fill(eqn->in_shape, in) : sn_tuple(in, eqn->own_count);
}

static sn_value *next_sub(sn_value *leaf, void *cursor) {
    return retain(leaf->kind == SN_PROGRAM ? *(*(sn_value *const **)cursor)++ : leaf);
}

sn_value *params_with_subs(sn_value *params, sn_value *const *subs) {
    return tree_map(params, next_sub, (void *)&subs);
}

static sn_value *close_sub(sn_value *leaf, void *cursor) {
    if (leaf->kind != SN_PROGRAM)
        return retain(leaf);
    sn_value *const **next = cursor;
    sn_value *defaults = sn_tuple(*next, extra_count(code_of(leaf)));
    *next += extra_count(code_of(leaf));
    return releasing(defaults, program_new(code_of(leaf), defaults));
}

sn_value *closed_params(const sn_eqn *eqn, sn_value *const *in) {
    if (eqn->in_count == eqn->own_count)
        return retain(eqn->params);
    sn_value *const *next = in + eqn->own_count;
    return tree_map(eqn->params, close_sub, (void *)&next);
}

sn_value *source_text(const sn_value *file, int line) {
    if (!file)
        return sn_none();
    buffer text = {0};
    buffer_printf(&text, "%s:%d", file->bytes, line);
    return buffer_finish(&text);
}

sn_value *failure_at(sn_value *failure, const sn_eqn *eqn) {
    sn_value *source = sn_eqn_source(eqn);
    return releasing(source, failure_located(failure, source));
}

sn_value *wrong_count(const sn_eqn *eqn, size_t count) {
    if (eqn->in_count == count)
        return NULL;
    return sn_fail(SN_FAULT_TYPE, "expected %zu operands, got %u", count, eqn->in_count);
}

/* ---- Arguments ---- */

sn_value *failure_in_arguments(sn_value *failure, const code *c) {
    if (!failed(failure) || failure->bytes[0] != '[')
        return failure_prefixed(failure, "the arguments");
    char *rest;
    size_t index = strtoul(failure->bytes + 1, &rest, 10);
    const sn_value *name = sn_item(c->names, index);
    sn_value *named = name ? sn_fail(failure->detail, "argument %s%s", name->bytes, rest + 1)
                           : sn_fail(failure->detail, "argument %zu%s", index + 1, rest + 1);
    return releasing(failure, named);
}

static bool is_all_feedback(const code *c, const sn_value *shape) {
    for (size_t i = 0; is_container(shape) && i < shape->length; i++)
        if (!is_all_feedback(c, shape->items[i]))
            return false;
    return shape->kind != SN_HOLE ||
           type_is(input_type(c, (size_t)shape->integer), SN_TYPE_FEEDBACK);
}

/* One note, or none, may stand for a whole tree of feedback. */
static sn_value *match_argument(const code *c, const sn_value *shape, sn_value *tree,
                                sn_value **leaves) {
    bool nested =
        shape->kind == SN_TUPLE && tree->kind == SN_TUPLE && shape->length == tree->length;
    if (!nested)
        return shape_match(shape, tree, leaves,
                           shape_size(shape) && is_all_feedback(c, shape) ? is_whole_feedback
                                                                          : NULL);
    for (size_t i = 0; i < shape->length; i++) {
        sn_value *outcome = match_argument(c, shape->items[i], tree->items[i], leaves);
        if (failed(outcome))
            return failure_in_item(outcome, shape, i);
    }
    return sn_none();
}

sn_value *argument_leaves(const code *c, sn_value *args) {
    if (failed(args))
        return retain(args);
    if (args->kind != SN_TUPLE)
        return sn_fail(SN_FAULT_TYPE, "the arguments must be a tuple, not %s", SHOW(args));
    if (args->length != c->in_shape->length)
        return sn_fail(SN_FAULT_VALUE, "the program takes %zu argument%s, not %zu",
                       c->in_shape->length, c->in_shape->length == 1 ? "" : "s", args->length);
    sn_value *leaves = container_new(NULL, c->arg_count);
    sn_value *outcome =
        leaves ? match_argument(c, c->in_shape, args, leaves->items) : out_of_memory();
    for (size_t i = 0; leaves && i < leaves->length; i++)
        leaves->items[i] = leaves->items[i] ? retain(leaves->items[i]) : sn_none();
    return failed(outcome) ? releasing(leaves, failure_in_arguments(outcome, c))
                           : container_seal(leaves);
}

sn_value *program_arguments(sn_ir *ir, sn_value *args) {
    sn_value *failure = not_a_program(ir);
    if (failure)
        return failure;
    if (ir->holds & HOLDS_TRACER)
        return sn_fail(SN_FAULT_TYPE, "this program closes over a traced value, so it runs only "
                                      "inside the trace that made it");
    const code *c = code_of(ir);
    sn_value *leaves = argument_leaves(c, args);
    sn_value *in = failed(leaves) ? retain(leaves) : container_new(NULL, c->input_count);
    for (size_t i = 0; in && !failed(in) && i < c->input_count; i++) {
        if (i >= c->arg_count)
            in->items[i] = retain(ir->aux->items[i - c->arg_count]);
        else if (c->inputs[i].fixed && !(failure = check_input_fits(c, i, leaves->items[i])))
            in->items[i] = retain(leaves->items[i]);
        else if (!failure && failed(in->items[i] = type_admit(input_type(c, i), leaves->items[i])))
            failure = failure_at_hole(retain(in->items[i]), c->in_shape, i);
        if (failure)
            in = releasing(in, failure->detail == SN_FAULT_HOST ? failure
                                                                : failure_in_arguments(failure, c));
    }
    return releasing(leaves, failed(in) ? in : container_seal(in));
}

/* ---- What the public interface shows ---- */

static sn_value *shown_atom(const code *c, atom a) {
    return a < 0 ? retain(c->constants[~a]) : hole_new((size_t)a, c->types[a]);
}

/* Takes a list of leaves. A NULL `shape` stands for a flat tuple. */
static sn_value *shown_tree(sn_value *shape, sn_value *leaves) {
    if (failed(leaves))
        return leaves;
    return releasing(leaves, shape ? shape_fill(shape, leaves->items)
                                   : sn_tuple(leaves->items, leaves->length));
}

static sn_value *atom_list(const code *c, const atom *atoms, size_t count) {
    sn_value *leaves = empty_list();
    for (size_t i = 0; i < count; i++)
        leaves = list_append(leaves, shown_atom(c, atoms[i]));
    return leaves;
}

sn_value *sn_ir_names(sn_ir *ir) {
    sn_value *names = not_a_program(ir);
    if (names || code_of(ir)->names)
        return names ? names : retain(code_of(ir)->names);
    names = empty_list();
    for (size_t i = 0; i < code_of(ir)->in_shape->length; i++) {
        buffer name = {0};
        buffer_printf(&name, "arg%zu", i + 1);
        names = list_append(names, buffer_finish(&name));
    }
    return shown_tree(NULL, names);
}

sn_value *sn_ir_inputs(sn_ir *ir) {
    sn_value *leaves = not_a_program(ir);
    if (leaves)
        return leaves;
    const code *c = code_of(ir);
    leaves = empty_list();
    for (const input *in = c->inputs; in && in < c->inputs + c->arg_count; in++)
        leaves = list_append(leaves, in->fixed ? retain(in->fixed) : shown_atom(c, (atom)in->var));
    return shown_tree(c->in_shape, leaves);
}

sn_value *sn_ir_outputs(sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    const code *c = failure ? NULL : code_of(ir);
    return c ? shown_tree(c->out_shape, atom_list(c, c->outputs, c->output_count)) : failure;
}

sn_value *sn_ir_params(sn_ir *ir) {
    sn_value *names = not_a_program(ir), *defaults = empty_list();
    if (names)
        return names;
    const code *c = code_of(ir);
    names = empty_list();
    for (size_t i = 0; i < extra_count(c); i++) {
        if (c->inputs[c->arg_count + i].name) {
            names = list_append(names, retain(c->inputs[c->arg_count + i].name));
            defaults = list_append(defaults, retain(ir->aux->items[i]));
        }
    }
    return record_of(names, defaults);
}

static sn_value *unknown_param(sn_ir *ir, sn_value *record) {
    sn_value *known = sn_ir_params(ir), *failure = failed(known) ? retain(known) : NULL;
    if (!failure && record->kind != SN_RECORD)
        failure =
            failed(record) ? retain(record) : sn_fail(SN_FAULT_TYPE, "params must be a record");
    for (size_t i = 0; !failure && i < record->length; i++)
        if (!sn_lookup(known, record->aux->items[i]))
            failure =
                sn_fail(SN_FAULT_KEY, "the program has no param %s; it has %s",
                        SHOW(record->aux->items[i]), known->length ? SHOW(known->aux) : "none");
    return releasing(known, failure);
}

sn_ir *with_defaults(sn_ir *ir, sn_value *record) {
    sn_value *defaults = unknown_param(ir, record);
    if (defaults)
        return defaults;
    const code *c = code_of(ir);
    defaults = empty_list();
    for (size_t i = c->arg_count; i < c->input_count; i++) {
        sn_value *name = c->inputs[i].name, *value = name ? sn_lookup(record, name) : NULL;
        value = value
                    ? failure_prefixed(type_admit(input_type(c, i), value), "param %s", name->bytes)
                    : retain(ir->aux->items[i - c->arg_count]);
        defaults = list_append(defaults, value);
    }
    defaults = shown_tree(NULL, defaults);
    sn_ir *changed = releasing(defaults, program_new(c, defaults));
    /* The type rules look at a param's default: a template must keep its placeholders. */
    sn_value *verdict = sn_ir_verify(changed);
    return failed(verdict) ? releasing(changed, verdict) : changed;
}

sn_value *sn_ir_flat(sn_ir *ir) {
    sn_value *holes = not_a_program(ir), *names = empty_list();
    if (holes)
        return holes;
    const code *c = code_of(ir);
    holes = empty_list();
    for (size_t i = 0; i < c->input_count; i++) {
        holes = list_append(holes, shown_atom(c, (atom)c->inputs[i].var));
        names = list_append(names, c->inputs[i].name ? retain(c->inputs[i].name) : sn_none());
    }
    return sn_build("(ooo)", holes, names, atom_list(c, c->outputs, c->output_count));
}

size_t sn_ir_size(const sn_ir *ir) { return ir->kind == SN_PROGRAM ? code_of(ir)->eqn_count : 0; }

const sn_eqn *sn_ir_eqn(const sn_ir *ir, size_t index) {
    return index < sn_ir_size(ir) ? &code_of(ir)->eqns[index] : NULL;
}

sn_prim *sn_eqn_prim(const sn_eqn *eqn) { return eqn->prim; }

sn_value *sn_eqn_inputs(const sn_eqn *eqn) {
    return shown_tree(eqn->in_shape, atom_list(eqn->code, eqn->in, eqn->own_count));
}

sn_value *sn_eqn_operands(const sn_eqn *eqn) {
    return atom_list(eqn->code, eqn->in, eqn->in_count);
}

sn_value *sn_eqn_outputs(const sn_eqn *eqn) {
    if (!eqn->out_shape)
        return shown_atom(eqn->code, (atom)eqn->out);
    sn_value *leaves = empty_list();
    for (size_t i = 0; i < eqn->out_count; i++)
        leaves = list_append(leaves, shown_atom(eqn->code, (atom)(eqn->out + i)));
    return shown_tree(eqn->out_shape, leaves);
}

sn_value *sn_eqn_arguments(const sn_eqn *eqn, sn_value *operands) {
    if (!is_container(operands) || operands->length != eqn->in_count)
        return failed(operands) ? retain(operands)
                                : sn_fail(SN_FAULT_VALUE, "%s takes %u operands, not %s",
                                          eqn->prim->name, eqn->in_count, SHOW(operands));
    return sn_build("(oo)", eqn_tree(eqn, operands->items), closed_params(eqn, operands->items));
}

sn_value *sn_eqn_params(const sn_eqn *eqn) { return retain(eqn->params); }
sn_value *sn_eqn_tags(const sn_eqn *eqn) { return eqn->tags ? retain(eqn->tags) : empty_tuple(); }
sn_value *sn_eqn_source(const sn_eqn *eqn) { return source_text(eqn->file, eqn->line); }
