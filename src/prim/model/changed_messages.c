/* changed_messages (messages, tangents)
 *
 * It gives the messages, of which each that has a tangent says that instead of its content. If none
 * has one it gives a zero, for which lm_call asks nothing. */
#include "prim/model/model.h"
#include "prim/model/notes.h"

/* Returns the tangent, borrowed, of the content of message `index`, or NULL if it has none. One
 * note may stand for the tangents of all the messages, or for that of a whole message. */
static const sn_value *tangent_of_content(const sn_value *tangents, size_t index) {
    const sn_value *tangent = tangents;
    if (is_container(tangents))
        tangent = sn_item(tangents, index);
    if (tangent != NULL && is_keyed(tangent))
        tangent = sn_field(tangent, "content");

    if (tangent == NULL || says_nothing(tangent))
        return NULL;
    return tangent;
}

static sn_value *message_saying(sn_value *message, const sn_value *tangent) {
    buffer prose = {0};
    buffer_feedback(&prose, tangent);
    sn_value *content = buffer_finish(&prose);
    sn_value *changed = record_with(message, "content", content);
    release(content);
    return changed;
}

static sn_value *changed_messages_eval(const sn_eqn *eqn, sn_value *const *operands) {
    (void)eqn;
    const sn_value *messages = operands[0];
    const sn_value *tangents = operands[1];

    sn_value *changed = empty_list();
    bool has_change = false;
    for (size_t i = 0; i < item_count(messages); i++) {
        const sn_value *tangent = tangent_of_content(tangents, i);
        if (tangent == NULL) {
            changed = list_append(changed, retain(messages->items[i]));
        } else {
            changed = list_append(changed, message_saying(messages->items[i], tangent));
            has_change = true;
        }
    }

    if (has_change)
        return changed;
    release(changed);
    return sn_zero(TYPE_ANY);
}

static sn_value *changed_messages_type(const sn_eqn *eqn, sn_value *const *operands) {
    (void)eqn;
    (void)operands;
    return message_feedback_type();
}

sn_prim changed_messages_prim = {.name = "changed_messages",
                                 .shape = two_operands,
                                 .type = changed_messages_type,
                                 .eval = changed_messages_eval,
                                 .push = push_as_note,
                                 .pull = pull_as_note};
