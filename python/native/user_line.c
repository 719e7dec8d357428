/* Walks Python's stack outwards until it leaves the package.
 *
 * This runs for every equation that is traced. Python makes an object of each frame that is looked
 * at, and finds a frame's line by reading its code's table of lines from the start. So the walk
 * passes over the frames that are known to be the package's, and what it learns of a code object
 * and of a place in one is remembered. */
#include "user_line.h"
#include "convert.h"
#include "handle.h"

static PyObject *package_folder;

/* An attribute of frames, whose descriptor is found once and not for each reading. */
typedef struct {
    PyObject *descriptor;
    descrgetfunc get;
} frame_attribute;

/* What the limited API has no function for. */
static PyObject *get_frame;
static frame_attribute f_back;
static frame_attribute f_lasti;

static bool find_attribute(frame_attribute *attribute, PyObject *frame, const char *name) {
    attribute->descriptor = PyObject_GetAttrString((PyObject *)Py_TYPE(frame), name);
    if (attribute->descriptor == NULL)
        return false;
    attribute->get = (descrgetfunc)PyType_GetSlot(Py_TYPE(attribute->descriptor), Py_tp_descr_get);
    return attribute->get != NULL;
}

/* Returns a new reference, or NULL with an exception. */
static PyObject *read_attribute(PyObject *frame, frame_attribute attribute) {
    return attribute.get(attribute.descriptor, frame, (PyObject *)Py_TYPE(frame));
}

bool prepare_user_lines(PyObject *folder) {
    Py_XDECREF(package_folder);
    package_folder = Py_NewRef(folder);

    get_frame = Py_XNewRef(PySys_GetObject("_getframe"));
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    if (get_frame == NULL || frame == NULL)
        return false;
    return find_attribute(&f_back, frame, "f_back") && find_attribute(&f_lasti, frame, "f_lasti");
}

/* ---- What is remembered ----
 *
 * Each thing has one slot in its table, and takes that from whatever had it. A slot keeps its code
 * object alive, so that no other can have the same address. */

enum { SLOT_COUNT = 256 };

typedef struct {
    PyObject *code;
    sn_value *file; /* NULL if the code is the package's own. */
} known_file;

typedef struct {
    PyObject *code;
    long offset; /* Of an instruction in the code. */
    int line;
} known_line;

static known_file known_files[SLOT_COUNT];
static known_line known_lines[SLOT_COUNT];

static size_t slot_for(const PyObject *code, long offset) {
    enum { INSTRUCTION_SIZE = 2 };
    return (size_t)(hash_of_address(code) + offset / INSTRUCTION_SIZE) % SLOT_COUNT;
}

/* Returns the file of a code object, or NULL if it is the package's own or cannot be told. */
static sn_value *read_user_file(PyObject *code) {
    enum { MATCH_PREFIX = -1 };
    PyObject *path = PyObject_GetAttrString(code, "co_filename");
    if (path == NULL) {
        PyErr_Clear();
        return NULL;
    }

    sn_value *file = NULL;
    if (PyUnicode_Tailmatch(path, package_folder, 0, PY_SSIZE_T_MAX, MATCH_PREFIX) <= 0)
        file = value_from_python(path, CONVERT_EXACT);
    Py_DECREF(path);
    return file;
}

/* Returns what read_user_file does. */
static sn_value *user_file_of(PyObject *code) {
    known_file *slot = &known_files[slot_for(code, 0)];
    if (slot->code == code)
        return sn_retain(slot->file);

    sn_value *file = read_user_file(code);
    known_file displaced = *slot;
    *slot = (known_file){.code = Py_NewRef(code), .file = sn_retain(file)};
    /* Freeing a code object may run Python, and so comes last. */
    sn_release(displaced.file);
    Py_XDECREF(displaced.code);
    return file;
}

/* Returns the current line of a frame, which runs `code`. */
static int line_of(PyObject *frame, PyObject *code) {
    PyObject *offset_object = read_attribute(frame, f_lasti);
    if (offset_object == NULL) {
        PyErr_Clear();
        return PyFrame_GetLineNumber((PyFrameObject *)frame);
    }
    long offset = PyLong_AsLong(offset_object);
    Py_DECREF(offset_object);

    known_line *slot = &known_lines[slot_for(code, offset)];
    if (slot->code == code && slot->offset == offset)
        return slot->line;

    int line = PyFrame_GetLineNumber((PyFrameObject *)frame);
    PyObject *displaced = slot->code;
    *slot = (known_line){.code = Py_NewRef(code), .offset = offset, .line = line};
    Py_XDECREF(displaced);
    return line;
}

/* ---- The walk ---- */

/* Takes the result of asking for a frame. Returns it, or NULL if it is None or the asking failed.
 */
static PyObject *frame_or_null(PyObject *result) {
    if (result == NULL) {
        PyErr_Clear();
        return NULL;
    }
    if (result == Py_None) {
        Py_DECREF(result);
        return NULL;
    }
    return result;
}

/* Returns a new reference to the frame that has so many inside it, or NULL if there is none. */
static PyObject *frame_at(long depth) {
    PyObject *depth_object = PyLong_FromLong(depth);
    if (depth_object == NULL)
        return frame_or_null(NULL);
    PyObject *frame = PyObject_CallFunctionObjArgs(get_frame, depth_object, NULL);
    Py_DECREF(depth_object);
    return frame_or_null(frame);
}

static user_line line_if_users(PyObject *frame) {
    PyObject *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frame);
    user_line found = {.file = user_file_of(code)};
    if (found.file != NULL)
        found.line = line_of(frame, code);
    Py_DECREF(code);
    return found;
}

user_line find_user_line(int own_frames) {
    user_line found = {0};
    PyObject *frame = frame_at(own_frames);
    while (frame != NULL) {
        found = line_if_users(frame);
        PyObject *caller = NULL;
        if (found.file == NULL)
            caller = frame_or_null(read_attribute(frame, f_back));
        Py_DECREF(frame);
        frame = caller;
    }
    return found;
}
