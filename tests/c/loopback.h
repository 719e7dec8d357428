/* A provider on loopback that gives every request the same answer, one connection at a time. */
#ifndef SENNIT_TEST_LOOPBACK_H
#define SENNIT_TEST_LOOPBACK_H

#include "support.h"
#include <arpa/inet.h>
#include <pthread.h>
#include <unistd.h>

typedef struct {
    int listener;
    pthread_t thread;
    _Atomic int answered;
    char url[40], folder[32];
} loopback;

static inline void *loopback_serve(void *data) {
    static const char reply[] = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 48\r\n\r\n"
                                "{\"choices\": [{\"message\": {\"content\": \"okay.\"}}]}";
    loopback *server = data;
    for (int client; (client = accept(server->listener, NULL, NULL)) >= 0; close(client)) {
        char request[8192] = "";
        for (ssize_t size = 0, more;
             (!size || request[size - 1] != '}') &&
             (more = read(client, request + size, sizeof request - 1 - (size_t)size)) > 0;)
            size += more;
        server->answered += send(client, reply, sizeof reply - 1, MSG_NOSIGNAL) > 0;
    }
    return NULL;
}

/* Also moves into a folder of its own. */
static inline int loopback_start(void **state) {
    static loopback server = {.folder = "/tmp/sennit-test-XXXXXX"};
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    server.listener = socket(AF_INET, SOCK_STREAM, 0);
    *state = &server;
    return !mkdtemp(server.folder) || chdir(server.folder) ||
           bind(server.listener, (struct sockaddr *)&address, size) ||
           listen(server.listener, 256) ||
           getsockname(server.listener, (struct sockaddr *)&address, &size) ||
           snprintf(server.url, sizeof server.url, "http://127.0.0.1:%d/v1",
                    ntohs(address.sin_port)) < 0 ||
           pthread_create(&server.thread, NULL, loopback_serve, &server);
}

static inline void remove_files(void) {
    const char *names[] = {"journal", "journal-wal", "journal-shm", "in.csv", "out.csv"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        unlink(names[i]);
}

static inline int loopback_stop(void **state) {
    loopback *server = *state;
    remove_files();
    return shutdown(server->listener, SHUT_RDWR) || pthread_join(server->thread, NULL) ||
           close(server->listener) || rmdir(server->folder);
}

static inline sn_runtime *runtime_for(const loopback *server) {
    sn_value *settings = sn_build("{s:s, s:s, s:s, s:i}", "base_url", server->url, "api_key", "",
                                  "journal", "journal", "retries", (int64_t)0);
    return after(settings, sn_runtime_new(settings));
}

#endif
