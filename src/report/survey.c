/* Going through every call of a journal once, and keeping only what the report needs of it. */
#include "report/survey.h"
#include "base/address.h"
#include "model/reply.h"
#include "report/match.h"
#include "report/numbering.h"
#include "value/json.h"
#include <stdlib.h>

/* ---- Rows ---- */

/* Returns the item of `row_indexes` for this number and input, and adds a row if there is none. It
 * returns NULL when memory runs out. */
static void *find_or_add_row(journal_survey *survey, int64_t number, sn_value *about) {
    sn_value *key = sn_build("(iv)", number, about);
    if (failed(key))
        return NULL;
    void **slot = table_slot(&survey->row_indexes, key);
    release(key);
    if (slot == NULL)
        return NULL;
    if (*slot != NULL)
        return *slot;

    if (!mem_reserve((void *)&survey->rows, &survey->row_capacity, survey->row_count,
                     sizeof(surveyed_row)))
        return NULL;
    survey->rows[survey->row_count] = (surveyed_row){.number = number, .about = retain(about)};
    *slot = item_for_index(survey->row_count);
    survey->row_count++;
    return *slot;
}

/* A call on a row's behalf, as from inside a tool, does not know the row's input. It joins the
 * latest row of its number, which is therefore listed under an empty input too. */
static bool mark_as_latest(journal_survey *survey, int64_t number, void *row_item) {
    sn_value *key = sn_build("(is)", number, "");
    if (failed(key))
        return false;
    void **slot = table_slot(&survey->row_indexes, key);
    release(key);
    if (slot == NULL)
        return false;
    *slot = row_item;
    return true;
}

/* Returns the row that a call belongs to, or NULL when memory runs out. Jobs over different data
 * sets may share a journal, so the input tells rows of the same number apart. */
static surveyed_row *row_of_call(journal_survey *survey, const journal_row *stored) {
    int64_t number = address_row_number(sn_as_text(stored->address));
    void *row_item = find_or_add_row(survey, number, stored->about);
    if (row_item == NULL || !mark_as_latest(survey, number, row_item))
        return NULL;
    return &survey->rows[index_in_item(row_item)];
}

static void add_to_row(journal_survey *survey, surveyed_row *row, size_t call_index) {
    if (row->call_count == 0)
        row->first_call = call_index;
    else
        survey->calls[row->last_call].next_in_row = call_index;
    row->last_call = call_index;
    row->call_count++;

    if (survey->calls[call_index].kind != CALL_ANSWERED)
        row->is_notable = true;
}

static bool call_matches(const journal_survey *survey, const journal_row *stored) {
    if (survey->match == NULL)
        return true;
    return json_mentions(stored->reply_json, survey->match) ||
           json_mentions(stored->request_json, survey->match);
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

static call_kind kind_of_call(const journal_row *stored) {
    if (stored->state == REPLY_FAILED)
        return CALL_FAILED;
    if (text_is(stored->name, "feedback"))
        return CALL_FEEDBACK;
    return CALL_ANSWERED;
}

static sn_value *survey_call(void *data, const journal_row *stored) {
    journal_survey *survey = data;
    surveyed_row *row = row_of_call(survey, stored);
    model_totals *totals = totals_of_model(survey, stored->model);
    size_t call_index = survey->call_count;
    if (row == NULL || totals == NULL)
        return out_of_memory();
    if (!mem_reserve((void *)&survey->calls, &survey->call_capacity, call_index,
                     sizeof(surveyed_call)))
        return out_of_memory();

    survey->calls[call_index] = (surveyed_call){.id = stored->id,
                                                .end = stored->time,
                                                .seconds = stored->seconds,
                                                .kind = kind_of_call(stored)};
    survey->call_count++;

    add_to_row(survey, row, call_index);
    if (!row->matches)
        row->matches = call_matches(survey, stored);
    return add_to_totals(totals, stored);
}

sn_value *survey_journal(journal_survey *survey, journal *source) {
    bool needs_requests = survey->match != NULL;
    return journal_visit_rows(source, needs_requests, survey_call, survey);
}

void survey_free(journal_survey *survey) {
    for (size_t i = 0; i < survey->row_count; i++)
        release(survey->rows[i].about);
    for (size_t i = 0; i < survey->model_count; i++)
        release(survey->models[i].name);
    mem_free(survey->calls);
    mem_free(survey->rows);
    mem_free(survey->models);
    table_free(&survey->row_indexes, NULL);
    table_free(&survey->model_indexes, NULL);
}
