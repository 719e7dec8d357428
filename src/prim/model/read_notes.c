/* read_notes (messages, text) {parts}
 *
 * It reads a model's answer to a critique of `messages`, and gives the notes in it as feedback on
 * those messages. See notes.h. */
#include "model/answer.h"
#include "model/schema.h"
#include "prim/model/model.h"
#include "prim/model/notes.h"

enum { OPERAND_MESSAGES, OPERAND_TEXT };

/* Returns the notes in an answer: a record of them by name, or the one plain note as text. */
static sn_value *parse_notes(const sn_eqn *eqn, const sn_value *messages, sn_value *answer) {
    sn_value *schema = notes_schema(eqn, messages);
    if (failed(schema))
        return schema;
    if (schema->kind == SN_NONE)
        return retain(answer);

    sn_value *notes = answer_parse(schema, answer);
    release(schema);
    return notes;
}

/* Returns feedback on a message that has `note`, which may be NULL, on its content. */
static sn_value *note_on_content(const sn_value *message, sn_value *note) {
    if (note == NULL || says_nothing(note))
        return sn_zero(TYPE_ANY);

    sn_value *feedback = container_new(message, message->length);
    if (feedback == NULL)
        return out_of_memory();
    for (size_t i = 0; i < message->length; i++) {
        if (text_is(record_key(message, i), "content"))
            feedback->items[i] = retain(note);
        else
            feedback->items[i] = sn_zero(sn_type_of(message->items[i]));
    }
    return container_seal(feedback);
}

static sn_value *feedback_on_message(const sn_eqn *eqn, const sn_value *messages, size_t index,
                                     sn_value *notes) {
    if (!note_is_wanted(eqn, messages, index))
        return sn_zero(TYPE_ANY);
    if (notes->kind == SN_TEXT)
        return note_on_content(messages->items[index], notes);

    sn_value *name = note_name(index);
    if (failed(name))
        return name;
    sn_value *note = sn_lookup(notes, name);
    release(name);
    return note_on_content(messages->items[index], note);
}

static sn_value *read_notes_eval(const sn_eqn *eqn, sn_value *const *operands) {
    const sn_value *messages = operands[OPERAND_MESSAGES];
    sn_value *answer = operands[OPERAND_TEXT];
    if (answer->kind != SN_TEXT || !is_container(messages))
        return sn_zero(TYPE_ANY); /* The critique had nothing to ask. */

    sn_value *notes = parse_notes(eqn, messages, answer);
    if (failed(notes))
        return notes;

    sn_value *feedback = empty_list();
    for (size_t i = 0; i < messages->length; i++)
        feedback = list_append(feedback, feedback_on_message(eqn, messages, i, notes));
    release(notes);
    return feedback;
}

static sn_value *read_notes_type(const sn_eqn *eqn, sn_value *const *operands) {
    (void)eqn;
    (void)operands;
    return message_feedback_type();
}

/* The messages only give the result its shape. */
static passage read_notes_passes(const sn_eqn *eqn, size_t operand) {
    (void)eqn;
    if (operand == OPERAND_MESSAGES)
        return PASSES_NOTHING;
    return PASSES_ALL;
}

sn_prim read_notes_prim = {.name = "read_notes",
                           .shape = two_operands,
                           .type = read_notes_type,
                           .eval = read_notes_eval,
                           .passes = read_notes_passes,
                           .push = push_as_note,
                           .pull = pull_as_note};
