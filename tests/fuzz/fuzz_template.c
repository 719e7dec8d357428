/* Any template, on a value of each kind. */
#include <sennit.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sn_value *tree =
        sn_build("((sifb[sn])({s:(s)}))", "né", (int64_t)-12345, 0.5, true, "a", "k", "b");
    sn_value *params =
        sn_build("{s:o, s:(s)}", "template", sn_text((const char *)data, size), "keys", "d");
    sn_value *text = sn_compute(sn_prim_find("format"), tree, params);
    sn_value *valid = sn_failed(text) ? sn_none() : sn_text(sn_as_text(text), sn_length(text));
    if (sn_failed(valid))
        __builtin_trap();
    sn_release(sn_build("(oooo)", tree, params, text, valid));
    return 0;
}
