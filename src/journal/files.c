/* The files that make up a journal: its own, and those that SQLite keeps beside it. */
#include "journal/files.h"
#include "os/path.h"
#include "value/value.h"
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static const char log_suffix[] = "-wal";

/* The journal, its log, the log's index, and the file that SQLite uses until there is a log. */
static const char *const suffixes[] = {"", log_suffix, "-shm", "-journal"};

/* Fills `path` with that of one of a journal's files. They lie where a link to the journal leads,
 * and not beside the link. Returns 0 or an errno. */
static int find_file(const char *journal_path, const char *suffix, char path[PATH_MAX]) {
    char resolved[PATH_MAX];
    int error = resolve_file_path(journal_path, resolved);
    if (error == 0 && snprintf(path, PATH_MAX, "%s%s", resolved, suffix) >= PATH_MAX)
        return ENAMETOOLONG;
    return error;
}

bool is_file_of_journal(const char *path, const char *journal_path) {
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char own_path[PATH_MAX];
        if (find_file(journal_path, suffixes[i], own_path) == 0 && is_same_file(path, own_path))
            return true;
    }
    return false;
}

int check_journal_files(const char *journal_path) {
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        int error = find_file(journal_path, suffixes[i], path);
        if (error != 0)
            return error;
        if (access(path, W_OK) != 0 && errno != ENOENT)
            return errno;
    }
    return check_folder_of(path);
}

bool journal_has_log(const char *journal_path) {
    char path[PATH_MAX];
    return find_file(journal_path, log_suffix, path) == 0 && access(path, F_OK) == 0;
}
