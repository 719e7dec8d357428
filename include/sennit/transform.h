/* Transforms and interpreters. Include <sennit.h>, not this file.
 *
 * A transform returns a new program, and leaves the old one as it was. It fails if the program has
 * a primitive that lacks a rule that the transform needs. docs/concepts.md explains each. */

/* Returns a program for many rows. `axes` is a tree of bools that is a prefix of the arguments, or
 * NULL for all true. Each leaf where it is true becomes a container of rows, and so does each
 * output. Work that depends on no row runs once. */
sn_ir *sn_batch(sn_ir *ir, sn_value *axes);

/* Returns a program that takes (args, tangents) and returns (result, tangent). */
sn_ir *sn_pushforward(sn_ir *ir);

/* How feedback is pulled back. Any field may be left zero. */
typedef struct {
    /* The names of the params and arguments to give feedback on. It then comes as a record. */
    sn_value *wrt;
    /* The name of the model that writes feedback. By default it is each call's own. */
    sn_value *teacher;
    /* Whether to drop repeated notes, and put a blank line between the others. */
    bool distinct;
} sn_pullback_options;

/* Returns a program that takes (args, feedback) and returns (result, feedback on the arguments).
 * `options` may be NULL. */
sn_ir *sn_pullback(sn_ir *ir, const sn_pullback_options *options);

/* Returns the two halves of a pullback, as a tuple of programs. The first takes the arguments and
 * returns (result, residuals). The second takes (residuals, feedback) and returns the feedback on
 * the arguments. */
sn_value *sn_vjp(sn_ir *ir, const sn_pullback_options *options);

/* Returns a program whose host calls may overlap within a row. If `chosen` is not NULL, only the
 * equations for which it returns true may. */
sn_ir *sn_sched(sn_ir *ir, bool (*chosen)(void *data, const sn_eqn *eqn), void *data);

/* Returns the program without the work that no output needs. `used` is a tree of bools that is a
 * prefix of the result, or NULL for all true. An output where it is false is not needed, and
 * becomes none if its work is dropped. */
sn_ir *sn_dce(sn_ir *ir, sn_value *used);

/* Returns a program that returns (result, the product of the factors that the run reached). */
sn_ir *sn_weighted(sn_ir *ir);

/* Returns a program whose calls to the model `from` ask the model `to` instead. If `from` is NULL,
 * all its calls of lm_call do, or if it has none, all those of embed. A call whose model is a param
 * counts as one to the param's default, and no longer reads the param. */
sn_ir *sn_replace_model(sn_ir *ir, const char *from, const char *to);

/* Returns a list of the model names that the program holds as constants. */
sn_value *sn_ir_models(sn_ir *ir);

/* Returns a tuple of the least and the most model calls that a run without failures can make. The
 * most is none if nothing bounds it. `args` may be NULL; if given, it tells how long the lists
 * among the arguments are. */
sn_value *sn_cost(sn_ir *ir, sn_value *args);

/* ---- Interpreters ----
 *
 * An interpreter builds a new program from an old one, and passes a context from each equation to
 * the next: see docs/interpreters.md. A context is a tree. Its leaves are data, which the new
 * program computes. Its structure, with the classes of its nodes, is known while building. */

/* What to do with each equation. The fields that hold host functions may be NULL. */
typedef struct sn_interpreter sn_interpreter;
struct sn_interpreter {
    /* Records in `builder` what should take the equation's place, given a list of its operands.
     * Returns a tuple of the new context and a list of the equation's results. It may leave the
     * work to sn_interpret_equation. */
    sn_value *(*handle)(const sn_interpreter *self, sn_builder *builder, sn_value *context,
                        const sn_eqn *eqn, sn_value *operands);
    void *data;
    /* Host functions from a context to a context, which are called before and after a loop. */
    sn_value *push, *pop;
    /* A host function that gets a message when branches give different contexts. It returns none
     * to go on with the context from before the branches, or else a failure. */
    sn_value *mismatch;
    /* With this host function, `handle` may give a context as one host value, which the next call
     * gets as it is. The function turns that into its tree, for control flow and at the end. */
    sn_value *unbox;
};

/* How a context goes through one loop or switch. Any field may be NULL. */
typedef struct {
    /* A host function that gives first values to the leaves that a loop's body adds. It takes the
     * context from before `push`, and one that has types in place of those leaves. */
    sn_value *initializer;
    /* A host function that folds each step's context in: (running, newest) -> running. */
    sn_value *updater;
    /* True, or a list of the context's fields. What each step adds to those is stacked. */
    sn_value *stacked;
    /* A host function that takes a list of the branches' contexts, and returns one whose structure
     * is to serve for all of them. */
    sn_value *combiner;
} sn_threading;

/* Records `ir` on `args` through the interpreter. Returns a tuple of its result and the context.
 * Fails if `args` do not suit `ir`, or if a handler fails or gives results of the wrong types. */
sn_value *sn_interpret(const sn_interpreter *interpreter, sn_builder *builder, sn_value *context,
                       sn_ir *ir, sn_value *args);

/* Does what a handler does by default: it records the equation, and interprets its sub-programs.
 * `threading` may be NULL. Fails if a loop or a switch cannot carry the context. */
sn_value *sn_interpret_equation(const sn_interpreter *interpreter, sn_builder *builder,
                                sn_value *context, const sn_eqn *eqn, sn_value *operands,
                                const sn_threading *threading);

/* Returns a program that takes (context, args...) and returns (result, context). `example` is a
 * context whose leaves are values or types. */
sn_ir *sn_reinterpret(sn_ir *ir, const sn_interpreter *interpreter, sn_value *example);
