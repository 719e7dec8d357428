/* Finds the line of the user's code that an equation comes from. All of it needs the GIL. */
#ifndef SN_PYTHON_USER_LINE_H
#define SN_PYTHON_USER_LINE_H

#include "python_api.h"

typedef struct {
    sn_value *file; /* NULL if there is no such line. */
    int line;
} user_line;

/* Says which files are the package's own: those whose path starts with the str `folder`. */
void remember_package_folder(PyObject *folder);

/* Returns the current line of the innermost frame whose file is not the package's own. Its file is
 * borrowed until the next call. It leaves no exception set. */
user_line find_user_line(void);

#endif
