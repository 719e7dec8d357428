/* Opening and closing a journal. */
#include "journal/connection.h"
#include "journal/files.h"
#include <string.h>
#include <unistd.h>

/* SQLite keeps one record of a file's locks for the whole process, and a forked child inherits that
 * record but not the locks. So the child closes its copy of each connection before it opens any.
 * Otherwise it would take no lock, and the parent would delete the log that it writes to. */
static void close_inherited_connection(void *inherited) {
    journal *self = inherited;
    if (self->db == NULL)
        return;
    /* What this copy knows of the log is out of date, so it must not touch the files. */
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    journal_disconnect(self);
}

sn_value *journal_open(journal **opened, const char *path, bool read_only) {
    size_t path_size = strlen(path) + 1;
    journal *self = mem_zeroed(1, sizeof *self + path_size);
    *opened = self;
    if (self == NULL)
        return out_of_memory();

    pthread_mutex_init(&self->lock, NULL);
    self->guard =
        (fork_guard){.lock = &self->lock, .disown = close_inherited_connection, .owner = self};
    fork_guard_add(&self->guard);

    memcpy(self->path, path, path_size);
    self->read_only = read_only;
    self->file_is_missing = access(path, F_OK) != 0;
    if (self->file_is_missing)
        return NULL;

    self->write_error = check_journal_files(path);
    if (self->write_error != 0)
        self->read_only = true;

    journal_lock(self);
    sn_value *failure = journal_connect(self);
    pthread_mutex_unlock(&self->lock);
    return failure;
}

sn_value *journal_check_writable(const journal *self) {
    if (self == NULL || self->write_error == 0)
        return NULL;
    return sn_fail(SN_FAULT_CONFIG, "cannot write the journal %s, so it can only be replayed: %s",
                   self->path, strerror(self->write_error));
}

void journal_shut(journal *self) {
    journal_lock(self);
    journal_disconnect(self);
    self->file_is_missing = false; /* No later recall is to make it. */
    pthread_mutex_unlock(&self->lock);
}

void journal_close(journal *self) {
    if (self == NULL)
        return;
    journal_shut(self);
    fork_guard_remove(&self->guard);
    tally_free(&self->replaced);
    pthread_mutex_destroy(&self->lock);
    mem_free(self);
}

int64_t journal_horizon(journal *self) {
    int64_t latest = 0;
    journal_lock(self);
    if (self->db != NULL)
        latest = journal_query_number(self, "SELECT max(id) FROM replies");
    pthread_mutex_unlock(&self->lock);

    if (latest < 0)
        return 0;
    return latest;
}
