/* What the primitives on numbers and arrays share. A scalar acts as an array of rank 0, and a
 * result is an array if an operand is. */
#ifndef SN_PRIM_NUMBER_H
#define SN_PRIM_NUMBER_H

#include "prim/prim.h"

enum { MAX_CELLS = 1 << 27, VARIADIC = -1 };

/* ---- Shapes: extent.c ---- */

typedef struct {
    size_t rank, dims[MAX_RANK];
    bool is_array;
} extent;

extent extent_of(const sn_type *type);
size_t extent_cells(const extent *e); /* SIZE_MAX if there are more than that */
sn_type *extent_type(const extent *e, sn_type *cell);
bool extent_broadcast(extent *e, extent other); /* grows `e` to hold both, if they can be */
short_repr extent_brief(extent e);
#define SHOW_EXTENT(e) (extent_brief(e).text)

/* A walk over the cells of `space`, row by row, that keeps its place `at` in several arrays. It
 * starts zeroed but for `space`. A stride may wrap around, to go backwards. */
typedef struct {
    extent space;
    size_t streams, at[4], strides[4][MAX_RANK], index[MAX_RANK];
} sweep;
void sweep_add(sweep *s, extent array); /* one that broadcasts to the space */
void sweep_step(sweep *s);

/* ---- Operands: numbers, arrays and zeros, or tracers where only the type is asked ---- */

sn_type *number_type(sn_value *operand);
static inline extent number_extent(sn_value *operand) { return extent_of(number_type(operand)); }
static inline bool is_numeric(const sn_value *value) {
    return value->kind == SN_ARRAY || (value->kind >= SN_BOOL && value->kind <= SN_FLOAT);
}
/* Cell `i`, as a float if `real`. Else the operand holds no floats. */
static inline sn_cell cell_at(const sn_value *operand, size_t i, bool real) {
    bool array = operand->kind == SN_ARRAY;
    sn_cell cell = array ? operand->cells[i] : (sn_cell){is_zero(operand) ? 0 : operand->integer};
    bool is_real = array ? operand->aux->aux->items[0] == TYPE_FLOAT : operand->kind == SN_FLOAT;
    return real && !is_real ? (sn_cell){.real = (double)cell.integer} : cell;
}
/* The widest cell type among `least` and the operands'. */
sn_type *widest_cell(sn_type *least, sn_value *const *in, size_t count);
/* Broadcasts the operands' shapes into `space`. Gives NULL or a failure. */
sn_value *broadcast_all(extent *space, sn_value *const *in, size_t count);

/* ---- Operations ---- */

/* The cell types that an operation computes in, and gives. */
typedef enum {
    KEEPS,  /* the widest of its operands' */
    COUNTS, /* the same, but bools count as ints */
    REAL,   /* floats */
    TESTS,  /* the widest, and gives bools */
    BITS    /* the widest, and refuses floats */
} domain;

typedef struct {
    sn_prim prim;
    int arity;
    /* The result's type or a failure. It runs again on the run's values, which may differ. */
    sn_type *(*result)(const sn_eqn *eqn, sn_value *const *in);
    /* Sets the cells of a result of that type, which start at 0. Gives NULL or a failure. */
    sn_value *(*fill)(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out);
    domain domain;
    double (*on_reals)(double x, double y);
    int64_t (*on_ints)(int64_t x, int64_t y, const char **fault);
    const char *slopes[3]; /* see slope.c */
} number_op;

static inline const number_op *op_of(const sn_eqn *eqn) { return (const number_op *)eqn->prim; }
sn_value *op_type(const sn_eqn *eqn, sn_value *const *in);
sn_value *op_eval(const sn_eqn *eqn, sn_value *const *in);
sn_prim *number_prim(const char *name, size_t size);
int64_t checked_add(int64_t x, int64_t y, const char **fault);
int64_t checked_mul(int64_t x, int64_t y, const char **fault);
sn_value *arithmetic_failure(const char *fault); /* NULL for NULL */

/* ---- Derivatives: slope.c ---- */

passage slope_passes(const sn_eqn *eqn, size_t operand);
void slope_push(derivation *d);
void slope_pull(derivation *d);
#define SLOPE_RULES .passes = slope_passes, .push = slope_push, .pull = slope_pull

/* Feedback about a type, from `feedback` times `factor`. A note passes, unless the factor is
 * false. A factor that is a zero lets only notes pass. */
sn_value *emit_scale(sn_builder *b, sn_value *feedback, sn_value *factor, sn_type *about);
sn_value *about_params(sn_builder *b, sn_type *about);
/* For an equation with that param, on a zero or a note: the result. Else NULL. */
sn_value *passed_feedback(const sn_eqn *eqn, sn_value *feedback);
/* The type in that param, with floats for its cells. */
sn_type *derivative_type(const sn_eqn *eqn);
/* The type rule of a primitive with that param. Its operands are checked when it runs. */
sn_value *derived_type(const sn_eqn *eqn, sn_value *const *in);
/* What op_eval does, without its check of the operands. */
sn_value *op_compute(const sn_eqn *eqn, sn_value *const *in);

extern number_op mul_op, scale_op, reduce_sum_op, reduce_prod_op, reduce_max_op, reduce_min_op,
    reduce_and_op, reduce_or_op, argmax_op, argmin_op, dot_general_op, iota_op, reshape_op,
    transpose_op, broadcast_op, slice_op, gather_op, concatenate_op, pick_op, scatter_add_op;

#endif
