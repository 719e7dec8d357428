/* Reductions. The param `axes` names the axes to fold, which stay in the result with size 1, so
 * that it still lines up with the operands. Without it all are folded, to rank 0. */
#include "prim/array/number.h"
#include <math.h>

typedef struct {
    extent space, kept, folded; /* of the operands; of the result; of what one result folds */
} folding;

static sn_value *plan(const sn_eqn *eqn, sn_value *const *in, folding *f) {
    *f = (folding){.space.is_array = true, .kept.is_array = true};
    sn_value *failure = broadcast_all(&f->space, in, eqn->in_count);
    const sn_value *axes = sn_field(eqn->params, "axes");
    f->folded = f->space;
    if (failure || !axes)
        return failure;
    if (!is_container(axes))
        return sn_fail(SN_FAULT_TYPE, "axes must be a tuple, not %s", SHOW(axes));
    f->kept = f->space;
    for (size_t axis = 0; axis < f->space.rank; axis++)
        f->folded.dims[axis] = 1;
    for (size_t i = 0; i < axes->length; i++) {
        size_t axis = (size_t)sn_as_int(axes->items[i]);
        if (axes->items[i]->kind != SN_INT || axis >= f->space.rank)
            return sn_fail(SN_FAULT_VALUE, "the shape %s has no axis %s", SHOW_EXTENT(f->space),
                           SHOW(axes->items[i]));
        f->kept.dims[axis] = 1;
        f->folded.dims[axis] = f->space.dims[axis];
    }
    return NULL;
}

static bool finds_index(const number_op *op) { return op == &argmax_op || op == &argmin_op; }
static bool finds_most(const number_op *op) { return op == &argmax_op || op == &reduce_max_op; }

static sn_type *reduce_result(const sn_eqn *eqn, sn_value *const *in) {
    const number_op *op = op_of(eqn);
    folding f;
    sn_value *failure = plan(eqn, in, &f);
    if (failure)
        return failure;
    if (op->domain == KEEPS && !extent_cells(&f.folded))
        return sn_fail(SN_FAULT_VALUE, "there is nothing to choose from in an array of shape %s",
                       SHOW_EXTENT(f.space));
    sn_type *cell = widest_cell(op->domain == COUNTS ? TYPE_INT : TYPE_BOOL, in, eqn->in_count);
    return extent_type(&f.kept, op->domain == TESTS ? TYPE_BOOL
                                : finds_index(op)   ? TYPE_INT
                                                    : cell);
}

/* Its streams are the result, the place within the fold, and the operands. */
static sweep sweep_of(const sn_eqn *eqn, sn_value *const *in) {
    folding f;
    plan(eqn, in, &f);
    sweep s = {f.space};
    sweep_add(&s, f.kept);
    sweep_add(&s, f.folded);
    for (size_t i = 0; i < eqn->in_count; i++)
        sweep_add(&s, number_extent(in[i]));
    return s;
}

static void set_all(sn_type *type, sn_cell *out, sn_cell cell) {
    extent e = extent_of(type);
    for (size_t i = extent_cells(&e); i--;)
        out[i] = cell;
}

/* Sums, products, and the sums of products of dot_general. */
static sn_value *total_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    bool real = type_cell(type) == TYPE_FLOAT, product = op_of(eqn) == &reduce_prod_op;
    sn_cell one = cell_at(sn_bool(true), 0, real);
    const char *fault = NULL;
    if (product)
        set_all(type, out, one);
    sweep s = sweep_of(eqn, in);
    for (size_t left = extent_cells(&s.space); left--; sweep_step(&s)) {
        sn_cell *total = &out[s.at[0]], x = cell_at(in[0], s.at[2], real);
        sn_cell y = product ? *total : eqn->in_count > 1 ? cell_at(in[1], s.at[3], real) : one;
        sn_cell start = product ? (sn_cell){0} : *total;
        if (real)
            total->real = start.real + x.real * y.real;
        else
            total->integer =
                checked_add(start.integer, checked_mul(x.integer, y.integer, &fault), &fault);
    }
    return arithmetic_failure(fault);
}

static sn_value *truth_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    bool all = op_of(eqn) == &reduce_and_op;
    set_all(type, out, (sn_cell){all});
    sweep s = sweep_of(eqn, in);
    for (size_t left = extent_cells(&s.space); left--; sweep_step(&s))
        if ((cell_at(in[0], s.at[2], true).real != 0) != all)
            out[s.at[0]].integer = !all;
    return NULL;
}

/* The first of equals wins, and a NaN beats any number. */
static bool beats(sn_cell x, sn_cell best, bool real, bool most) {
    if (!real)
        return most ? x.integer > best.integer : x.integer < best.integer;
    return !isnan(best.real) && !(most ? x.real <= best.real : x.real >= best.real);
}

static sn_value *extreme_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    const number_op *op = op_of(eqn);
    extent e = extent_of(type);
    sn_cell *best = finds_index(op) ? mem_zeroed(extent_cells(&e) + 1, sizeof *best) : out;
    if (!best)
        return out_of_memory();
    bool real = type_cell(number_type(in[0])) == TYPE_FLOAT;
    sweep s = sweep_of(eqn, in);
    for (size_t left = extent_cells(&s.space); left--; sweep_step(&s)) {
        sn_cell x = cell_at(in[0], s.at[2], real);
        if (!s.at[1] || beats(x, best[s.at[0]], real, finds_most(op))) {
            out[s.at[0]].integer = (int64_t)s.at[1];
            best[s.at[0]] = x;
        }
    }
    if (best != out)
        mem_free(best);
    return NULL;
}

/* Equal extremes share a derivative. */
#define SHARE "x r eq x r eq 1 mul reduce_sum div"
/* The product of the others, which takes zeros apart so as not to divide by them. */
#define ZERO "x 0 eq "
#define NONZERO ZERO "1 x select "
#define OTHERS(cells) cells "reduce_sum " cells "sub "
#define REST NONZERO "reduce_prod " NONZERO "div " OTHERS(ZERO "x 0 select ") OTHERS(ZERO) "pow mul"

#define REDUCTION(name, arity, fill, domain, ...)                                                  \
    number_op name##_op = {{#name, .type = op_type, .eval = op_eval, SLOPE_RULES},                 \
                           arity,                                                                  \
                           reduce_result,                                                          \
                           fill,                                                                   \
                           domain,                                                                 \
                           .slopes = {__VA_ARGS__}}
REDUCTION(reduce_sum, 1, total_fill, COUNTS, "1");
REDUCTION(reduce_prod, 1, total_fill, COUNTS, REST);
REDUCTION(dot_general, 2, total_fill, COUNTS, "y", "x");
REDUCTION(reduce_max, 1, extreme_fill, KEEPS, SHARE);
REDUCTION(reduce_min, 1, extreme_fill, KEEPS, SHARE);
REDUCTION(argmax, 1, extreme_fill, KEEPS, NULL);
REDUCTION(argmin, 1, extreme_fill, KEEPS, NULL);
REDUCTION(reduce_and, 1, truth_fill, TESTS, NULL);
REDUCTION(reduce_or, 1, truth_fill, TESTS, NULL);
