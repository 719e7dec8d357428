/* Checking, before anything is paid for, that no file of a run would destroy another. */
#include "journal/files.h"
#include "os/file.h"
#include "os/path.h"
#include <string.h>

/* Each of these returns NULL or a failure. `path` may be NULL, and `role` says what that file is.
 */

static sn_value *check_journal_spares(const sn_files *files, const char *path, const char *role) {
    if (files->journal == NULL || path == NULL || !is_file_of_journal(path, files->journal))
        return NULL;
    return sn_fail(SN_FAULT_VALUE,
                   "the journal needs a file of its own, and %s would overwrite %s %s",
                   files->journal, role, path);
}

static sn_value *check_output_spares(const sn_files *files, const char *path, const char *role) {
    if (files->output == NULL || path == NULL || !is_same_file(files->output, path))
        return NULL;
    return sn_fail(SN_FAULT_VALUE, "%s is %s; write the output to another file", files->output,
                   role);
}

static sn_value *check_spared(const sn_files *files, const char *path, const char *role) {
    sn_value *failure = check_output_spares(files, path, role);
    if (failure != NULL)
        return failure;
    return check_journal_spares(files, path, role);
}

sn_value *sn_check_files(const sn_files *files) {
    /* The shell may have opened any file as the standard input. */
    const char *input = files->input;
    if (input != NULL && strcmp(input, "-") == 0)
        input = "/dev/stdin";

    sn_value *failure = check_spared(files, input, "the input");
    if (failure == NULL)
        failure = check_spared(files, files->program, "the program");
    if (failure == NULL)
        failure = check_journal_spares(files, files->output, "the output");
    if (failure == NULL && files->output != NULL)
        failure = check_can_save(files->output);
    if (failure != NULL)
        return failure;
    return sn_none();
}
