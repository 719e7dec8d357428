/* Takes the next request from a session or a job, and gives it to Python with named fields. */
#include "requests.h"
#include "convert.h"
#include "handle.h"
#include "sessions.h"

/* The stub says what each field holds. */
typedef enum {
    FIELD_KIND,
    FIELD_RUN,
    FIELD_FAILED,
    FIELD_ARGS,
    FIELD_REFERENCE,
    FIELD_PRIM,
    FIELD_RULE,
    FIELD_PARAMS,
    FIELD_FLAGS,
    FIELD_OVERLAPS,
    FIELD_SCOPE,
    FIELD_TAGS,
    FIELD_COUNT,
} request_field;

static PyTypeObject *request_class;

int add_request_class(PyObject *module) {
    static PyStructSequence_Field fields[FIELD_COUNT + 1] = {
        [FIELD_KIND] = {.name = "kind"},           [FIELD_RUN] = {.name = "run"},
        [FIELD_FAILED] = {.name = "failed"},       [FIELD_ARGS] = {.name = "args"},
        [FIELD_REFERENCE] = {.name = "reference"}, [FIELD_PRIM] = {.name = "prim"},
        [FIELD_RULE] = {.name = "rule"},           [FIELD_PARAMS] = {.name = "params"},
        [FIELD_FLAGS] = {.name = "flags"},         [FIELD_OVERLAPS] = {.name = "overlaps"},
        [FIELD_SCOPE] = {.name = "scope"},         [FIELD_TAGS] = {.name = "tags"},
    };
    static PyStructSequence_Desc description = {
        .name = "sennit._core.Request",
        .fields = fields,
        .n_in_sequence = FIELD_COUNT,
    };

    request_class = PyStructSequence_NewType(&description);
    if (request_class == NULL)
        return -1;
    return PyModule_AddType(module, request_class);
}

/* ---- Taking a request, without the GIL ----
 *
 * `fields` has a place for each request_field. These functions put values there that the caller
 * then owns, and leave NULL for what a kind of request does not have. */

/* The engine needs only some reply to the end of a run, so that is given here. */
static void read_end_of_run(sn_session *session, sn_request *request, sn_value **fields) {
    fields[FIELD_RUN] = reference_new(request->run);
    fields[FIELD_FAILED] = sn_bool(sn_failed(request->args));
    fields[FIELD_ARGS] = sn_retain(request->args);
    sn_exec_reply(sn_session_exec(session), request, NULL);
}

static void read_event(const sn_request *request, sn_value **fields) {
    fields[FIELD_ARGS] = sn_retain(request->args);
}

static void read_call(const sn_request *request, sn_value **fields) {
    fields[FIELD_RUN] = reference_new(request->run);
    fields[FIELD_ARGS] = sn_retain(request->args);
    fields[FIELD_REFERENCE] = reference_new(request);
    fields[FIELD_PRIM] = reference_new(request->prim);
    fields[FIELD_RULE] = sn_retain(request->function);
    fields[FIELD_PARAMS] = sn_retain(request->params);
    fields[FIELD_FLAGS] = sn_int(request->flags);
    fields[FIELD_OVERLAPS] = sn_bool(request->overlaps);
    fields[FIELD_SCOPE] = sn_request_scope(request);
    fields[FIELD_TAGS] = sn_request_tags(request);
}

static sn_request *take_request(const session_slot *slot) {
    if (slot->job != NULL)
        return sn_job_next(slot->job);
    if (slot->session != NULL)
        return sn_session_next(slot->session);
    return NULL;
}

/* Returns false if there is no request for now. */
static bool read_next_request(const session_slot *slot, sn_value **fields) {
    sn_request *request = take_request(slot);
    if (request == NULL)
        return false;

    fields[FIELD_KIND] = sn_int(request->kind);
    if (request->kind == SN_REQUEST_DONE)
        read_end_of_run(slot->session, request, fields);
    else if (request->kind == SN_REQUEST_EVENT)
        read_event(request, fields);
    else if (request->kind != SN_REQUEST_TICK)
        read_call(request, fields);
    return true;
}

/* ---- Giving it to Python ---- */

/* Returns a new reference to the object for one field, or NULL with an exception. */
static PyObject *convert_field(request_field field, sn_value *value) {
    if (value == NULL)
        return Py_NewRef(Py_None);
    /* Only a run's result may be a failure. In another field, it says that memory ran out. */
    if (sn_failed(value) && field != FIELD_ARGS) {
        raise_failure(value);
        return NULL;
    }
    return value_to_python(value);
}

static PyObject *request_new(sn_value *const *fields) {
    PyObject *request = PyStructSequence_New(request_class);
    if (request == NULL)
        return NULL;

    for (int field = 0; field < FIELD_COUNT; field++) {
        PyObject *object = convert_field((request_field)field, fields[field]);
        if (object == NULL) {
            Py_DECREF(request);
            return NULL;
        }
        PyStructSequence_SetItem(request, field, object);
    }
    return request;
}

PyObject *next_python_request(PyObject *module, PyObject *session) {
    (void)module;
    const session_slot *slot = NULL;
    if (is_python_handle(session))
        slot = session_slot_of(handle_value(session));
    if (slot == NULL)
        return PyErr_Format(PyExc_TypeError, "expected a session, got %R", session);

    /* The engine computes until it has a request, which may take long. */
    sn_value *fields[FIELD_COUNT] = {NULL};
    PyThreadState *thread = PyEval_SaveThread();
    bool has_request = read_next_request(slot, fields);
    PyEval_RestoreThread(thread);
    if (!has_request)
        return Py_NewRef(Py_None);

    PyObject *request = request_new(fields);
    for (int field = 0; field < FIELD_COUNT; field++)
        sn_release(fields[field]);
    return request;
}
