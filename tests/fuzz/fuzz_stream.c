/* libFuzzer target: the input is the body of a streamed response. Each protocol reads it twice,
 * whole and byte by byte. It may be no answer, but both ways must give the same text and the same
 * outcome, and must not crash or leak. */
#include "provider/stream.h"
#include "value/json.h"
#include <stdlib.h>
#include <string.h>

enum { HTTP_OK = 200 };

#define KEY "sk-0123456789abcdef"

/* Returns what a caller would get, written out: the text that is shown, and the outcome. */
static buffer read_in_pieces(const model_target *target, const model_request *request,
                             const char *bytes, size_t size, size_t piece_size) {
    model_target in_use = target_in_use(target, target->known_quirks);
    stream_reader reader = stream_reader_for(&in_use, request);
    buffer got = {0};
    for (size_t done = 0; done < size; done += piece_size) {
        stream_read(&reader, bytes + done, min_size(piece_size, size - done));
        stream_take_text(&reader, &got);
    }
    if (memmem(buffer_contents(&got), got.size, KEY, strlen(KEY)) != NULL)
        abort();

    buffer body = {0};
    http_response response = {.status = HTTP_OK, .body = &body};
    stream_conclude(&reader, &response);
    unsigned quirks = target->known_quirks | QUIRK_STREAMED;
    response_outcome outcome = classify_response(target, request, quirks, &response);
    buffer_printf(&got, "\n%d ", (int)outcome.kind);
    if (outcome.reply.record != NULL)
        buffer_exact_json(&got, outcome.reply.record);

    response_outcome_free(&outcome);
    buffer_free(&body);
    stream_reader_free(&reader);
    return got;
}

static void read_as(const char *model, const char *bytes, size_t size) {
    sn_value *record = sn_build("{s:s, s:[], s:[s], s:s, s:s}", "model", model, "messages", "stop",
                                "END", "url", "http://127.0.0.1/v1", "key", KEY);
    model_request request = model_request_of(record);
    model_target target;
    target_settings settings = {.base_url = sn_field(record, "url"),
                                .api_key = sn_field(record, "key")};
    if (target_init(&target, request.model, &settings) != NULL)
        abort();

    buffer whole = read_in_pieces(&target, &request, bytes, size, size);
    buffer cut = read_in_pieces(&target, &request, bytes, size, 1);
    if (whole.size != cut.size || memcmp(whole.bytes, cut.bytes, whole.size) != 0)
        abort();

    buffer_free(&cut);
    buffer_free(&whole);
    target_free(&target);
    release(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const models[] = {"openai/m", "openai/responses/m", "anthropic/m"};
    for (size_t i = 0; i < COUNT_OF(models); i++)
        read_as(models[i], (const char *)data, size);
    return 0;
}
