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

/* Drops the work that no output needs. Outputs where the prefix tree `used` (NULL for all) is
 * false become none. */
sn_ir *sn_dce(sn_ir *ir, sn_value *used);

/* args -> (result, the product of the factors reached) */
sn_ir *sn_weighted(sn_ir *ir);

/* Makes the calls to the model named `from` (NULL for all) ask the model `to`. */
sn_ir *sn_replace_model(sn_ir *ir, const char *from, const char *to);
sn_value *sn_ir_models(sn_ir *ir); /* a list of the model names that the program spells out */
