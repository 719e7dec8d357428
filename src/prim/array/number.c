/* Elementwise operations, and the type and eval rules of all operations on numbers. */
#include "prim/array/number.h"
#include <math.h>
#include <string.h>

static sn_value *number_of(sn_type *type, sn_cell cell) {
    if (type == TYPE_FLOAT)
        return sn_float(cell.real);
    return type == TYPE_INT ? sn_int(cell.integer) : sn_bool(cell.integer);
}

static sn_value *not_a_number(sn_value *operand) {
    sn_type *type = number_type(operand);
    bool optional = type_is(type, SN_TYPE_OPTIONAL);
    return sn_fail(SN_FAULT_TYPE, "expected a number or an array, got %s%s",
                   SHOW(operand->kind == SN_TRACER ? type : operand),
                   optional ? "; give it a default with or_default" : "");
}

static sn_type *elementwise_result(const sn_eqn *eqn, sn_value *const *in);

sn_value *op_type(const sn_eqn *eqn, sn_value *const *in) {
    const number_op *op = op_of(eqn);
    if (op->arity == VARIADIC ? !eqn->in_count : eqn->in_count != (size_t)op->arity)
        return sn_fail(SN_FAULT_TYPE, "cannot take %u operands", eqn->in_count);
    bool unknown = false;
    for (size_t i = 0; i < eqn->in_count; i++) {
        sn_type *type = number_type(in[i]);
        if (type == TYPE_ANY && in[i]->kind == SN_TRACER && op->result == elementwise_result)
            unknown = true;
        else if (!type_is_number(type_cell(type)) || in[i]->kind == SN_TYPE)
            return failed(type) ? type : not_a_number(in[i]);
    }
    return unknown ? TYPE_ANY : op->result(eqn, in);
}

sn_value *op_compute(const sn_eqn *eqn, sn_value *const *in) {
    sn_type *type = op_of(eqn)->result(eqn, in);
    if (failed(type))
        return type;
    sn_cell cell = {0};
    sn_value *array = type_is_number(type) ? NULL : sn_array(type, NULL);
    if (failed(array))
        return array;
    sn_value *failure = op_of(eqn)->fill(eqn, in, type, array ? array->cells : &cell);
    return failure ? releasing(array, failure) : array ? array : number_of(type, cell);
}

sn_value *op_eval(const sn_eqn *eqn, sn_value *const *in) {
    for (size_t i = 0; i < eqn->in_count; i++)
        if (!is_numeric(in[i]) && !is_zero(in[i]))
            return not_a_number(in[i]);
    return op_compute(eqn, in);
}

/* ---- Arithmetic as Python does it, in 64 bits ---- */

static const char overflow[] = "integer overflow", by_zero[] = "division by zero";

sn_value *arithmetic_failure(const char *fault) {
    if (fault == NULL)
        return NULL;
    failure_info info = {.reason = fault == by_zero ? SN_REASON_ZERO_DIVISION : SN_REASON_OTHER};
    return failure_new(SN_FAULT_ARITHMETIC, &info, "%s", fault);
}

#define CHECKED(name)                                                                              \
    int64_t checked_##name(int64_t x, int64_t y, const char **fault) {                             \
        if (__builtin_##name##_overflow(x, y, &x))                                                 \
            *fault = overflow;                                                                     \
        return x;                                                                                  \
    }
CHECKED(add)
CHECKED(mul)
static CHECKED(sub)

    static int64_t int_rem(int64_t x, int64_t y) {
    int64_t rest = y == -1 ? 0 : x % y;
    return rest && (rest < 0) != (y < 0) ? rest + y : rest;
}

static int64_t int_floordiv(int64_t x, int64_t y, const char **fault) {
    return y == -1 ? checked_sub(0, x, fault) : x / y - (x % y && (x < 0) != (y < 0));
}

static int64_t int_pow(int64_t x, int64_t y, const char **fault) {
    if (y < 0)
        *fault = "an int has no negative power; make the base a float";
    int64_t power = 1;
    for (; y > 0; y /= 2) {
        power = y % 2 ? checked_mul(power, x, fault) : power;
        x = y > 1 ? checked_mul(x, x, fault) : x;
    }
    return power;
}

static double real_rem(double x, double y) {
    double rest = fmod(x, y);
    return rest == 0 ? copysign(0, y) : (rest < 0) != (y < 0) ? rest + y : rest;
}

static double real_floordiv(double x, double y) {
    double rest = fmod(x, y), whole = round((x - rest) / y) - (rest != 0 && (rest < 0) != (y < 0));
    return y == 0 ? x / y : whole == 0 ? copysign(0, x / y) : whole;
}

/* ---- The table: name, operands, domain, on floats, on ints, and a slope for each operand ---- */

// clang-format off
#define ELEMENTWISE(X) \
    X(add,       2, COUNTS, x + y, checked_add(x, y, fault), "1", "1") \
    X(sub,       2, COUNTS, x - y, checked_sub(x, y, fault), "1", "-1") \
    X(mul,       2, COUNTS, x * y, checked_mul(x, y, fault), "y", "x") \
    X(div,       2, REAL,   x / y, 0, "1 y div", "r y div neg") \
    X(rem,       2, COUNTS, real_rem(x, y), int_rem(x, y), "1", "x 1 mul y floordiv neg") \
    X(floordiv,  2, COUNTS, real_floordiv(x, y), int_floordiv(x, y, fault), "0", "0") \
    X(pow,       2, COUNTS, pow(x, y), int_pow(x, y, fault), \
                            "x 0 eq y 0 eq and 1 x select y 1 sub pow y mul", \
                            "x 0 eq 1 x select log r mul") \
    X(neg,       1, COUNTS, -x, checked_sub(0, x, fault), "-1") \
    X(abs,       1, COUNTS, fabs(x), x < 0 ? checked_sub(0, x, fault) : x, "x sign") \
    X(sign,      1, COUNTS, x > 0 ? 1 : x < 0 ? -1 : x, (x > 0) - (x < 0), "0") \
    X(max,       2, KEEPS,  x >= y || isnan(x) ? x : y, x > y ? x : y, "x y ge", "x y lt") \
    X(min,       2, KEEPS,  x <= y || isnan(x) ? x : y, x < y ? x : y, "x y le", "x y gt") \
    X(floor,     1, KEEPS,  floor(x), x, "0") \
    X(ceil,      1, KEEPS,  ceil(x), x, "0") \
    X(round,     1, KEEPS,  nearbyint(x), x, "0") \
    X(sin,       1, REAL,   sin(x), 0, "x cos") \
    X(cos,       1, REAL,   cos(x), 0, "x sin neg") \
    X(tan,       1, REAL,   tan(x), 0, "1 r r mul add") \
    X(tanh,      1, REAL,   tanh(x), 0, "1 r r mul sub") \
    X(exp,       1, REAL,   exp(x), 0, "r") \
    X(expm1,     1, REAL,   expm1(x), 0, "x exp") \
    X(log,       1, REAL,   log(x), 0, "x -1 pow") \
    X(log1p,     1, REAL,   log1p(x), 0, "1 1 x add div") \
    X(sqrt,      1, REAL,   sqrt(x), 0, "1 r r add div") \
    X(eq,        2, TESTS,  x == y, x == y, NULL) \
    X(ne,        2, TESTS,  x != y, x != y, NULL) \
    X(lt,        2, TESTS,  x < y, x < y, NULL) \
    X(le,        2, TESTS,  x <= y, x <= y, NULL) \
    X(gt,        2, TESTS,  x > y, x > y, NULL) \
    X(ge,        2, TESTS,  x >= y, x >= y, NULL) \
    X(is_finite, 1, TESTS,  isfinite(x), 1, NULL) \
    X(isnan,     1, TESTS,  isnan(x), 0, NULL) \
    X(and,       2, BITS,   0, x & y, NULL) \
    X(or,        2, BITS,   0, x | y, NULL) \
    X(xor,       2, BITS,   0, x ^ y, NULL) \
    X(not,       1, BITS,   0, ~x, NULL)
// clang-format on

static sn_value *elementwise_eval(const sn_eqn *eqn, sn_value *const *in);
static sn_value *elementwise_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type,
                                  sn_cell *out);

#define DEFINE(name, arity, domain, on_reals, on_ints, ...)                                        \
    static double name##_reals(double x, double y) { return (void)y, (void)x, (on_reals); }        \
    static int64_t name##_ints(int64_t x, int64_t y, const char **fault) {                         \
        return (void)fault, (void)y, (void)x, (on_ints);                                           \
    }                                                                                              \
    number_op name##_op = {{#name, .type = op_type, .eval = elementwise_eval, SLOPE_RULES},        \
                           arity,                                                                  \
                           elementwise_result,                                                     \
                           elementwise_fill,                                                       \
                           domain,                                                                 \
                           name##_reals,                                                           \
                           name##_ints,                                                            \
                           {__VA_ARGS__}};
ELEMENTWISE(DEFINE)

static sn_type *least_cell(const number_op *op) {
    return op->domain == REAL ? TYPE_FLOAT : op->domain == COUNTS ? TYPE_INT : TYPE_BOOL;
}

/* One cell of the result, computed in the cell type `in`. `exact` says that y is no float. */
static sn_cell apply(const number_op *op, sn_type *in, sn_cell x, sn_cell y, bool exact,
                     const char **fault) {
    if (exact && !y.integer && (op == &div_op || op == &rem_op || op == &floordiv_op)) {
        *fault = by_zero;
        return y;
    }
    if (in != TYPE_FLOAT) {
        int64_t integer = op->on_ints(x.integer, y.integer, fault);
        return (sn_cell){in == TYPE_BOOL ? integer & 1 : integer};
    }
    double real = op->on_reals(x.real, y.real);
    return op->domain == TESTS ? (sn_cell){real != 0} : (sn_cell){.real = real};
}

static sn_type *elementwise_result(const sn_eqn *eqn, sn_value *const *in) {
    const number_op *op = op_of(eqn);
    sn_type *cell = widest_cell(least_cell(op), in, eqn->in_count);
    if (op->domain == BITS && cell == TYPE_FLOAT)
        return sn_fail(SN_FAULT_TYPE, "expected bools or ints, got floats");
    extent space = {0};
    sn_value *failure = broadcast_all(&space, in, eqn->in_count);
    return failure ? failure : extent_type(&space, op->domain == TESTS ? TYPE_BOOL : cell);
}

static sn_value *elementwise_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type,
                                  sn_cell *out) {
    const number_op *op = op_of(eqn);
    sn_value *x = in[0], *y = in[op->arity - 1];
    sn_type *cell = widest_cell(least_cell(op), in, eqn->in_count);
    bool real = cell == TYPE_FLOAT, exact = type_cell(number_type(y)) != TYPE_FLOAT;
    const char *fault = NULL;
    sweep s = {extent_of(type)};
    sweep_add(&s, number_extent(x));
    sweep_add(&s, number_extent(y));
    for (size_t i = 0, count = extent_cells(&s.space); i < count; i++, sweep_step(&s))
        out[i] =
            apply(op, cell, cell_at(x, s.at[0], real), cell_at(y, s.at[1], real), exact, &fault);
    return arithmetic_failure(fault);
}

/* Scalars need no shapes. */
static sn_value *elementwise_eval(const sn_eqn *eqn, sn_value *const *in) {
    const number_op *op = op_of(eqn);
    const sn_value *x = in[0], *y = in[op->arity - 1];
    sn_kind widest = x->kind > y->kind ? x->kind : y->kind;
    if (x->kind == SN_NONE || y->kind == SN_NONE ||
        widest > (op->domain == BITS ? SN_INT : SN_FLOAT))
        return op_eval(eqn, in);
    sn_type *cell = widest == SN_FLOAT                       ? TYPE_FLOAT
                    : widest == SN_INT && op->domain != REAL ? TYPE_INT
                                                             : least_cell(op);
    bool real = cell == TYPE_FLOAT;
    const char *fault = NULL;
    sn_cell out =
        apply(op, cell, cell_at(x, 0, real), cell_at(y, 0, real), y->kind != SN_FLOAT, &fault);
    return fault ? arithmetic_failure(fault)
                 : number_of(op->domain == TESTS ? TYPE_BOOL : cell, out);
}

/* ---- select (condition, where true, where false) ---- */

static sn_type *select_result(const sn_eqn *eqn, sn_value *const *in) {
    if (type_cell(number_type(in[0])) != TYPE_BOOL)
        return sn_fail(SN_FAULT_TYPE, "the condition is %s, not bool", SHOW(number_type(in[0])));
    return elementwise_result(eqn, in);
}

static sn_value *select_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    sweep s = {extent_of(type)};
    for (size_t i = 0; i < eqn->in_count; i++)
        sweep_add(&s, number_extent(in[i]));
    for (size_t i = 0, count = extent_cells(&s.space); i < count; i++, sweep_step(&s)) {
        size_t side = cell_at(in[0], s.at[0], false).integer ? 1 : 2;
        out[i] = cell_at(in[side], s.at[side], type_cell(type) == TYPE_FLOAT);
    }
    return NULL;
}

static number_op select_op = {{"select", .type = op_type, .eval = op_eval, SLOPE_RULES},
                              3,
                              select_result,
                              select_fill,
                              .slopes = {NULL, "x", "x not"}};

/* ---- convert (x) {dtype, scalar}: with `scalar`, an array of one cell becomes a number ---- */

static sn_type *convert_result(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *dtype = sn_field(eqn->params, "dtype");
    sn_type *cell = text_is(dtype, "float64") ? TYPE_FLOAT
                    : text_is(dtype, "int64") ? TYPE_INT
                    : text_is(dtype, "bool")  ? TYPE_BOOL
                                              : NULL;
    if (!cell)
        return sn_fail(SN_FAULT_TYPE, "the dtype must be \"bool\", \"int64\" or \"float64\"");
    extent e = number_extent(in[0]);
    if (!sn_as_int(sn_field(eqn->params, "scalar")))
        return extent_type(&e, cell);
    return extent_cells(&e) == 1
               ? cell
               : sn_fail(SN_FAULT_VALUE, "an array of shape %s is not one number", SHOW_EXTENT(e));
}

static sn_value *convert_fill(const sn_eqn *eqn, sn_value *const *in, sn_type *type, sn_cell *out) {
    (void)eqn;
    extent e = extent_of(type);
    sn_type *cell = type_cell(type);
    bool real = cell != TYPE_INT || type_cell(number_type(in[0])) == TYPE_FLOAT;
    for (size_t i = 0, count = extent_cells(&e); i < count; i++) {
        out[i] = cell_at(in[0], i, real);
        double x = out[i].real;
        if (cell == TYPE_INT && real && !(x >= -0x1p63 && x < 0x1p63))
            return sn_fail(SN_FAULT_ARITHMETIC, "%g does not fit in an int", x);
        if (cell != TYPE_FLOAT && real)
            out[i].integer = cell == TYPE_INT ? (int64_t)x : x != 0;
    }
    return NULL;
}

static number_op convert_op = {{"convert", .type = op_type, .eval = op_eval, SLOPE_RULES},
                               1,
                               convert_result,
                               convert_fill,
                               .slopes = {"c"}};

#define LIST(name, ...) &name##_op.prim,
sn_prim *const number_prims[] = {
    ELEMENTWISE(LIST) LIST(select) LIST(convert) LIST(scale) LIST(reduce_sum) LIST(reduce_prod)
        LIST(reduce_max) LIST(reduce_min) LIST(reduce_and) LIST(reduce_or) LIST(argmax) LIST(argmin)
            LIST(dot_general) LIST(iota) LIST(reshape) LIST(transpose) LIST(broadcast) LIST(slice)
                LIST(gather) LIST(concatenate) LIST(pick) LIST(scatter_add) NULL};

sn_prim *number_prim(const char *name, size_t size) {
    sn_prim *const *prim = number_prims;
    while (*prim && (strncmp((*prim)->name, name, size) || (*prim)->name[size]))
        prim++;
    return *prim;
}
