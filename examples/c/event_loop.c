/* The executor does no I/O, so any event loop can drive it. This one uses poll(), and each model
 * call is a timer that ends after a millisecond for each letter. Yours would be a socket. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "example.h"
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { MOST_IN_FLIGHT = 8 };

static const char program[] = "sennit 1 program(%x: text) {\n"
                              "  %a: text = lm_call {\"messages\": [{\"role\": \"user\", "
                              "\"content\": %x}], \"model\": \"m\"}\n"
                              "  %b: text = lm_call {\"messages\": [{\"role\": \"user\", "
                              "\"content\": %a}], \"model\": \"m\"}\n"
                              "  return %b }";

typedef struct {
    struct pollfd timers[MOST_IN_FLIGHT];
    sn_request *requests[MOST_IN_FLIGHT];
    size_t count;
} in_flight;

static sn_value *prompt_of(const sn_request *request) {
    return sn_field(sn_item(sn_field(request->args, "messages"), 0), "content");
}

static bool send_request(in_flight *calls, sn_request *request) {
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct itimerspec delay = {.it_value.tv_nsec =
                                   1 + (long)(sn_length(prompt_of(request)) % 1000) * 1000000};
    calls->timers[calls->count] = (struct pollfd){.fd = timer, .events = POLLIN};
    calls->requests[calls->count++] = request;
    return timer >= 0 && !timerfd_settime(timer, 0, &delay, NULL);
}

/* Replies may come in any order. */
static void take_replies(in_flight *calls, sn_exec *exec) {
    poll(calls->timers, calls->count, -1);
    for (size_t i = calls->count; i--;) {
        if (!calls->timers[i].revents)
            continue;
        sn_value *reply =
            apply(NULL, "concat", sn_build("(vs)", prompt_of(calls->requests[i]), "!"), NULL);
        sn_exec_reply(exec, calls->requests[i], reply);
        sn_release(reply);
        close(calls->timers[i].fd);
        calls->timers[i] = calls->timers[--calls->count];
        calls->requests[i] = calls->requests[calls->count];
    }
}

static sn_value *drive(sn_exec *exec) {
    for (in_flight calls = {0};;) {
        sn_request *request = calls.count < MOST_IN_FLIGHT ? sn_exec_next(exec, true) : NULL;
        if (!request)
            take_replies(&calls, exec);
        else if (request->kind == SN_REQUEST_DONE)
            return sn_retain(request->args);
        else if (request->kind == SN_REQUEST_MODEL && !send_request(&calls, request))
            return sn_fail(SN_FAULT_IO, "cannot start a timer");
    }
}

int main(void) {
    sn_ir *ir = sn_ir_parse(program, strlen(program), "program");
    ir = after(ir, sn_batch(ir, NULL));
    sn_value *rows = sn_build("([sss])", "the slowest row", "quick", "a middle one");
    sn_exec *exec = sn_exec_new();
    sn_value *answers = exec && sn_exec_start(exec, ir, rows, NULL)
                            ? drive(exec)
                            : sn_fail(SN_FAULT_MEMORY, "out of memory");
    sn_exec_free(exec);
    sn_release(after(ir, rows));
    return show("answers", answers, "[\"the slowest row!!\", \"quick!!\", \"a middle one!!\"]");
}
