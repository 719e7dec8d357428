/* Whatever is read as JSON is written as JSON that reads back to the same value. */
#include <sennit.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sn_value *value = sn_from_json((const char *)data, size);
    if (!sn_failed(value)) {
        sn_value *json = sn_to_json(value);
        sn_value *again = sn_from_json(sn_as_text(json), sn_length(json));
        if (!sn_equal(value, again))
            abort();
        sn_release(again);
        sn_release(json);
    }
    sn_release(value);
    return 0;
}
