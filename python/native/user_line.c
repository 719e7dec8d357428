/* Walks Python's stack outwards until it leaves the package.
 *
 * This runs for every equation that is traced, and Python makes an object of each frame that is
 * looked at. So the walk stops at the first frame that is the user's, asks only that one for its
 * line, and converts the name of a file once for all the equations in a row that come from it. */
#include "user_line.h"
#include "convert.h"

static PyObject *package_folder;

/* The names of two attributes, interned once, for which the limited API has no function. */
static PyObject *co_filename_name;
static PyObject *f_back_name;

/* The user's file that was found last: the very str of its code objects, and that as a value. */
static PyObject *last_path;
static sn_value *last_file;

void remember_package_folder(PyObject *folder) {
    Py_XDECREF(package_folder);
    package_folder = Py_NewRef(folder);
}

/* Returns false, with an exception, if memory runs out. */
static bool intern_attribute_names(void) {
    if (co_filename_name == NULL)
        co_filename_name = PyUnicode_InternFromString("co_filename");
    if (co_filename_name != NULL && f_back_name == NULL)
        f_back_name = PyUnicode_InternFromString("f_back");
    return f_back_name != NULL;
}

static bool is_in_package(PyObject *path) {
    enum { MATCH_PREFIX = -1 };
    if (package_folder == NULL)
        return false;
    return PyUnicode_Tailmatch(path, package_folder, 0, PY_SSIZE_T_MAX, MATCH_PREFIX) > 0;
}

/* Returns the value for a path, borrowed, or NULL if the file is the package's own. */
static sn_value *user_file_at(PyObject *path) {
    if (path == last_path)
        return last_file;
    if (is_in_package(path))
        return NULL;

    Py_XDECREF(last_path);
    last_path = Py_NewRef(path);
    sn_release(last_file);
    last_file = value_from_python(path, CONVERT_EXACT);
    return last_file;
}

/* Returns the file of a frame, borrowed, or NULL if it is the package's own or cannot be told. */
static sn_value *user_file_of(PyObject *frame) {
    PyObject *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frame);
    PyObject *path = PyObject_GetAttr(code, co_filename_name);
    Py_DECREF(code);
    if (path == NULL) {
        PyErr_Clear();
        return NULL;
    }

    sn_value *file = user_file_at(path);
    Py_DECREF(path);
    return file;
}

/* Takes a frame, and returns a new reference to that of its caller, or NULL if there is none. */
static PyObject *step_outwards(PyObject *frame) {
    PyObject *caller = PyObject_GetAttr(frame, f_back_name);
    Py_DECREF(frame);
    if (caller == NULL) {
        PyErr_Clear();
        return NULL;
    }
    if (caller == Py_None) {
        Py_DECREF(caller);
        return NULL;
    }
    return caller;
}

user_line find_user_line(void) {
    user_line found = {.file = NULL, .line = 0};
    if (!intern_attribute_names()) {
        PyErr_Clear();
        return found;
    }

    PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
    while (frame != NULL) {
        found.file = user_file_of(frame);
        if (found.file != NULL) {
            found.line = PyFrame_GetLineNumber((PyFrameObject *)frame);
            Py_DECREF(frame);
            return found;
        }
        frame = step_outwards(frame);
    }
    return found;
}
