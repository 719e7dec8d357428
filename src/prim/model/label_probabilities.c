/* label_probabilities (logprobs, top_logprobs) {labels, field}
 *
 * It gives a {label, probability, at_most} for each of `labels`, from the tokens of a JSON answer
 * that has one of them as a value. `field` is that value's key, or none for any key.
 *
 * A server lists the likeliest tokens only along the answer that was written. So this follows those
 * tokens until they leave one label. Another token on the way counts for a label if it can start
 * that one alone. If it can start several, or is not listed, it only raises their `at_most`. If it
 * can start none, the schema forbids it, and the others share its probability. */
#include "base/memory.h"
#include "prim/prim.h"
#include "value/json.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LOGPROBS, TOP_LOGPROBS };

#define JSON_SPACE " \t\r\n"

/* Returns the labels as JSON writes them. */
static sn_value *label_probabilities_prepare(const sn_eqn *eqn) {
    const sn_value *labels = eqn_param(eqn, "labels");
    if (item_count(labels) == 0)
        return sn_fail(SN_FAULT_TYPE, "it needs a list of labels");

    sn_value *spellings = empty_list();
    for (size_t i = 0; i < labels->length; i++)
        spellings = list_append(spellings, sn_to_json(labels->items[i]));
    return spellings;
}

static sn_value *label_probabilities_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)in;
    sn_type *label = type_row(sn_type_of(eqn_param(eqn, "labels")));
    if (label == NULL)
        label = TYPE_ANY;
    sn_value *fields = sn_build("{s:v, s:v, s:v}", "label", label, "probability", TYPE_FLOAT,
                                "at_most", TYPE_FLOAT);
    sn_type *type = sn_type_new(SN_TYPE_LIST, fields);
    release(fields);
    return type;
}

/* ---- Finding the label in the answer ---- */

/* Whether a text can be the start of a spelling, or is all of it and then more of the JSON. So 1
 * may lead to 10, but 10 does not lead to 1. */
static bool may_lead_to(const char *written, const sn_value *spelling) {
    size_t size = strnlen(written, spelling->length + 1);
    if (memcmp(written, spelling->bytes, min_size(size, spelling->length)) != 0)
        return false;
    return size <= spelling->length || strchr(",}]" JSON_SPACE, written[spelling->length]) != NULL;
}

static bool starts_with_label(const char *json, const sn_value *spellings) {
    for (size_t i = 0; i < spellings->length; i++) {
        const sn_value *spelling = spellings->items[i];
        if (strnlen(json, spelling->length) == spelling->length && may_lead_to(json, spelling))
            return true;
    }
    return false;
}

/* Returns what follows the JSON string that starts at `quote`. */
static const char *after_string(const char *quote) {
    const char *cursor = quote + 1;
    while (*cursor != '\0' && *cursor != '"') {
        if (cursor[0] == '\\' && cursor[1] != '\0')
            cursor++;
        cursor++;
    }
    if (*cursor == '\0')
        return cursor;
    return cursor + 1;
}

/* Returns how many values of the JSON are labels, and sets `*start` to the place after the colon of
 * the last. `key` is the JSON of the only key that counts, or NULL. */
static size_t find_labels(const char *json, const sn_value *spellings, const sn_value *key,
                          const char **start) {
    *start = json;
    if (starts_with_label(json + strspn(json, JSON_SPACE), spellings))
        return 1;

    size_t count = 0;
    const char *string = strchr(json, '"');
    while (string != NULL) {
        const char *next = after_string(string);
        next += strspn(next, JSON_SPACE);
        bool is_key =
            *next == ':' && (key == NULL || strncmp(string, key->bytes, key->length) == 0);
        if (is_key && starts_with_label(next + 1 + strspn(next + 1, JSON_SPACE), spellings)) {
            *start = next + 1;
            count++;
        }
        string = strchr(next, '"');
    }
    return count;
}

/* Some servers list the tokens of the model's reasoning too. */
static const char *after_reasoning(const char *written) {
    static const char opening[] = "<think>";
    static const char closing[] = "</think>";
    const char *end = strstr(written, closing);
    if (end == NULL ||
        strncmp(written + strspn(written, JSON_SPACE), opening, strlen(opening)) != 0)
        return written;
    return end + strlen(closing);
}

/* ---- Sharing out the probability ---- */

typedef struct {
    double known;    /* What is certainly this label's. */
    double possible; /* What may be its own, or another's. */
} share;

typedef struct {
    const sn_value *spellings;
    share *shares;
    const char *written; /* All the tokens, end to end. */
    size_t start;        /* Where the value starts in that, with the white space before it. */
    size_t offset;       /* Where the token at hand starts. */
    char *value;         /* Room for the longest spelling, one more byte and a NUL. */
    size_t room;
} label_search;

static const char *token_of(const sn_value *entry) { return sn_as_text(sn_field(entry, "token")); }

/* A number that the server could not give counts as not listed. */
static double probability_of(const sn_value *entry) {
    const sn_value *logprob = sn_field(entry, "logprob");
    if (logprob == NULL || isnan(sn_as_float(logprob)))
        return 0;
    return fmin(exp(sn_as_float(logprob)), 1);
}

/* Returns how the value would start if `token` came next. A token that goes another way before the
 * value starts says nothing of it. The text lasts until the next call. */
static const char *value_after(const label_search *self, const char *token) {
    const char *here = self->written + self->offset;
    const char *value = self->written + self->start;
    if (here < value) {
        size_t lead = (size_t)(value - here);
        if (strncmp(token, here, lead) != 0)
            return "";
        token += lead;
    }

    value += strspn(value, JSON_SPACE);
    if (here <= value)
        return token + strspn(token, JSON_SPACE);
    snprintf(self->value, self->room, "%.*s%s", (int)(here - value), value, token);
    return self->value;
}

/* Returns how many labels are still open if `token` comes next. */
static size_t count_open(const label_search *self, const char *token) {
    const char *value = value_after(self, token);
    size_t count = 0;
    for (size_t i = 0; i < self->spellings->length; i++) {
        if (may_lead_to(value, self->spellings->items[i]))
            count++;
    }
    return count;
}

/* Gives a probability to the labels that are still open if `token` comes next. */
static void credit(const label_search *self, const char *token, double probability) {
    bool is_decided = count_open(self, token) == 1;
    const char *value = value_after(self, token);
    for (size_t i = 0; i < self->spellings->length; i++) {
        if (!may_lead_to(value, self->spellings->items[i]))
            continue;
        if (is_decided)
            self->shares[i].known += probability;
        else
            self->shares[i].possible += probability;
    }
}

/* Shares out `reach`, the probability of the tokens so far, among those that may come next. Returns
 * the part of the one that was `chosen`, which is not yet credited. */
static double pass_token(const label_search *self, const sn_value *chosen, const sn_value *others,
                         double reach) {
    double listed = probability_of(chosen);
    double allowed = listed;
    for (size_t i = 0; i < item_count(others); i++) {
        const sn_value *other = others->items[i];
        if (strcmp(token_of(other), token_of(chosen)) == 0)
            continue;
        listed += probability_of(other);
        if (count_open(self, token_of(other)) > 0)
            allowed += probability_of(other);
    }
    double unlisted = fmax(0, 1 - listed);
    if (allowed + unlisted == 0) {
        credit(self, "", reach);
        return 0;
    }

    double scale = reach / (allowed + unlisted);
    credit(self, "", unlisted * scale);
    for (size_t i = 0; i < item_count(others); i++) {
        const sn_value *other = others->items[i];
        if (strcmp(token_of(other), token_of(chosen)) != 0)
            credit(self, token_of(other), probability_of(other) * scale);
    }
    return probability_of(chosen) * scale;
}

static void follow_tokens(label_search *self, const sn_value *logprobs,
                          const sn_value *top_logprobs) {
    double reach = 1;
    for (size_t i = 0; i < logprobs->length && count_open(self, "") > 1; i++) {
        size_t size = strlen(token_of(logprobs->items[i]));
        if (self->offset + size > self->start)
            reach = pass_token(self, logprobs->items[i], sn_item(top_logprobs, i), reach);
        self->offset += size;
    }
    credit(self, "", reach);
}

static sn_value *list_shares(const sn_value *labels, const share *shares) {
    sn_value *list = empty_list();
    for (size_t i = 0; i < labels->length; i++) {
        double known = fmin(shares[i].known, 1);
        double at_most = fmin(known + shares[i].possible, 1);
        list = list_append(list, sn_build("{s:v, s:f, s:f}", "label", labels->items[i],
                                          "probability", known, "at_most", at_most));
    }
    return list;
}

/* Returns the result, for a label that starts at `start` in the text that was `written`. */
static sn_value *share_out(const sn_eqn *eqn, sn_value *const *in, const char *written,
                           const char *start) {
    const sn_value *spellings = eqn->prepared;
    label_search self = {
        .spellings = spellings, .written = written, .start = (size_t)(start - written)};
    for (size_t i = 0; i < spellings->length; i++)
        self.room = max_size(self.room, spellings->items[i]->length + 2);
    self.value = mem_alloc(self.room);
    self.shares = mem_zeroed(spellings->length, sizeof(share));

    sn_value *result = out_of_memory();
    if (self.value != NULL && self.shares != NULL) {
        follow_tokens(&self, in[LOGPROBS], in[TOP_LOGPROBS]);
        result = list_shares(eqn_param(eqn, "labels"), self.shares);
    }
    mem_free(self.shares);
    mem_free(self.value);
    return result;
}

static sn_value *read_written(const sn_eqn *eqn, sn_value *const *in, const sn_value *written) {
    sn_value *field = eqn_param(eqn, "field");
    sn_value *key = NULL;
    if (field != NULL && field->kind != SN_NONE)
        key = sn_to_json(field);
    if (failed(key))
        return key;
    const char *start;
    size_t count = find_labels(after_reasoning(written->bytes), eqn->prepared, key, &start);
    release(key);

    if (count == 0)
        return sn_fail(SN_FAULT_VALUE, "label_probabilities: no label is spelled out in %s",
                       SHOW(written));
    if (count > 1)
        return sn_fail(SN_FAULT_VALUE,
                       "label_probabilities: %zu values are labels, so give a field that only one "
                       "has, in %s",
                       count, SHOW(written));
    return share_out(eqn, in, written->bytes, start);
}

static sn_value *label_probabilities_eval(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *logprobs = in[LOGPROBS];
    if (item_count(logprobs) == 0)
        return sn_fail(SN_FAULT_VALUE,
                       "label_probabilities: the model has given no log-probabilities");

    buffer tokens = {0};
    for (size_t i = 0; i < logprobs->length; i++)
        buffer_string(&tokens, token_of(logprobs->items[i]));
    sn_value *written = buffer_finish(&tokens);
    if (failed(written))
        return written;
    sn_value *result = read_written(eqn, in, written);
    release(written);
    return result;
}

sn_prim label_probabilities_prim = {
    .name = "label_probabilities",
    .shape = two_operands,
    .prepare = label_probabilities_prepare,
    .type = label_probabilities_type,
    .eval = label_probabilities_eval,
    NOTE_RULES,
};
