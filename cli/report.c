#include "command.h"

static int write_report(char **operands, sn_value *given) {
    const char *output = text_of(given, "output") ? text_of(given, "output") : "report.html";
    sn_value *page = sn_report(operands[0], output, text_of(given, "match"));
    if (sn_failed(page))
        return report(page, EXIT_USAGE);
    sn_release(page);
    say("wrote %s", output);
    return 0;
}

static const flag flags[] = {
    {"output", TEXT, "FILE", "where the page goes (default: report.html)"},
    {"match", TEXT, "TEXT", "show only the rows with this text in a message or a reply"},
    {0}};

const command report_command = {
    "report",
    "JOURNAL -o PAGE",
    "Make a web page of a journal.\n"
    "It has the totals, a timeline, each row's prompts, replies and feedback, and the course of\n"
    "any optimisation. The page is one file, and needs no network.",
    1,
    flags,
    write_report};
