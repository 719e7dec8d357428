/* libFuzzer target: whatever is read as JSON is written as JSON that reads back to the same
 * value. */
#include <sennit.h>
#include <stdlib.h>

static void check_round_trip(sn_value *value) {
    sn_value *json = sn_to_json(value);
    sn_value *read_back = sn_from_json(sn_as_text(json), sn_length(json));
    if (!sn_equal(value, read_back))
        abort();
    sn_release(read_back);
    sn_release(json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sn_value *value = sn_from_json((const char *)data, size);
    if (!sn_failed(value))
        check_round_trip(value);
    sn_release(value);
    return 0;
}
