/* Transforms, each from a program to a program. Include <sennit.h>, not this file. */

/* Takes a container of rows for each leaf where the prefix tree `axes` (NULL for all) is true,
 * and gives one for each output. What depends on no row runs once. */
sn_ir *sn_batch(sn_ir *ir, sn_value *axes);

/* (args, tangents) -> (result, tangent) */
sn_ir *sn_pushforward(sn_ir *ir);

typedef struct {
    sn_value *wrt;     /* names of params and arguments; feedback then comes as a record */
    sn_value *teacher; /* the name of the model that writes feedback, if not each call's own */
    bool distinct;     /* drop repeated notes, and put a blank line between the others */
} sn_pullback_options;

/* (args, feedback) -> (result, feedback on the arguments). `options` may be NULL. */
sn_ir *sn_pullback(sn_ir *ir, const sn_pullback_options *options);
/* A tuple of its halves: args -> (result, residuals), and (residuals, feedback) -> feedback. */
sn_value *sn_vjp(sn_ir *ir, const sn_pullback_options *options);

/* Lets host calls overlap: all of them, or those for which `chosen` (if not NULL) is true. */
sn_ir *sn_sched(sn_ir *ir, bool (*chosen)(void *data, const sn_eqn *eqn), void *data);

/* Drops the work that no output needs. An output where the prefix tree `used` (NULL for all) is
 * false is not needed, and becomes none if its work is dropped. */
sn_ir *sn_dce(sn_ir *ir, sn_value *used);

/* args -> (result, the product of the factors reached) */
sn_ir *sn_weighted(sn_ir *ir);

/* Makes the calls to the model named `from` (NULL for all) ask the model `to`. */
sn_ir *sn_replace_model(sn_ir *ir, const char *from, const char *to);
sn_value *sn_ir_models(sn_ir *ir); /* a list of the model names that the program spells out */

/* A tuple of the least and the most model calls that a run without failures makes; the most is
 * none if nothing bounds it. `args` (or NULL) tells how long the lists among the arguments are. */
sn_value *sn_cost(sn_ir *ir, sn_value *args);

/* ---- Interpreters: docs/interpreters.md ----
 *
 * A context is a tree. Its leaves are data, which the new program computes; its structure, with
 * the classes of its nodes, is known while building. Fields that are host functions may be NULL. */

typedef struct sn_interpreter sn_interpreter;
struct sn_interpreter {
    /* Gives a tuple of the new context and a list of the equation's results, from a list of its
     * operands. It binds to `builder`, and may leave the work to sn_interpret_equation. */
    sn_value *(*handle)(const sn_interpreter *self, sn_builder *builder, sn_value *context,
                        const sn_eqn *eqn, sn_value *operands);
    void *data;
    sn_value *push, *pop; /* (context) -> context, before and after a loop */
    /* (message) -> none to go on with the entry's context when branches disagree, or a failure */
    sn_value *mismatch;
};

/* How a context goes through one loop or switch. */
typedef struct {
    sn_value *initializer; /* (entry, context with types for the leaves that the body adds) */
    sn_value *updater;     /* (running, newest) -> running */
    sn_value *stacked;     /* true, or a list of the context's fields: stack what a step adds */
    sn_value *combiner;    /* (list of the branches' contexts) -> one, with the structure for all */
} sn_threading;

/* Records `ir` on `args` through the interpreter. Gives a tuple of its result and the context. */
sn_value *sn_interpret(const sn_interpreter *interpreter, sn_builder *builder, sn_value *context,
                       sn_ir *ir, sn_value *args);
/* What a handler does by default: records the equation, entering its sub-programs.
 * `threading` may be NULL. */
sn_value *sn_interpret_equation(const sn_interpreter *interpreter, sn_builder *builder,
                                sn_value *context, const sn_eqn *eqn, sn_value *operands,
                                const sn_threading *threading);
/* (context, args...) -> (result, context). The leaves of `example` are values or types. */
sn_ir *sn_reinterpret(sn_ir *ir, const sn_interpreter *interpreter, sn_value *example);
