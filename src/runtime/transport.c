/* The thread that does a runtime's HTTP: libcurl's multi interface on a libuv loop. */
#include "runtime/core.h"
#include <curl/curl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <uv.h>

enum { MAX_REPLY_BYTES = 64 << 20, CONNECT_MS = 10000, KEPT_BUFFER = 1 << 16 };

struct transport {
    station *station;
    pthread_t thread;
    uv_loop_t loop;
    uv_async_t wake;
    uv_timer_t curl_timer, own_timer;
    uv_check_t after_events; /* one round, and one commit, for all that arrived together */
    CURLM *multi;
    struct watcher **watchers; /* by descriptor; kept, as a new one costs three system calls */
    size_t watcher_count, watcher_room;
};

/* A handle with its options, kept for the route's next call. */
typedef struct transfer {
    CURL *easy;
    call *call;
    struct transfer *next_idle;
    buffer body;
    double retry_after;
    bool precise; /* retry-after-ms has been seen */
    char error[CURL_ERROR_SIZE];
} transfer;

typedef struct watcher {
    uv_poll_t poll;
    curl_socket_t fd;
} watcher;

static double seconds(void) { return (double)uv_hrtime() / 1e9; }

/* ---- Transfers ---- */

static size_t on_body(char *bytes, size_t size, size_t count, void *data) {
    transfer *x = data;
    buffer_add(&x->body, bytes, size * count);
    return x->body.exhausted || x->body.size > MAX_REPLY_BYTES ? 0 : size * count;
}

/* Not strtod, which follows the process's locale. */
static double decimal(const char *text) {
    char *rest;
    double number = (double)strtol(text, &rest, 10), place = 1;
    for (const char *digit = rest + 1; *rest == '.' && *digit >= '0' && *digit <= '9'; digit++)
        number += (*digit - '0') * (place /= 10);
    return number;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *data) {
    transfer *x = data;
    char line[80] = "";
    if (size * count >= sizeof line || (*bytes | 32) != 'r')
        return size * count;
    memcpy(line, bytes, size * count);
    if (!strncasecmp(line, "retry-after-ms:", 15)) {
        x->retry_after = decimal(line + 15) / 1000;
        x->precise = x->retry_after > 0;
    } else if (!strncasecmp(line, "retry-after:", 12) && !x->precise) {
        time_t date = strchr(line, ',') ? curl_getdate(line + 12, NULL) : -1;
        x->retry_after = date < 0 ? decimal(line + 12) : difftime(date, time(NULL));
    }
    return size * count;
}

static bool is_loopback(const char *url) {
    const char *host = strstr(url, "//") + 2;
    size_t size = strcspn(host, ":/?");
    return !strncmp(host, "[::1]", 5) || (size == 9 && !strncasecmp(host, "localhost", 9)) ||
           (!strncmp(host, "127.", 4) && strspn(host, "0123456789.") == size);
}

/* libcurl reads none of these variables, and a bundled copy looks where it was built. */
static void trust_certificates(CURL *easy) {
    const char *named[] = {getenv("CURL_CA_BUNDLE"), getenv("SSL_CERT_FILE"),
                           getenv("REQUESTS_CA_BUNDLE")};
    const char *usual[] = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/cert.pem"};
    const char *bundle = NULL, *folder = getenv("SSL_CERT_DIR");
    for (size_t i = 0; !bundle && i < 3; i++)
        bundle = named[i] && *named[i] ? named[i] : NULL;
    for (size_t i = 0; !bundle && i < 3; i++)
        bundle = access(usual[i], R_OK) ? NULL : usual[i];
    if (bundle)
        curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
    if (folder && *folder)
        curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
}

static bool make_headers(route *r) {
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < r->target.headers->length; i++) {
        struct curl_slist *longer = curl_slist_append(headers, r->target.headers->items[i]->bytes);
        if (!longer)
            return curl_slist_free_all(headers), false;
        headers = longer;
    }
    r->headers = headers;
    return true;
}

static transfer *transfer_new(route *r) {
    transfer *x = r->headers || make_headers(r) ? mem_zeroed(1, sizeof *x) : NULL;
    CURL *easy = x ? curl_easy_init() : NULL;
    const char *url = r->target.url->bytes;
    if (!easy || curl_easy_setopt(easy, CURLOPT_URL, url)) {
        curl_easy_cleanup(easy);
        mem_free(x);
        return NULL;
    }
    x->easy = easy;
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, r->headers);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, x);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, x);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, x);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, x->error);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)ceil(fmin(r->limits.timeout, 2e6) * 1000));
    if (is_loopback(url))
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
    if (!strncasecmp(url, "https", 5))
        trust_certificates(easy);
    return x;
}

static void retire(transport *t, transfer *x) {
    route *r = x->call->route;
    curl_multi_remove_handle(t->multi, x->easy);
    x->next_idle = r->idle;
    r->idle = x;
}

bool transport_send(transport *t, call *c) {
    transfer *x = c->route->idle ? c->route->idle : transfer_new(c->route);
    if (!x)
        return false;
    c->route->idle = x->next_idle;
    if (x->body.capacity > KEPT_BUFFER || x->body.exhausted)
        buffer_free(&x->body);
    *x = (transfer){x->easy, c, .body = {x->body.bytes, 0, x->body.capacity}};
    c->transfer = x;
    curl_easy_setopt(x->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)c->body->length);
    curl_easy_setopt(x->easy, CURLOPT_POSTFIELDS, c->body->bytes);
    if (!curl_multi_add_handle(t->multi, x->easy))
        return true;
    retire(t, x);
    return false;
}

void transport_abort(transport *t, call *c) { retire(t, c->transfer); }

static arrival arrival_of(transfer *x, CURLcode outcome) {
    arrival a = {0, &x->body, x->retry_after, PASSING,
                 *x->error ? x->error : curl_easy_strerror(outcome)};
    long sent = 0;
    switch (outcome) {
    case CURLE_OK:
        curl_easy_getinfo(x->easy, CURLINFO_RESPONSE_CODE, &a.status);
        break;
    case CURLE_OPERATION_TIMEDOUT:
        curl_easy_getinfo(x->easy, CURLINFO_REQUEST_SIZE, &sent);
        a.verdict = sent ? PASSING : UNREACHABLE;
        break;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
        a.verdict = UNREACHABLE;
        break;
    case CURLE_WRITE_ERROR:
        a = (arrival){.verdict = ROW_FAULT,
                      .error = x->body.exhausted ? "out of memory"
                                                 : "it is larger than the limit of 64 MiB"};
        break;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        a.verdict = RUN_FAULT;
        break;
    default:
        break;
    }
    return a;
}

/* ---- The loop ---- */

/* Timers run before the loop waits, so one has to ask for the round. */
static void on_timer(uv_timer_t *timer) { transport_wake(timer->loop->data); }
static void on_wake(uv_async_t *wake) { (void)wake; }

static void on_round(uv_check_t *check) {
    transport *t = check->loop->data;
    int left;
    for (CURLMsg *message; (message = curl_multi_info_read(t->multi, &left));) {
        transfer *x = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &x);
        arrival a = arrival_of(x, message->data.result);
        retire(t, x);
        call_arrived(t->station, x->call, a, seconds());
    }
    double wait = dispatch(t->station, seconds());
    if (t->station->closing)
        uv_stop(&t->loop);
    else if (wait >= 0)
        uv_timer_start(&t->own_timer, on_timer, (uint64_t)ceil(wait * 1000), 0);
}

static void on_socket(uv_poll_t *poll, int status, int events) {
    transport *t = poll->loop->data;
    int running, flags = status < 0 ? CURL_CSELECT_ERR
                                    : (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
                                          (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0);
    curl_multi_socket_action(t->multi, ((watcher *)poll)->fd, flags, &running);
}

static void on_curl_timer(uv_timer_t *timer) {
    transport *t = timer->loop->data;
    int running;
    curl_multi_socket_action(t->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    on_timer(timer);
}

static int set_timer(CURLM *multi, long milliseconds, void *data) {
    (void)multi;
    transport *t = data;
    milliseconds < 0 ? uv_timer_stop(&t->curl_timer)
                     : uv_timer_start(&t->curl_timer, on_curl_timer, (uint64_t)milliseconds, 0);
    return 0;
}

static void free_watcher(uv_handle_t *poll) { mem_free(poll); }

static watcher *watcher_of(transport *t, curl_socket_t fd) {
    while (t->watcher_count <= (size_t)fd) {
        if (!mem_reserve((void *)&t->watchers, &t->watcher_room, t->watcher_count, sizeof(void *)))
            return NULL;
        t->watchers[t->watcher_count++] = NULL;
    }
    watcher *w = t->watchers[fd];
    if (!w && (!(w = mem_alloc(sizeof *w)) || uv_poll_init_socket(&t->loop, &w->poll, fd)))
        return mem_free(w), NULL;
    w->fd = fd;
    return t->watchers[fd] = w;
}

/* A socket that cannot be watched is left to its time-out. */
static int watch(CURL *easy, curl_socket_t fd, int what, void *data, void *unused) {
    (void)easy, (void)unused;
    watcher *w = watcher_of(data, fd);
    if (w && what == CURL_POLL_REMOVE)
        uv_poll_stop(&w->poll);
    else if (w)
        uv_poll_start(&w->poll,
                      (what & CURL_POLL_IN ? UV_READABLE : 0) |
                          (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
                      on_socket);
    return 0;
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, handle->type == UV_POLL ? free_watcher : NULL);
}

static void transport_free(transport *t) {
    for (route *r = t->station->routes; r; r = r->next) {
        for (transfer *x = r->idle, *next; x; x = next) {
            next = x->next_idle;
            curl_easy_cleanup(x->easy);
            buffer_free(&x->body);
            mem_free(x);
        }
        curl_slist_free_all(r->headers);
    }
    curl_multi_cleanup(t->multi);
    uv_walk(&t->loop, close_handle, NULL);
    uv_run(&t->loop, UV_RUN_DEFAULT);
    uv_loop_close(&t->loop);
    mem_free((void *)t->watchers);
    mem_free(t);
}

static void *serve(void *data) {
    uv_run(&((transport *)data)->loop, UV_RUN_DEFAULT);
    return NULL;
}

static bool has_curl;
static void start_curl(void) { has_curl = !curl_global_init(CURL_GLOBAL_DEFAULT); }

/* The thread takes no signal: they are the program's, and TLS may raise SIGPIPE. */
static int start_thread(transport *t) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&t->thread, NULL, serve, t);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -error;
}

sn_value *transport_start(station *s) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    if (!has_curl)
        return sn_fail(SN_FAULT_STOPPED, "libcurl could not be loaded and started");
    transport *t = mem_zeroed(1, sizeof *t);
    int error = t ? uv_loop_init(&t->loop) : UV_ENOMEM;
    if (error) {
        mem_free(t);
    } else {
        t->station = s;
        t->loop.data = t;
        uv_timer_init(&t->loop, &t->curl_timer);
        uv_timer_init(&t->loop, &t->own_timer);
        uv_check_init(&t->loop, &t->after_events);
        uv_check_start(&t->after_events, on_round);
        error =
            (t->multi = curl_multi_init()) ? uv_async_init(&t->loop, &t->wake, on_wake) : UV_ENOMEM;
        curl_multi_setopt(t->multi, CURLMOPT_SOCKETFUNCTION, watch);
        curl_multi_setopt(t->multi, CURLMOPT_SOCKETDATA, t);
        curl_multi_setopt(t->multi, CURLMOPT_TIMERFUNCTION, set_timer);
        curl_multi_setopt(t->multi, CURLMOPT_TIMERDATA, t);
        curl_multi_setopt(t->multi, CURLMOPT_MAXCONNECTS, (long)fmin(s->limits.concurrency, 1e6));
        s->transport = t;
        if (error || (error = start_thread(t))) {
            s->transport = NULL;
            transport_free(t);
        }
    }
    return error ? sn_fail(SN_FAULT_STOPPED, "cannot start the thread for requests: %s",
                           uv_strerror(error))
                 : sn_none();
}

void transport_wake(transport *t) { uv_async_send(&t->wake); }

void transport_stop(station *s) {
    transport_wake(s->transport);
    pthread_join(s->transport->thread, NULL);
    transport_free(s->transport);
}
