/* The files that make up a journal: its own, and those that SQLite keeps beside it. */
#ifndef SN_JOURNAL_FILES_H
#define SN_JOURNAL_FILES_H

#include <stdbool.h>

/* Whether `path` leads to one of the files of the journal at `journal_path`. Neither need exist. */
bool is_file_of_journal(const char *path, const char *journal_path);

/* Returns 0 if SQLite could write to the journal at this path, which exists, and else an errno. */
int check_journal_files(const char *journal_path);

/* Whether SQLite's log lies beside a journal. It may hold replies that the journal's file lacks. */
bool journal_has_log(const char *journal_path);

#endif
