/* The sennit command. */
#ifndef SENNIT_COMMAND_H
#define SENNIT_COMMAND_H

#include <sennit.h>

enum { EXIT_ROWS_FAILED = 1, EXIT_USAGE = 2, EXIT_STOPPED = 3, EXIT_INTERRUPTED = 130 };

/* ---- flags.c ---- */

typedef enum { SWITCH, TEXT, COUNT, NUMBER, PRICE, MANY } flag_form;

typedef struct {
    const char *name; /* without its dashes */
    flag_form form;
    const char *value, *help;
    bool is_setting; /* of the runtime */
} flag;

typedef struct {
    const char *name, *operands, *help;
    size_t operand_count;
    const flag *flags; /* up to one without a name */
    /* `given` has each flag that was given, and a list for one that may be repeated. */
    int (*run)(char **operands, sn_value *given);
} command;

extern const command show_command, run_command;

int invoke(const command *c, int argc, char **argv);
sn_value *with(sn_value *record, const char *name, sn_value *item); /* takes both values */
const char *text_of(const sn_value *record, const char *name);      /* or NULL */
int report(sn_value *failure, int status);                          /* takes it, and prints it */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* ---- progress.c ---- */

double seconds(void);
void draw_progress(const sn_value *progress, const sn_value *stats, double elapsed);
void clear_progress(void);
void print_summary(const sn_value *progress, const sn_value *stats, double elapsed,
                   const char *output);
void print_dry_run(const sn_value *progress, const sn_value *stats);

#endif
