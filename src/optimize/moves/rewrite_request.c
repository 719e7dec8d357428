/* The words with which a rewrite is asked for. A change to any of them changes the requests in
 * users' journals. */
#include "optimize/moves/rewrite_request.h"
#include "base/ascii.h"
#include "base/unicode.h"
#include "eval/run.h"
#include "optimize/moves/placeholders.h"
#include "value/repr.h"
#include <string.h>

/* The most that is quoted of an input, a problem or a piece of advice. */
enum { MAX_QUOTED_BYTES = 2000 };

static const char writer_program[] =
    "sennit 1 program(%model: text, %question: text) {\n"
    "%reply: text = lm_call {\"messages\": [{\"role\": \"user\", \"content\": %question}], "
    "\"model\": %model} with name=\"proposal\"\n"
    "return %reply }";

/* ---- Quoting ---- */

/* Appends the first `size` bytes of a C string, with a backslash in whatever would close `tag`. So
 * quoted text stays text, and cannot pose as a part of the question. */
static void write_guarded(buffer *out, const char *tag, const char *string, size_t size) {
    static const char closer_start[] = "</";
    for (size_t i = 0; i < size; i++) {
        const char *here = string + i;
        buffer_char(out, *here);
        if (has_prefix(here, closer_start) && has_prefix(here + strlen(closer_start), tag))
            buffer_char(out, '\\');
    }
}

/* Appends a value between <tag> and </tag>, cut to `max_size` bytes. */
static void write_tagged(buffer *out, const char *tag, const sn_value *value, size_t max_size) {
    buffer whole = {0};
    if (value->kind == SN_TEXT)
        buffer_add(&whole, value->bytes, value->length);
    else
        buffer_repr(&whole, value);
    const char *string = buffer_contents(&whole);

    buffer_printf(out, "<%s>\n", tag);
    if (whole.size <= max_size) {
        write_guarded(out, tag, string, whole.size);
    } else {
        write_guarded(out, tag, string, utf8_valid_prefix(string, max_size));
        buffer_string(out, "...");
    }
    buffer_printf(out, "\n</%s>\n", tag);

    if (whole.exhausted)
        out->exhausted = true;
    buffer_free(&whole);
}

/* ---- The question ---- */

sn_value *describe_miss(study_state *study, const row_outcome *miss) {
    if (miss->error != NULL)
        return study_text(study, "The run failed: %s", sn_as_text(miss->error));
    if (miss->note != NULL)
        return miss->note;
    return study_text(study, "This scored only %g.", miss->score);
}

void write_case(study_state *study, buffer *cases, size_t number, const row_outcome *miss,
                const sn_value *advice) {
    const sn_value *input = miss->row->args;
    if (input->length == 1)
        input = input->items[0];

    buffer_printf(cases, "Case %zu\n", number);
    write_tagged(cases, "input", input, MAX_QUOTED_BYTES);
    write_tagged(cases, "problem", describe_miss(study, miss), MAX_QUOTED_BYTES);
    if (advice != NULL)
        write_tagged(cases, "advice", advice, MAX_QUOTED_BYTES);
    buffer_char(cases, '\n');
}

static void write_placeholder_rule(buffer *out, values placeholders) {
    if (placeholders.count == 0)
        return;
    buffer_string(out, " Write any other brace twice, and keep exactly these placeholders:");
    for (size_t i = 0; i < placeholders.count; i++)
        buffer_printf(out, " %s", sn_as_text(placeholders.items[i]));
}

static sn_value *make_question(study_state *study, const sn_value *old_prompt,
                               const sn_value *cases) {
    buffer out = {0};
    buffer_string(&out, "A program that calls a language model went wrong in these cases. "
                        "Each has the program's input and the problem with its final output, "
                        "and may have advice for one of its prompts.\n\n");
    buffer_string(&out, sn_as_text(cases));
    buffer_string(&out, "This is that prompt. It may serve only one step of the program.\n\n");
    write_tagged(&out, "prompt", old_prompt, SIZE_MAX);
    buffer_string(&out, "\nWrite a better prompt, so that cases like these go right. "
                        "Keep what works. State general rules, and do not copy the cases. "
                        "Be brief.");
    write_placeholder_rule(&out, find_placeholders(study, old_prompt));
    buffer_string(&out, "\nReply with the new prompt alone, between <prompt> and </prompt>.");
    return study_finish_text(study, &out);
}

/* ---- The reply ---- */

/* Returns the text from `start` up to `end`, without the white space around it. */
static sn_value *trimmed_text(study_state *study, const char *start, const char *end) {
    static const char white_space[] = " \t\r\n";
    while (start < end && strchr(white_space, *start) != NULL)
        start++;
    while (end > start && strchr(white_space, end[-1]) != NULL)
        end--;
    return pool_take(&study->pool, text_trusted(start, (size_t)(end - start)));
}

/* The prompt is what stands between the reply's last tags, or else all of the reply. */
static written_prompt read_reply(study_state *study, const char *reply) {
    static const char opener[] = "<prompt>";
    const char *start = reply;
    for (const char *tag = strstr(start, opener); tag != NULL; tag = strstr(start, opener))
        start = tag + strlen(opener);

    const char *end = strstr(start, "</prompt>");
    if (end == NULL && start != reply)
        return (written_prompt){.error = study_text(study, "it is cut off")};
    if (end == NULL)
        end = reply + strlen(reply);
    return (written_prompt){.prompt = trimmed_text(study, start, end)};
}

written_prompt request_rewrite(search_state *search, sn_value *model, const sn_value *old_prompt,
                               const proposal *proposed) {
    study_state *study = &search->study;
    value_pool *pool = &study->pool;
    sn_ir *program = pool_take(pool, sn_ir_parse(writer_program, sizeof writer_program - 1, NULL));
    sn_value *question = make_question(study, old_prompt, proposed->feedback);
    sn_value *args = study_tuple(study, VALUES(model, question));

    /* Each proposal has a row of its own, after those of the data. So the same question has a new
     * address each time, and gets a new answer. */
    job_row row = {.index = search->row_count + search->history.count,
                   .args = study_tuple(study, VALUES(proposed->about))};
    row_outcome reply = {.row = &row};
    run_rows_on(study, program, (outcome_list){.items = &reply, .count = 1}, VALUES(args));

    if (reply.error != NULL)
        return (written_prompt){.error = reply.error};
    return read_reply(study, sn_as_text(reply.output));
}
