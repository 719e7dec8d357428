/* Checking the arguments of a call against a program's inputs. A job does this once for each row.
 */
#include "ir/arguments.h"
#include "value/repr.h"
#include "value/tree.h"

sn_value *failure_in_arguments(sn_value *failure, const code *program) {
    if (!failed(failure))
        return failure;
    const failure_info *info = failure_info_of(failure);
    if (info->first_step.size == 0)
        return failure_prefixed(failure, "the arguments");

    sn_fault fault = sn_failure_fault(failure);
    size_t argument = info->first_step.index;
    const char *after_step = sn_failure_message(failure) + info->first_step.size;
    const sn_value *name = sn_item(program->names, argument);
    failure_info lasting = {.cause = info->cause, .source = info->source, .reason = info->reason};
    sn_value *named;
    if (name != NULL)
        named = failure_new(fault, &lasting, "argument %s%s", name->bytes, after_step);
    else
        named = failure_new(fault, &lasting, "argument %zu%s", argument + 1, after_step);
    release(failure);
    return named;
}

/* ---- The tree of the arguments ---- */

/* Whether each hole in a part of the program's `in_shape` is an input that takes feedback. */
static bool takes_only_feedback(const code *program, const sn_value *shape) {
    if (shape->kind == SN_HOLE)
        return type_is(input_type(program, (size_t)shape->integer), SN_TYPE_FEEDBACK);
    for (size_t i = 0; i < item_count(shape); i++) {
        if (!takes_only_feedback(program, shape->items[i]))
            return false;
    }
    return true;
}

/* Does what shape_match does for a part of the program's `in_shape`, but lets one note, or none,
 * stand for a whole tree of feedback. Feedback often lies in a tuple beside ordinary arguments, so
 * that is decided for each item of a tuple on its own. */
static sn_value *match_arguments(const code *program, const sn_value *shape, sn_value *tree,
                                 sn_value **leaves) {
    bool are_like_tuples =
        shape->kind == SN_TUPLE && tree->kind == SN_TUPLE && shape->length == tree->length;
    if (!are_like_tuples) {
        spread_rule spreads = NULL;
        if (shape_size(shape) > 0 && takes_only_feedback(program, shape))
            spreads = is_whole_feedback;
        return shape_match(shape, tree, leaves, spreads);
    }

    for (size_t i = 0; i < shape->length; i++) {
        sn_value *failure = match_arguments(program, shape->items[i], tree->items[i], leaves);
        if (failure != NULL)
            return failure_in_item(failure, shape, i);
    }
    return NULL;
}

static sn_value *check_argument_count(const code *program, sn_value *args) {
    if (failed(args))
        return retain(args);
    if (args->kind != SN_TUPLE)
        return sn_fail(SN_FAULT_TYPE, "the arguments must be a tuple, not %s", SHOW(args));

    size_t wanted = program->in_shape->length;
    if (args->length != wanted)
        return sn_fail(SN_FAULT_VALUE, "the program takes %zu argument%s, not %zu", wanted,
                       plural_ending(wanted), args->length);
    return NULL;
}

sn_value *argument_leaves(const code *program, sn_value *args) {
    sn_value *failure = check_argument_count(program, args);
    if (failure != NULL)
        return failure;
    sn_value *leaves = container_new(NULL, program->arg_count);
    if (leaves == NULL)
        return out_of_memory();
    failure = match_arguments(program, program->in_shape, args, leaves->items);
    container_retain_items(leaves);
    if (failure != NULL) {
        release(leaves);
        return failure_in_arguments(failure, program);
    }
    return container_seal(leaves);
}

/* ---- The leaves of the arguments ---- */

sn_value *check_input_fits(const code *program, size_t index, sn_value *value) {
    sn_value *fixed = program->inputs[index].fixed;
    sn_value *failure;
    if (fixed != NULL) {
        if (sn_equal(fixed, value))
            return NULL;
        failure = sn_fail(SN_FAULT_ASSERT, ": it is static, and must be %s, not %s", SHOW(fixed),
                          SHOW(value));
    } else {
        sn_type *wanted = input_type(program, index);
        sn_type *given = sn_type_of(value);
        if (type_fits(wanted, given))
            return NULL;
        failure = sn_fail(SN_FAULT_TYPE, ": expected %s, got %s", SHOW(wanted), SHOW(given));
    }
    return failure_at_hole(failure, program->in_shape, index);
}

/* Returns `leaf` as input number `index` takes it, or a failure that starts with the path to it. */
static sn_value *admit_leaf(const code *program, size_t index, sn_value *leaf) {
    if (program->inputs[index].fixed != NULL) {
        sn_value *failure = check_input_fits(program, index, leaf);
        if (failure != NULL)
            return failure;
        return retain(leaf);
    }

    sn_value *admitted = type_admit(input_type(program, index), leaf);
    if (failed(admitted))
        return failure_at_hole(admitted, program->in_shape, index);
    return admitted;
}

/* Returns the list of all of a program's inputs, from the list of its arguments' leaves. */
static sn_value *admit_inputs(const sn_ir *ir, const sn_value *leaves) {
    const code *program = code_of(ir);
    sn_value *inputs = container_new(NULL, program->input_count);
    if (inputs == NULL)
        return out_of_memory();

    for (size_t i = 0; i < program->arg_count; i++) {
        sn_value *admitted = admit_leaf(program, i, leaves->items[i]);
        if (failed(admitted)) {
            release(inputs);
            /* The message is that of the host's own exception, and not about the argument. */
            if (failed_with(admitted, SN_FAULT_HOST))
                return admitted;
            return failure_in_arguments(admitted, program);
        }
        inputs->items[i] = admitted;
    }
    for (size_t i = 0; i < extra_count(program); i++)
        inputs->items[program->arg_count + i] = retain(extra_default(ir, i));
    return container_seal(inputs);
}

sn_value *program_arguments(sn_ir *ir, sn_value *args) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;
    if (sn_is_traced(ir))
        return sn_fail(SN_FAULT_TYPE, "this program closes over a traced value, so it runs only "
                                      "inside the trace that made it");

    sn_value *leaves = argument_leaves(code_of(ir), args);
    if (failed(leaves))
        return leaves;
    sn_value *inputs = admit_inputs(ir, leaves);
    release(leaves);
    return inputs;
}
