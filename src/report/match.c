/* What the report's `match` finds. */
#include "report/match.h"
#include "value/json.h"
#include <string.h>

/* Whether the item under a key, which may be NULL, is in the protocol's own words. */
static bool is_protocol_field(const sn_value *key) {
    static const char *const fields[] = {"role", "type", "model", "finish", "response_format",
                                         "tools"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (text_is(key, fields[i]))
            return true;
    }
    return false;
}

static bool tree_mentions(const sn_value *tree, const char *phrase) {
    if (tree->kind == SN_TEXT)
        return strcasestr(tree->bytes, phrase) != NULL;

    for (size_t i = 0; i < item_count(tree); i++) {
        const sn_value *key = sn_item(sn_keys(tree), i);
        if (!is_protocol_field(key) && tree_mentions(tree->items[i], phrase))
            return true;
    }
    return false;
}

bool json_mentions(const sn_value *json, const char *phrase) {
    sn_value *tree = json_read_any_number(sn_as_text(json), sn_length(json));
    bool found;
    if (failed(tree))
        found = tree_mentions(json, phrase);
    else
        found = tree_mentions(tree, phrase);
    release(tree);
    return found;
}
