/* Notices: what the user should know about a file, though it is no reason to stop. */
#ifndef SN_DATASET_NOTICE_H
#define SN_DATASET_NOTICE_H

typedef struct {
    void (*notice)(void *data, const char *message); /* NULL if nobody listens. */
    void *data;
} notice_listener;

/* Tells the listener what printf would print, cut short if it is very long. It never fails. */
void send_notice(notice_listener listener, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
