#include "command.h"
#include <stdio.h>
#include <string.h>

static const command *const commands[] = {&run_command, &eval_command, &optimize_command,
                                          &report_command, &show_command};
enum { COMMANDS = sizeof commands / sizeof(void *) };

static void print_help(FILE *to) {
    fputs("sennit runs saved programs of language-model calls.\n\n", to);
    for (size_t i = 0; i < COMMANDS; i++)
        fprintf(to, "  sennit %s %s\n      %.*s\n", commands[i]->name, commands[i]->operands,
                (int)strcspn(commands[i]->help, "\n"), commands[i]->help);
    fputs("\nsennit COMMAND --help lists a command's flags. sennit --version prints the version.\n",
          to);
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < COMMANDS; i++)
        if (!strcmp(name, commands[i]->name))
            return invoke(commands[i], argc - 2, argv + 2);
    if (!strcmp(name, "--version"))
        return puts("sennit " SN_VERSION) < 0;
    bool asked = !strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help");
    if (!asked && *name)
        say("there is no command %s\n", name);
    print_help(asked ? stdout : stderr);
    return asked ? 0 : EXIT_USAGE;
}
