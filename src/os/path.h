/* Telling whether two paths are names of one file, before either has been made. */
#ifndef SN_OS_PATH_H
#define SN_OS_PATH_H

#include <limits.h>
#include <stdbool.h>

/* Fills `resolved` with the absolute path, free of links, of the file that opening `path` would
 * find or make. Returns 0, or an errno, as when the folder is missing. */
int resolve_file_path(const char *path, char resolved[PATH_MAX]);

/* Whether two paths lead to one ordinary file, or would once it is made. Pipes and devices keep
 * nothing that a write could destroy, so they never count. */
bool is_same_file(const char *first_path, const char *second_path);

/* Returns 0 if files can be made in the folder of `resolved`, which comes from resolve_file_path,
 * and else an errno. */
int check_folder_of(const char *resolved);

#endif
