/* Streams of chat completions. Each event is a chunk: a reply whose choice has a "delta" in place
 * of its message. The draft has only the first choice, which is all that is read. */
#include "provider/stream_format.h"

/* Whether a value, which may be NULL, is a text that is not empty. */
static bool has_text(const sn_value *value) { return is_text(value) && value->length > 0; }

static bool is_same_text(const sn_value *first, const sn_value *second) {
    return is_text(first) && is_text(second) && text_is(first, second->bytes);
}

/* ---- Tool calls ---- */

/* Pieces should be joined by their index. But some servers give none, or give all calls the same,
 * and a call then shows by its name and its id that it is another. */
static draft *call_for_piece(draft *calls, const sn_value *piece) {
    const sn_value *index = given_field(piece, "index");
    draft *known = draft_find_item(calls, sn_as_int(index));
    if (index == NULL)
        known = draft_last_item(calls);
    if (known == NULL)
        return draft_new_item(calls, sn_as_int(index));

    const sn_value *id = sn_field(piece, "id");
    const sn_value *known_id = draft_peek(known, "id");
    bool is_another = index == NULL;
    if (has_text(id) && has_text(known_id))
        is_another = !is_same_text(id, known_id);
    if (is_another && has_text(sn_field(sn_field(piece, "function"), "name")))
        return draft_new_item(calls, sn_as_int(index));
    return known;
}

static void add_function(draft *function, const sn_value *piece) {
    /* Some servers repeat the whole name in every piece. */
    const sn_value *name = sn_field(piece, "name");
    if (!is_same_text(name, draft_peek(function, "name")))
        draft_add_text(function, "name", name);

    sn_value *arguments = given_field(piece, "arguments");
    if (arguments != NULL && is_container(arguments))
        draft_set(draft_field(function, "arguments"), arguments);
    else
        draft_add_text(function, "arguments", arguments);
}

static void add_tool_call(draft *message, const sn_value *piece) {
    draft *call = call_for_piece(draft_field(message, "tool_calls"), piece);
    if (!has_text(draft_peek(call, "id")))
        draft_set(draft_field(call, "id"), sn_field(piece, "id"));
    draft_set(draft_field(call, "extra_content"), sn_field(piece, "extra_content"));
    add_function(draft_field(call, "function"), sn_field(piece, "function"));
}

/* ---- OpenRouter's reasoning_details ---- */

/* A text or a summary comes in pieces, and its signature comes last. Other details come whole. */
static bool continues_detail(const draft *last, const sn_value *piece) {
    bool comes_in_pieces =
        has_type(piece, "reasoning.text") || has_type(piece, "reasoning.summary");
    return last != NULL && comes_in_pieces && last->index == sn_as_int(sn_field(piece, "index")) &&
           is_same_text(draft_peek(last, "type"), sn_field(piece, "type")) &&
           !has_text(draft_peek(last, "signature"));
}

static void add_reasoning_detail(draft *message, sn_value *piece) {
    draft *details = draft_field(message, "reasoning_details");
    draft *last = draft_last_item(details);
    if (!continues_detail(last, piece)) {
        draft_set(draft_new_item(details, sn_as_int(sn_field(piece, "index"))), piece);
        return;
    }
    draft_add_text(last, "text", sn_field(piece, "text"));
    draft_add_text(last, "summary", sn_field(piece, "summary"));
    draft_update(last, piece); /* The two fields that are joined override this. */
}

/* ---- Chunks ---- */

static void add_piece_of_content(assembly *reply, draft *message, const sn_value *piece) {
    draft_add_text(message, "content", piece);
    add_to_answer(reply, piece);
}

/* Some servers give the content in parts, of which only the texts are read. */
static void add_content(assembly *reply, draft *message, const sn_value *content) {
    add_piece_of_content(reply, message, content);
    for (size_t i = 0; i < item_count(content); i++) {
        if (has_type(content->items[i], "text"))
            add_piece_of_content(reply, message, sn_field(content->items[i], "text"));
    }
}

static void add_delta(assembly *reply, draft *message, const sn_value *delta) {
    static const char *const texts[] = {"refusal", "reasoning_content", "reasoning"};
    add_content(reply, message, sn_field(delta, "content"));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        draft_add_text(message, texts[i], sn_field(delta, texts[i]));
    draft_set(draft_field(message, "extra_content"), sn_field(delta, "extra_content"));

    const sn_value *tool_calls = sn_field(delta, "tool_calls");
    for (size_t i = 0; i < item_count(tool_calls); i++)
        add_tool_call(message, tool_calls->items[i]);
    const sn_value *details = sn_field(delta, "reasoning_details");
    for (size_t i = 0; i < item_count(details); i++)
        add_reasoning_detail(message, details->items[i]);
}

/* A gateway may end every stream with "stop", which must not hide that the reply was cut off. */
static void add_finish(assembly *reply, draft *choice, sn_value *finish) {
    if (!has_text(finish) || (reply->state == STREAM_FINISHED && text_is(finish, "stop")))
        return;
    draft_set(draft_field(choice, "finish_reason"), finish);
    reply->state = STREAM_FINISHED;
}

static void add_choice(assembly *reply, const sn_value *piece) {
    draft *choices = draft_field(&reply->body, "choices");
    draft *choice = draft_last_item(choices);
    if (choice == NULL)
        choice = draft_new_item(choices, 0);

    add_delta(reply, draft_field(choice, "message"), sn_field(piece, "delta"));
    const sn_value *logprobs = sn_field(sn_field(piece, "logprobs"), "content");
    for (size_t i = 0; i < item_count(logprobs); i++)
        draft_add_to_list(draft_field(choice, "logprobs"), "content", logprobs->items[i]);
    add_finish(reply, choice, sn_field(piece, "finish_reason"));
}

static void add_event(assembly *reply, sn_value *chunk) {
    const sn_value *choices = sn_field(chunk, "choices");
    for (size_t i = 0; i < item_count(choices); i++) {
        if (sn_as_int(sn_field(choices->items[i], "index")) == 0)
            add_choice(reply, choices->items[i]);
    }

    /* Usage is a running total, so a later one replaces an earlier. Groq has its own place. */
    draft *usage = draft_field(&reply->body, "usage");
    draft_update(usage, sn_field(sn_field(chunk, "x_groq"), "usage"));
    draft_update(usage, sn_field(chunk, "usage"));
}

const stream_format openai_stream = {
    .has_stream_options = true, .may_think_aloud = true, .add_event = add_event};
