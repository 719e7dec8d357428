#include "command.h"
#include <sys/stat.h>

static int write_report(char **operands, sn_value *given) {
    const char *output = text_of(given, "output") ? text_of(given, "output") : "report.html";
    struct stat journal, page;
    if (!stat(operands[0], &journal) && !stat(output, &page) && journal.st_dev == page.st_dev &&
        journal.st_ino == page.st_ino)
        return report(
            sn_fail(SN_FAULT_VALUE, "%s is the journal; write the report to another file", output),
            EXIT_USAGE);
    sn_value *text = sn_report(operands[0], text_of(given, "match"));
    if (sn_failed(text))
        return report(text, EXIT_USAGE);
    sn_value *saved = instead_of(text, sn_save_text(text, output));
    if (sn_failed(saved))
        return report(saved, EXIT_STOPPED);
    say("wrote %s", output);
    return 0;
}

static const flag flags[] = {
    {"output", TEXT, "FILE", "where the page goes (default: report.html)"},
    {"match", TEXT, "TEXT", "show only the rows with this text in a request or a reply"},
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
