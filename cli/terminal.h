/* Printing text that may come from a file, a file's name or a server, so that it cannot steer the
 * terminal. */
#ifndef SN_CLI_TERMINAL_H
#define SN_CLI_TERMINAL_H

#include <stdio.h>

/* Prints a C string. A character that could move the cursor, change the colours or reorder the line
 * is written as an escape such as \u001b, which means the same in JSON and in a program's text.
 * Line feeds and tabs are kept. A byte that is not UTF-8 is written as a question mark. */
void print_inert(FILE *out, const char *text);

#endif
