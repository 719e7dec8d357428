/* Finds the blocks that end a stable start, and marks them. */
#include "provider/anthropic_cache.h"
#include "provider/protocol.h"

/* Takes `item`, and returns a copy of a list with that at `index`. */
static sn_value *list_with(const sn_value *list, size_t index, sn_value *item) {
    sn_value *copy = empty_list();
    for (size_t i = 0; i < list->length; i++) {
        if (i == index)
            copy = list_append(copy, retain(item));
        else
            copy = list_append(copy, retain(list->items[i]));
    }
    release(item);
    return copy;
}

/* Returns the last item of a list, borrowed, or NULL if it has none. */
static sn_value *last_of(const sn_value *list) {
    if (item_count(list) == 0)
        return NULL;
    return list->items[list->length - 1];
}

static bool can_take_mark(const sn_value *block) {
    return block != NULL && block->kind == SN_RECORD && sn_field(block, "cache_control") == NULL &&
           !has_type(block, "thinking") && !has_type(block, "redacted_thinking");
}

/* Takes a record, and returns it with a mark on the last block of its list `name`. */
static sn_value *with_last_block_marked(sn_value *record, const char *name) {
    const sn_value *blocks = sn_field(record, name);
    sn_value *last = last_of(blocks);
    if (!can_take_mark(last))
        return record;
    sn_value *marked =
        with_field(retain(last), "cache_control", sn_build("{s:s}", "type", "ephemeral"));
    return with_field(record, name, list_with(blocks, blocks->length - 1, marked));
}

/* Takes a body, and returns it with a mark at the end of one of its turns. */
static sn_value *with_turn_marked(sn_value *body, size_t index) {
    if (failed(body))
        return body;
    const sn_value *turns = sn_field(body, "messages");
    sn_value *marked = with_last_block_marked(retain(turns->items[index]), "content");
    return with_field(body, "messages", list_with(turns, index, marked));
}

static bool has_own_mark(const sn_value *value) {
    if (sn_field(value, "cache_control") != NULL)
        return true;
    for (size_t i = 0; i < item_count(value); i++) {
        if (has_own_mark(value->items[i]))
            return true;
    }
    return false;
}

static bool has_tool_results(const sn_value *turn) {
    return has_type(last_of(sn_field(turn, "content")), "tool_result");
}

/* Returns how many turns come before the last that the user has written. */
static size_t count_leading_turns(const sn_value *turns) {
    for (size_t i = item_count(turns); i > 0; i--) {
        const sn_value *turn = turns->items[i - 1];
        if (text_is(sn_field(turn, "role"), "user") && !has_tool_results(turn))
            return i - 1;
    }
    return 0;
}

sn_value *with_cache_marks(sn_value *body) {
    const sn_value *turns = sn_field(body, "messages");
    size_t turn_count = item_count(turns);
    size_t leading_count = count_leading_turns(turns);
    bool is_agent = has_tool_results(last_of(turns));

    /* The server takes only four marks. */
    bool may_mark_turns = !has_own_mark(body);
    if (may_mark_turns && leading_count > 0)
        body = with_turn_marked(body, leading_count - 1);
    if (may_mark_turns && is_agent)
        body = with_turn_marked(body, turn_count - 1);

    /* The tools come before the system prompt, so its mark covers them. */
    if (sn_field(body, "system") != NULL)
        return with_last_block_marked(body, "system");
    if (may_mark_turns)
        return with_last_block_marked(body, "tools");
    return body;
}
