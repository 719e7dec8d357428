/* The comparisons behind the built-in metrics, and their table. */
#include "eval/built_in_metrics.h"
#include "dataset/conform.h"
#include "eval/normal_form.h"
#include "value/type.h"
#include <math.h>
#include <string.h>

static double one_if(bool is_right) { return is_right ? 1 : 0; }

/* ---- exact ---- */

/* Returns the label as a value of the output's type, so that the cell "3" equals the int 3. */
static sn_value *label_like(sn_value *label, sn_value *output) {
    if (output->kind == SN_TEXT || output->kind == SN_NONE || output->kind == SN_HOST)
        return retain(label);
    return conform_cell(sn_type_of(output), label);
}

static double compare_exact(sn_value *label, sn_value *output, number_tolerance unused) {
    (void)unused;
    sn_value *typed_label = label_like(label, output);
    sn_value *expected = normal_text(typed_label);
    sn_value *given = normal_text(output);

    double score = NAN;
    if (expected != out_of_memory() && given != out_of_memory())
        score = one_if(!failed(expected) && !failed(given) && sn_equal(expected, given));
    release(typed_label);
    release(expected);
    release(given);
    return score;
}

static sn_type *type_of_field(sn_value *field) { return sn_type_of(field); }

const built_in_metric exact_metric = {
    .name = "exact", .relation = "be", .compare = compare_exact, .label_type = type_of_field};

/* ---- f1 ---- */

/* Returns a list of the words of a value in their normal form, or a failure. */
static sn_value *word_list(sn_value *value) {
    sn_value *text = normal_words(value);
    if (failed(text))
        return text;

    sn_value *words = empty_list();
    const char *cursor = sn_as_text(text);
    while (*cursor != '\0') {
        size_t size = strcspn(cursor, " ");
        words = list_append(words, text_trusted(cursor, size));
        cursor += size;
        if (*cursor == ' ')
            cursor++;
    }
    release(text);
    return words;
}

/* Returns the size of the two lists' intersection as multisets, or NAN if memory runs out. */
static double count_common_words(const sn_value *first, const sn_value *second) {
    /* For each word of the first list, how many of it are unmatched. The item is that number. */
    table unmatched = {0};
    double common = NAN;

    for (size_t i = 0; i < first->length; i++) {
        void **slot = table_slot(&unmatched, first->items[i]);
        if (slot == NULL)
            goto done;
        *slot = (void *)((uintptr_t)*slot + 1);
    }

    size_t matches = 0;
    for (size_t i = 0; i < second->length; i++) {
        void **slot = table_slot(&unmatched, second->items[i]);
        if (slot == NULL)
            goto done;
        if (*slot != NULL) {
            *slot = (void *)((uintptr_t)*slot - 1);
            matches++;
        }
    }
    common = (double)matches;

done:
    table_free(&unmatched, NULL);
    return common;
}

/* The F1 score of two bags of words: the harmonic mean of precision and recall. That comes to twice
 * the words in common over all the words. Two empty bags agree fully. */
static double f1_score(const sn_value *expected, const sn_value *given) {
    size_t word_count = expected->length + given->length;
    if (word_count == 0)
        return 1;
    return 2 * count_common_words(expected, given) / (double)word_count;
}

static double compare_f1(sn_value *label, sn_value *output, number_tolerance unused) {
    (void)unused;
    sn_value *expected = word_list(label);
    sn_value *given = word_list(output);

    double score = NAN;
    if (!failed(expected) && !failed(given))
        score = f1_score(expected, given);
    release(expected);
    release(given);
    return score;
}

static const built_in_metric f1_metric = {.name = "f1", .relation = "be", .compare = compare_f1};

/* ---- contains ---- */

/* An empty label asks for an empty output, or else any output would be right. */
static bool has_part(const sn_value *whole, const sn_value *part) {
    if (part->length == 0)
        return whole->length == 0;
    return memmem(whole->bytes, whole->length, part->bytes, part->length) != NULL;
}

static double contains_text(sn_value *label, sn_value *output) {
    sn_value *part = normal_text(label);
    sn_value *whole = normal_text(output);

    double score = NAN;
    if (!failed(part) && !failed(whole))
        score = one_if(has_part(whole, part));
    release(part);
    release(whole);
    return score;
}

/* Where the output has items, a label of text may be a list written as JSON. Returns what it reads,
 * which is a failure if it is no JSON. Any other label comes back as it is. */
static sn_value *label_as_list(sn_value *label, const sn_value *output) {
    if (item_count(output) > 0 && label != NULL && label->kind == SN_TEXT)
        return sn_from_json(label->bytes, label->length);
    return retain(label);
}

/* A label with items asks for each of them. */
static double compare_contains(sn_value *label, sn_value *output, number_tolerance tolerance) {
    sn_value *parts = label_as_list(label, output);
    if (parts == out_of_memory())
        return NAN;
    if (item_count(parts) == 0) {
        release(parts);
        return contains_text(label, output);
    }

    double score = 1;
    for (size_t i = 0; i < item_count(parts); i++)
        score *= compare_contains(sn_item(parts, i), output, tolerance);
    release(parts);
    return score;
}

static const built_in_metric contains_metric = {
    .name = "contains", .relation = "contain", .compare = compare_contains};

/* ---- close ---- */

/* A relative tolerance that is always added, so that rounding alone never makes a miss. */
static const double ROUNDING_ALLOWANCE = 1e-12;

static bool is_close(double expected, double given, number_tolerance tolerance) {
    double allowed =
        tolerance.absolute + (tolerance.relative + ROUNDING_ALLOWANCE) * fabs(expected);
    return fabs(given - expected) <= allowed;
}

static double compare_close(sn_value *label, sn_value *output, number_tolerance tolerance) {
    sn_value *expected = conform_cell(TYPE_FLOAT, label);
    sn_value *given = conform_cell(TYPE_FLOAT, output);

    double score = 0;
    if (expected == out_of_memory() || given == out_of_memory())
        score = NAN;
    else if (!failed(expected) && !failed(given))
        score = one_if(is_close(sn_as_float(expected), sn_as_float(given), tolerance));
    release(expected);
    release(given);
    return score;
}

static sn_type *always_float(sn_value *field) {
    (void)field;
    return TYPE_FLOAT;
}

static const built_in_metric close_metric = {.name = "close",
                                             .relation = "be close to",
                                             .compare = compare_close,
                                             .label_type = always_float};

/* ---- The table ---- */

static const built_in_metric *const built_in_metrics[] = {&exact_metric, &f1_metric,
                                                          &contains_metric, &close_metric};

const built_in_metric *find_built_in_metric(const sn_value *name) {
    for (size_t i = 0; i < COUNT_OF(built_in_metrics); i++) {
        if (text_is(name, built_in_metrics[i]->name))
            return built_in_metrics[i];
    }
    return NULL;
}
