/* Working on a job until it is over or the user interrupts it, and ending in good order. */
#include "command.h"
#include <signal.h>

static volatile sig_atomic_t interrupted;

static void on_signal(int number) { interrupted = number; }

void on_notice(void *unused, const char *message) {
    (void)unused;
    say("%s", message);
}

static void prepare_process(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    if (interrupted) /* the next signal ends the process */
        return;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a failed write is reported like any other */
    signal(SIGPIPE, SIG_IGN);
}

static void show_progress(const sn_stage *stage, double elapsed) {
    static size_t notices;
    sn_value *progress = sn_job_progress(stage->job), *stats = sn_runtime_stats(stage->runtime);
    for (const sn_value *notice; (notice = sn_item(sn_field(stats, "notices"), notices)); notices++)
        say("%s", sn_as_text(notice));
    draw_progress(stage->doing, progress, stats, elapsed);
    sn_release(progress);
    sn_release(stats);
}

sn_value *work(void *unused, const sn_stage *stage) {
    (void)unused;
    sn_job *job = stage->job;
    prepare_process();
    for (double start = seconds(), shown = start; !sn_job_outcome(job) && !interrupted;) {
        if (!sn_job_next(job) &&
            !sn_job_outcome(job)) /* a saved program has no other request than a tick */
            sn_session_wait(sn_job_session(job), 100);
        if (seconds() - shown >= 0.1 || sn_job_outcome(job))
            show_progress(stage, (shown = seconds()) - start);
    }
    return sn_job_outcome(job) ? sn_retain(sn_job_outcome(job))
                               : sn_fail(SN_FAULT_CANCELLED, "interrupted");
}

int status_of(const sn_value *outcome) {
    if (!sn_failed(outcome))
        return 0;
    say("%s", sn_failure_message(outcome));
    sn_fault fault = sn_failure_fault(outcome);
    return fault == SN_FAULT_CANCELLED ? 128 + interrupted
           : fault == SN_FAULT_CONFIG  ? EXIT_USAGE
                                       : EXIT_STOPPED;
}

void close_runtime(sn_runtime *runtime, const sn_value *outcome) {
    for (int waits = 0; !interrupted && !sn_runtime_drain(runtime, 100); waits++)
        if (waits == 20)
            say("waiting for the replies on their way, to keep them; Ctrl-C gives them up");
    sn_value *closed = sn_runtime_close(runtime);
    if (sn_failed(closed) && !sn_failed(outcome))
        say("%s", sn_failure_message(closed));
    sn_release(closed);
}

void say_how_to_resume(sn_runtime *runtime, const sn_value *journal) {
    sn_value *stats = sn_runtime_stats(runtime);
    if (sn_length(journal) && sn_as_int(sn_field(stats, "answered")))
        say("the answers so far are in %s; run the command again to ask only for the rest",
            sn_as_text(journal));
    sn_release(stats);
}
