/* The inside of a builder, for the files that implement builder.h. */
#ifndef SN_IR_DRAFT_H
#define SN_IR_DRAFT_H

#include "ir/builder.h"

typedef struct {
    sn_value **kept;
    size_t count, capacity;
    sn_value *failure;
    sn_builder *builders; /* linked by `next`; the last one owns the pool */
} pool;

typedef struct {
    sn_value *file, *tags;
    int line;
} location;

typedef struct {
    input input;
    sn_value *value; /* its default, or the tracer that it stands for; NULL once it is an input */
} extra;

struct sn_builder {
    pool *pool;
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

static inline bool can_build(const sn_builder *b) { return b->c && !b->pool->failure; }
/* Makes room for element number `count` of an array, or fails the build. */
bool make_room(sn_builder *b, void *items, size_t *room, size_t count, size_t size);
sn_value *add_variable(sn_builder *b, sn_type *type);
atom atom_of(sn_builder *b, sn_value *value);
sn_value *source_text(const sn_value *file, int line); /* "file:line", or none */
/* A list of what the tuple `args` has for each input of the arguments. */
sn_value *argument_leaves(const code *c, sn_value *args);
/* NULL if `value` suits input `i`; else a failure whose message starts with the path. */
sn_value *misfit(const code *c, size_t i, sn_value *value);
/* Takes a failure whose message starts with the path into the arguments, and names the argument. */
sn_value *failure_in_arguments(sn_value *failure, const code *c);

#endif
