/* The least CPU that a request can cost: libcurl alone, with no JSON and no second thread.
 *     floor URL BODY COUNT    prints the microseconds for one request */
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

enum { IN_FLIGHT = 64 };

static int poller;
static long patience = -1;

static size_t ignore(char *bytes, size_t size, size_t count, void *data) {
    (void)bytes, (void)data;
    return size * count;
}

static int watch(CURL *easy, curl_socket_t fd, int what, void *data, void *known) {
    (void)easy;
    struct epoll_event event = {
        (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0), {.fd = fd}};
    epoll_ctl(poller,
              what == CURL_POLL_REMOVE ? EPOLL_CTL_DEL
              : known                  ? EPOLL_CTL_MOD
                                       : EPOLL_CTL_ADD,
              fd, &event);
    return curl_multi_assign(data, fd, data), 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *data) {
    (void)multi, (void)data;
    patience = milliseconds;
    return 0;
}

/* Gives the number of requests that succeeded. */
static long send_all(CURLM *multi, CURL **handles, long count) {
    long started = 0, ended = 0, good = 0;
    for (; started < IN_FLIGHT && started < count; started++)
        curl_multi_add_handle(multi, handles[started]);
    for (int left; ended < count;) {
        struct epoll_event events[IN_FLIGHT];
        int ready = epoll_wait(poller, events, IN_FLIGHT, (int)patience);
        for (int i = 0; i < ready; i++)
            curl_multi_socket_action(
                multi, events[i].data.fd,
                events[i].events & EPOLLOUT ? CURL_CSELECT_OUT : CURL_CSELECT_IN, &left);
        if (!ready || !patience)
            curl_multi_socket_action(multi, CURL_SOCKET_TIMEOUT, 0, &left);
        for (CURLMsg *message; (message = curl_multi_info_read(multi, &left)); ended++) {
            CURL *easy = message->easy_handle;
            long status = 0;
            curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
            good += status == 200 && !message->data.result;
            curl_multi_remove_handle(multi, easy);
            if (started++ < count)
                curl_multi_add_handle(multi, easy);
        }
    }
    return good;
}

int main(int argc, char **argv) {
    long count = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    CURLM *multi = curl_multi_init();
    CURL *handles[IN_FLIGHT];
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    headers = curl_slist_append(headers, "Authorization: Bearer none");
    if (count < 1 || !multi || (poller = epoll_create1(0)) < 0)
        return 2;
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)IN_FLIGHT);
    for (size_t i = 0; i < IN_FLIGHT; i++) {
        CURL *easy = handles[i] = curl_easy_init();
        curl_easy_setopt(easy, CURLOPT_URL, argv[1]);
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
        curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, argv[2]);
        curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, ignore);
    }
    send_all(multi, handles, IN_FLIGHT); /* opens the connections */
    clock_t start = clock();
    long good = send_all(multi, handles, count);
    printf("%f\n", (double)(clock() - start) / CLOCKS_PER_SEC * 1e6 / (double)count);
    return good != count;
}
