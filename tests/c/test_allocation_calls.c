/* Each allocation fails in turn, in conversations, streams and batches. */
#include "sweep.h"

/* ---- A conversation with reasoning state ---- */

/* Each body is a reply in all three protocols at once. */
static const char *answer_with_state(const char *request) {
    if (strstr(request, "sealed") != NULL)
        return "{\"choices\": [{\"message\": {\"content\": \"kept\"}}],"
               " \"content\": [{\"type\": \"text\", \"text\": \"kept\"}],"
               " \"output\": [{\"type\": \"message\","
               "               \"content\": [{\"type\": \"output_text\", \"text\": \"kept;\"}]}]}";
    return "{\"choices\": [{\"message\": {\"reasoning_content\": \"sealed\", \"tool_calls\":"
           "                  [{\"id\": \"c\", \"function\": {\"name\": \"f\"}}]}}],"
           " \"content\": [{\"type\": \"thinking\", \"signature\": \"sealed\"},"
           "               {\"type\": \"tool_use\", \"id\": \"c\", \"name\": \"f\"}],"
           " \"output\": [{\"type\": \"reasoning\", \"encrypted_content\": \"sealed\"},"
           "              {\"type\": \"function_call\", \"call_id\": \"c\", \"name\": \"f\"}]}";
}

typedef struct {
    const loopback *server;
    const char *model;
} conversation_setup;

/* Takes the messages, and returns the reply with its details. */
static sn_value *ask_model(sn_runtime *runtime, const char *model, sn_value *messages) {
    sn_value *request = sn_build("{s:o, s:s, s:[s], s:{s:s}}", "messages", messages, "model", model,
                                 "stop", ";", "extra", "reasoning_effort", "low");
    sn_value *params = sn_build("{s:b}", "details", true);
    sn_ir *ir = sn_ir_of(sn_prim_find("lm_call"), request, params);
    sn_value *no_arguments = sn_build("()");
    sn_value *reply = sn_call(runtime, ir, no_arguments, NULL);
    sn_release(no_arguments);
    sn_release(ir);
    sn_release(params);
    sn_release(request);
    return reply;
}

static sn_value *ask_twice(sn_runtime *runtime, const char *model) {
    sn_value *question = sn_build("[{s:s, s:s}]", "role", "user", "content", "?");
    sn_value *first = ask_model(runtime, model, question);
    if (sn_failed(first))
        return first;

    sn_value *id = sn_field(sn_item(sn_field(first, "tool_calls"), 0), "id");
    sn_value *history = sn_build("[{s:s, s:[{s:v, s:{s:s, s:s}}]}, {s:s, s:v, s:s}]", //
                                 "role", "assistant", "tool_calls", "id", id,         //
                                 "function", "name", "f", "arguments", "{}",          //
                                 "role", "tool", "tool_call_id", id, "content", "done");
    sn_release(first);
    return ask_model(runtime, model, history);
}

static sn_value *converse(const void *data) {
    const conversation_setup *setup = data;
    sn_value *settings = sn_build("{s:s, s:s, s:i}", "base_url", setup->server->url, "api_key", "",
                                  "retries", (int64_t)0);
    sn_runtime *runtime = sn_runtime_new(settings);
    sn_value *reply = ask_twice(runtime, setup->model);
    sn_release(runtime);
    sn_release(settings);
    if (!sn_failed(reply))
        assert_string_equal(sn_as_text(sn_field(reply, "text")), "kept");
    return reply;
}

static void conversations(void **state) {
    const char *models[] = {"deepseek/m", "openai/responses/m", "anthropic/m"};
    loopback *server = *state;
    server->answer = answer_with_state;
    for (size_t i = 0; i < COUNT_OF(models); i++)
        sweep(converse, &(conversation_setup){.server = server, .model = models[i]});
    server->answer = NULL;
}

/* ---- Streams ---- */

/* It is a stream in all three protocols at once, since each passes over the others' events. */
static const char *answer_in_pieces(const char *request) {
    (void)request;
    return "data: {\"type\": \"message_start\", \"message\": {\"usage\": {\"input_tokens\": "
           "1}}}\n\n"
           "data: {\"type\": \"content_block_start\", \"content_block\": {\"type\": \"text\"}}\n\n"
           "data: {\"type\": \"content_block_delta\","
           "       \"delta\": {\"type\": \"text_delta\", \"text\": \"one two\"},"
           "       \"choices\": [{\"delta\": {\"content\": \"one\"}}]}\n\n"
           "data: {\"type\": \"content_block_start\", \"index\": 1,"
           "       \"content_block\": {\"type\": \"tool_use\", \"name\": \"f\"}}\n\n"
           "data: {\"type\": \"content_block_delta\", \"index\": 1,"
           "       \"delta\": {\"type\": \"input_json_delta\", \"partial_json\": \"{}\"},"
           "       \"choices\": [{\"delta\": {\"content\": \" two\", \"tool_calls\":"
           "                      [{\"id\": \"c\", \"function\": {\"name\": \"f\"}}]}}]}\n\n"
           "data: {\"type\": \"response.output_item.added\", \"output_index\": 0}\n\n"
           "data: {\"type\": \"response.output_text.delta\", \"delta\": \"one\"}\n\n"
           "data: {\"type\": \"response.output_item.done\", \"output_index\": 0, \"item\": "
           "{\"type\":"
           " \"message\", \"content\": [{\"type\": \"output_text\", \"text\": \"one two\"}]}}\n\n"
           "data: {\"type\": \"message_delta\", \"delta\": {\"stop_reason\": \"end_turn\"},"
           "       \"choices\": [{\"finish_reason\": \"stop\"}]}\n\n"
           "data: {\"type\": \"message_stop\"}\n\n"
           "data: {\"type\": \"response.completed\", \"response\": {}}\n\n"
           "data: [DONE]\n\n";
}

static bool keep_text(sn_value *event, void *shown) {
    const char *piece = sn_as_text(sn_field(event, "text"));
    strncat(shown, piece, MAX_MESSAGE_BYTES - 1 - strlen(shown));
    return true;
}

static bool leave_at_once(sn_value *event, void *unused) {
    (void)event;
    (void)unused;
    return false;
}

static sn_value *stream_to(const conversation_setup *setup, sn_event_handler *handler, void *data) {
    sn_value *settings = sn_build("{s:s, s:s, s:i}", "base_url", setup->server->url, "api_key", "",
                                  "retries", (int64_t)0);
    sn_runtime *runtime = sn_runtime_new(settings);
    sn_value *request = sn_build("{s:[{s:s, s:s}], s:s}", "messages", "role", "user", "content",
                                 "?", "model", setup->model);
    sn_value *params = sn_build("{s:b}", "details", true);
    sn_ir *ir = sn_ir_of(sn_prim_find("lm_call"), request, params);
    sn_value *no_arguments = sn_build("()");
    sn_value *reply = sn_stream(runtime, ir, no_arguments, NULL, handler, data);
    sn_release(no_arguments);
    sn_release(ir);
    sn_release(params);
    sn_release(request);
    sn_release(runtime);
    sn_release(settings);
    return reply;
}

static sn_value *stream(const void *setup) {
    char shown[MAX_MESSAGE_BYTES] = "";
    sn_value *reply = stream_to(setup, keep_text, shown);
    if (!sn_failed(reply))
        assert_string_equal(shown, "one two");
    return reply;
}

static void streams(void **state) {
    const char *models[] = {"openai/m", "openai/responses/m", "anthropic/m"};
    loopback *server = *state;
    server->answer = answer_in_pieces;
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        conversation_setup setup = {.server = server, .model = models[i]};
        sweep(stream, &setup);
        expect(stream_to(&setup, leave_at_once, NULL), "cancelled");
    }
    server->answer = NULL;
}

/* ---- A batch, which one runtime submits and the next collects ---- */

static _Atomic bool batch_is_known;

/* Is Anthropic's batch endpoint, for one batch of one request. */
static const char *answer_about_batch(const char *request) {
    static const char id_start[] = "\"custom_id\":\"";
    static char results[MAX_MESSAGE_BYTES / 2];
    const char *id = strstr(request, id_start);
    if (id != NULL) {
        id += strlen(id_start);
        snprintf(results, sizeof results,
                 "{\"custom_id\": \"%.*s\", \"result\": {\"type\": \"succeeded\", \"message\":"
                 " {\"content\": [{\"type\": \"text\", \"text\": \"okay.\"}]}}}",
                 (int)strcspn(id, "\""), id);
        return "{\"id\": \"b\"}";
    }
    if (strstr(request, "?limit=") != NULL)
        return "{\"data\": []}";
    if (strstr(request, "/results") != NULL)
        return results;
    return batch_is_known ? "{\"id\": \"b\", \"processing_status\": \"ended\"}" : "{}";
}

static sn_value *ask_in_batch(const loopback *server) {
    sn_value *settings =
        sn_build("{s:s, s:s, s:s, s:i, s:b}", "base_url", server->url, "api_key", "", "journal",
                 "journal", "retries", (int64_t)0, "batch_api", true);
    sn_runtime *runtime = sn_runtime_new(settings);
    sn_release(settings);
    if (sn_failed(runtime))
        return runtime;
    sn_value *messages = sn_build("[{s:s, s:s}]", "role", "user", "content", "Hello.");
    sn_value *reply = ask_model(runtime, "anthropic/m", messages);
    sn_release(runtime);
    return reply;
}

static sn_value *submit_and_collect(const void *server) {
    remove_files();
    batch_is_known = false;
    sn_value *failure = ask_in_batch(server);
    if (strstr(sn_failure_message(failure), "stays in the journal") == NULL)
        return failure;
    sn_release(failure);
    batch_is_known = true;
    return ask_in_batch(server);
}

static void a_batch(void **state) {
    enum { STRIDE = 23 }; /* Each batch waits a moment for more calls. */
    loopback *server = *state;
    server->answer = answer_about_batch;
    sweep_by(STRIDE, submit_and_collect, server);
    server->answer = NULL;
}

int main(void) {
    sn_set_allocator(failing_resize);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversations),
        cmocka_unit_test(streams),
        cmocka_unit_test(a_batch),
    };
    return cmocka_run_group_tests(tests, loopback_start, loopback_stop);
}
