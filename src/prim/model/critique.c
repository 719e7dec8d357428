/* The derivatives of a model call. Each is a model call too, between pure primitives that write
 * its request and read its reply.
 *
 * critique (messages, reply, feedback) {parts} -> (messages, schema) asks for a note on each of
 * `parts`, the places of the messages that lead anywhere; none stands for all. With nothing to
 * pass on, it gives zeros. read_notes (messages, text) {parts} gives feedback on the messages. */
#include "model/schema.h"
#include "prim/model/model.h"
#include "value/json.h"
#include <string.h>

static bool is_asked(const sn_eqn *eqn, const sn_value *messages, size_t index) {
    const sn_value *parts = param_of(eqn, "parts");
    bool asked = !parts;
    for (size_t i = 0; sn_item(parts, i); i++)
        asked |= (size_t)sn_as_int(parts->items[i]) == index;
    return asked && sn_field(messages->items[index], "content");
}

static sn_value *part_name(size_t index) {
    buffer name = {0};
    buffer_printf(&name, "message_%zu", index + 1);
    return buffer_finish(&name);
}

/* The schema of the notes; none if one plain note will do. */
static sn_value *notes_schema(const sn_eqn *eqn, const sn_value *messages) {
    sn_value *names = empty_list(), *fields = empty_list();
    for (size_t i = 0; sn_item(messages, i); i++) {
        if (is_asked(eqn, messages, i)) {
            names = list_append(names, part_name(i));
            fields = list_append(fields, sn_build("{s:s}", "type", "string"));
        }
    }
    if (!failed(names) && names->length < 2)
        return releasing(names, releasing(fields, sn_none()));
    return sn_build("{s:s, s:o, s:o, s:b}", "type", "object", "properties",
                    record_of(retain(names), fields), "required", names, "additionalProperties",
                    false);
}

/* ---- The request ---- */

typedef struct {
    buffer text;
    sn_value *parts; /* what came before the text, if there are images */
} prompt;

/* Quoted text stays text: it cannot close the tag around it. */
static void write_quoted(buffer *b, const char *text, size_t size) {
    static const char *const tags[] = {"</message", "</reply", "</feedback"};
    for (size_t i = 0; i < size; i++) {
        buffer_char(b, text[i]);
        for (size_t j = 0; text[i] == '<' && j < sizeof tags / sizeof *tags; j++)
            if (!strncmp(text + i, tags[j], strlen(tags[j])))
                buffer_char(b, '\\');
    }
}

static void write_content(prompt *p, sn_value *content) {
    sn_value *text = sn_length(content) == 2 && text_is(sn_field(content, "type"), "text")
                         ? sn_field(content, "text")
                         : NULL;
    if (content->kind == SN_BYTES || sn_field(content, "image_url")) {
        p->parts = list_append(
            p->parts, sn_build("{s:s, s:o}", "type", "text", "text", buffer_finish(&p->text)));
        p->parts = list_append(p->parts, retain(content));
        p->text = (buffer){0};
    } else if (content->kind == SN_TEXT || text) {
        write_quoted(&p->text, sn_as_text(text ? text : content), sn_length(text ? text : content));
    } else if (!says_nothing(content)) {
        buffer json = {0};
        buffer_json(&json, content);
        p->text.exhausted |= json.exhausted;
        write_quoted(&p->text, json.bytes, json.size);
        buffer_free(&json);
    }
}

static void write_message(prompt *p, const sn_value *message, size_t index) {
    sn_value *content = sn_field(message, "content"), *calls = sn_field(message, "tool_calls");
    buffer_printf(&p->text, "<message number=\"%zu\" role=\"", index + 1);
    write_content(p, sn_field(message, "role") ? sn_field(message, "role") : sn_none());
    buffer_string(&p->text, "\">\n");
    for (size_t i = 0; content && i < (is_container(content) ? content->length : 1); i++)
        write_content(p, is_container(content) ? content->items[i] : content);
    if (sn_length(calls)) {
        buffer_string(&p->text, "\nTool calls: ");
        write_content(p, calls);
    }
    buffer_string(&p->text, "\n</message>\n");
}

static void write_question(buffer *b, const sn_eqn *eqn, const sn_value *messages, bool several) {
    size_t index = 0;
    while (!is_asked(eqn, messages, index))
        index++;
    if (!several)
        buffer_printf(
            b,
            "What should the author of message %zu add to it or change, so that the next reply "
            "meets this feedback? Give one or two plain sentences of advice, and nothing else.",
            index + 1);
    else
        buffer_string(
            b, "How should the messages change, so that the next reply meets this feedback? Answer "
               "in JSON, with a short note for the author of each message named below, or \"\" "
               "where that message is not to blame. Do not write the reply yourself.\nThe keys:");
    for (; several && index < messages->length; index++)
        if (is_asked(eqn, messages, index))
            buffer_printf(b, " message_%zu", index + 1);
}

static sn_value *critique_eval(const sn_eqn *eqn, sn_value *const *in) {
    size_t first = 0;
    while (sn_item(in[0], first) && !is_asked(eqn, in[0], first))
        first++;
    if (says_nothing(in[2]) || !sn_item(in[0], first))
        return sn_zero(TYPE_ANY);
    sn_value *schema = notes_schema(eqn, in[0]);
    prompt p = {.parts = empty_list()};
    buffer_string(&p.text, "A language model was sent these messages.\n\n");
    for (size_t i = 0; i < in[0]->length; i++)
        write_message(&p, in[0]->items[i], i);
    buffer_string(&p.text, "\nThis was its reply.\n\n<reply>\n");
    write_content(&p, in[1]);
    buffer_string(&p.text, "\n</reply>\n\nThe reply got this feedback.\n\n<feedback>\n");
    buffer feedback = {0};
    buffer_feedback(&feedback, in[2]);
    write_quoted(&p.text, feedback.bytes, feedback.size);
    p.text.exhausted |= feedback.exhausted;
    buffer_free(&feedback);
    buffer_string(&p.text, "\n</feedback>\n\n");
    write_question(&p.text, eqn, in[0], schema->kind != SN_NONE);
    sn_value *content = buffer_finish(&p.text);
    if (p.parts != empty_list())
        content = list_append(p.parts, sn_build("{s:s, s:o}", "type", "text", "text", content));
    return sn_build("([{s:s, s:o}] o)", "role", "user", "content", content, schema);
}

static sn_value *critique_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn, (void)in;
    return sn_build("(vv)", type_feedback(type_list(TYPE_ANY)), TYPE_ANY);
}

sn_prim critique_prim = {"critique", .shape = three_operands, .type = critique_type,
                         .eval = critique_eval, NOTE_RULES};

/* ---- The reply ---- */

/* Feedback on a message: the note is on its content. */
static sn_value *on_content(const sn_value *message, sn_value *note) {
    if (!note || says_nothing(note))
        return sn_zero(TYPE_ANY);
    sn_value *feedback = container_new(message, message->length);
    for (size_t i = 0; feedback && i < message->length; i++)
        feedback->items[i] = text_is(sn_keys(message)->items[i], "content")
                                 ? retain(note)
                                 : sn_zero(sn_type_of(message->items[i]));
    return container_seal(feedback);
}

static sn_value *read_notes_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (in[1]->kind != SN_TEXT || !is_container(in[0]))
        return sn_zero(TYPE_ANY);
    sn_value *schema = notes_schema(eqn, in[0]);
    sn_value *notes = schema->kind == SN_RECORD ? answer_parse(schema, in[1])
                                                : retain(failed(schema) ? schema : in[1]);
    sn_value *feedback = failed(notes) ? retain(notes) : empty_list();
    for (size_t i = 0; i < in[0]->length && !failed(feedback); i++) {
        sn_value *name = part_name(i),
                 *note = notes->kind == SN_TEXT ? notes : sn_lookup(notes, name);
        feedback = list_append(
            feedback, failed(name)
                          ? name
                          : releasing(name, on_content(in[0]->items[i],
                                                       is_asked(eqn, in[0], i) ? note : NULL)));
    }
    return releasing(schema, releasing(notes, feedback));
}

static sn_value *messages_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn, (void)in;
    return type_feedback(type_list(TYPE_ANY));
}

static passage passes_second(const sn_eqn *eqn, size_t operand) {
    return passes_first(eqn, !operand);
}

sn_prim read_notes_prim = {"read_notes",
                           .shape = two_operands,
                           .type = messages_type,
                           .eval = read_notes_eval,
                           .passes = passes_second,
                           NOTE_RULES};

/* ---- changed_messages (messages, tangents): a message that has a tangent says that instead ----
 */

static sn_value *changed_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *messages = empty_list();
    bool any = false;
    for (size_t i = 0; sn_item(in[0], i); i++) {
        sn_value *message = in[0]->items[i],
                 *tangent = is_container(in[1]) ? sn_item(in[1], i) : in[1];
        tangent = tangent && is_keyed(tangent) ? sn_field(tangent, "content") : tangent;
        bool changed = tangent && !says_nothing(tangent);
        buffer note = {0};
        buffer_feedback(&note, changed ? tangent : sn_none());
        sn_value *content = buffer_finish(&note);
        messages = list_append(messages,
                               releasing(content, changed ? record_with(message, "content", content)
                                                          : retain(message)));
        any |= changed;
    }
    return any ? messages : releasing(messages, sn_zero(TYPE_ANY));
}

sn_prim changed_messages_prim = {"changed_messages", .shape = two_operands, .type = messages_type,
                                 .eval = changed_eval, NOTE_RULES};

/* ---- The rules ---- */

void model_push(derivation *d) {
    sn_builder *b = d->b;
    primal(d);
    sn_value *request = tree_of(b, d->eqn->in_shape, d->in),
             *tangents = tree_of(b, d->eqn->in_shape, d->given);
    if (build_failure(b))
        return;
    sn_value *messages =
        emit1(b, &changed_messages_prim,
              VALUES(sn_field(request, "messages"), sn_field(tangents, "messages")), NULL);
    sn_eqn like = *d->eqn;
    values in =
        leaves_of(b, builder_take(b, record_with(request, "messages", messages)), &like.in_shape);
    d->derived =
        emit_as(b, &like, in, tree_of(b, out_shape_of(b, d->eqn), types_of(b, d->out, true)));
}

static bool holds_wanted(const sn_value *shape, const bool *wanted) {
    for (size_t i = 0; is_container(shape) && i < shape->length; i++)
        if (holds_wanted(shape->items[i], wanted))
            return true;
    return shape->kind == SN_HOLE && wanted[shape->integer];
}

/* Of a reply with details, only what the model wrote counts. */
static sn_value *written(derivation *d, values leaves) {
    sn_value *tree = tree_of(d->b, out_shape_of(d->b, d->eqn), leaves);
    if (!flag_of(d->eqn, "details") || failed(tree))
        return tree;
    bool feedback = leaves.items == d->given.items;
    return builder_take(d->b, sn_build("{s:v, s:v, s:v}", "text", sn_field(tree, "text"),
                                       "tool_calls", sn_field(tree, "tool_calls"), "value",
                                       feedback ? sn_field(tree, "value") : NULL));
}

/* The request that writes the notes keeps only the settings that make it repeatable. */
static sn_value *ask_for_notes(derivation *d, const sn_value *request, values critique) {
    sn_builder *b = d->b;
    sn_value *model = d->options->teacher ? d->options->teacher : sn_field(request, "model");
    sn_value *ask = builder_take(b, sn_build("{s:v, s:v, s:v}", "messages", values_get(critique, 0),
                                             "model", model, "schema", values_get(critique, 1)));
    const char *kept[] = {"temperature", "seed"};
    for (size_t i = 0; i < 2 && !d->options->teacher; i++)
        ask = builder_take(b, record_with(ask, kept[i], sn_field(request, kept[i])));
    sn_eqn like = {&lm_call_prim, .params = builder_take(b, sn_build("{s:s}", "name", "feedback")),
                   .overlaps = d->eqn->overlaps};
    values in = leaves_of(b, ask, &like.in_shape);
    return values_get(emit_as(b, &like, in, type_feedback(TYPE_TEXT)), 0);
}

void model_pull(derivation *d) {
    sn_builder *b = d->b;
    sn_value *shape = sn_field(d->eqn->in_shape, "messages"),
             *request = tree_of(b, d->eqn->in_shape, d->in);
    sn_value *parts = is_container(shape) ? empty_list() : sn_none(), *own_shape;
    for (size_t i = 0; sn_item(shape, i); i++)
        if (holds_wanted(shape->items[i], d->wanted))
            parts = list_append(parts, sn_int((int64_t)i));
    sn_value *params = builder_take(b, sn_build("{s:o}", "parts", parts));
    if (build_failure(b))
        return;
    sn_value *messages = sn_field(request, "messages");
    values holes = leaves_of(b, shape, &own_shape), like = {0};
    for (size_t i = 0; i < holes.count; i++)
        values_push(b->pool, &like, values_get(d->in, (size_t)holes.items[i]->integer));
    if (is_container(messages)) /* once, for both primitives */
        messages = values_get(emit_tree(b, &pack_prim, messages, NULL), 0);
    values critique =
        emit(b, &critique_prim, VALUES(messages, written(d, d->out), written(d, d->given)), params);
    sn_value *notes =
        emit1(b, &read_notes_prim, VALUES(messages, ask_for_notes(d, request, critique)), params);
    values feedback = is_container(shape) ? emit_unpack(b, notes, own_shape, like) : VALUES(notes);
    for (size_t i = 0; i < holes.count; i++)
        values_set(d->derived, (size_t)holes.items[i]->integer, values_get(feedback, i));
}
