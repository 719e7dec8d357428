/* libFuzzer target: whatever is read as a program verifies, and prints as a text that reads back
 * to itself. */
#include <sennit.h>
#include <stdio.h>
#include <stdlib.h>

/* Aborts unless the condition holds, after printing the evidence, which is a failure or a text. */
static void require(bool holds, const sn_value *evidence) {
    if (holds)
        return;
    fprintf(stderr, "%s%s\n", sn_failure_message(evidence), sn_as_text(evidence));
    abort();
}

static void check_verifies(sn_ir *ir) {
    sn_value *verdict = sn_ir_verify(ir);
    require(!sn_failed(verdict), verdict);
    sn_release(verdict);
}

static void check_round_trip(sn_ir *ir) {
    sn_value *printed = sn_ir_print(ir);
    sn_ir *read_back = sn_ir_parse(sn_as_text(printed), sn_length(printed), "printed");
    sn_value *printed_again = sn_ir_print(read_back);
    require(sn_equal(printed, printed_again), printed_again);
    sn_release(printed_again);
    sn_release(read_back);
    sn_release(printed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sn_ir *ir = sn_ir_parse((const char *)data, size, "input");
    if (!sn_failed(ir)) {
        check_verifies(ir);
        check_round_trip(ir);
    }
    sn_release(ir);
    return 0;
}
