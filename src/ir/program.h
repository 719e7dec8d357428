/* Finished programs.
 *
 * A program is a value of kind SN_PROGRAM: its code, and a default for each of the code's extras.
 * Code never changes once it is finished, so programs that differ only in their defaults share it.
 *
 * The inputs of code are first the leaves of its arguments, and then its extras. An extra is a
 * param, which has a name, or a value from an outer trace that the code closes over. */
#ifndef SN_IR_PROGRAM_H
#define SN_IR_PROGRAM_H

#include "ir/equation.h"
#include "value/type.h"

/* One input of code. It owns its values. */
typedef struct {
    uint32_t var;    /* The variable that it defines. */
    sn_value *fixed; /* For a static leaf, the value that each call must pass. Otherwise NULL. */
    sn_value *name;  /* For a param, its name. Otherwise NULL. */
    sn_value *range; /* For a param, any range that it has: see param_range.h. Otherwise NULL. */
} program_input;

/* Code owns all that it points to, apart from the types, which are never freed. */
struct code {
    _Atomic size_t refs; /* The number of owners: programs, or the builder that is making it. */

    sn_eqn *eqns; /* In an order in which they can run. */
    size_t eqn_count;

    program_input *inputs;
    size_t input_count;
    size_t arg_count; /* How many of the inputs are leaves of the arguments. */

    atom *outputs;
    size_t output_count;

    sn_type **types; /* For each variable, its type. */
    uint32_t *uses;  /* For each variable, how often it is an operand or an output. */
    size_t var_count;

    sn_value **constants;
    size_t constant_count;

    atom *operands; /* Those of all the equations, end to end. Each `eqn->in` points in here. */

    sn_value *names;     /* A tuple with the name of each argument, or NULL. */
    sn_value *in_shape;  /* A tuple with the shape of each argument. */
    sn_value *out_shape; /* The tree that the outputs form. */

    size_t widest;   /* The most operands, or results, that any one equation has. */
    size_t nesting;  /* How deep sub-programs are nested in it. It is 0 if it has none. */
    uint8_t effects; /* The `effects` of all its equations. */
    uint8_t ordered; /* The `ordered` effects of all its equations. */

    _Atomic uint64_t hash; /* 0 until exec/naming.c first needs it. */
};

/* ---- Reading. Each result is borrowed. ---- */

/* Returns the code of a value that is known to be a program. */
static inline const code *code_of(const sn_ir *ir) { return ir->object; }

/* Returns the number of extras. */
static inline size_t extra_count(const code *program) {
    return program->input_count - program->arg_count;
}

/* Returns the name of extra number `extra` if it is a param, or else NULL. */
static inline sn_value *extra_name(const code *program, size_t extra) {
    return program->inputs[program->arg_count + extra].name;
}

/* Returns the range of extra number `extra` if it is a param that has one, or else NULL. */
static inline sn_value *extra_range(const code *program, size_t extra) {
    return program->inputs[program->arg_count + extra].range;
}

/* Returns the default of extra number `extra`. */
static inline sn_value *extra_default(const sn_ir *ir, size_t extra) {
    return program_defaults(ir)->items[extra];
}

/* Returns the type of input number `index`. */
static inline sn_type *input_type(const code *program, size_t index) {
    return program->types[program->inputs[index].var];
}

/* Returns the value of an atom that is a constant. */
static inline sn_value *atom_constant(const code *program, atom constant) {
    return program->constants[~constant];
}

/* Returns the type of a variable or of a constant. */
static inline sn_type *atom_type(const code *program, atom operand) {
    if (atom_is_constant(operand))
        return sn_type_of(atom_constant(program, operand));
    return program->types[operand];
}

/* Returns the type of result number `index` of an equation that is part of a program. */
static inline sn_type *eqn_result_type(const sn_eqn *eqn, size_t index) {
    return eqn->code->types[eqn->out + index];
}

/* Returns a value as a variable holds it. A zero that has come from afar takes the type of what it
 * is now about. Zeros are never freed, so the one that is replaced needs no release. */
static inline sn_value *as_variable(const code *program, uint32_t variable, sn_value *value) {
    if (is_zero(value) && program->types[variable] != TYPE_ANY)
        return sn_zero(program->types[variable]);
    return value;
}

/* Returns NULL if `value`, which may be NULL, is a program. Otherwise it returns a failure for the
 * caller to own, which is `value` itself if that is one. */
sn_value *not_a_program(sn_value *value);

/* ---- Making and freeing ---- */

/* Returns a program that shares this code. `defaults` is a tuple with a value for each extra, and
 * is not checked. It fails for memory, or if `defaults` is a failure. */
NEVER_NULL sn_ir *program_new(const code *program, sn_value *defaults);

/* Returns a program like `ir`, with the fields of `record` as the defaults of its params. It fails
 * if a name is no param's, or if a value does not suit the param's type, range or uses. */
NEVER_NULL sn_ir *program_with_defaults(sn_ir *ir, sn_value *record);

/* Gives up one share of code, and frees it if that was the last. */
void code_release(code *program);

#endif
