/* The report: report.html, with what a journal holds put into it as JSON.
 *
 * The totals and the timeline are of every call. Only so many rows are shown in full: first those
 * with a failure or with feedback. A message that recurs, as examples do, is written once. */
#include "base/unicode.h"
#include "ir/ir.h"
#include "job/rows.h"
#include "journal/journal.h"
#include "os/file.h"
#include "value/json.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ROWS = 1000, MOST_BYTES = 4 << 20, TEXT_BYTES = 50000, CALLS_IN_A_ROW = 200 };
enum { BINS = 120, PAUSE_SECONDS = 30, OPTIMISATIONS = 5 };

static const unsigned char page[] = {
#include "report.html.inc"
    0};

typedef struct {
    int64_t id;
    size_t next; /* in its row, plus one */
    double end, seconds;
    int kind; /* 0 answered, 1 feedback, 2 failed */
} moment;

typedef struct {
    int64_t number;
    size_t first, last, count; /* the first two are moments, plus one */
    bool notable, matches, shown;
    sn_value *about;
} row_group;

typedef struct {
    double calls, failed, tokens_in, tokens_out, cost, seconds;
} totals;

typedef struct {
    const char *match;
    moment *moments;
    row_group *rows;
    size_t moment_count, moment_room, row_count, row_room;
    table row_places, models, messages;
    sn_value *model_names; /* a list */
    buffer calls, texts, optimisations;
} survey;

/* ---- Going through every call ---- */

/* A call on a row's behalf does not know the row's input, and joins the last row of its number. */
static row_group *row_for(survey *s, const sn_value *address, sn_value *about) {
    int64_t number = strtoll(sn_as_text(address), NULL, 10);
    sn_value *key = sn_build("(iv)", number, about), *bare = sn_build("(is)", number, "");
    void **slot = failed(key) || failed(bare) ? NULL : table_slot(&s->row_places, key);
    if (slot && !*slot &&
        mem_reserve((void *)&s->rows, &s->row_room, s->row_count, sizeof(row_group))) {
        s->rows[s->row_count++] = (row_group){number, .about = retain(about)};
        *slot = (void *)(uintptr_t)s->row_count;
    }
    void *spot = slot ? *slot : NULL;
    if (spot && (slot = table_slot(&s->row_places, bare)))
        *slot = spot;
    release(releasing(key, bare));
    return spot && slot ? &s->rows[(uintptr_t)spot - 1] : NULL;
}

static totals *totals_for(survey *s, sn_value *model) {
    void **slot = table_slot(&s->models, model);
    if (slot && !*slot) {
        *slot = mem_zeroed(1, sizeof(totals));
        s->model_names = list_append(s->model_names, retain(model));
    }
    return slot && !failed(s->model_names) ? *slot : NULL;
}

/* Only what a user or a model wrote counts, not the protocol's own words. */
static bool mentions(const sn_value *tree, const char *text) {
    static const char *const passed[] = {"role", "type", "model", "finish", "response_format",
                                         "tools"};
    for (size_t i = 0; sn_item(tree, i); i++) {
        bool written = true;
        for (size_t j = 0; j < sizeof passed / sizeof *passed; j++)
            written &= !text_is(sn_item(sn_keys(tree), i), passed[j]);
        if (written && mentions(tree->items[i], text))
            return true;
    }
    return tree->kind == SN_TEXT && strcasestr(tree->bytes, text);
}

static bool json_mentions(const sn_value *json, const char *text) {
    sn_value *tree = sn_from_json(sn_as_text(json), sn_length(json));
    bool found = mentions(failed(tree) ? json : tree, text);
    return release(tree), found;
}

static const char every_call[] =
    "SELECT id, address, about, state, time, seconds, cost, model, name, reply, CASE WHEN ? THEN "
    "request END FROM replies ORDER BY id";

static sn_value *note_call(void *data, sn_value *call) {
    survey *s = data;
    sn_value *const *cell = call->items;
    row_group *row = row_for(s, cell[1], cell[2]);
    totals *t = totals_for(s, cell[7]);
    if (!row || !t ||
        !mem_reserve((void *)&s->moments, &s->moment_room, s->moment_count, sizeof(moment)))
        return out_of_memory();
    int kind = sn_as_int(cell[3]) == REPLY_FAILED ? 2 : text_is(cell[8], "feedback");
    s->moments[s->moment_count++] =
        (moment){sn_as_int(cell[0]), 0, sn_as_float(cell[4]), sn_as_float(cell[5]), kind};
    *(row->count++ ? &s->moments[row->last - 1].next : &row->first) = s->moment_count;
    row->last = s->moment_count;
    row->notable |= kind;
    row->matches = row->matches || !s->match || json_mentions(cell[9], s->match) ||
                   json_mentions(cell[10], s->match);
    sn_value *reply =
        text_is(cell[8], "tool") ? NULL : sn_from_json(sn_as_text(cell[9]), sn_length(cell[9]));
    const sn_value *usage = sn_field(reply, "usage");
    *t = (totals){t->calls + 1,
                  t->failed + (kind == 2),
                  t->tokens_in + sn_as_float(sn_field(usage, "input")),
                  t->tokens_out + sn_as_float(sn_field(usage, "output")),
                  t->cost + sn_as_float(cell[6]),
                  t->seconds + sn_as_float(cell[5])};
    return reply == out_of_memory() ? reply : releasing(reply, sn_none());
}

/* ---- Writing ---- */

/* Takes `value`. */
static void write_value(buffer *b, sn_value *value) {
    failed(value) ? (void)(b->exhausted = true) : (void)buffer_json(b, value);
    release(value);
}

static void write_comma(buffer *b) {
    buffer_string(b, b->size && b->bytes[b->size - 1] != '[' ? "," : "");
}

/* Takes `tree`, and gives it with its long texts cut. */
static sn_value *shortened(sn_value *tree) {
    if (tree->kind == SN_TEXT && tree->length > TEXT_BYTES) {
        buffer b = {0};
        buffer_add(&b, tree->bytes, utf8_valid_prefix(tree->bytes, TEXT_BYTES));
        buffer_printf(&b, "\n[the report leaves out %zu more bytes]", tree->length - b.size);
        return releasing(tree, buffer_finish(&b));
    }
    if (!is_container(tree))
        return tree;
    sn_value *copy = container_new(tree, tree->length);
    for (size_t i = 0; copy && i < tree->length; i++)
        copy->items[i] = shortened(retain(tree->items[i]));
    return releasing(tree, container_seal(copy));
}

/* What does not parse is shown as the text that it is. */
static sn_value *parsed(sn_value *json) {
    sn_value *value = sn_from_json(sn_as_text(json), sn_length(json));
    return shortened(failed(value) && !ends_run(value) ? releasing(value, retain(json)) : value);
}

static sn_value *message_numbers(survey *s, const sn_value *messages) {
    sn_value *numbers = empty_list();
    for (size_t i = 0; sn_item(messages, i); i++) {
        void **slot = table_slot(&s->messages, messages->items[i]);
        if (slot && !*slot) {
            *slot = (void *)(uintptr_t)s->messages.count;
            write_comma(&s->texts);
            write_value(&s->texts, retain(messages->items[i]));
        }
        numbers =
            list_append(numbers, slot ? sn_int((int64_t)(uintptr_t)*slot - 1) : out_of_memory());
    }
    return numbers;
}

static const char one_call[] =
    "SELECT state, time, seconds, cost, model, name, reply, request FROM replies WHERE id = ?";

static sn_value *write_call(void *data, sn_value *call) {
    survey *s = data;
    sn_value *const *cell = call->items;
    sn_value *request = parsed(cell[7]),
             *messages = text_is(cell[5], "tool") ? NULL : sn_field(request, "messages");
    write_comma(&s->calls);
    write_value(&s->calls,
                sn_build("{s:v, s:v, s:v, s:v, s:v, s:v, s:o, s:o, s:o}", "state", cell[0], "end",
                         cell[1], "seconds", cell[2], "cost", cell[3], "model", cell[4], "name",
                         cell[5], "reply", parsed(cell[6]), "messages",
                         message_numbers(s, messages), "request",
                         messages ? record_with(request, "messages", NULL) : retain(request)));
    return releasing(request, sn_none());
}

static sn_value *write_row(survey *s, journal *j, const row_group *row) {
    sn_value *done = sn_none();
    write_comma(&s->calls);
    buffer_printf(&s->calls, "{\"number\":%lld,\"count\":%zu,\"about\":", (long long)row->number,
                  row->count);
    write_value(&s->calls, retain(row->about));
    buffer_string(&s->calls, ",\"calls\":[");
    for (size_t at = row->first, count = 0; at && !failed(done) && count++ < CALLS_IN_A_ROW &&
                                            s->calls.size + s->texts.size < 2 * MOST_BYTES;
         at = s->moments[at - 1].next)
        done = journal_each(j, one_call, s->moments[at - 1].id, write_call, s);
    buffer_string(&s->calls, "]}");
    return done;
}

/* Notable rows may take four fifths of the room at first, so that some ordinary ones show too. */
static sn_value *write_rows(survey *s, journal *j) {
    sn_value *done = sn_none();
    for (size_t pass = 0, shown = 0; pass < 2; pass++) {
        size_t share = pass ? 5 : 4;
        for (size_t i = 0; !failed(done) && i < s->row_count; i++) {
            row_group *row = &s->rows[i];
            bool room = shown < MOST_ROWS / 5 * share &&
                        s->calls.size + s->texts.size < MOST_BYTES / 5 * share;
            if (room && row->matches && !row->shown && (pass || row->notable)) {
                done = write_row(s, j, row);
                shown += row->shown = true;
            }
        }
    }
    return done;
}

static int by_start(const void *a, const void *b) {
    const moment *x = a, *y = b;
    return (x->end - x->seconds > y->end - y->seconds) -
           (x->end - x->seconds < y->end - y->seconds);
}

/* Moves the calls to a clock that starts at 0 and stands still in long pauses. Gives its end. */
static double close_pauses(survey *s, size_t *pauses) {
    qsort(s->moments, s->moment_count, sizeof(moment), by_start);
    double shift = s->moments[0].end - s->moments[0].seconds, span = 0;
    for (moment *m = s->moments; m < s->moments + s->moment_count; m++) {
        double gap = m->end - m->seconds - shift - span;
        shift += gap > PAUSE_SECONDS ? gap : 0;
        *pauses += gap > PAUSE_SECONDS;
        span = fmax(span, m->end -= shift);
    }
    return span;
}

/* Each call as (start, seconds, kind) if there are few; else the count of each kind in each bin. */
static sn_value *timeline(survey *s) {
    size_t pauses = 0;
    double span = s->moment_count ? close_pauses(s, &pauses) : 0;
    int64_t counts[BINS][3] = {{0}};
    sn_value *calls = empty_list(), *bins = empty_list();
    for (size_t i = 0; i < s->moment_count; i++) {
        const moment *m = &s->moments[i];
        counts[(size_t)fmax(0, fmin(BINS - 1, m->end / span * BINS))][m->kind]++;
        if (s->moment_count <= 4 * BINS)
            calls = list_append(
                calls, sn_build("(ffi)", m->end - m->seconds, m->seconds, (int64_t)m->kind));
    }
    for (size_t i = 0; i < BINS; i++)
        bins = list_append(bins, sn_build("(iii)", counts[i][0], counts[i][1], counts[i][2]));
    return sn_build("{s:f, s:i, s:o, s:o}", "span", span, "pauses", (int64_t)pauses, "calls", calls,
                    "bins", bins);
}

static sn_value *write_optimisation(void *data, sn_value *row) {
    survey *s = data;
    write_comma(&s->optimisations);
    write_value(&s->optimisations, parsed(row->items[0]));
    return sn_none();
}

static sn_value *overview(survey *s, const char *path) {
    sn_value *models = empty_list();
    for (size_t i = 0; sn_item(s->model_names, i); i++) {
        const totals *t = table_get(&s->models, s->model_names->items[i]);
        models =
            list_append(models, sn_build("{s:v, s:f, s:f, s:f, s:f, s:f, s:f}", "name",
                                         s->model_names->items[i], "calls", t->calls, "failed",
                                         t->failed, "input", t->tokens_in, "output", t->tokens_out,
                                         "cost", t->cost, "seconds", t->seconds));
    }
    int64_t matches = 0;
    for (size_t i = 0; i < s->row_count; i++)
        matches += s->rows[i].matches;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    return sn_build("{s:o, s:o, s:i, s:i, s:o, s:o}", "journal",
                    text_trusted(name, utf8_valid_prefix(name, strlen(name))), "match",
                    s->match ? sn_string(s->match) : NULL, "rows", (int64_t)s->row_count, "matches",
                    matches, "models", models, "timeline", timeline(s));
}

/* No text can end the script element that holds the data, because it has no "<". */
static sn_value *filled_page(survey *s, const char *path) {
    buffer data = {0}, out = {0};
    buffer_string(&data, "{\"overview\":");
    write_value(&data, overview(s, path));
    const buffer *lists[] = {&s->calls, &s->texts, &s->optimisations};
    for (size_t i = 0; i < 3; i++) {
        buffer_printf(&data, ",\"%s\":[%s]",
                      (const char *[]){"rows", "messages", "optimisations"}[i],
                      lists[i]->size ? lists[i]->bytes : "");
        data.exhausted |= lists[i]->exhausted;
    }
    buffer_char(&data, '}');
    const char *start = (const char *)page, *spot = strstr(start, "{DATA}");
    buffer_add(&out, start, (size_t)(spot - start));
    for (size_t i = 0; i < data.size; i++)
        data.bytes[i] == '<' ? buffer_string(&out, "\\u003c") : buffer_char(&out, data.bytes[i]);
    buffer_string(&out, spot + strlen("{DATA}"));
    out.exhausted |= data.exhausted;
    buffer_free(&data);
    return buffer_finish(&out);
}

static sn_value *page_for(const char *path, const char *match) {
    if (access(path, F_OK))
        return sn_fail(SN_FAULT_IO, "there is no journal %s", path);
    journal *j = NULL;
    survey s = {match, .model_names = empty_list()};
    sn_value *result = journal_open(&j, path, true);
    if (!failed(result) &&
        !failed(result = journal_each(j, every_call, match != NULL, note_call, &s)) &&
        !failed(result = write_rows(&s, j)) &&
        !failed(result =
                    journal_each(j, "SELECT record FROM optimisations ORDER BY rowid DESC LIMIT ?",
                                 OPTIMISATIONS, write_optimisation, &s)))
        result = filled_page(&s, path);
    journal_close(j);
    for (size_t i = 0; i < s.row_count; i++)
        release(s.rows[i].about);
    mem_free(s.rows);
    mem_free(s.moments);
    table_free(&s.row_places, NULL);
    table_free(&s.models, mem_free);
    table_free(&s.messages, NULL);
    release(s.model_names);
    buffer_free(&s.calls);
    buffer_free(&s.texts);
    buffer_free(&s.optimisations);
    return result;
}

sn_value *sn_report(const char *path, const char *output, const char *match) {
    if (output && is_same_file(path, output))
        return sn_fail(SN_FAULT_VALUE, "%s is the journal; write the report to another file",
                       output);
    sn_value *text = page_for(path, match), *saved = output ? save_text(text, output) : sn_none();
    return failed(saved) ? releasing(text, saved) : text;
}
