/* The executor does no I/O, so any event loop can drive it. This one waits in poll(), and each
 * model call is a timer that ends after a millisecond for each letter. Yours would be a socket. */
#include "example.h"
#include <poll.h>
#include <stdlib.h>

enum { MAX_IN_FLIGHT = 8 };

/* Two calls, of which the second asks what the first was told. */
static const char program[] =
    "sennit 1 program(%x: text) {\n"
    "  %a: text = lm_call {\"model\": \"m\",\n"
    "                      \"messages\": [{\"role\": \"user\", \"content\": %x}]}\n"
    "  %b: text = lm_call {\"model\": \"m\",\n"
    "                      \"messages\": [{\"role\": \"user\", \"content\": %a}]}\n"
    "  return %b }";

typedef struct {
    sn_request *request;
    int milliseconds_left;
} pending_call;

/* The calls that have been sent and not answered. */
typedef struct {
    pending_call calls[MAX_IN_FLIGHT];
    size_t count;
} call_queue;

/* Returns the content of a request's first message, borrowed. */
static sn_value *prompt_of(const sn_request *request) {
    sn_value *messages = sn_field(request->args, "messages");
    return sn_field(sn_item(messages, 0), "content");
}

static void send_request(call_queue *queue, sn_request *request) {
    int delay = (int)sn_length(prompt_of(request));
    queue->calls[queue->count] = (pending_call){.request = request, .milliseconds_left = delay};
    queue->count++;
}

/* Waits until at least one call is due. With sockets, this is where poll would watch them. */
static void wait_for_replies(call_queue *queue) {
    int shortest = queue->calls[0].milliseconds_left;
    for (size_t i = 1; i < queue->count; i++) {
        if (queue->calls[i].milliseconds_left < shortest)
            shortest = queue->calls[i].milliseconds_left;
    }

    poll(NULL, 0, shortest);
    for (size_t i = 0; i < queue->count; i++)
        queue->calls[i].milliseconds_left -= shortest;
}

/* This model answers with its prompt and a "!". */
static void answer(sn_exec *exec, sn_request *request) {
    sn_value *reply = apply(NULL, "concat", sn_build("(vs)", prompt_of(request), "!"), NULL);
    sn_exec_reply(exec, request, reply);
    sn_release(reply);
}

/* The executor accepts replies in any order. */
static void deliver_replies(call_queue *queue, sn_exec *exec) {
    size_t still_pending = 0;
    for (size_t i = 0; i < queue->count; i++) {
        pending_call pending = queue->calls[i];
        if (pending.milliseconds_left == 0) {
            answer(exec, pending.request);
        } else {
            queue->calls[still_pending] = pending;
            still_pending++;
        }
    }
    queue->count = still_pending;
}

/* Sends requests while there is room for them, and otherwise waits. Returns the run's result. */
static sn_value *drive(sn_exec *exec) {
    call_queue queue = {0};
    while (true) {
        sn_request *request = NULL;
        if (queue.count < MAX_IN_FLIGHT)
            request = sn_exec_next(exec, true);

        if (request == NULL) {
            wait_for_replies(&queue);
            deliver_replies(&queue, exec);
        } else if (request->kind == SN_REQUEST_MODEL) {
            send_request(&queue, request);
        } else if (request->kind == SN_REQUEST_DONE) {
            return sn_retain(request->args);
        }
    }
}

static sn_value *run(sn_ir *ir, sn_value *args) {
    sn_exec *exec = sn_exec_new();
    sn_value *result;
    if (exec != NULL && sn_exec_start(exec, ir, args, NULL) != NULL)
        result = drive(exec);
    else
        result = sn_fail(SN_FAULT_MEMORY, "out of memory");
    sn_exec_free(exec);
    return result;
}

int main(void) {
    sn_ir *ir = sn_ir_parse(program, strlen(program), "program");
    replace(&ir, sn_batch(ir, NULL));
    sn_value *args = sn_build("([sss])", "the slowest row", "quick", "a middle one");
    sn_value *answers = run(ir, args);
    sn_release(args);
    sn_release(ir);

    bool is_right =
        show("answers", answers, "[\"the slowest row!!\", \"quick!!\", \"a middle one!!\"]");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
