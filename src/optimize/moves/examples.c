/* The move that gives model calls worked examples.
 *
 * They are what the calls said on training rows that scored well. Where the labels can be written
 * as the last call's answer, that call is not made: the meter pretends that the model gave them,
 * and a row counts if the program's output then equals its labels. */
#include "model/schema.h"
#include "optimize/search.h"
#include "prim/model/model.h"
#include "value/json.h"
#include <math.h>
#include <string.h>

enum { USUAL_EXAMPLES = 64, MOST_BYTES = 16000 }; /* the bytes are for one call */
enum { DRAWN = 16 }; /* rows for each example, among which it looks for rare labels */

/* ---- Answers from labels ---- */

typedef struct {
    const search *o;
    outcomes rows;
    sn_value *outputs;
} pretence;

/* A label as the schema wants it: typed, and spelt as in its enum. */
static sn_value *as_answer(const pretence *p, const job_row *row, size_t label,
                           const sn_value *schema) {
    const sn_value *labels = p->o->s.labels,
                   *choices = sn_field(schema ? schema_present(schema) : NULL, "enum");
    sn_value *cell = label_of(labels, label, row->cells), *wanted = folded(cell), *answer = NULL;
    for (size_t i = 0; !answer && sn_item(choices, i); i++) {
        sn_value *choice = folded(choices->items[i]);
        answer =
            failed(choice) || failed(wanted)
                ? releasing(choice, out_of_memory())
                : releasing(choice, sn_equal(choice, wanted) ? retain(choices->items[i]) : NULL);
    }
    return releasing(
        wanted,
        answer ? answer
               : conformed(schema ? field_of(p->outputs, labels->aux->items[label]) : TYPE_TEXT,
                           cell));
}

/* Takes `value`. */
static bool write_json(buffer *b, sn_value *value) {
    bool written = !failed(value) && !buffer_json(b, value);
    b->exhausted |= value == out_of_memory();
    return release(value), written;
}

/* With spaces, as models write it. */
static bool write_fields(buffer *b, const pretence *p, const job_row *row,
                         const sn_value *properties) {
    const sn_value *labels = p->o->s.labels;
    bool written = true;
    for (size_t i = 0; written && i < properties->length; i++) {
        sn_value *name = properties->aux->items[i];
        size_t label =
            properties->length == 1 && labels->length == 1 ? 0 : record_index(labels, name);
        buffer_string(b, i ? ", " : "{");
        buffer_json(b, name);
        buffer_string(b, ": ");
        written =
            label < labels->length && write_json(b, as_answer(p, row, label, properties->items[i]));
    }
    buffer_char(b, '}');
    return written;
}

static sn_value *answer_for(const pretence *p, const job_row *row, const sn_value *schema) {
    const sn_value *properties = sn_field(schema, "properties");
    bool lone = p->o->s.labels->length == 1;
    if (!schema && lone)
        return as_answer(p, row, 0, NULL);
    buffer b = {0};
    bool written =
        properties && properties->kind == SN_RECORD && write_fields(&b, p, row, properties);
    if (!written && schema && lone) {
        b.size = 0;
        written = write_json(&b, as_answer(p, row, 0, schema));
    }
    sn_value *text = buffer_finish(&b);
    return written || failed(text)
               ? text
               : releasing(text, sn_fail(SN_FAULT_VALUE, "the labels are not its answer"));
}

static sn_value *pretend(void *data, uint64_t number, const sn_value *site, sn_value *request) {
    const pretence *p = data;
    const outcome *row = p->rows.items;
    while (within(p->rows, row) && row->row->index + 1 != number)
        row++;
    if (!within(p->rows, row) || !sn_equal(site, values_get(p->o->sites, p->o->sites.count - 1)))
        return NULL;
    return answer_for(p, row->row, sn_field(request, "schema"));
}

/* ---- Examples from calls ---- */

static bool is_plain(const sn_value *message) {
    const sn_value *content = sn_field(message, "content");
    return !message->holds && (!content || content->kind == SN_TEXT);
}

/* The last call that a row made at a site and that was answered in words; NULL if there is none.
 * A label can only be the answer of a site that was called once. */
static const sn_value *last_call(const sn_value *log, const job_row *row, const sn_value *site,
                                 bool only) {
    const sn_value *last = NULL;
    for (size_t i = 0; sn_item(log, i); i++) {
        sn_value *const *call = log->items[i]->items;
        if ((uint64_t)call[0]->integer != row->index + 1 || !sn_equal(call[1], site) ||
            sn_length(sn_field(call[4], "tool_calls")))
            continue;
        if (only && last)
            return NULL;
        const sn_value *order = call[2], *other = last ? last->items[2] : NULL;
        if (!other || memcmp(order->bytes, other->bytes,
                             order->length < other->length ? order->length : other->length) > 0)
            last = log->items[i];
    }
    return last;
}

/* The call's own messages and its reply; none if they are not all text. */
static values example_from(study *s, const sn_value *call, size_t examples_given) {
    sn_value *messages = sn_field(call->items[3], "messages"), *reply = call->items[4];
    values example = values_concat(
        s->pool->pool,
        values_slice(items_of(messages), opening_count(messages) + examples_given, SIZE_MAX),
        (values){0});
    for (size_t i = 0; i < example.count; i++)
        if (!is_plain(example.items[i]))
            return (values){0};
    if (example.count)
        values_push(s->pool->pool, &example,
                    own(s, sn_build("{s:s, s:v}", "role", "assistant", "content",
                                    reply->kind == SN_TEXT ? reply : sn_field(reply, "text"))));
    return example;
}

typedef struct {
    sn_value *log;
    outcomes rows;
    bool pretended;
    size_t count; /* the most examples that one site got */
} gathered;

/* Sets the output of each row that has an example, if its question is new and it fits. Examples
 * that all ask the same teach nothing: what differs must be in the system message. */
static outcomes with_examples(study *s, const gathered *g, const sn_value *site, size_t given) {
    outcomes chosen = outcomes_for(s, g->rows);
    table questions = {0};
    size_t bytes = 0, taken = 0, found = 0;
    for (size_t i = 0; is_sound(s) && i < g->rows.count; i++) {
        const sn_value *call = last_call(g->log, g->rows.items[i].row, site, g->pretended);
        values example = call ? example_from(s, call, given) : (values){0};
        sn_value *whole = tuple_of(s->pool, example);
        size_t size = sn_length(own(s, sn_repr(whole)));
        if (!example.count || bytes + size > MOST_BYTES)
            continue;
        void **asked =
            table_slot(&questions, tuple_of(s->pool, values_slice(example, 0, example.count - 1)));
        found++;
        if (!asked)
            own(s, out_of_memory());
        else if (!*asked) {
            *asked = chosen.items[taken++].output = whole;
            bytes += size;
        }
    }
    table_free(&questions, NULL);
    return part_of(chosen, 0, !is_sound(s) || (taken == 1 && found > 1) ? 0 : taken);
}

/* They are shuffled, or their order would hint at the next answer. */
static sn_value *examples_at(search *o, gathered *g, const sn_value *site, size_t given) {
    outcomes chosen = with_examples(&o->s, g, site, given);
    shuffle(o, chosen);
    sn_value *messages = empty_list();
    for (const outcome *row = chosen.items; within(chosen, row); row++)
        for (size_t i = 0; i < row->output->length; i++)
            messages = list_append(messages, retain(row->output->items[i]));
    g->count = chosen.count > g->count ? chosen.count : g->count;
    return own(&o->s, messages);
}

/* ---- The move ---- */

static bool is_worth_showing(search *o, const outcome *row, bool pretended) {
    study *s = &o->s;
    if (row->error || !is_sound(s))
        return false;
    if (pretended)
        return sn_as_float(sn_item(
                   own(s, built_in_score(NULL, s->labels, row->row->cells, row->output)), 0)) == 1;
    return row->score >= o->highest - (o->highest - o->lowest) / 10 &&
           (row->score >= 1 || o->highest > o->lowest);
}

/* Runs rows that may serve, up to `wanted` of which it keeps. Gives the log of their calls. */
static sn_value *gather(search *o, candidate *parent, outcomes *rows, size_t wanted,
                        bool pretended) {
    study *s = &o->s;
    size_t each = o->per_row - (pretended && o->per_row),
           spare = spare_calls(o) < o->budget / 4 ? spare_calls(o) : o->budget / 4;
    size_t count = pretended ? wanted : 2 * wanted, kept = 0;
    size_t drawn = DRAWN * count, beyond = o->train.count > drawn ? o->train.count - drawn : 0;
    *rows = part_of(mixed(o, part_of(o->train, random_below(o, beyond + 1), drawn), false), 0,
                    each && spare / each < count ? spare / each : count);
    pretence p = {o, *rows, own(s, sn_ir_outputs(o->ir))};
    meter_watch(s->meter, pretended ? pretend : NULL, &p);
    *rows = rehearse(o, parent, *rows, !pretended);
    for (size_t i = 0; i < rows->count && kept < wanted; i++)
        if (is_worth_showing(o, &rows->items[i], pretended))
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
    return own(s, meter_log(s->meter));
}

/* Sets take turns: large, small and between; and from labels or, for earlier calls, from runs. */
void move_examples(search *o, candidate *parent) {
    study *s = &o->s;
    size_t most = count_setting(s, "max_examples", 1, USUAL_EXAMPLES), turn = o->example_sets++;
    most = most < o->train.count ? most : o->train.count;
    size_t share = (size_t[]){1, 4, 2}[turn % 3], wanted = (most + share - 1) / share;
    bool pretended =
        s->labels->length && !o->labels_unfit && (o->sites.count == 1 || turn % 2 == 0);
    gathered g = {.pretended = pretended};
    g.log = gather(o, parent, &g.rows, wanted, pretended);
    sn_value *changes = empty_record();
    for (size_t i = pretended ? o->sites.count - 1 : 0; is_sound(s) && i < o->sites.count; i++) {
        sn_value *site = o->sites.items[i], *old = sn_lookup(parent->params, site);
        sn_value *examples =
            sn_field(changes, site->bytes) ? old : examples_at(o, &g, site, sn_length(old));
        if (sn_length(examples) && !sn_equal(examples, old))
            changes = own(s, record_with(changes, site->bytes, examples));
    }
    if (!can_spend(o, 0))
        return;
    if (pretended && !g.count) {
        o->labels_unfit = true;
        o->example_sets--;
        move_examples(o, parent);
        return;
    }
    proposal p = {"examples", parent, changes,
                  own_text(s, "%zu example%s from %s", g.count, g.count == 1 ? "" : "s",
                           pretended ? "labels" : "good runs")};
    candidate *c = sn_length(changes) ? candidate_for(o, &p) : NULL;
    if (c)
        validate(o, &p, c);
}
