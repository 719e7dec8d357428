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
    bool asks_models; /* so that it takes the common flags too */
} command;

extern const command run_command, eval_command, optimize_command, report_command, show_command;

int invoke(const command *c, int argc, char **argv);
sn_value *with(sn_value *record, const char *name, sn_value *item); /* takes both values */
const char *text_of(const sn_value *record, const char *name);      /* or NULL */
int report(sn_value *failure, int status);                          /* takes it, and prints it */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

int print_text(sn_value *text); /* takes it; gives an exit status */
static inline sn_value *instead_of(sn_value *used, sn_value *result) {
    sn_release(used);
    return result;
}

/* ---- setup.c ---- */

extern const flag common_flags[];
sn_ir *program_from(const char *path, const sn_value *given);
sn_value *columns_from(const sn_value *given, const char *flag_name); /* each NAME=COLUMN */
sn_value *journal_from(const sn_value *given, const char *beside, const char *input); /* or none */
sn_runtime *runtime_from(const command *c, const sn_value *given, sn_value *journal);

/* ---- work.c ---- */

void on_notice(void *unused, const char *message);
sn_value *work(void *unused, const sn_stage *stage); /* gives the job's outcome */
int status_of(const sn_value *outcome);              /* and says why it is not 0 */
void close_runtime(sn_runtime *runtime, const sn_value *outcome);
void say_how_to_resume(sn_runtime *runtime, const sn_value *journal);

/* ---- progress.c ---- */

double seconds(void);
void draw_progress(const char *doing, const sn_value *progress, const sn_value *stats,
                   double elapsed);
void clear_progress(void);
void print_summary(const sn_value *progress, const sn_value *stats, double elapsed,
                   const char *output);
void print_dry_run(const sn_value *progress, const sn_value *stats);

#endif
