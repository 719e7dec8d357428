/* Going through every call of a journal once, and keeping only what the report needs of it. */
#include "report/survey.h"
#include "base/address.h"
#include "model/critique_mark.h"
#include "model/reply.h"
#include "report/match.h"
#include "report/numbering.h"
#include "value/json.h"
#include <string.h>

/* ---- Kinds of call ---- */

static const char feedback_name[] = "feedback";

/* A request to a model always takes some time, and a tool's result is stored with none. */
bool is_tool_result(const journal_row *stored) {
    return text_is(stored->name, "tool") && stored->seconds == 0;
}

bool is_feedback_call(const journal_row *stored) {
    return text_is(stored->name, feedback_name) &&
           strstr(sn_as_text(stored->request_json), CRITIQUE_MARK) != NULL;
}

static call_kind kind_of_call(const journal_row *stored) {
    if (stored->state == REPLY_FAILED)
        return CALL_FAILED;
    if (is_feedback_call(stored))
        return CALL_FEEDBACK;
    return CALL_ANSWERED;
}

/* ---- Models ---- */

/* Returns NULL when memory runs out. */
static model_totals *totals_of_model(journal_survey *survey, sn_value *name) {
    void **slot = table_slot(&survey->model_indexes, name);
    if (slot == NULL)
        return NULL;

    if (*slot == NULL) {
        if (!mem_reserve((void *)&survey->models, &survey->model_capacity, survey->model_count,
                         sizeof(model_totals)))
            return NULL;
        survey->models[survey->model_count] = (model_totals){.name = retain(name)};
        *slot = item_for_index(survey->model_count);
        survey->model_count++;
    }
    return &survey->models[index_in_item(*slot)];
}

/* Returns NULL, or a failure for memory. A reply that is damaged counts no tokens. */
static sn_value *add_to_totals(model_totals *totals, const journal_row *stored) {
    totals->calls++;
    if (stored->state == REPLY_FAILED)
        totals->failed_calls++;
    totals->cost += stored->cost;
    totals->seconds += stored->seconds;
    if (is_tool_result(stored))
        return NULL;

    sn_value *record =
        json_read_any_number(sn_as_text(stored->reply_json), sn_length(stored->reply_json));
    if (failed_with(record, SN_FAULT_MEMORY))
        return record;
    model_reply reply = model_reply_of(record);
    totals->input_tokens += (double)reply.input_tokens;
    totals->output_tokens += (double)reply.output_tokens;
    release(record);
    return NULL;
}

/* ---- Calls ---- */

static indexed_call place_of_call(const journal_row *stored) {
    const char *text = sn_as_text(stored->address);
    call_address address = address_read(text);
    indexed_call call = {.row_number = address_row_number(text),
                         .was_moved = address.former_row != 0};
    if (row_family(address.owner.row) != 0)
        call.row_name = address.owner.row;
    return call;
}

static bool call_matches(const journal_survey *survey, const journal_row *stored) {
    if (survey->match == NULL)
        return true;
    return json_mentions(stored->reply_json, survey->match) ||
           json_mentions(stored->request_json, survey->match);
}

static sn_value *survey_call(void *data, const journal_row *stored, indexed_call *call) {
    journal_survey *survey = data;
    *call = place_of_call(stored);
    call->kind = (int)kind_of_call(stored);
    call->is_notable = call->kind != CALL_ANSWERED;
    call->matches = call_matches(survey, stored);

    model_totals *totals = totals_of_model(survey, stored->model);
    if (totals == NULL)
        return out_of_memory();
    return add_to_totals(totals, stored);
}

sn_value *survey_journal(journal_survey *survey, journal *source) {
    const char *requests_of = survey->match == NULL ? feedback_name : NULL;
    return journal_index_rows(source, requests_of, survey_call, survey, &survey->rows);
}

void survey_free(journal_survey *survey) {
    for (size_t i = 0; i < survey->model_count; i++)
        release(survey->models[i].name);
    mem_free(survey->models);
    table_free(&survey->model_indexes, NULL);
}
