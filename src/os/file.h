/* Writing a file whole or not at all.
 *
 * The new content goes to a draft beside the file, which is then renamed over it. So a reader finds
 * either the old content or the new, even after a crash. A link stays a link, and a file that
 * exists keeps its permissions. The draft of a writer that was killed is removed by the next. */
#ifndef SN_OS_FILE_H
#define SN_OS_FILE_H

#include "value/layout.h"
#include <limits.h>
#include <stdio.h>

enum { MAX_DRAFT_NAME_SIZE = 48 };

typedef struct {
    FILE *stream;          /* Where the caller writes the new content. */
    char target[PATH_MAX]; /* The file to replace, with links followed. */
    char path[PATH_MAX + MAX_DRAFT_NAME_SIZE];
} file_draft;

/* Starts a draft for the ordinary file at `path`, which need not exist. Returns 0, after which the
 * caller must commit or discard the draft, or else an errno. */
int file_draft_open(file_draft *draft, const char *path);

/* Puts the draft on the disk and then in its target's place. Returns 0, or else an errno after
 * discarding the draft. It notices a write that failed earlier, so those need no checks. */
int file_draft_commit(file_draft *draft);

/* Closes and removes the draft. Its target stays as it was. */
void file_draft_discard(file_draft *draft);

/* Removes the drafts of `path` whose writers were killed, as file_draft_open does too. */
void file_remove_abandoned_drafts(const char *path);

/* Saves a text at `path` by way of a draft, or straight into it if it is a pipe or a device.
 * Returns NULL or a failure, which is `text` itself if that is one. */
sn_value *save_text(sn_value *text, const char *path);

/* Returns NULL if a file could be saved at `path` now, and else the failure that save_text would
 * give. It changes nothing. */
sn_value *check_can_save(const char *path);

#endif
