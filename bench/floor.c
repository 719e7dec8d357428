/* The least CPU that a request can cost: libcurl alone, with no JSON and no second thread. It uses
 * epoll, and so is only for Linux.
 *
 *     floor URL BODY COUNT    prints the microseconds for one request */
#include <curl/curl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

enum { IN_FLIGHT = 64, HTTP_OK = 200, MICROSECONDS_PER_SECOND = 1000000, DECIMAL = 10 };
enum { ARGUMENT_URL = 1, ARGUMENT_BODY, ARGUMENT_COUNT, ARGUMENTS };
enum { EXIT_CANNOT_START = 2 };

typedef struct {
    CURLM *multi;
    CURL *handles[IN_FLIGHT]; /* Each makes the same request, again and again. */
    int poller;               /* The epoll descriptor. */
    long timeout;             /* How long libcurl lets us wait, in milliseconds, or -1 for ever. */
} http_client;

/* How far a series of requests has got. */
typedef struct {
    long wanted;
    long started;
    long ended;
    long succeeded;
} request_tally;

/* ---- libcurl's callbacks ---- */

static size_t discard_body(char *bytes, size_t size, size_t count, void *unused) {
    (void)bytes;
    (void)unused;
    return size * count;
}

/* `mark` is what curl_multi_assign stored for the socket, so it is NULL for a new one. */
static int watch_socket(CURL *easy, curl_socket_t descriptor, int wish, void *data, void *mark) {
    (void)easy;
    http_client *client = data;
    struct epoll_event event = {.data.fd = descriptor};
    if (wish & CURL_POLL_IN)
        event.events |= EPOLLIN;
    if (wish & CURL_POLL_OUT)
        event.events |= EPOLLOUT;

    int operation = EPOLL_CTL_MOD;
    if (wish == CURL_POLL_REMOVE)
        operation = EPOLL_CTL_DEL;
    else if (mark == NULL)
        operation = EPOLL_CTL_ADD;
    epoll_ctl(client->poller, operation, descriptor, &event);
    curl_multi_assign(client->multi, descriptor, client);
    return 0;
}

static int set_timeout(CURLM *multi, long milliseconds, void *data) {
    (void)multi;
    http_client *client = data;
    client->timeout = milliseconds;
    return 0;
}

/* ---- Sending ---- */

/* Waits for the sockets or the timeout, and lets libcurl act on what happened. */
static void serve_sockets(http_client *client) {
    struct epoll_event events[IN_FLIGHT];
    int running;
    int ready = epoll_wait(client->poller, events, IN_FLIGHT, (int)client->timeout);
    for (int i = 0; i < ready; i++) {
        int action = (events[i].events & EPOLLOUT) ? CURL_CSELECT_OUT : CURL_CSELECT_IN;
        curl_multi_socket_action(client->multi, events[i].data.fd, action, &running);
    }
    if (ready == 0 || client->timeout == 0) {
        client->timeout = -1; /* The timer fires once. If it stayed at 0, the loop would spin. */
        curl_multi_socket_action(client->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    }
}

static void start_if_wanted(http_client *client, CURL *easy, request_tally *tally) {
    if (tally->started == tally->wanted)
        return;
    curl_multi_add_handle(client->multi, easy);
    tally->started++;
}

/* Counts the requests that have ended, and uses each one's handle for the next. */
static void collect_ended(http_client *client, request_tally *tally) {
    while (true) {
        int queued;
        const CURLMsg *message = curl_multi_info_read(client->multi, &queued);
        if (message == NULL)
            return;

        CURL *easy = message->easy_handle;
        long status = 0;
        curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
        tally->ended++;
        if (status == HTTP_OK && message->data.result == CURLE_OK)
            tally->succeeded++;
        curl_multi_remove_handle(client->multi, easy);
        start_if_wanted(client, easy, tally);
    }
}

/* Makes `count` requests, and returns the number that succeeded. */
static long send_all(http_client *client, long count) {
    request_tally tally = {.wanted = count};
    for (size_t i = 0; i < IN_FLIGHT; i++)
        start_if_wanted(client, client->handles[i], &tally);
    while (tally.ended < count) {
        serve_sockets(client);
        collect_ended(client, &tally);
    }
    return tally.succeeded;
}

/* ---- Setting up. The process ends after one series, so nothing is freed. ---- */

static CURL *new_handle(const char *url, const char *body, struct curl_slist *headers) {
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard_body);
    return easy;
}

static bool client_open(http_client *client, const char *url, const char *body) {
    client->multi = curl_multi_init();
    client->poller = epoll_create1(0);
    client->timeout = -1;
    if (client->multi == NULL || client->poller < 0)
        return false;
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timeout);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)IN_FLIGHT);

    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    headers = curl_slist_append(headers, "Authorization: Bearer none");
    for (size_t i = 0; i < IN_FLIGHT; i++)
        client->handles[i] = new_handle(url, body, headers);
    return true;
}

int main(int argc, char **argv) {
    if (argc != ARGUMENTS)
        return EXIT_CANNOT_START;
    long count = strtol(argv[ARGUMENT_COUNT], NULL, DECIMAL);
    http_client client = {0};
    if (count < 1 || !client_open(&client, argv[ARGUMENT_URL], argv[ARGUMENT_BODY]))
        return EXIT_CANNOT_START;

    /* The first requests open the connections, and are not timed. */
    send_all(&client, IN_FLIGHT);
    clock_t start = clock();
    long succeeded = send_all(&client, count);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;

    printf("%f\n", seconds * MICROSECONDS_PER_SECOND / (double)count);
    return succeeded == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
