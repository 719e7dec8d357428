/* Evaluating and optimising a program, and the report: docs/optimising.md, which lists the fields
 * of each record here. Include <sennit.h>, not this file. */

/* An evaluation or an optimisation is a series of jobs. */
typedef struct {
    sn_job *job;         /* all borrowed */
    sn_runtime *runtime; /* the one for host code to use */
    const char *doing;   /* for a progress bar */
} sn_stage;

/* Any field may be left zero. */
typedef struct {
    /* Works until the job is over, and gives none; or gives a failure that ends the whole study.
     * By default, host functions are called on this thread. */
    sn_value *(*work)(void *data, const sn_stage *stage);
    void (*notice)(void *data, const char *message); /* something that the user should know */
    void (*step)(void *data, const char *line);      /* what has become of a candidate */
    void *data;
    unsigned flags; /* of each run */
} sn_study_hooks;

/* Each takes a record of settings and gives one of results. `hooks` may be NULL. A setting, a
 * program or data that will not do is an SN_FAULT_CONFIG, before any call. */
sn_value *sn_evaluate(sn_runtime *runtime, sn_ir *ir, sn_value *settings,
                      const sn_study_hooks *hooks);
sn_value *sn_optimize(sn_runtime *runtime, sn_ir *ir, sn_value *settings,
                      const sn_study_hooks *hooks);

/* A tuple of the score and the note that the built-in `metric` of the settings, with their
 * `label`, gives an output. */
sn_value *sn_score(sn_value *settings, sn_value *row, sn_value *output);
/* A metric that asks a model whether `criterion` (NULL for the usual one) holds. */
sn_ir *sn_judge(const char *model, const char *criterion);

/* Gives one self-contained page of HTML about a journal, and writes it to `output` unless that is
 * NULL. With `match`, it shows only the rows with that text in a message or a reply. */
sn_value *sn_report(const char *journal, const char *output, const char *match);
