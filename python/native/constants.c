/* The public header's constants, under their names without SN_, so that Python copies none. */
#include "constants.h"

typedef struct {
    const char *name;
    long value;
} named_constant;

#define CONSTANT(suffix) .name = #suffix, .value = SN_##suffix
/* The kinds of value have no prefix of their own in C: SN_TEXT becomes KIND_TEXT. */
#define KIND(suffix) .name = "KIND_" #suffix, .value = SN_##suffix

static const named_constant constants[] = {
    /* sn_kind */
    {KIND(NONE)},
    {KIND(BOOL)},
    {KIND(INT)},
    {KIND(FLOAT)},
    {KIND(TEXT)},
    {KIND(BYTES)},
    {KIND(ARRAY)},
    {KIND(LIST)},
    {KIND(TUPLE)},
    {KIND(RECORD)},
    {KIND(NODE)},
    {KIND(HOST)},
    {KIND(ZERO)},
    {KIND(FAILURE)},
    {KIND(TYPE)},
    {KIND(PROGRAM)},
    {KIND(TRACER)},
    {KIND(HOLE)},
    /* sn_fault */
    {CONSTANT(FAULT_MEMORY)},
    {CONSTANT(FAULT_TYPE)},
    {CONSTANT(FAULT_VALUE)},
    {CONSTANT(FAULT_KEY)},
    {CONSTANT(FAULT_INDEX)},
    {CONSTANT(FAULT_ASSERT)},
    {CONSTANT(FAULT_ARITHMETIC)},
    {CONSTANT(FAULT_SYNTAX)},
    {CONSTANT(FAULT_UNSUPPORTED)},
    {CONSTANT(FAULT_IO)},
    {CONSTANT(FAULT_MODEL)},
    {CONSTANT(FAULT_HOST)},
    {CONSTANT(FAULT_WITHHELD)},
    {CONSTANT(FAULT_CONFIG)},
    {CONSTANT(FAULT_STOPPED)},
    {CONSTANT(FAULT_CANCELLED)},
    /* sn_reason */
    {CONSTANT(REASON_OTHER)},
    {CONSTANT(REASON_TRANSIENT)},
    {CONSTANT(REASON_ZERO_DIVISION)},
    {CONSTANT(REASON_NO_ATTRIBUTE)},
    {CONSTANT(REASON_NO_KEY)},
    {CONSTANT(REASON_WRONG_TYPE)},
    {CONSTANT(REASON_BAD_FIELD)},
    /* sn_type_tag */
    {CONSTANT(TYPE_ANY)},
    {CONSTANT(TYPE_BOOL)},
    {CONSTANT(TYPE_INT)},
    {CONSTANT(TYPE_FLOAT)},
    {CONSTANT(TYPE_TEXT)},
    {CONSTANT(TYPE_BYTES)},
    {CONSTANT(TYPE_ARRAY)},
    {CONSTANT(TYPE_LIST)},
    {CONSTANT(TYPE_OPTIONAL)},
    {CONSTANT(TYPE_FEEDBACK)},
    {CONSTANT(TYPE_TREE)},
    {CONSTANT(TYPE_HOST)},
    /* sn_rule */
    {CONSTANT(RULE_IMPL)},
    {CONSTANT(RULE_ABSTRACT)},
    {CONSTANT(RULE_BATCH)},
    {CONSTANT(RULE_PUSH)},
    {CONSTANT(RULE_PULL_FWD)},
    {CONSTANT(RULE_PULL_BWD)},
    /* sn_prim_flag */
    {CONSTANT(PRIM_CUSTOM)},
    {CONSTANT(PRIM_KEPT)},
    {CONSTANT(PRIM_NO_MEMO)},
    {CONSTANT(PRIM_TOOL)},
    {CONSTANT(PRIM_PURE)},
    {CONSTANT(PRIM_ACTS)},
    /* sn_request_kind */
    {CONSTANT(REQUEST_MODEL)},
    {CONSTANT(REQUEST_HOST)},
    {CONSTANT(REQUEST_EQUATION)},
    {CONSTANT(REQUEST_TICK)},
    {CONSTANT(REQUEST_DONE)},
    {CONSTANT(REQUEST_EVENT)},
    /* sn_run_flag */
    {CONSTANT(RUN_KEEP)},
    {CONSTANT(RUN_SERIAL)},
    {CONSTANT(RUN_OWN_MODELS)},
    {CONSTANT(RUN_CHECKPOINTS)},
    {CONSTANT(RUN_EQUATIONS)},
    {CONSTANT(RUN_INNER)},
    {CONSTANT(RUN_SEQUENTIAL)},
    {CONSTANT(RUN_ROW_BY_ROW)},
    {CONSTANT(RUN_REPLAY)},
    {CONSTANT(RUN_ATTEMPTED)},
    {CONSTANT(RUN_EVENTS)},
};

int add_header_constants(PyObject *module) {
    for (size_t i = 0; i < sizeof constants / sizeof constants[0]; i++) {
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return -1;
    }
    return PyModule_AddStringConstant(module, "VERSION", SN_VERSION);
}
