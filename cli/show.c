#include "command.h"
#include <stdio.h>

/* Takes `ir`. */
static sn_ir *instead_of(sn_ir *ir, sn_ir *transformed) {
    sn_release(ir);
    return transformed;
}

static int show(char **operands, sn_value *given) {
    sn_ir *ir = sn_ir_load(operands[0]);
    for (size_t i = 0; i < sn_length(given); i++) {
        const char *name = sn_as_text(sn_item(sn_keys(given), i));
        sn_pullback_options options = {sn_field(given, "wrt")};
        if (*name == 'b')
            ir = instead_of(ir, sn_batch(ir, NULL));
        else if (*name == 'p' || !sn_field(given, "pullback"))
            ir = instead_of(ir, sn_pullback(ir, &options));
    }
    sn_value *text = instead_of(ir, sn_ir_print(ir));
    if (sn_failed(text))
        return report(text, EXIT_USAGE);
    bool written = fputs(sn_as_text(text), stdout) >= 0 && !fflush(stdout);
    sn_release(text);
    return written ? 0 : report(sn_fail(SN_FAULT_IO, "cannot write the output"), EXIT_STOPPED);
}

static const flag flags[] = {
    {"batch", SWITCH, NULL, "as it runs over a list of rows"},
    {"pullback", SWITCH, NULL, "as it also pulls feedback back to its arguments"},
    {"wrt", MANY, "NAME", "pull feedback back to this param or argument instead"},
    {0}};

const command show_command = {
    "show",
    "PROGRAM",
    "Check a saved program and print it.\nThe flags transform it, in the order given.",
    1,
    flags,
    show};
