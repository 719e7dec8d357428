/* Finds the line of the user's code that an equation comes from. All of it needs the GIL. */
#ifndef SN_PYTHON_USER_LINE_H
#define SN_PYTHON_USER_LINE_H

#include "python_api.h"

typedef struct {
    sn_value *file; /* The caller owns it. It is NULL if there is no such line. */
    int line;
} user_line;

/* Says which files are the package's own: those whose path starts with the str `folder`. Call it
 * before find_user_line. Returns false if it fails, and may then leave an exception set. */
bool prepare_user_lines(PyObject *folder);

/* Returns the current line of the innermost frame whose file is not the package's own. It does not
 * look at the innermost `own_frames`, which must be the package's. It leaves no exception set. */
user_line find_user_line(int own_frames);

#endif
