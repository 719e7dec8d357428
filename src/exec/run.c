/* The life of a run: from its arguments to its first frame, and from that frame to its result. */
#include "exec/run.h"
#include "exec/scope.h"
#include "exec/task.h"
#include "value/sparse.h"

const sn_run_options *run_options(const sn_run *run) { return &run->options; }

bool run_is_cancelled(const sn_run *run) { return failed_with(run->stopped, SN_FAULT_CANCELLED); }

/* ---- The executor's list of runs ---- */

static void link_run(sn_run *run) {
    sn_exec *exec = run->exec;
    run->next = exec->runs;
    if (run->next != NULL)
        run->next->previous = run;
    exec->runs = run;
}

static void unlink_run(sn_run *run) {
    if (run->previous != NULL)
        run->previous->next = run->next;
    else
        run->exec->runs = run->next;
    if (run->next != NULL)
        run->next->previous = run->previous;
}

/* ---- Ending ---- */

/* Takes `result`, and offers it to the driver. A run that was stopped ends with what stopped it. */
static void announce_done(sn_run *run, sn_value *result) {
    if (run->stopped != NULL)
        replace_value(&result, retain(run->stopped));
    run->root->request.args = result;
    task_list_append(&run->exec->ready, run->root);
}

static sn_value *output_for_hole(sn_value *leaf, void *outermost) {
    if (leaf->kind != SN_HOLE)
        return retain(leaf);
    return frame_take_output(outermost, (size_t)leaf->integer);
}

void run_finish(frame *outermost) {
    sn_value *result = retain(outermost->failure);
    if (result == NULL)
        result = tree_map(outermost->code->out_shape, output_for_hole, outermost);
    announce_done(outermost->run, made_dense(result));
    frame_free(outermost);
}

void run_free(sn_run *run) {
    unlink_run(run);
    release(run->root->request.args);
    release(run->stopped);
    release(run->ir);
    release(run->options.memo);
    release(run->options.parent);
    release(run->options.about);
    release(run->naming.args);
    mem_free(run->naming.listed);
    mem_free((void *)run->gate.held);
    mem_free(run->root);
    mem_free(run);
}

/* ---- Starting ---- */

/* Returns a run that has no frame yet, or NULL when memory runs out. */
static sn_run *run_new(sn_exec *exec, sn_ir *ir, const sn_run_options *options) {
    sn_run *run = mem_zeroed(1, sizeof *run);
    if (run == NULL)
        return NULL;
    run->root = mem_zeroed(1, sizeof *run->root);
    if (run->root == NULL) {
        mem_free(run);
        return NULL;
    }

    run->exec = exec;
    run->ir = retain(ir);
    if (options != NULL)
        run->options = *options;
    retain(run->options.memo);
    retain(run->options.parent);
    retain(run->options.about);
    run->ordinal = scope_next_ordinal(run->options.parent);

    /* Host code may rely on the order of its calls, and so may a caller that plays the model. */
    run->ordered_effects = EFFECT_HOST;
    if (run_has_flag(run, SN_RUN_OWN_MODELS))
        run->ordered_effects |= EFFECT_MODEL;

    run->root->request = (sn_request){
        .kind = SN_REQUEST_DONE, .run = run, .tag = run->options.tag, .flags = run->options.flags};
    link_run(run);
    return run;
}

/* Queues the frame that runs the program on `args`. Returns NULL, or a failure. */
static sn_value *queue_first_frame(sn_run *run, sn_value *args) {
    sn_value *inputs = program_arguments(run->ir, args);
    if (failed(inputs))
        return inputs;

    /* Only a run that makes requests is ever named. */
    const code *program = code_of(run->ir);
    if (program->effects != 0 || run_has_flag(run, SN_RUN_EQUATIONS))
        run->naming.args = retain(args);

    frame *outermost = frame_new(program, run->root, 0, 0);
    if (outermost == NULL) {
        release(inputs);
        return out_of_memory();
    }

    for (size_t i = 0; i < inputs->length; i++)
        frame_set(outermost, program->inputs[i].var, retain(inputs->items[i]));
    release(inputs);
    frame_enqueue(outermost);
    return NULL;
}

sn_run *sn_exec_start(sn_exec *exec, sn_ir *ir, sn_value *args, const sn_run_options *options) {
    sn_run *run = run_new(exec, ir, options);
    if (run == NULL)
        return NULL;

    sn_value *failure = queue_first_frame(run, args);
    if (failure != NULL)
        announce_done(run, failure);
    return run;
}
