/* Finding a program's calls, and telling which of them a stand-in could answer. */
#include "cheapen/probe.h"
#include "cheapen/state.h"
#include "prim/model/model.h"

/* ---- Finding ---- */

typedef struct {
    cheapening *self;
    sn_value *params; /* Those of the program. */
    table names;      /* A set of the names that are taken. */
} step_search;

static size_t count_calls(const sn_ir *ir) {
    size_t count = 0;
    for (size_t i = 0; i < code_of(ir)->eqn_count; i++) {
        const sn_eqn *eqn = &code_of(ir)->eqns[i];
        if (eqn->prim == &lm_call_prim)
            count++;
        for (size_t sub = 0; sub < sub_count(eqn); sub++)
            count += count_calls(sub_of(eqn, sub));
    }
    return count;
}

/* Returns the call's own name, or else one made from its number. Another call or a param may have
 * taken that, and then it gains the number. */
static sn_value *name_of_step(step_search *search, const call_site *site) {
    study_state *study = search->self->study;
    sn_value *name = eqn_param(site->call, "name");
    if (name == NULL || name->kind != SN_TEXT)
        name = study_text(study, "call_%zu", site->number + 1);

    for (;;) {
        void **slot = study_table_slot(study, &search->names, name);
        if (slot == NULL)
            return name;
        if (*slot == NULL && !chain_name_is_taken(name, search->params)) {
            *slot = name;
            return name;
        }
        name = study_text(study, "%s_%zu", sn_as_text(name), site->number + 1);
    }
}

/* Returns why a call cannot have a stand-in whatever its answers are, or NULL. */
static const char *fixed_reason(const call_site *site) {
    if (eqn_param(site->call, "tools") != NULL)
        return "it may call tools";
    if (answer_part_types(site).count == 0)
        return "the program does not use its answer";
    if (site->sources.count == 0)
        return "no text in its messages differs by row";
    return NULL;
}

static values probe_call(const call_site *site, void *state) {
    step_search *search = state;
    cheapening *self = search->self;
    cheap_step *step = &self->steps[site->number];
    step->call = site->call;
    step->chain.name = name_of_step(search, site);

    const char *reason = fixed_reason(site);
    if (reason != NULL) {
        step->reason = study_text(self->study, "%s", reason);
        return emit_probed_call(site, sn_none());
    }
    step->chain.stand_ins[BY_EMBEDDINGS].model = self->config->embedder;
    step->chain.stand_ins[BY_MODEL].model = self->config->cheaper;
    step->is_on_offer[BY_NGRAMS] = true;
    step->is_on_offer[BY_EMBEDDINGS] = self->config->embedder != NULL;
    step->is_on_offer[BY_MODEL] = self->config->cheaper != NULL;
    return emit_probed_call(site, emit_site_text(site));
}

void find_steps(cheapening *self) {
    value_pool *pool = &self->study->pool;
    size_t count = count_calls(self->ir);
    self->steps = pool_alloc(pool, count, sizeof(cheap_step));
    step_search search = {.self = self, .params = pool_take(pool, sn_ir_params(self->ir))};
    if (!study_ok(self->study))
        return;

    self->probed = pool_take(pool, rewrite_calls(self->ir, probe_call, &search));
    table_free(&search.names, NULL);
    if (study_ok(self->study))
        self->step_count = count;
}

/* ---- Open and closed steps ---- */

size_t count_open_steps(const cheapening *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->step_count; i++) {
        if (is_open_step(&self->steps[i]))
            count++;
    }
    return count;
}

void close_step(cheap_step *step, sn_value *reason) {
    step->reason = reason;
    for (stand_in_kind kind = 0; kind < STAND_IN_KINDS; kind++) {
        step->is_on_offer[kind] = false;
        step->chain.stand_ins[kind].is_used = false;
    }
}

/* Returns the number of such calls, and stores them in `found` unless that is NULL. */
static size_t list_calls(const cheapening *self, const cheap_step *step, unsigned uses,
                         seen_call **found) {
    size_t count = 0;
    for (size_t i = 0; i < self->row_count; i++) {
        const distinct_row *row = &self->rows[i];
        for (size_t j = 0; j < row->call_count && (row->use & uses) != 0; j++) {
            seen_call *call = &row->calls[j];
            if (&self->steps[call->step] != step || call->text == NULL)
                continue;
            if (found != NULL)
                found[count] = call;
            count++;
        }
    }
    return count;
}

seen_calls calls_of_step(cheapening *self, const cheap_step *step, unsigned uses) {
    size_t count = list_calls(self, step, uses, NULL);
    seen_call **items = (seen_call **)pool_alloc(&self->study->pool, count, sizeof(seen_call *));
    if (!study_ok(self->study))
        return (seen_calls){0};
    return (seen_calls){.items = items, .count = list_calls(self, step, uses, items)};
}

/* Among 100 answers from a set of 500 that are equally likely, about 91 are different. */
static void close_if_answers_are_free(cheapening *self, cheap_step *step) {
    enum { LEAST_ANSWERS = 20 };
    static const double MOST_DISTINCT_SHARE = 0.95;
    seen_calls calls = calls_of_step(self, step, ROW_RANDOM);
    table distinct = {0};
    size_t answer_count = 0;
    for (size_t i = 0; i < calls.count; i++) {
        if (calls.items[i]->answer == NULL)
            continue;
        study_table_slot(self->study, &distinct, calls.items[i]->answer);
        answer_count++;
    }
    size_t distinct_count = distinct.count;
    table_free(&distinct, NULL);

    bool are_free = (double)distinct_count > MOST_DISTINCT_SHARE * (double)answer_count;
    if (answer_count >= LEAST_ANSWERS && are_free)
        close_step(step, study_text(self->study,
                                    "its answers come from no small set: %zu of %zu were different",
                                    distinct_count, answer_count));
}

static bool has_decimal(const sn_value *value) {
    for (size_t i = 0; i < item_count(value); i++) {
        if (has_decimal(value->items[i]))
            return true;
    }
    return value != NULL && value->kind == SN_FLOAT && sn_attachment(value) != NULL;
}

/* A saved param keeps only a decimal's value, so "1.50" would come back as "1.5". */
static void close_if_answers_have_decimals(cheapening *self, cheap_step *step) {
    seen_calls calls = calls_of_step(self, step, LEARNING_ROWS);
    for (size_t i = 0; i < calls.count && is_open_step(step); i++) {
        if (has_decimal(calls.items[i]->answer))
            close_step(step, study_text(self->study, "its answers have decimal numbers"));
    }
}

void close_unsuitable_steps(cheapening *self) {
    for (size_t i = 0; i < self->step_count; i++) {
        cheap_step *step = &self->steps[i];
        close_if_answers_have_decimals(self, step);
        if (is_open_step(step))
            close_if_answers_are_free(self, step);
    }
}
