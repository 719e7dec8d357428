/* Telling whether two paths are names of one file, before either has been made. */
#include "os/path.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS_FOLLOWED = 40 };

/* Returns the part of a path after its last slash. */
static const char *name_in(const char *path) {
    const char *last_slash = strrchr(path, '/');
    if (last_slash == NULL)
        return path;
    return last_slash + 1;
}

/* Fills `sibling` with the path of `name` in the folder of `path`. Returns 0 or an errno. */
static int path_beside(const char *path, const char *name, char sibling[PATH_MAX]) {
    int folder_size = (int)(name_in(path) - path);
    if (name[0] == '/')
        folder_size = 0;
    if (snprintf(sibling, PATH_MAX, "%.*s%s", folder_size, path, name) >= PATH_MAX)
        return ENAMETOOLONG;
    return 0;
}

/* Does what resolve_file_path does, for a path at which there is neither a file nor a link. */
static int resolve_missing(const char *path, char resolved[PATH_MAX]) {
    const char *name = name_in(path);
    if (name[0] == '\0')
        return ENOENT;

    char folder[PATH_MAX];
    int error = path_beside(path, ".", folder);
    if (error != 0)
        return error;
    char real_folder[PATH_MAX];
    if (realpath(folder, real_folder) == NULL)
        return errno;
    if (snprintf(resolved, PATH_MAX, "%s/%s", real_folder, name) >= PATH_MAX)
        return ENAMETOOLONG;
    return 0;
}

int resolve_file_path(const char *path, char resolved[PATH_MAX]) {
    if (realpath(path, resolved) != NULL)
        return 0;
    if (errno != ENOENT)
        return errno;

    /* realpath does not follow a link to a file that is still to be made. */
    char followed[PATH_MAX];
    for (int i = 0; i < MAX_LINKS_FOLLOWED; i++) {
        char target[PATH_MAX] = {0};
        if (readlink(path, target, sizeof target - 1) < 0)
            return resolve_missing(path, resolved);

        char next[PATH_MAX];
        int error = path_beside(path, target, next);
        if (error != 0)
            return error;
        memcpy(followed, next, sizeof followed);
        path = followed;
    }
    return ELOOP;
}

bool is_same_file(const char *first_path, const char *second_path) {
    struct stat first;
    struct stat second;
    if (stat(first_path, &first) == 0 && stat(second_path, &second) == 0)
        return S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
               first.st_ino == second.st_ino;

    char first_resolved[PATH_MAX];
    char second_resolved[PATH_MAX];
    return resolve_file_path(first_path, first_resolved) == 0 &&
           resolve_file_path(second_path, second_resolved) == 0 &&
           strcmp(first_resolved, second_resolved) == 0;
}

int check_folder_of(const char *resolved) {
    char folder[PATH_MAX];
    int error = path_beside(resolved, ".", folder);
    if (error == 0 && access(folder, W_OK) != 0)
        return errno;
    return error;
}
