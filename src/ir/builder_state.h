/* The inside of a builder. */
#ifndef SN_IR_BUILDER_STATE_H
#define SN_IR_BUILDER_STATE_H

#include "ir/ir.h"
#include "value/pool.h"

typedef struct {
    value_pool pool;
    sn_builder *builders; /* linked by `next`; the last one owns the family */
} builder_family;

typedef struct {
    sn_value *file, *tags;
    int line;
} location;

typedef struct {
    input input;
    sn_value *value; /* its default, or the tracer that it stands for; NULL once it is an input */
} extra;

struct sn_builder {
    value_pool *pool; /* The only field for use outside this folder. */
    builder_family *family;
    sn_builder *next;
    code *c; /* NULL once it has ended. Until then, no eqn->in is set. */
    size_t operand_count;
    struct {
        size_t eqns, inputs, tracers, constants, operands, extras;
    } room;
    sn_value **tracers; /* by variable */
    extra *extras;
    size_t extra_count;
    table known;              /* from a param's name or a captured tracer to its own tracer */
    sn_value *names, *shapes; /* lists, of what sn_builder_input has added */
    location here;
    sn_value *outer_tags; /* borrowed: those around a program that is being inlined */
};

#endif
