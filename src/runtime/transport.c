/* libcurl's multi interface on a libuv loop.
 *
 * libcurl says which sockets to watch and when to wake it, and libuv tells it when those things
 * happen. After each batch of events comes one round of dispatch.h, so all the replies that arrived
 * together share one commit. */
#include "runtime/transport.h"
#include "os/clock.h"
#include "os/fork.h"
#include "runtime/batch/batches.h"
#include "runtime/dispatch.h"
#include "runtime/transfer.h"
#include <math.h>
#include <signal.h>
#include <uv.h>

enum { MAX_CONNECTIONS = 1000000, MS_PER_SECOND = 1000 };

/* libuv's handle comes first, so that its address is the watcher's too. */
typedef struct {
    uv_poll_t poll;
    curl_socket_t socket;
} socket_watcher;

struct transport {
    runtime_core *core;
    pthread_t thread;
    CURLM *multi;

    /* The thread holds this whenever it is in libcurl, so that no fork comes then. */
    pthread_mutex_t curl_lock;
    fork_guard guard;

    uv_loop_t loop; /* Its `data` is the transport. */
    uv_async_t wake;
    uv_idle_t stay_awake;   /* While it is started, the loop does not wait for events. */
    uv_timer_t curl_timer;  /* For libcurl's time-outs. */
    uv_timer_t round_timer; /* For the next round that is due by time alone. */
    uv_check_t after_events;

    /* Indexed by descriptor. A watcher is kept for the next socket with its number, since making
     * one costs three system calls. */
    socket_watcher **watchers;
    size_t watcher_count;
    size_t watcher_capacity;
};

void transport_wake(transport *self) { uv_async_send(&self->wake); }

static void on_idle(uv_idle_t *idle) { (void)idle; }

/* Does what transport_wake does, on the loop's own thread, and without a system call. */
static void ask_for_round(transport *self) { uv_idle_start(&self->stay_awake, on_idle); }

bool transport_send(transport *self, model_call *call) {
    pthread_mutex_lock(&self->curl_lock);
    bool has_started = transfer_start(self->multi, call);
    bool has_run_curl = has_started && transfer_seek_connection(self->multi, call);
    pthread_mutex_unlock(&self->curl_lock);
    if (has_run_curl)
        ask_for_round(self); /* A transfer may have ended, and only a round will find that. */
    return has_started;
}

void transport_abort(transport *self, model_call *call) {
    pthread_mutex_lock(&self->curl_lock);
    transfer_abort(self->multi, call);
    pthread_mutex_unlock(&self->curl_lock);
}

void transport_time_out(transport *self, model_call *call, double now) {
    http_response response;
    pthread_mutex_lock(&self->curl_lock);
    transfer_time_out(self->multi, call, &response);
    pthread_mutex_unlock(&self->curl_lock);
    dispatch_response(self->core, call, &response, now);
}

CURLM *transport_enter_curl(transport *self) {
    pthread_mutex_lock(&self->curl_lock);
    return self->multi;
}

void transport_leave_curl(transport *self) { pthread_mutex_unlock(&self->curl_lock); }

/* Lets libcurl do what it can on a socket, or what is due if that is CURL_SOCKET_TIMEOUT. */
static void let_curl_work(transport *self, curl_socket_t socket, int flags) {
    int running;
    pthread_mutex_lock(&self->curl_lock);
    curl_multi_socket_action(self->multi, socket, flags, &running);
    pthread_mutex_unlock(&self->curl_lock);
}

/* ---- Rounds ---- */

/* Waking the loop is enough, since a round follows all events. */
static void on_wake(uv_async_t *wake) { (void)wake; }

/* Timers run just before the loop waits, so a timer has to keep it awake to get a round. */
static void on_round_timer(uv_timer_t *timer) { ask_for_round(timer->loop->data); }

static void dispatch_responses(transport *self) {
    for (;;) {
        int remaining;
        const CURLMsg *message = curl_multi_info_read(self->multi, &remaining);
        if (message == NULL)
            return;
        if (batches_note_transfer(self->core, message->easy_handle, (int)message->data.result))
            continue;
        http_response response;
        pthread_mutex_lock(&self->curl_lock);
        model_call *call = transfer_finish(self->multi, message, &response);
        pthread_mutex_unlock(&self->curl_lock);
        if (call != NULL)
            dispatch_response(self->core, call, &response, monotonic_seconds());
    }
}

static void after_events(uv_check_t *check) {
    transport *self = check->loop->data;
    uv_idle_stop(&self->stay_awake);
    dispatch_responses(self);
    double wait = dispatch_round(self->core, monotonic_seconds());

    if (self->core->loop.is_closing) {
        uv_stop(&self->loop);
    } else if (isfinite(wait)) {
        uint64_t milliseconds = (uint64_t)ceil(wait * MS_PER_SECOND);
        uv_timer_start(&self->round_timer, on_round_timer, milliseconds, 0);
    }
}

/* ---- libcurl's timer ---- */

static void on_curl_timer(uv_timer_t *timer) {
    transport *self = timer->loop->data;
    let_curl_work(self, CURL_SOCKET_TIMEOUT, 0);
    ask_for_round(self);
}

/* libcurl's CURLMOPT_TIMERFUNCTION. A negative time cancels the timer. */
static int set_curl_timer(CURLM *multi, long milliseconds, void *data) {
    (void)multi;
    transport *self = data;
    if (milliseconds < 0)
        uv_timer_stop(&self->curl_timer);
    else
        uv_timer_start(&self->curl_timer, on_curl_timer, (uint64_t)milliseconds, 0);
    return 0;
}

/* ---- libcurl's sockets ---- */

/* Returns libcurl's flags for what libuv reports of a socket. */
static int curl_flags_for(int status, int events) {
    if (status < 0)
        return CURL_CSELECT_ERR;
    int flags = 0;
    if (events & UV_READABLE)
        flags |= CURL_CSELECT_IN;
    if (events & UV_WRITABLE)
        flags |= CURL_CSELECT_OUT;
    return flags;
}

static void on_socket(uv_poll_t *poll, int status, int events) {
    transport *self = poll->loop->data;
    const socket_watcher *watcher = (socket_watcher *)poll;
    let_curl_work(self, watcher->socket, curl_flags_for(status, events));
}

static socket_watcher *watcher_new(transport *self, curl_socket_t socket) {
    socket_watcher *watcher = mem_alloc(sizeof *watcher);
    if (watcher == NULL)
        return NULL;
    if (uv_poll_init_socket(&self->loop, &watcher->poll, socket) != 0) {
        mem_free(watcher);
        return NULL;
    }
    watcher->socket = socket;
    return watcher;
}

/* Returns the watcher for a socket, or NULL if none can be made. */
static socket_watcher *watcher_for(transport *self, curl_socket_t socket) {
    size_t index = (size_t)socket;
    while (self->watcher_count <= index) {
        if (!mem_reserve((void *)&self->watchers, &self->watcher_capacity, self->watcher_count,
                         sizeof *self->watchers))
            return NULL;
        self->watchers[self->watcher_count] = NULL;
        self->watcher_count++;
    }

    if (self->watchers[index] == NULL)
        self->watchers[index] = watcher_new(self, socket);
    return self->watchers[index];
}

/* libcurl's CURLMOPT_SOCKETFUNCTION. A socket that cannot be watched is left to its time-out. */
static int watch_socket(CURL *handle, curl_socket_t socket, int wanted, void *data, void *unused) {
    (void)handle;
    (void)unused;
    socket_watcher *watcher = watcher_for(data, socket);
    if (watcher == NULL)
        return 0;
    if (wanted == CURL_POLL_REMOVE) {
        uv_poll_stop(&watcher->poll);
        return 0;
    }

    int events = 0;
    if (wanted & CURL_POLL_IN)
        events |= UV_READABLE;
    if (wanted & CURL_POLL_OUT)
        events |= UV_WRITABLE;
    uv_poll_start(&watcher->poll, events, on_socket);
    return 0;
}

/* ---- Stopping ---- */

static void free_watcher(uv_handle_t *poll) { mem_free(poll); }

/* Watchers are the only handles that have blocks of their own. */
static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (uv_is_closing(handle))
        return;
    if (handle->type == UV_POLL)
        uv_close(handle, free_watcher);
    else
        uv_close(handle, NULL);
}

/* Frees a transport whose loop is set up, and whose thread does not run. */
static void transport_free(transport *self) {
    fork_guard_remove(&self->guard);
    forks_pause();
    for (model_route *route = self->core->routes; route != NULL; route = route->next)
        transfer_pool_free(&route->transfers);
    curl_multi_cleanup(self->multi);

    /* A handle is closed only once the loop has run again. */
    uv_walk(&self->loop, close_handle, NULL);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_loop_close(&self->loop);
    forks_resume();

    pthread_mutex_destroy(&self->curl_lock);
    mem_free((void *)self->watchers);
    mem_free(self);
}

void transport_stop(transport *self) {
    transport_wake(self);
    pthread_join(self->thread, NULL);
    transport_free(self);
}

/* ---- Starting. Each function that returns an int gives 0, or libuv's code for an error. ---- */

static bool curl_is_ready;

static void initialize_curl(void) {
    curl_is_ready = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

static int connect_curl_to_loop(transport *self) {
    self->loop.data = self;
    uv_timer_init(&self->loop, &self->curl_timer);
    uv_timer_init(&self->loop, &self->round_timer);
    uv_idle_init(&self->loop, &self->stay_awake);
    uv_check_init(&self->loop, &self->after_events);
    uv_check_start(&self->after_events, after_events);

    self->multi = curl_multi_init();
    if (self->multi == NULL)
        return UV_ENOMEM;
    double most_open = fmin(self->core->max_connections, MAX_CONNECTIONS);
    double most_kept = fmin(self->core->concurrency, most_open);
    curl_multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(self->multi, CURLMOPT_SOCKETDATA, self);
    curl_multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, set_curl_timer);
    curl_multi_setopt(self->multi, CURLMOPT_TIMERDATA, self);
    curl_multi_setopt(self->multi, CURLMOPT_MAXCONNECTS, (long)most_kept);

    /* limits.c keeps to this too, but a server may allow fewer requests on each than it expects. */
    curl_multi_setopt(self->multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, (long)most_open);
    return uv_async_init(&self->loop, &self->wake, on_wake);
}

static void *run_loop(void *data) {
    transport *self = data;
    uv_run(&self->loop, UV_RUN_DEFAULT);
    return NULL;
}

/* The thread takes no signal: they are the program's, and TLS may raise SIGPIPE. */
static int start_thread(transport *self) {
    sigset_t all_signals;
    sigset_t blocked_before;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &blocked_before);
    int error = pthread_create(&self->thread, NULL, run_loop, self);
    pthread_sigmask(SIG_SETMASK, &blocked_before, NULL);
    return -error; /* libuv's codes are errnos, negated. */
}

static int start_transport(runtime_core *core) {
    transport *self = mem_zeroed(1, sizeof *self);
    if (self == NULL)
        return UV_ENOMEM;
    self->core = core;
    forks_pause();
    int error = uv_loop_init(&self->loop);
    forks_resume();
    if (error != 0) {
        mem_free(self);
        return error;
    }

    core->transport = self;
    pthread_mutex_init(&self->curl_lock, NULL);
    self->guard.lock = &self->curl_lock;
    fork_guard_add(&self->guard);

    pthread_mutex_lock(&self->curl_lock);
    error = connect_curl_to_loop(self);
    pthread_mutex_unlock(&self->curl_lock);
    if (error == 0)
        error = start_thread(self);
    if (error != 0) {
        core->transport = NULL;
        transport_free(self);
    }
    return error;
}

sn_value *transport_start(runtime_core *core) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    forks_pause();
    pthread_once(&once, initialize_curl);
    forks_resume();
    if (!curl_is_ready)
        return sn_fail(SN_FAULT_STOPPED, "libcurl could not be loaded and started");

    int error = start_transport(core);
    if (error != 0)
        return sn_fail(SN_FAULT_STOPPED, "cannot start the thread for requests: %s",
                       uv_strerror(error));
    return NULL;
}
