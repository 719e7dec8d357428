/* An operation on numbers and arrays: a primitive whose `type` and `eval` rules are those here.
 *
 * It says what type its result has, and how to fill in the result's cells. A plain number acts as
 * an array of rank 0, and as a rule a result is an array if an operand is. */
#ifndef SN_PRIM_ARRAY_OP_H
#define SN_PRIM_ARRAY_OP_H

#include "prim/array/checked.h"
#include "prim/array/number.h"

/* The arity of an operation that takes one operand or more. */
enum { VARIADIC = -1 };

/* Emits the partial derivative of a result with respect to one operand. See slope.h. */
typedef struct slope_point slope_point;
typedef sn_value *(*slope_rule)(const slope_point *at);

enum { MAX_SLOPES = 3 };

/* The cell types that an elementwise operation computes in. It is always the widest among its
 * operands' cell types, with these exceptions. */
typedef enum {
    CELLS_ANY,     /* None. */
    CELLS_NUMBERS, /* Bools count as ints. */
    CELLS_FLOATS,  /* Bools and ints count as floats. */
    CELLS_BITS     /* Floats are refused. */
} cell_domain;

/* What an elementwise operation does to one cell of each operand. It has the functions for its own
 * arity, and for the cell types of its domain. The functions on ints also serve for bools. */
typedef struct {
    cell_domain domain;
    bool gives_bools; /* It is a test, and its functions give 0 or 1. */
    bool divides;     /* A second operand that is the int 0, or false, is a division by zero. */
    double (*on_float)(double x);
    double (*on_floats)(double x, double y);
    int64_t (*on_int)(int64_t x, arithmetic_fault *fault);
    int64_t (*on_ints)(int64_t x, int64_t y, arithmetic_fault *fault);
} cell_kernel;

typedef struct {
    sn_prim prim; /* It comes first, so that op_of can find the rest. */
    int arity;    /* The number of operands, or VARIADIC. */
    /* Whether an operand may be a tracer whose type only the run can tell. The result's type is
     * then unknown too. */
    bool takes_unknown_types;

    /* Returns the result's type, or a failure. It is called while tracing, and again on the values
     * of a run, whose types may differ. */
    sn_type *(*result)(const sn_eqn *eqn, sn_value *const *in);
    /* Sets the cells `out`, which start at 0, of a result whose type `result` has just given.
     * Returns NULL or a failure. */
    sn_value *(*fill)(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out);

    cell_kernel kernel; /* Only for ELEMENTWISE operations. */
    slope_rule
        slopes[MAX_SLOPES]; /* Only for SLOPE_RULES: by operand, or NULL if it only steers. */
} number_op;

/* Returns the operation of an equation whose primitive is one. */
static inline const number_op *op_of(const sn_eqn *eqn) { return (const number_op *)eqn->prim; }

/* Returns NULL if an equation has as many operands as its operation takes, and else a failure. */
sn_value *wrong_arity(const sn_eqn *eqn);

/* The `type` rule: checks that the operands are numbers, and asks `result`. */
sn_value *op_type(const sn_eqn *eqn, sn_value *const *in);

/* The `eval` rule: checks that the operands are numbers or zeros, and calls op_compute. */
sn_value *op_eval(const sn_eqn *eqn, sn_value *const *in);

/* Returns the result for operands that are numbers or zeros, or a failure of `result` or `fill`. */
sn_value *op_compute(const sn_eqn *eqn, sn_value *const *in);

/* These rules, for the initialiser of an sn_prim. */
#define OP_RULES .type = op_type, .eval = op_eval, .eval_column = eval_each_row

/* Returns the number of cells of a result of this type. */
size_t type_cell_count(const sn_type *type);

#endif
