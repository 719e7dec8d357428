/* The control primitives, which run sub-programs, and how their operands and results line up with
 * the inputs and outputs of those. This folder has their `shape` and `type` rules. The executor
 * runs them, and each transform handles them itself.
 *
 * Below, a signature is (operands) {params} -> results.
 *
 * A loop's carries are the values that go from step to step. Its body takes them first, and gives
 * the next ones first. Any further output is stacked over the steps: into a list, or for numbers
 * into an array if the loop has a `length`. */
#ifndef SN_IR_CONTROL_H
#define SN_IR_CONTROL_H

#include "ir/program.h"

/* call (args) {body} -> what the body gives */
extern sn_prim call_prim;

/* once (row count, args) {body} -> what the body gives
 * It is one call on behalf of all the rows of a batch. */
extern sn_prim once_prim;

/* attempt (args) {body} -> (ok, error, what the body gives)
 * A failure of the body becomes a false `ok` and the text of its message. With the param `facts`,
 * the error is a record of the `message`, the `cause` or none, the `fault`, the `reason`, and
 * `is_from_host`, which says that the cause is an object of the host. */
extern sn_prim attempt_prim;

/* switch (key, args) {branches} -> what the chosen branch gives
 * A bool or an int chooses from a tuple of branches, and any key from a record of them. */
extern sn_prim switch_prim;

/* while_loop (carries) {cond_ir, body_ir, max_iters} -> (carries, stacked outputs)
 * The first output of the condition says whether to go on. Any others are stacked too, and come
 * after those of the body. */
extern sn_prim while_prim;

/* fixpoint (carries) {body, max_iters, adj_iters, state} -> (carries, stacked outputs)
 * The first output after the carries is the body's verdict: whether the state has settled. That
 * ends the loop, and so does `max_iters`. transform/fixpoint.h explains the other two params, which
 * only derivatives read. */
extern sn_prim fixpoint_prim;

/* scan (carries, lists) {body, carries, length, reverse} -> (carries, stacked outputs)
 * The param `carries` is their number. Each step takes one row of each list. */
extern sn_prim scan_prim;

/* map (lists) {body, rows} -> stacked outputs
 * The steps are independent. With `rows` they are the rows of a batch, which may fail one by one.
 */
extern sn_prim map_prim;

/* Returns how many operands come before those that the sub-programs take: a switch's key, or the
 * row count of `once`. */
static inline size_t key_count(const sn_eqn *eqn) {
    if (eqn->prim->control == CONTROL_SWITCH || eqn->prim->control == CONTROL_ONCE)
        return 1;
    return 0;
}

/* Returns how many results come before those that the sub-programs give: the `ok` and the `error`
 * of an attempt. */
static inline size_t status_count(const sn_eqn *eqn) {
    if (eqn->prim->control == CONTROL_ATTEMPT)
        return 2;
    return 0;
}

/* Returns how many of the first operands, and of the first results, are a loop's carries. */
size_t carry_count(const sn_eqn *eqn);

/* Returns how many of a fixpoint's first carries are the state that settles. A transform may have
 * added others, and then the param `state` has the number. For any other equation it returns 0. */
size_t state_count(const sn_eqn *eqn);

/* Whether the equation may run its body many times: it is a loop of any kind, or a map. */
static inline bool repeats_body(const sn_eqn *eqn) { return eqn->prim->control >= CONTROL_WHILE; }

/* The sub-programs of a while loop. */
enum { WHILE_SUB_CONDITION, WHILE_SUB_BODY, WHILE_SUB_COUNT };

/* Returns the first sub-program that gives the equation's first results: its body, or its first
 * branch. Only the condition of a while loop comes before that. */
static inline size_t body_index(const sn_eqn *eqn) {
    if (eqn->prim->control == CONTROL_WHILE)
        return WHILE_SUB_BODY;
    return 0;
}

/* Returns the index of the operand that feeds input number `index` of sub-program `sub`. */
size_t operand_of_input(const sn_eqn *eqn, size_t sub, size_t index);

/* Returns the index of the result that output number `index` of sub-program `sub` becomes. The bool
 * of a while loop's condition becomes no result, and for that it returns SIZE_MAX. */
size_t result_of_output(const sn_eqn *eqn, size_t sub, size_t index);

#endif
