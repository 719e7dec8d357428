/* Whatever is read as a program verifies, and prints as a text that reads back to itself. */
#include <sennit.h>
#include <stdio.h>
#include <stdlib.h>

static void require(bool holds, const sn_value *evidence) {
    if (!holds) {
        fprintf(stderr, "%s%s\n", sn_failure_message(evidence), sn_as_text(evidence));
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sn_ir *ir = sn_ir_parse((const char *)data, size, "input");
    if (!sn_failed(ir)) {
        sn_value *verdict = sn_ir_verify(ir), *text = sn_ir_print(ir);
        require(!sn_failed(verdict), verdict);
        sn_ir *loaded = sn_ir_parse(sn_as_text(text), sn_length(text), "printed");
        sn_value *again = sn_ir_print(loaded);
        require(sn_equal(text, again), again);
        sn_release(sn_build("(oooo)", verdict, text, loaded, again));
    }
    sn_release(ir);
    return 0;
}
