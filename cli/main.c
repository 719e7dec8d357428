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

static void print_roff(const char *text) {
    for (fputs("\\&", stdout); *text; text++)
        *text == '-'    ? fputs("\\-", stdout)
        : *text == '\n' ? fputs("\n\\&", stdout)
                        : putchar(*text);
}

static void print_flags(const flag *f) {
    for (; f->name; f++) {
        printf(".TP\n\\fB%s\\-\\-", strcmp(f->name, "output") ? "" : "\\-o, ");
        print_roff(f->name);
        printf("\\fR \\fI%s\\fR\n", f->value ? f->value : "");
        print_roff(f->help);
        putchar('\n');
    }
}

static int print_man_page(void) {
    puts(".TH SENNIT 1 \"\" \"sennit " SN_VERSION "\"\n.SH NAME\n"
         "sennit \\- run, evaluate and optimise saved programs of language-model calls\n.SH "
         "COMMANDS");
    for (size_t i = 0; i < COMMANDS; i++) {
        printf(".SS \"sennit %s ", commands[i]->name);
        print_roff(commands[i]->operands);
        puts("\"");
        print_roff(commands[i]->help);
        putchar('\n');
        print_flags(commands[i]->flags);
    }
    puts(".SH \"FLAGS OF RUN, EVAL AND OPTIMIZE\"");
    print_flags(common_flags);
    return puts(".SH ENVIRONMENT\nA model is written provider/name. Its key and server come from "
                "the provider's usual\n"
                "variables, such as OPENAI_API_KEY and OPENAI_BASE_URL.") < 0;
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < COMMANDS; i++)
        if (!strcmp(name, commands[i]->name))
            return invoke(commands[i], argc - 2, argv + 2);
    if (!strcmp(name, "--version"))
        return puts("sennit " SN_VERSION) < 0;
    if (!strcmp(name, "--man"))
        return print_man_page();
    bool asked = !strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help");
    if (!asked && *name)
        say("there is no command %s\n", name);
    print_help(asked ? stdout : stderr);
    return asked ? 0 : EXIT_USAGE;
}
