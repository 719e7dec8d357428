/* Gathers the calls that end while the engine works on this thread. */
#include "ended_calls.h"
#include "convert.h"
#include "handle.h"
#include <stdlib.h>

/* It owns its values. */
typedef struct ended_call {
    sn_value *run; /* A reference. */
    sn_value *record;
    sn_value *failure; /* It is none if the call has not failed. */
    struct ended_call *next;
} ended_call;

/* The link at which the next call is to be added, or NULL if none is wanted. */
static _Thread_local ended_call **next_link;

void gather_ended_call(sn_value *call, sn_value *failure, const sn_run *run, void *data) {
    (void)data;
    if (next_link == NULL)
        return;
    ended_call *ended = calloc(1, sizeof *ended);
    if (ended == NULL)
        return;
    ended->run = reference_new(run);
    ended->record = sn_retain(call);
    ended->failure = failure == NULL ? sn_none() : sn_retain(failure);
    *next_link = ended;
    next_link = &ended->next;
}

static void free_calls(ended_call *calls) {
    while (calls != NULL) {
        ended_call *next = calls->next;
        sn_release(calls->run);
        sn_release(calls->record);
        sn_release(calls->failure);
        free(calls);
        calls = next;
    }
}

/* Returns a new tuple of a call's run, record and exception, or NULL with an exception. */
static PyObject *call_to_python(const ended_call *call) {
    sn_value *const values[] = {call->run, call->record, call->failure};
    const Py_ssize_t count = sizeof values / sizeof values[0];
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; tuple != NULL && i < count; i++) {
        PyObject *item = value_to_python(values[i]);
        if (item == NULL || PyTuple_SetItem(tuple, i, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* Returns a new list, or NULL with an exception. */
static PyObject *calls_to_python(const ended_call *calls) {
    PyObject *list = PyList_New(0);
    for (const ended_call *call = calls; list != NULL && call != NULL; call = call->next) {
        PyObject *item = call_to_python(call);
        if (item == NULL || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

/* Returns a new pair of `result` and the list of the calls, or NULL with an exception. */
static PyObject *pair_with_calls(PyObject *result, const ended_call *calls) {
    PyObject *list = calls_to_python(calls);
    if (list == NULL)
        return NULL;
    PyObject *pair = PyTuple_Pack(2, result, list);
    Py_DECREF(list);
    return pair;
}

PyObject *with_ended_calls(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *function;
    PyObject *session;
    if (!PyArg_ParseTuple(args, "OO", &function, &session))
        return NULL;

    /* The user's code that a job reads its rows from may drive a session of its own. */
    ended_call **outer_link = next_link;
    ended_call *calls = NULL;
    next_link = &calls;
    PyObject *result = PyObject_CallFunctionObjArgs(function, session, NULL);
    next_link = outer_link;

    PyObject *pair = NULL;
    if (result != NULL)
        pair = pair_with_calls(result, calls);
    Py_XDECREF(result);
    free_calls(calls);
    return pair;
}
