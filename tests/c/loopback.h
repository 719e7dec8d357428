/* A provider on loopback that answers "okay." unless it is told otherwise, one connection at a
 * time. */
#ifndef SENNIT_TEST_LOOPBACK_H
#define SENNIT_TEST_LOOPBACK_H

#include "support.h"
#include <arpa/inet.h>
#include <pthread.h>
#include <unistd.h>

/* Returns the body of the reply to a request, which is given with its headers. */
typedef const char *(*loopback_answer)(const char *request);

typedef struct {
    _Atomic(loopback_answer) answer; /* It may be NULL. */
    int listener;
    pthread_t thread;
    char url[sizeof "http://127.0.0.1:65535/v1"];
    char folder[sizeof "/tmp/sennit-test-XXXXXX"]; /* The tests' working folder. */
} loopback;

/* What cmocka wants from a function that sets up a group of tests, or tears it down. */
enum { FIXTURE_DONE = 0, FIXTURE_FAILED = -1 };

enum { MAX_MESSAGE_BYTES = 8192 };

/* A body ends in a brace, and a GET has none. */
static inline bool is_whole_request(const char *request, size_t size) {
    return size > 0 && request[size - 1] == (request[0] == 'G' ? '\n' : '}');
}

/* Reads until a request is whole, or until the client has gone. */
static inline void read_request(int client, char request[MAX_MESSAGE_BYTES]) {
    size_t size = 0;
    while (!is_whole_request(request, size)) {
        ssize_t more = read(client, request + size, MAX_MESSAGE_BYTES - 1 - size);
        if (more <= 0)
            break;
        size += (size_t)more;
    }
    request[size] = '\0';
}

static inline void answer_client(loopback_answer answer, int client) {
    char message[MAX_MESSAGE_BYTES];
    read_request(client, message);
    const char *body = "{\"choices\": [{\"message\": {\"content\": \"okay.\"}}]}";
    if (answer != NULL)
        body = answer(message);
    snprintf(message, sizeof message,
             "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s", strlen(body),
             body);
    send(client, message, strlen(message), MSG_NOSIGNAL);
}

/* The server's thread. It ends when the listener is shut down. */
static inline void *loopback_serve(void *data) {
    loopback *server = data;
    while (true) {
        int client = accept(server->listener, NULL, NULL);
        if (client < 0)
            return NULL;
        answer_client(server->answer, client);
        close(client);
    }
}

/* Listens on any free port, and sets the server's URL. Returns false if it cannot. */
static inline bool loopback_listen(loopback *server) {
    enum { BACKLOG = 256 };
    server->listener = socket(AF_INET, SOCK_STREAM, 0);
    if (server->listener < 0)
        return false;

    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    if (bind(server->listener, (struct sockaddr *)&address, size) != 0)
        return false;
    if (listen(server->listener, BACKLOG) != 0)
        return false;
    if (getsockname(server->listener, (struct sockaddr *)&address, &size) != 0)
        return false;
    snprintf(server->url, sizeof server->url, "http://127.0.0.1:%d/v1", ntohs(address.sin_port));
    return true;
}

/* Sets up a group of tests: moves into a new folder, and starts the server, which is their state.
 */
static inline int loopback_start(void **state) {
    static loopback server = {.folder = "/tmp/sennit-test-XXXXXX"};
    *state = &server;
    if (mkdtemp(server.folder) == NULL || chdir(server.folder) != 0)
        return FIXTURE_FAILED;
    if (!loopback_listen(&server))
        return FIXTURE_FAILED;
    if (pthread_create(&server.thread, NULL, loopback_serve, &server) != 0)
        return FIXTURE_FAILED;
    return FIXTURE_DONE;
}

/* Removes each file that a test may leave in the working folder. */
static inline void remove_files(void) {
    const char *names[] = {"journal", "journal-wal", "journal-shm", "in.csv", "out.csv"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unlink(names[i]);
}

/* Tears the group down. It fails if any other file was left, such as a scratch file. */
static inline int loopback_stop(void **state) {
    const loopback *server = *state;
    remove_files();
    if (shutdown(server->listener, SHUT_RDWR) != 0 || pthread_join(server->thread, NULL) != 0)
        return FIXTURE_FAILED;
    if (close(server->listener) != 0 || rmdir(server->folder) != 0)
        return FIXTURE_FAILED;
    return FIXTURE_DONE;
}

/* Returns a runtime that asks the server, keeps a journal in the folder, and never retries. */
static inline sn_runtime *runtime_for(const loopback *server) {
    sn_value *settings = sn_build("{s:s, s:s, s:s, s:i}", "base_url", server->url, "api_key", "",
                                  "journal", "journal", "retries", (int64_t)0);
    sn_runtime *runtime = sn_runtime_new(settings);
    sn_release(settings);
    return runtime;
}

#endif
