/* lm_call {messages, model, settings...} {schema, result, reading, former, tools, details, name}
 *
 * It is the one primitive that chats with a model. Its operand is the request, as SN_REQUEST_MODEL
 * describes it in sennit/exec.h. If its messages are a zero, it asks nothing and gives zeros.
 * "examples" are more messages, which go after the opening system messages and take no feedback.
 * The last of them may have the role "preface", for a text that opens the user's first message.
 * "rejected" lists earlier answers with their faults, which go last and take no feedback either.
 * `former` is for the journal: it has the schema and the tools as the first release wrote them.
 *
 * Its result is the answer: text, or a value that follows `schema`. With `details` it is a record
 * that has the answer as its "value", beside the other fields of the reply. */
#include "model/answer.h"
#include "model/reasoning_state.h"
#include "model/rejection.h"
#include "model/reply.h"
#include "model/request.h"
#include "prim/model/check_request.h"
#include "prim/model/derivatives.h"
#include "prim/model/model.h"
#include "prim/model/typed_answer.h"

/* ---- Types ---- */

/* Takes a tree of types, and returns the type of a list of such trees. */
static sn_type *list_of_trees(sn_value *item_types) {
    sn_type *type = sn_type_new(SN_TYPE_LIST, item_types);
    release(item_types);
    return type;
}

/* Takes a record or a failure, and returns it with one field set, or left out if `item` is NULL. */
static sn_value *replace_field(sn_value *record, const char *name, sn_value *item) {
    sn_value *changed = record_with(record, name, item);
    release(record);
    return changed;
}

static sn_value *types_with_details(sn_type *answer, bool has_top_logprobs) {
    sn_type *tool_calls = list_of_trees(
        sn_build("{s:v, s:v, s:v}", "id", TYPE_TEXT, "name", TYPE_TEXT, "arguments", TYPE_TEXT));
    sn_type *logprobs =
        list_of_trees(sn_build("{s:v, s:v}", "token", TYPE_TEXT, "logprob", TYPE_FLOAT));
    sn_value *usage = sn_build("{s:v, s:v}", "input", TYPE_INT, "output", TYPE_INT);
    sn_value *value = type_expanded(answer);
    sn_value *types = sn_build("{s:o, s:v, s:o, s:v, s:o, s:o}", //
                               "value", value,                   //
                               "text", TYPE_TEXT,                //
                               "tool_calls", tool_calls,         //
                               "finish", TYPE_TEXT,              //
                               "usage", usage,                   //
                               "logprobs", logprobs);
    if (!has_top_logprobs)
        return types;
    return replace_field(types, "top_logprobs", type_list(logprobs));
}

static sn_value *lm_call_type(const sn_eqn *eqn, sn_value *const *operands) {
    model_request request = model_request_of(eqn_tree(eqn, operands));
    sn_value *failure = check_model_request(&request);
    bool has_top_logprobs = request.top_logprobs != NULL;
    release(request.record);
    if (failure != NULL)
        return failure;

    if (eqn_flag(eqn, "details"))
        return types_with_details(eqn->prepared, has_top_logprobs);
    return type_expanded(eqn->prepared);
}

/* ---- The request ---- */

size_t opening_count(const sn_value *messages) {
    size_t count = 0;
    while (is_system_message(sn_item(messages, count)))
        count++;
    return count;
}

/* Takes a list, and returns it with the items of `source` from index `from` up to `to` added. */
static sn_value *append_range(sn_value *list, const sn_value *source, size_t from, size_t to) {
    for (size_t i = from; i < to; i++)
        list = list_append(list, retain(source->items[i]));
    return list;
}

/* Whether a message, which may be NULL, has this role and one text as its content. */
static bool has_text_from(const sn_value *message, const char *role) {
    const sn_value *content = sn_field(message, "content");
    return has_role(message, role) && content != NULL && content->kind == SN_TEXT;
}

/* Takes a list of messages, and returns it with a preface added and then `first`, which may be
 * NULL. The two become one message if they can, since some models refuse two of a user in a row. */
static sn_value *append_prefaced(sn_value *messages, sn_value *preface, sn_value *first) {
    sn_value *start = sn_field(preface, "content");
    const sn_value *rest = sn_field(first, "content");
    if (!has_text_from(first, "user")) {
        messages = list_append(messages, sn_build("{s:s, s:v}", "role", "user", "content", start));
        return first == NULL ? messages : list_append(messages, retain(first));
    }

    buffer out = {0};
    buffer_add(&out, start->bytes, start->length);
    buffer_string(&out, "\n\n");
    buffer_add(&out, rest->bytes, rest->length);
    sn_value *content = buffer_finish(&out);
    messages = list_append(messages, record_with(first, "content", content));
    release(content);
    return messages;
}

/* Returns a list of a call's own messages with the examples among them, or a failure. */
static sn_value *messages_with_examples(const sn_value *own, const sn_value *examples) {
    size_t opening = opening_count(own);
    size_t count = item_count(examples);
    sn_value *messages = append_range(empty_list(), own, 0, opening);
    if (count == 0 || !has_text_from(examples->items[count - 1], "preface")) {
        messages = append_range(messages, examples, 0, count);
        return append_range(messages, own, opening, own->length);
    }
    messages = append_range(messages, examples, 0, count - 1);
    messages = append_prefaced(messages, examples->items[count - 1], sn_item(own, opening));
    return append_range(messages, own, opening + 1, own->length);
}

/* Returns the record of a request that has examples, with those moved among its messages. */
static sn_value *merge_examples(const model_request *request) {
    const sn_value *examples = request->examples;
    bool is_list = is_container(examples) && !is_keyed(examples);
    if (!is_list && !is_zero(examples))
        return sn_fail(SN_FAULT_TYPE, "examples should be a list of messages, but are %s",
                       SHOW(examples));

    sn_value *messages = messages_with_examples(request->messages, examples);
    if (failed(messages))
        return messages;

    sn_value *record = record_with(request->record, "messages", messages);
    release(messages);
    return replace_field(record, "examples", NULL);
}

/* Returns the record of a request that has rejected answers, with those told in its messages. */
static sn_value *merge_rejections(const model_request *request) {
    sn_value *messages =
        append_range(empty_list(), request->messages, 0, request->messages->length);
    for (size_t i = 0; i < item_count(request->rejected); i++)
        messages = with_rejection(messages, request->rejected->items[i]);
    if (failed(messages))
        return messages;

    sn_value *record = record_with(request->record, "messages", messages);
    release(messages);
    return replace_field(record, "rejected", NULL);
}

/* Takes the record of a request, and returns it with the schema and the tools that are to be sent.
 * The equation's own schema wins. One among the operands, as a critique makes it, may be none. */
static sn_value *with_schema_and_tools(const sn_eqn *eqn, const model_request *request) {
    sn_value *schema = eqn_param(eqn, "schema");
    if (schema == NULL)
        schema = request->schema;
    if (schema != NULL && schema->kind != SN_RECORD)
        schema = NULL;

    /* A call with neither is spared any copy of its record. */
    sn_value *record = request->record;
    if (schema != request->schema)
        record = replace_field(record, "schema", schema);
    sn_value *tools = eqn_param(eqn, "tools");
    if (tools != NULL)
        record = replace_field(record, "tools", tools);
    return record;
}

/* Returns the request, or NULL to make none, or a failure. */
static sn_value *lm_call_eval(const sn_eqn *eqn, sn_value *const *operands) {
    model_request request = model_request_of(eqn_tree(eqn, operands));
    if (request.examples != NULL && item_count(request.messages) > 0) {
        sn_value *merged = merge_examples(&request);
        release(request.record);
        request = model_request_of(merged);
    }
    if (request.rejected != NULL && item_count(request.messages) > 0) {
        sn_value *merged = merge_rejections(&request);
        release(request.record);
        request = model_request_of(merged);
    }
    if (request.messages != NULL && is_zero(request.messages)) {
        release(request.record);
        return NULL;
    }

    sn_value *failure = check_model_request(&request);
    if (failure != NULL) {
        release(request.record);
        return failure_prefixed(failure, "lm_call: ");
    }
    return with_schema_and_tools(eqn, &request);
}

/* ---- The result ---- */

static sn_value *empty_value_of(sn_type *type) { return sn_materialize(sn_zero(type)); }

/* Returns a field of the reply as a value of a type, or an empty one if it is NULL or none. A host
 * may give any reply, so this may fail. */
static sn_value *admit_reply_field(sn_value *field, const char *name, sn_type *type) {
    if (field == NULL || field->kind == SN_NONE)
        return empty_value_of(type);
    return failure_prefixed(type_admit(type, field), "the reply's %s", name);
}

/* Returns the type of a field of a result with details. It may be a tangent's equation. */
static sn_type *type_of_detail(const sn_eqn *eqn, const char *name) {
    const sn_value *hole = sn_field(eqn->out_shape, name);
    return type_primal(eqn_result_type(eqn, (size_t)hole->integer));
}

static sn_value *admit_usage(const model_reply *reply) {
    sn_value *read = admit_reply_field(sn_field(reply->usage, "input"), "input", TYPE_INT);
    sn_value *written = admit_reply_field(sn_field(reply->usage, "output"), "output", TYPE_INT);
    return sn_build("{s:o, s:o}", "input", read, "output", written);
}

static sn_value *admit_finish(const model_reply *reply) {
    if (reply->finish == NULL)
        return sn_string("stop");
    return admit_reply_field(reply->finish, "finish", TYPE_TEXT);
}

static sn_value *result_with_details(const sn_eqn *eqn, const model_reply *reply, sn_value *text) {
    /* A model that calls tools has not answered yet, so its text need not follow the schema. */
    sn_value *value;
    if (reply->tool_call_count > 0 && eqn_param(eqn, "schema") != NULL)
        value = empty_value_of(eqn->prepared);
    else
        value = typed_answer(eqn, text);
    if (failed(value))
        return value;

    sn_value *tool_calls =
        admit_reply_field(reply->tool_calls, "tool_calls", type_of_detail(eqn, "tool_calls"));
    tool_calls = tool_calls_with_state(tool_calls, reply->state);
    sn_value *finish = admit_finish(reply);
    sn_value *usage = admit_usage(reply);
    sn_value *logprobs =
        admit_reply_field(reply->logprobs, "logprobs", type_of_detail(eqn, "logprobs"));
    sn_value *kept_text = without_remembered_answer(text);
    sn_value *result = sn_build("{s:o, s:o, s:o, s:o, s:o, s:o}", //
                                "value", value,                   //
                                "text", kept_text,                //
                                "tool_calls", tool_calls,         //
                                "finish", finish,                 //
                                "usage", usage,                   //
                                "logprobs", logprobs);
    if (sn_field(eqn->out_shape, "top_logprobs") == NULL)
        return result;

    sn_type *top_type = type_of_detail(eqn, "top_logprobs");
    sn_value *top_logprobs = admit_reply_field(reply->top_logprobs, "top_logprobs", top_type);
    result = replace_field(result, "top_logprobs", top_logprobs);
    release(top_logprobs);
    return result;
}

/* The result of a call that asked nothing. One zero may stand for a whole tree of results. */
static sn_value *zero_result(const sn_eqn *eqn) {
    if (eqn->out_shape != NULL)
        return sn_zero(TYPE_ANY);
    return sn_zero(eqn_result_type(eqn, 0));
}

static sn_value *lm_call_finish(const sn_eqn *eqn, sn_value *reply_record) {
    if (reply_record == NULL)
        return zero_result(eqn);

    model_reply reply = model_reply_of(reply_record);
    sn_value *failure = model_reply_failure(&reply);
    if (failure != NULL)
        return failure;
    sn_value *text = admit_reply_field(reply.text, "text", TYPE_TEXT);
    if (failed(text))
        return text;

    sn_value *result;
    if (eqn_flag(eqn, "details"))
        result = result_with_details(eqn, &reply, text);
    else
        result = typed_answer(eqn, text);
    release(text);
    return result;
}

sn_prim lm_call_prim = {.name = "lm_call",
                        .effects = EFFECT_MODEL,
                        .prepare = answer_type,
                        .type = lm_call_type,
                        .eval = lm_call_eval,
                        .finish = lm_call_finish,
                        .passes = lm_call_passes,
                        .push = lm_call_push,
                        .pull = lm_call_pull};
