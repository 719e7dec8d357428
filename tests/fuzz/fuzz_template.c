/* libFuzzer target: any bytes as a template, filled with a value of each kind. Formatting may
 * fail, but a text that it makes must be valid UTF-8. */
#include <sennit.h>
#include <stdlib.h>

/* Returns five positional arguments, and the value of the one keyword argument. */
static sn_value *sample_arguments(void) {
    return sn_build("((sifb[sn])({s:(s)}))", "né", (int64_t)-12345, 0.5, true, "a", "k", "b");
}

/* sn_text checks the encoding of the bytes that it copies. */
static void check_encoding(const sn_value *text) {
    sn_value *copy = sn_text(sn_as_text(text), sn_length(text));
    if (sn_failed(copy))
        abort();
    sn_release(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sn_value *arguments = sample_arguments();
    sn_value *template = sn_text((const char *)data, size);
    /* "o" takes the template. The keyword argument is named d. */
    sn_value *params = sn_build("{s:o, s:(s)}", "template", template, "keys", "d");

    sn_value *text = sn_compute(sn_prim_find("format"), arguments, params);
    if (!sn_failed(text))
        check_encoding(text);

    sn_release(text);
    sn_release(params);
    sn_release(arguments);
    return 0;
}
