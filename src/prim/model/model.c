/* lm_call {messages, model, settings...} {schema, result, tools, details, name}: the one primitive
 * that asks a model. Its operand is the request as exec.h describes it. If its messages are a
 * zero, it asks nothing and gives zeros. "examples" are more messages, which go after the opening
 * system messages and take no feedback. */
#include "prim/model/model.h"
#include "model/schema.h"

static const struct {
    const char *name;
    sn_type_tag type;
} settings[] = {
    {"messages", SN_TYPE_ANY}, {"model", SN_TYPE_TEXT},     {"temperature", SN_TYPE_FLOAT},
    {"top_p", SN_TYPE_FLOAT},  {"max_tokens", SN_TYPE_INT}, {"seed", SN_TYPE_INT},
    {"stop", SN_TYPE_LIST},    {"logprobs", SN_TYPE_BOOL},  {"extra", SN_TYPE_ANY},
    {"schema", SN_TYPE_ANY},   {"examples", SN_TYPE_ANY}};

static bool may_be(sn_value *value, sn_type *type) { return type_fits(type, sn_type_of(value)); }

static sn_value *wrong_message(sn_value *message, size_t index) {
    if (message->kind == SN_TRACER)
        return NULL;
    sn_value *role = sn_field(message, "role"), *content = sn_field(message, "content");
    if (!role || !may_be(role, TYPE_TEXT) || (!content && !sn_field(message, "tool_calls")))
        return sn_fail(
            SN_FAULT_TYPE,
            "message %zu should be like {\"role\": \"user\", \"content\": text}, but is %s",
            index + 1, SHOW(message));
    sn_type *type = content ? sn_type_of(content) : TYPE_TEXT;
    if (may_be(type, TYPE_TEXT) || (type_is(type, SN_TYPE_TREE) && !is_keyed(type->aux)) ||
        type_is(type, SN_TYPE_LIST))
        return NULL;
    return sn_fail(SN_FAULT_TYPE,
                   "the content of message %zu should be text or a list of parts, but is %s; "
                   "format writes any value as text",
                   index + 1, SHOW(content));
}

/* The request may hold tracers. */
static sn_value *wrong_request(sn_value *request) {
    sn_value *messages = request->kind == SN_RECORD ? sn_field(request, "messages") : NULL,
             *failure = NULL;
    if (!messages || !sn_field(request, "model"))
        return failed(request)
                   ? retain(request)
                   : sn_fail(SN_FAULT_TYPE, "expected a record with messages and a model");
    for (size_t i = 0; i < request->length; i++) {
        size_t known = 0, count = sizeof settings / sizeof *settings;
        while (known < count && !text_is(request->aux->items[i], settings[known].name))
            known++;
        if (known == count)
            return sn_fail(SN_FAULT_KEY,
                           "there is no setting %s; put a provider's own fields in extra",
                           SHOW(request->aux->items[i]));
        sn_type *type = sn_type_new(settings[known].type, TYPE_TEXT);
        if (type != TYPE_ANY && !may_be(request->items[i], type))
            return sn_fail(SN_FAULT_TYPE, "%s should be %s, but is %s", settings[known].name,
                           SHOW(type), SHOW(request->items[i]));
    }
    bool listed = is_container(messages) ? !is_keyed(messages) && messages->length
                                         : is_zero(messages) || (messages->kind == SN_TRACER &&
                                                                 type_row(messages->aux));
    if (!listed)
        return sn_fail(SN_FAULT_TYPE,
                       "messages should be a list of at least one message, but is %s",
                       SHOW(messages));
    for (size_t i = 0; !failure && sn_item(messages, i); i++)
        failure = wrong_message(messages->items[i], i);
    return failure;
}

static sn_value *details_types(const sn_eqn *eqn) {
    sn_value *call =
        sn_build("{s:v, s:v, s:v}", "id", TYPE_TEXT, "name", TYPE_TEXT, "arguments", TYPE_TEXT);
    sn_value *token = sn_build("{s:v, s:v}", "token", TYPE_TEXT, "logprob", TYPE_FLOAT);
    sn_value *types = sn_build(
        "{s:o, s:v, s:o, s:v, s:{s:v, s:v}, s:o}", "value", type_expanded(eqn->prepared), "text",
        TYPE_TEXT, "tool_calls", sn_type_new(SN_TYPE_LIST, call), "finish", TYPE_TEXT, "usage",
        "input", TYPE_INT, "output", TYPE_INT, "logprobs", sn_type_new(SN_TYPE_LIST, token));
    return releasing(call, releasing(token, types));
}

static sn_value *model_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *request = eqn_tree(eqn, in), *failure = releasing(request, wrong_request(request));
    return failure                   ? failure
           : flag_of(eqn, "details") ? details_types(eqn)
                                     : type_expanded(eqn->prepared);
}

/* Takes a record. Sets one of its fields, or with NULL removes it. */
static sn_value *with(sn_value *record, const char *name, sn_value *item) {
    return item == sn_field(record, name) ? record
                                          : releasing(record, record_with(record, name, item));
}

size_t opening_count(const sn_value *messages) {
    size_t count = 0;
    for (const sn_value *role; (role = sn_field(sn_item(messages, count), "role")) &&
                               (text_is(role, "system") || text_is(role, "developer"));)
        count++;
    return count;
}

/* Takes `request`. */
static sn_value *with_examples(sn_value *request) {
    sn_value *examples = sn_field(request, "examples"), *own = sn_field(request, "messages");
    if (!examples || !sn_item(own, 0))
        return request;
    if (is_keyed(examples) || !(is_container(examples) || is_zero(examples)))
        return releasing(request,
                         sn_fail(SN_FAULT_TYPE, "examples should be a list of messages, but are %s",
                                 SHOW(examples)));
    size_t opening = opening_count(own), count = sn_length(examples);
    sn_value *all = empty_list();
    for (size_t i = 0; i < own->length + count; i++)
        all = list_append(all, retain(i < opening           ? own->items[i]
                                      : i < opening + count ? examples->items[i - opening]
                                                            : own->items[i - count]));
    request = failed(all) ? releasing(request, retain(all)) : with(request, "messages", all);
    return releasing(all, with(request, "examples", NULL));
}

static sn_value *model_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *request = with_examples(eqn_tree(eqn, in));
    if (sn_field(request, "messages") && is_zero(sn_field(request, "messages")))
        return releasing(request, NULL);
    sn_value *failure = wrong_request(request);
    if (failure)
        return releasing(request, failure_prefixed(failure, "lm_call: "));
    sn_value *schema =
        param_of(eqn, "schema") ? param_of(eqn, "schema") : sn_field(request, "schema");
    request = with(request, "schema", schema && schema->kind == SN_RECORD ? schema : NULL);
    return with(request, "tools", param_of(eqn, "tools"));
}

/* A field of the reply as a value of a type; its zero if it is absent. */
static sn_value *reported(const sn_value *record, const char *name, sn_type *type) {
    sn_value *value = sn_field(record, name);
    if (!value || value->kind == SN_NONE)
        return sn_materialize(sn_zero(type));
    return failure_prefixed(type_admit(type, value), "the reply's %s", name);
}

static sn_value *with_details(const sn_eqn *eqn, const sn_value *reply, sn_value *text,
                              sn_value *value) {
    const sn_value *usage = sn_field(reply, "usage");
    sn_type *const *types = eqn->code->types + eqn->out;
    sn_type *calls = type_primal(types[sn_field(eqn->out_shape, "tool_calls")->integer]);
    sn_type *tokens = type_primal(types[sn_field(eqn->out_shape, "logprobs")->integer]);
    return sn_build(
        "{s:o, s:v, s:o, s:o, s:{s:o, s:o}, s:o}", "value", value, "text", text, "tool_calls",
        reported(reply, "tool_calls", calls), "finish",
        sn_field(reply, "finish") ? reported(reply, "finish", TYPE_TEXT) : sn_string("stop"),
        "usage", "input", reported(usage, "input", TYPE_INT), "output",
        reported(usage, "output", TYPE_INT), "logprobs", reported(reply, "logprobs", tokens));
}

sn_value *unusable_reply(const sn_value *reply) {
    const sn_value *finish = sn_field(reply, "finish"), *refusal = sn_field(reply, "refusal");
    const sn_value *text = reply->kind == SN_TEXT ? reply : sn_field(reply, "text");
    if (sn_length(refusal))
        return sn_fail(SN_FAULT_MODEL, "the model refused: %s", SHOW(refusal));
    if (text_is(finish, "length"))
        return sn_fail(
            SN_FAULT_MODEL,
            "the reply was cut off at its length limit; raise max_tokens, or shorten the prompt");
    if (text_is(finish, "content_filter"))
        return sn_fail(SN_FAULT_MODEL, "the provider's content filter refused the reply");
    if ((!text || text->kind != SN_TEXT) && !sn_length(sn_field(reply, "tool_calls")))
        return sn_fail(SN_FAULT_MODEL, "the reply has no text: %s", SHOW(reply));
    return NULL;
}

static sn_value *model_finish(const sn_eqn *eqn, sn_value *reply) {
    if (!reply)
        return sn_zero(eqn->out_shape ? TYPE_ANY : eqn->code->types[eqn->out]);
    sn_value *failure = unusable_reply(reply);
    if (failure)
        return failure;
    sn_value *text = reply->kind == SN_TEXT ? retain(reply) : reported(reply, "text", TYPE_TEXT);
    if (failed(text))
        return text;
    bool details = flag_of(eqn, "details"),
         calls_tools = details && sn_length(sn_field(reply, "tool_calls"));
    sn_value *value = calls_tools && param_of(eqn, "schema")
                          ? sn_materialize(sn_zero(eqn->prepared))
                          : typed_answer(eqn, eqn->prepared, text);
    return releasing(text,
                     details && !failed(value) ? with_details(eqn, reply, text, value) : value);
}

static bool holds_hole(const sn_value *shape, size_t hole) {
    for (size_t i = 0; is_container(shape) && i < shape->length; i++)
        if (holds_hole(shape->items[i], hole))
            return true;
    return shape->kind == SN_HOLE && (size_t)shape->integer == hole;
}

/* Only what the messages say takes feedback. */
static passage model_passes(const sn_eqn *eqn, size_t operand) {
    const sn_value *messages = sn_field(eqn->in_shape, "messages");
    for (size_t i = 0; sn_item(messages, i); i++) {
        const sn_value *content = sn_field(messages->items[i], "content");
        if (holds_hole(content ? content : messages->items[i], operand))
            return PASSES_ALL;
    }
    return messages->kind == SN_HOLE && holds_hole(messages, operand) ? PASSES_ALL : PASSES_NOTHING;
}

sn_prim lm_call_prim = {
    "lm_call",          EFFECT_MODEL,           .prepare = answer_type, .type = model_type,
    .eval = model_eval, .finish = model_finish, .passes = model_passes, .push = model_push,
    .pull = model_pull};

sn_prim *const model_prims[] = {&lm_call_prim, &critique_prim, &read_notes_prim,
                                &changed_messages_prim, NULL};
