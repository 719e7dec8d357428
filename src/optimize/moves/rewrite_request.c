/* The words with which guesses are asked for. A change to any of them changes the requests in
 * users' journals. */
#include "optimize/moves/rewrite_request.h"
#include "base/ascii.h"
#include "base/unicode.h"
#include "eval/labels.h"
#include "eval/run.h"
#include "optimize/moves/answer_form.h"
#include "optimize/moves/placeholders.h"
#include "value/repr.h"
#include <string.h>

/* The most that is quoted of an input, an output, a problem or a piece of advice. */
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

static bool write_null_for_none(repr *writer, const sn_value *value) {
    if (value->kind != SN_NONE)
        return false;
    buffer_string(&writer->out, "null");
    return true;
}

/* Returns a value as a model is to read it. It answers in JSON, so a rule that it learned from the
 * word "none" would have it write that as a text. The caller frees the buffer. */
static buffer spelled_for_model(const sn_value *value) {
    repr writer = {.intercept = write_null_for_none};
    if (value->kind == SN_TEXT)
        buffer_add(&writer.out, value->bytes, value->length);
    else
        repr_value(&writer, value);
    return writer.out;
}

/* Appends a value that is to stand inside `tag`, cut to `max_size` bytes. */
static void write_quoted(buffer *out, const char *tag, const sn_value *value, size_t max_size) {
    buffer whole = spelled_for_model(value);
    const char *string = buffer_contents(&whole);

    if (whole.size <= max_size) {
        write_guarded(out, tag, string, whole.size);
    } else {
        write_guarded(out, tag, string, utf8_valid_prefix(string, max_size));
        buffer_string(out, "...");
    }
    if (whole.exhausted)
        out->exhausted = true;
    buffer_free(&whole);
}

/* Appends a line with a value between <tag> and </tag>, unless the value is NULL. */
static void write_tagged(buffer *out, const char *tag, const sn_value *value) {
    if (value == NULL)
        return;
    buffer_printf(out, "<%s>", tag);
    write_quoted(out, tag, value, MAX_QUOTED_BYTES);
    buffer_printf(out, "</%s>\n", tag);
}

/* Appends a line with a value after its title, which a small model reads better than tags. A text
 * of several lines is written as a literal, so that it cannot pose as more rows. */
static void write_line(study_state *study, buffer *out, const char *title, const sn_value *value) {
    if (value->kind == SN_TEXT && strchr(sn_as_text(value), '\n') != NULL) {
        buffer literal = {0};
        buffer_repr(&literal, value);
        value = study_finish_text(study, &literal);
    }
    buffer_printf(out, "%s: ", title);
    write_quoted(out, "prompt", value, MAX_QUOTED_BYTES);
    buffer_char(out, '\n');
}

/* ---- Rows ---- */

static const sn_value *input_of(const job_row *row) {
    if (row->args->length == 1)
        return row->args->items[0];
    return row->args;
}

/* Returns a row's label, or a record of its labels by field if it has several. */
static const sn_value *labels_of(study_state *study, const job_row *row) {
    values cells = {0};
    for (size_t i = 0; i < label_count(study->labels); i++) {
        sn_value *cell = label_cell(study->labels, i, row->cells);
        values_push(&study->pool, &cells, cell != NULL ? cell : sn_none());
    }
    if (cells.count == 1)
        return cells.items[0];
    return study_record(study, items_of(sn_keys(study->labels)), cells);
}

sn_value *describe_miss(study_state *study, const row_outcome *miss) {
    /* That error's own advice is for the user, and no rule could follow it. */
    if (was_cut_off(miss))
        return study_text(study, "The reply was too long.");
    if (miss->error != NULL)
        return study_text(study, "The run failed: %s", sn_as_text(miss->error));
    if (miss->note != NULL)
        return miss->note;
    return study_text(study, "This scored only %g.", miss->score);
}

/* The note of a built-in metric quotes the output and the label, so they are not shown twice. */
static void write_miss(study_state *study, buffer *out, const row_outcome *miss,
                       const miss_lesson *lesson) {
    bool note_says_all = study->metric.built_in != NULL && miss->error == NULL;
    buffer_string(out, "This went wrong:\n");
    write_tagged(out, "input", input_of(miss->row));
    if (!note_says_all)
        write_tagged(out, "output", miss->output);
    if (!note_says_all && label_count(study->labels) > 0)
        write_tagged(out, "right_output", labels_of(study, miss->row));
    write_tagged(out, "problem", describe_miss(study, miss));
    write_tagged(out, "step_input", lesson->step_input);
    write_tagged(out, "step_output", lesson->step_output);
    write_tagged(out, "better_step_output", lesson->better_output);
    write_tagged(out, "advice", lesson->note);
    buffer_char(out, '\n');
}

sn_value *write_cases(study_state *study, outcome_list misses, const miss_lesson *lessons,
                      outcome_list hits) {
    buffer out = {0};
    for (size_t i = 0; i < misses.count; i++)
        write_miss(study, &out, &misses.items[i], &lessons[i]);
    for (size_t i = 0; i < hits.count; i++) {
        buffer_string(&out, "This went right:\n");
        write_tagged(&out, "input", input_of(hits.items[i].row));
        write_tagged(&out, "output", hits.items[i].output);
        buffer_char(&out, '\n');
    }
    return study_finish_text(study, &out);
}

sn_value *write_pairs(study_state *study, outcome_list rows) {
    buffer out = {0};
    for (size_t i = 0; i < rows.count; i++) {
        write_line(study, &out, "Input", input_of(rows.items[i].row));
        write_line(study, &out, "Output", labels_of(study, rows.items[i].row));
        buffer_char(&out, '\n');
    }
    return study_finish_text(study, &out);
}

/* ---- Questions ---- */

static void write_prompt(buffer *out, const sn_value *prompt) {
    buffer_string(out, "<prompt>\n");
    write_quoted(out, "prompt", prompt, SIZE_MAX);
    buffer_string(out, "\n</prompt>\n");
}

static void write_placeholder_rule(buffer *out, values placeholders) {
    if (placeholders.count == 0)
        return;
    buffer_string(out, " Write any other brace twice, and keep exactly these placeholders:");
    for (size_t i = 0; i < placeholders.count; i++)
        buffer_printf(out, " %s", sn_as_text(placeholders.items[i]));
}

static void write_tried(buffer *out, values tried) {
    if (tried.count == 0)
        return;
    buffer_string(out, "These guesses did not help enough, so try something else:\n");
    for (size_t i = 0; i < tried.count; i++)
        write_tagged(out, "tried", tried.items[i]);
    buffer_char(out, '\n');
}

sn_value *question_on_cases(study_state *study, const sn_value *prompt, const sn_value *cases,
                            values tried) {
    buffer out = {0};
    write_prompt(&out, prompt);
    buffer_string(&out, "A program gives this prompt to a language model, for many inputs. "
                        "It may serve only one step of the program.\n\n");
    buffer_string(&out, sn_as_text(cases));
    write_tried(&out, tried);

    buffer_string(&out, "Write a better prompt by changing one rule. What general rule would have "
                        "mended what went wrong, and kept what went right? It must hold for other "
                        "inputs too, so do not quote these.");
    write_placeholder_rule(&out, find_placeholders(study, prompt));
    buffer_string(&out, "\nGive 4 different guesses, one to a line, each a short instruction.\n"
                        "To add a rule, write: <rule>the instruction</rule>\n"
                        "If a sentence of the prompt is wrong, write: "
                        "<old>that sentence</old><rule>a better one, or nothing</rule>");
    return study_finish_text(study, &out);
}

/* A small writer's guesses vary more with the question's words than from one sample to the next. */
static const char *const questions_on_pairs[] = {
    "What was the instruction? Give 4 different short guesses",
    "First say in one sentence how each output relates to its input. Then give 3 different simple "
    "guesses at the instruction",
    "What do the outputs have in common, and how is each found from its input? Give 4 different "
    "short guesses at the instruction",
};

sn_value *question_on_pairs(study_state *study, const sn_value *prompt, const sn_value *pairs,
                            size_t times_asked) {
    buffer out = {0};
    write_prompt(&out, prompt);
    buffer_string(&out, "I gave a friend this prompt, one more instruction and some inputs. "
                        "The friend wrote an output for each.\n\n");
    buffer_string(&out, sn_as_text(pairs));
    buffer_string(&out, questions_on_pairs[times_asked % COUNT_OF(questions_on_pairs)]);
    buffer_string(&out, ", one to a line, each as <rule>the instruction</rule>, and nothing else.");
    write_placeholder_rule(&out, find_placeholders(study, prompt));
    return study_finish_text(study, &out);
}

sn_value *question_again(study_state *study, const sn_value *question, const sn_value *reply,
                         const sn_value *objection) {
    buffer out = {0};
    buffer_printf(&out, "%s\n\n", sn_as_text(question));
    write_tagged(&out, "your_last_reply", reply);
    buffer_printf(&out, "Your last reply could not be used: %s. Reply again, in the form above.",
                  sn_as_text(objection));
    return study_finish_text(study, &out);
}

row_outcome ask_writer(search_state *search, sn_value *model, sn_value *question, sn_value *about) {
    study_state *study = &search->study;
    value_pool *pool = &study->pool;
    sn_ir *program = pool_take(pool, sn_ir_parse(writer_program, sizeof writer_program - 1, NULL));
    sn_value *args = study_tuple(study, VALUES(model, question));

    /* The call has a row of its own, after those of the data. So the same question has a new
     * address in a later round, and gets a new answer. */
    job_row row = {.index = search->row_count + search->history.count,
                   .args = study_tuple(study, VALUES(about))};
    row_outcome reply = {.row = &row};
    set_activity(search, "asking for rules");
    run_rows_on(study, program, (outcome_list){.items = &reply, .count = 1}, VALUES(args));
    return (row_outcome){.output = reply.output, .error = reply.error};
}
