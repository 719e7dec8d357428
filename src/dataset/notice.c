/* Notices about a file. */
#include "dataset/notice.h"
#include "base/unicode.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NOTICE_SIZE = 1024 };

void send_notice(notice_listener listener, const char *format, ...) {
    if (listener.notice == NULL)
        return;

    char message[MAX_NOTICE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    /* The cut may fall inside a character, and a path need not be UTF-8. */
    message[utf8_valid_prefix(message, strlen(message))] = '\0';
    listener.notice(listener.data, message);
}
