/* Primitives, programs and the builder that traces them. Include <sennit.h>, not this file. */

typedef sn_value sn_ir;         /* a value of kind SN_PROGRAM */
typedef struct sn_prim sn_prim; /* never freed */
typedef struct sn_eqn sn_eqn;   /* lives as long as its program */

enum { SN_MAX_NESTING = 64 }; /* programs nested deeper are refused */

/* ---- Primitives. docs/program-format.md lists the built-in ones. ---- */

typedef enum {
    SN_RULE_IMPL,     /* tree -> result */
    SN_RULE_ABSTRACT, /* tree, with types for its traced leaves -> tree of types */
    SN_RULE_BATCH,    /* (size, axes, tree) -> (result, axes) */
    SN_RULE_PUSH,     /* (tree, tangents) -> (result, tangent) */
    SN_RULE_PULL_FWD, /* tree -> (result, residual) */
    SN_RULE_PULL_BWD, /* (residual, feedback) -> feedback on the tree */
    SN_RULE_COUNT
} sn_rule;

typedef enum {
    /* A custom function: its `body` param is a program, which stands in for each rule that it
     * lacks. The residual of its backward rule is (tree, result). */
    SN_PRIM_CUSTOM = 1,
    SN_PRIM_KEPT = 2,    /* sn_dce keeps it */
    SN_PRIM_NO_MEMO = 4, /* a memo never answers for it */
    SN_PRIM_TOOL = 8,    /* a tool: it needs no batch rule, and it heeds SN_RUN_REPLAY */
    SN_PRIM_ACTS = 16    /* it runs for each row, though its operands be the same for all */
} sn_prim_flag;

/* The built-in one of that name, else the host's latest, else NULL. "host.NAME" is only a host's.
 */
sn_prim *sn_prim_find(const char *name);
sn_prim *sn_prim_new(const char *name); /* a host primitive; NULL when memory runs out */
const char *sn_prim_name(const sn_prim *prim);
void sn_prim_set_flag(sn_prim *prim, sn_prim_flag flag);
bool sn_prim_has_flag(const sn_prim *prim, sn_prim_flag flag);
/* A rule is a host function of one argument and the equation's params. Set rules before other
 * threads use the primitive. */
sn_value *sn_prim_set_rule(sn_prim *prim, sn_rule rule, sn_value *function);
sn_value *sn_prim_rule(const sn_prim *prim, sn_rule rule); /* borrowed; NULL if it has none */

/* Applies a primitive to a tree. With a builder this records an equation and gives tracers; with
 * NULL it computes at once, on the default runtime. `params` is a record, or NULL. */
sn_value *sn_bind(sn_builder *builder, sn_prim *prim, sn_value *tree, sn_value *params);
/* A program of no arguments that does the same. */
sn_ir *sn_ir_of(sn_prim *prim, sn_value *tree, sn_value *params);
/* The result of a built-in primitive that needs no executor, or NULL for any other. */
sn_value *sn_compute(sn_prim *prim, sn_value *tree, sn_value *params);

/* ---- Tracing ---- */

sn_builder *sn_builder_new(void);
/* Adds an argument, and gives it as a tree of tracers. The leaves of `example` are values or
 * types. Where the prefix tree `fixed` (or NULL) is true, a leaf is static: it comes back as it
 * is, and each call must pass an equal one. */
sn_value *sn_builder_input(sn_builder *builder, const char *name, sn_value *example,
                           sn_value *fixed);
/* A named input with a default, outside the arguments. One name has one default. */
sn_value *sn_builder_param(sn_builder *builder, const char *name, sn_value *value);
/* Sets the source line and the tags (a tuple, or NULL) of the equations that follow. */
void sn_builder_locate(sn_builder *builder, sn_value *file, int line, sn_value *tags);
sn_value *sn_builder_inline(sn_builder *builder, sn_ir *ir, sn_value *args);
/* Gives the program that returns `result`, and frees the builder whatever `result` is. Tracers
 * of other open builders that it used are closed over. Its own tracers are of no more use. */
sn_ir *sn_builder_finish(sn_builder *builder, sn_value *result);
bool sn_is_traced(const sn_value *tree); /* whether it holds a tracer */

/* ---- Programs ---- */

sn_value *sn_ir_names(sn_ir *ir);   /* a tuple: the name of each argument */
sn_value *sn_ir_inputs(sn_ir *ir);  /* a tuple of trees of typed holes and static values */
sn_value *sn_ir_outputs(sn_ir *ir); /* a tree of typed holes and constants */
sn_value *sn_ir_params(sn_ir *ir);  /* a record of the params' defaults */
/* Refuses unknown names. Each model call also takes its worked examples: docs/optimising.md. */
sn_ir *sn_ir_with_params(sn_ir *ir, sn_value *record);
/* The program without its trees, as three lists: the holes of its inputs (the arguments' leaves,
 * then its params and what it closes over), their params' names or none, and its outputs. */
sn_value *sn_ir_flat(sn_ir *ir);
size_t sn_ir_size(const sn_ir *ir);
const sn_eqn *sn_ir_eqn(const sn_ir *ir, size_t index);
sn_value *sn_ir_verify(sn_ir *ir);

sn_value *sn_eqn_owner(const sn_eqn *eqn); /* a value that keeps the equation alive */
sn_prim *sn_eqn_prim(const sn_eqn *eqn);
sn_value *sn_eqn_inputs(const sn_eqn *eqn); /* trees of typed holes and constants */
sn_value *sn_eqn_outputs(const sn_eqn *eqn);
/* A list: its own operands, and then one for each input of a sub-program beyond its arguments. */
sn_value *sn_eqn_operands(const sn_eqn *eqn);
sn_value *sn_eqn_params(const sn_eqn *eqn);
/* From a list of the values of all its operands, a tuple of the tree and the params that sn_bind
 * takes for it. */
sn_value *sn_eqn_arguments(const sn_eqn *eqn, sn_value *operands);
sn_value *sn_eqn_tags(const sn_eqn *eqn);
sn_value *sn_eqn_source(const sn_eqn *eqn); /* "file:line", or none */

/* ---- The text form: docs/program-format.md ---- */

sn_value *sn_ir_print(sn_ir *ir); /* always works */
/* Writes the file whole or not at all. Refuses, by name, what could not be read back. */
sn_value *sn_ir_save(sn_ir *ir, const char *path);
sn_value *sn_ir_dot(sn_ir *ir); /* a drawing, in Graphviz's language */
/* These run no host code. `origin` names the text in messages. */
sn_ir *sn_ir_parse(const char *text, size_t size, const char *origin);
sn_ir *sn_ir_load(const char *path);
