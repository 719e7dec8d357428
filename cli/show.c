#include "command.h"
#include <string.h>

static int show(char **operands, sn_value *given) {
    if (sn_field(given, "params") && sn_field(given, "dot"))
        return report(sn_fail(SN_FAULT_VALUE, "choose one of --params and --dot"), EXIT_USAGE);
    sn_ir *ir = sn_ir_load(operands[0]);
    for (size_t i = 0; i < sn_length(given); i++) {
        const char *name = sn_as_text(sn_item(sn_keys(given), i));
        sn_pullback_options options = {sn_field(given, "wrt")};
        if (!strcmp(name, "batch"))
            ir = instead_of(ir, sn_batch(ir, NULL));
        else if (!strcmp(name, sn_field(given, "pullback") ? "pullback" : "wrt"))
            ir = instead_of(ir, sn_pullback(ir, &options));
    }
    if (!sn_field(given, "params"))
        return print_text(instead_of(ir, sn_field(given, "dot") ? sn_ir_dot(ir) : sn_ir_print(ir)));
    sn_value *params = instead_of(ir, sn_ir_params(ir));
    return print_text(instead_of(params, sn_to_json(params)));
}

static const flag flags[] = {
    {"batch", SWITCH, NULL, "as it runs over a list of rows"},
    {"pullback", SWITCH, NULL, "as it also pulls feedback back to its arguments"},
    {"wrt", MANY, "NAME", "pull feedback back to this param or argument instead"},
    {"params", SWITCH, NULL, "print only its params, as JSON"},
    {"dot", SWITCH, NULL, "draw it, for Graphviz: | dot -Tsvg > program.svg"},
    {0}};

const command show_command = {
    "show",
    "PROGRAM",
    "Check a saved program and print it.\nThe flags transform it, in the order given.",
    1,
    flags,
    show};
