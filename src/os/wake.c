/* The wake descriptor: a pipe that holds a byte for each signal that has not been cleared. */
#include "os/wake.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_END, WRITE_END, PIPE_ENDS };

/* Opens a pipe whose ends do not block and are not inherited. */
static bool open_pipe(int ends[PIPE_ENDS]) {
#ifdef __linux__
    /* This leaves no moment in which another thread could start a program that inherits them. */
    return pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0;
#else
    if (pipe(ends) != 0)
        return false;
    for (int i = 0; i < PIPE_ENDS; i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
        fcntl(ends[i], F_SETFL, O_NONBLOCK);
    }
    return true;
#endif
}

bool wake_open(wake_descriptor *wake) {
    int ends[PIPE_ENDS];
    if (!open_pipe(ends))
        return false;
    wake->read_fd = ends[READ_END];
    wake->write_fd = ends[WRITE_END];
    return true;
}

void wake_signal(const wake_descriptor *wake) {
    /* A signal handler must leave errno as it found it. */
    int saved_errno = errno;

    /* The write fails only if the pipe is full, and then it is readable already. */
    const char byte = 0;
    ssize_t written = write(wake->write_fd, &byte, sizeof byte);
    (void)written;

    errno = saved_errno;
}

void wake_clear(const wake_descriptor *wake) {
    enum { SIGNALS_PER_READ = 256 };
    char signals[SIGNALS_PER_READ];
    ssize_t count = SIGNALS_PER_READ;
    while (count == SIGNALS_PER_READ)
        count = read(wake->read_fd, signals, sizeof signals);
}

void wake_close(const wake_descriptor *wake) {
    close(wake->read_fd);
    close(wake->write_fd);
}
