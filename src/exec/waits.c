/* The table of a frame's waiting equations. It is one block, and never grows. */
#include "exec/waits.h"

/* A stack of equations: the index of the top one plus 1, so that zeroed memory is an empty stack.
 * An equation is on one stack at most, so all the stacks share the table's `below`. */
typedef uint32_t eqn_stack;
enum { EMPTY_STACK = 0 };

typedef enum { EQN_UNFINISHED, EQN_AWAITS_TURN, EQN_ASKING, EQN_FINISHED } eqn_state;

struct wait_table {
    uint32_t eqn_count;
    uint32_t first_unfinished;
    eqn_stack ready;
    uint8_t *states;     /* By equation: an eqn_state. */
    eqn_stack *below;    /* By equation: the rest of the stack that it is on. */
    eqn_stack waiters[]; /* By variable: the equations that wait for it. */
};

wait_table *waits_new(const code *frame_code, uint32_t first_unfinished) {
    size_t var_count = frame_code->var_count;
    size_t eqn_count = frame_code->eqn_count;
    size_t stacks_size = (var_count + eqn_count) * sizeof(eqn_stack);
    wait_table *waits = mem_zeroed(1, sizeof *waits + stacks_size + eqn_count * sizeof(uint8_t));
    if (waits == NULL)
        return NULL;

    waits->eqn_count = (uint32_t)eqn_count;
    waits->first_unfinished = first_unfinished;
    waits->below = waits->waiters + var_count;
    waits->states = (uint8_t *)(waits->below + eqn_count);
    return waits;
}

static void push_eqn(wait_table *waits, eqn_stack *stack, uint32_t eqn_index) {
    waits->below[eqn_index] = *stack;
    *stack = eqn_index + 1;
}

static uint32_t pop_eqn(wait_table *waits, eqn_stack *stack) {
    uint32_t eqn_index = *stack - 1;
    *stack = waits->below[eqn_index];
    return eqn_index;
}

void waits_await_variable(wait_table *waits, uint32_t eqn_index, uint32_t variable) {
    push_eqn(waits, &waits->waiters[variable], eqn_index);
}

void waits_variable_set(wait_table *waits, uint32_t variable) {
    eqn_stack *waiters = &waits->waiters[variable];
    while (*waiters != EMPTY_STACK) {
        uint32_t eqn_index = pop_eqn(waits, waiters);
        push_eqn(waits, &waits->ready, eqn_index);
    }
}

bool waits_has_turn(const wait_table *waits, uint32_t eqn_index) {
    return waits->first_unfinished >= eqn_index;
}

void waits_await_turn(wait_table *waits, uint32_t eqn_index) {
    waits->states[eqn_index] = EQN_AWAITS_TURN;
}

void waits_set_asking(wait_table *waits, uint32_t eqn_index, bool is_asking) {
    waits->states[eqn_index] = is_asking ? EQN_ASKING : EQN_UNFINISHED;
}

bool waits_has_calls_before(const wait_table *waits, const code *frame_code, uint32_t eqn_index) {
    for (uint32_t i = eqn_index; i > waits->first_unfinished; i--) {
        eqn_state state = waits->states[i - 1];
        bool has_calls = (frame_code->eqns[i - 1].effects & EFFECT_MODEL) != 0;
        if (has_calls && state != EQN_FINISHED && state != EQN_ASKING)
            return true;
    }
    return false;
}

void waits_eqn_finished(wait_table *waits, uint32_t eqn_index) {
    waits->states[eqn_index] = EQN_FINISHED;

    uint32_t first = waits->first_unfinished;
    while (first < waits->eqn_count && waits->states[first] == EQN_FINISHED)
        first++;
    waits->first_unfinished = first;

    if (first < waits->eqn_count && waits->states[first] == EQN_AWAITS_TURN) {
        waits->states[first] = EQN_UNFINISHED;
        push_eqn(waits, &waits->ready, first);
    }
}

bool waits_take_ready(wait_table *waits, uint32_t *eqn_index) {
    if (waits->ready == EMPTY_STACK)
        return false;
    *eqn_index = pop_eqn(waits, &waits->ready);
    return true;
}
