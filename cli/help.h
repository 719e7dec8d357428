/* The help and the man page, which are both made from the commands and their tables of flags. */
#ifndef SN_CLI_HELP_H
#define SN_CLI_HELP_H

#include "command.h"
#include <stdio.h>

/* Whether an argument is --help or -h. */
bool is_help_flag(const char *typed);

/* Prints two lines on each of `count` commands. */
void print_overview(FILE *out, const command *const *commands, size_t count);

/* Prints what a command does, and all its flags. */
void print_command_help(const command *subject);

/* Prints the man page, in roff. */
void print_man_page(const command *const *commands, size_t count);

#endif
