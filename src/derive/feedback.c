/* Feedback at run time: joining it, spreading it over lists, and notes for what steered. */
#include "derive/rule.h"
#include <string.h>

bool says_nothing(const sn_value *feedback) {
    for (size_t i = 0; is_container(feedback) && i < feedback->length; i++)
        if (!says_nothing(feedback->items[i]))
            return false;
    return is_container(feedback) || is_zero(feedback) || feedback->kind == SN_NONE ||
           (feedback->kind == SN_TEXT && !feedback->length);
}

static void write_parts(buffer *b, const sn_value *feedback, buffer *path) {
    if (!is_container(feedback)) {
        if (path->size)
            buffer_printf(b, "On %s: ", path->bytes);
        buffer_feedback(b, feedback);
        buffer_char(b, '\n');
    }
    for (size_t i = 0, size = path->size; is_container(feedback) && i < feedback->length; i++) {
        const sn_value *key = sn_item(sn_keys(feedback), i);
        if (key && key->kind == SN_TEXT)
            buffer_printf(path, size ? ".%s" : "%s", key->bytes);
        else
            buffer_printf(path, size ? "[%zu]" : "item %zu", i);
        if (!says_nothing(feedback->items[i]) && !path->exhausted)
            write_parts(b, feedback->items[i], path);
        path->size = size;
    }
}

void buffer_feedback(buffer *b, const sn_value *feedback) {
    if (says_nothing(feedback))
        return;
    if (feedback->kind == SN_TEXT) {
        buffer_add(b, feedback->bytes, feedback->length);
    } else if (is_container(feedback)) {
        buffer path = {0};
        write_parts(b, feedback, &path);
        b->exhausted |= path.exhausted;
        if (!b->exhausted)
            b->bytes[--b->size] = '\0';
        buffer_free(&path);
    } else {
        buffer_string(b, feedback->kind == SN_HOST
                             ? ""
                             : "The objective's derivative with respect to this is ");
        buffer_repr(b, feedback);
        buffer_string(b, feedback->kind == SN_HOST ? "" : ".");
    }
}

/* ---- Joining ---- */

static bool is_derivative(const sn_value *value) {
    return value->kind == SN_ARRAY || (value->kind >= SN_BOOL && value->kind <= SN_FLOAT);
}

static sn_value *as_note(sn_value *feedback) {
    buffer note = {0};
    if (feedback->kind == SN_TEXT)
        return retain(feedback);
    buffer_feedback(&note, feedback);
    return buffer_finish(&note);
}

/* The result remembers its parts, so that a later join can drop their repeats too. */
static sn_value *join_distinct(sn_value *const *feedback, size_t count) {
    sn_value *parts = empty_list();
    table seen = {0};
    buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        sn_value *note = as_note(feedback[i]);
        values own = note->aux && !failed(note) ? items_of(note->aux) : (values){&note, 1};
        for (size_t j = 0; j < own.count; j++) {
            void **slot = failed(own.items[j]) ? NULL : table_slot(&seen, own.items[j]);
            text.exhausted |= !slot;
            if (!slot || *slot || !own.items[j]->length)
                continue;
            buffer_string(&text, text.size ? "\n\n" : "");
            buffer_add(&text, own.items[j]->bytes, own.items[j]->length);
            parts = list_append(parts, retain(*slot = own.items[j]));
        }
        release(note);
    }
    table_free(&seen, NULL);
    sn_value *note = buffer_finish(&text);
    if (failed(note) || failed(parts) || parts->length < 2)
        return failed(parts) ? releasing(note, parts) : releasing(parts, note);
    note->aux = parts;
    return note;
}

static sn_value *join_notes(sn_value *const *feedback, size_t count) {
    buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        bool prose = feedback[i]->kind != SN_TEXT && !says_nothing(feedback[i]);
        buffer_string(&text, prose && text.size ? "\n" : "");
        buffer_feedback(&text, feedback[i]);
        buffer_string(&text, prose && i + 1 < count ? "\n" : "");
    }
    return buffer_finish(&text);
}

static sn_value *sum(sn_value *const *feedback, size_t count) {
    sn_value *widest = NULL;
    bool exact = true;
    for (size_t i = 0; i < count; i++) {
        if (feedback[i]->kind == SN_ARRAY &&
            (!widest || type_rank(feedback[i]->aux) > type_rank(widest->aux)))
            widest = feedback[i];
        exact &= is_zero(feedback[i]) || feedback[i]->kind == SN_INT;
    }
    sn_value *total = widest ? sn_array(type_with_cell(widest->aux, TYPE_FLOAT), NULL) : NULL;
    int64_t whole = 0;
    double real = 0;
    for (size_t i = 0; i < count && !failed(total); i++) {
        const sn_value *term = feedback[i];
        exact = exact && !__builtin_add_overflow(whole, sn_as_int(term), &whole);
        real += sn_as_float(term);
        bool array = term->kind == SN_ARRAY, floats = array && type_cell(term->aux) == TYPE_FLOAT;
        if (array && term->length != total->length && type_rank(term->aux))
            return releasing(total, sn_fail(SN_FAULT_VALUE,
                                            "derivatives of types %s and %s cannot be added",
                                            SHOW(widest->aux), SHOW(term->aux)));
        for (size_t j = 0; total && j < total->length; j++) {
            sn_cell cell = array ? term->cells[type_rank(term->aux) ? j : 0] : (sn_cell){0};
            total->cells[j].real += !array   ? sn_as_float(term)
                                    : floats ? cell.real
                                             : (double)cell.integer;
        }
    }
    return total ? total : exact ? sn_int(whole) : sn_float(real);
}

static sn_type *item_type(sn_type *about, const sn_value *container, size_t index) {
    sn_type *type = type_is(about, SN_TYPE_OPTIONAL) ? about->aux : about;
    if (type_is(type, SN_TYPE_TREE))
        type = is_keyed(container) ? sn_lookup(type->aux, sn_keys(container)->items[index])
                                   : sn_item(type->aux, index);
    else
        type = type_row(type);
    return type && !failed(type) ? type : TYPE_ANY;
}

/* Item by item. What is no container applies to every item. */
static sn_value *join_items(sn_value *const *feedback, size_t count, const sn_value *like,
                            sn_type *about, bool distinct) {
    sn_value *result = container_new(like, like->length);
    sn_value **column = result ? (sn_value **)mem_zeroed(count, sizeof(void *)) : NULL;
    for (size_t i = 0; column && i < like->length; i++) {
        for (size_t j = 0; j < count; j++) {
            sn_value *whole = feedback[j];
            bool aligned = !is_keyed(like) || !is_keyed(whole) || sn_keys(whole) == sn_keys(like);
            sn_value *item = !is_container(whole) ? whole
                             : aligned            ? sn_item(whole, i)
                                                  : sn_lookup(whole, sn_keys(like)->items[i]);
            column[j] = item ? item : sn_none();
        }
        result->items[i] = join_feedback(column, count, item_type(about, like, i), distinct);
    }
    mem_free((void *)column);
    return column ? container_seal_rows(result) : releasing(result, out_of_memory());
}

/* A container like the longest, or for records one with all their keys. */
static sn_value *widest_of(sn_value *const *feedback, size_t count, sn_value *longest) {
    sn_value *like = retain(longest);
    for (size_t i = 0; i < count; i++) {
        const sn_value *keys = sn_keys(feedback[i]);
        for (size_t j = 0; like->kind == SN_RECORD && keys && keys != like->aux && j < keys->length;
             j++)
            if (keys->items[j]->kind == SN_TEXT && !sn_lookup(like, keys->items[j]))
                like = releasing(like, record_with(like, keys->items[j]->bytes, sn_none()));
    }
    return like;
}

static bool holds_only_derivatives(const sn_value *feedback) {
    for (size_t i = 0; is_container(feedback) && i < feedback->length; i++)
        if (!holds_only_derivatives(feedback->items[i]))
            return false;
    return is_container(feedback) || is_derivative(feedback) || is_zero(feedback);
}

/* Takes the feedback on an array's rows, and gives it for the whole. */
static sn_value *for_array(sn_value *rows, sn_type *about, bool distinct) {
    if (!is_container(rows) || rows->holds & HOLDS_FAILURE)
        return rows;
    if (says_nothing(rows))
        return releasing(rows, sn_zero(about));
    if (holds_only_derivatives(rows))
        return releasing(rows, array_from(type_with_cell(about, TYPE_FLOAT), rows));
    return releasing(rows, distinct ? join_distinct(rows->items, rows->length)
                                    : join_notes(rows->items, rows->length));
}

/* The feedback on the items that one note stood for, as feedback on that note. */
static sn_value *gathered(sn_value *items, bool distinct) {
    sn_value *pair = sn_flatten(items);
    return failed(pair)
               ? pair
               : releasing(pair, join_feedback(pair->items[1]->items, pair->items[1]->length,
                                               TYPE_TEXT, distinct));
}

/* Feedback on a list may come as an array. */
static sn_value *join_as_rows(sn_value *const *feedback, size_t count, sn_type *about,
                              bool distinct) {
    sn_value *lists = empty_list();
    for (size_t i = 0; i < count; i++)
        lists = list_append(lists, feedback[i]->kind == SN_ARRAY
                                       ? type_admit(type_list(TYPE_ANY), feedback[i])
                                       : retain(feedback[i]));
    return failed(lists) ? lists
                         : releasing(lists, join_feedback(lists->items, count, about, distinct));
}

static sn_value *join_hosts(sn_value *const *feedback, size_t count, const sn_value *first) {
    sn_value *given = empty_list();
    for (size_t i = 0; i < count; i++)
        if (!is_zero(feedback[i]) && feedback[i]->kind != SN_NONE)
            given = list_append(given, retain(feedback[i]));
    if (failed(given) || class_of(first)->join)
        return failed(given) ? given : releasing(given, class_of(first)->join(given));
    return releasing(
        given, sn_fail(SN_FAULT_TYPE, "feedback of class %s has no join", class_of(first)->name));
}

sn_value *join_feedback(sn_value *const *feedback, size_t count, sn_type *about, bool distinct) {
    sn_value *first = NULL, *container = NULL;
    size_t given = 0, derivatives = 0;
    bool arrays = false;
    for (size_t i = 0; i < count; i++) {
        sn_value *each = feedback[i];
        if (failed(each))
            return retain(each);
        if (is_zero(each) || each->kind == SN_NONE)
            continue;
        first = first ? first : each;
        container = is_container(each) && (!container || each->length > container->length)
                        ? each
                        : container;
        arrays |= each->kind == SN_ARRAY;
        derivatives += is_derivative(each);
        given++;
    }
    about = type_primal(about);
    if (!given)
        return sn_zero(about);
    if (container && about == TYPE_TEXT) {
        sn_value *all = sn_list(feedback, count);
        return releasing(all, gathered(all, distinct));
    }
    if (container && arrays)
        return join_as_rows(feedback, count, about, distinct);
    if (container && first->kind != SN_HOST) {
        sn_value *items = widest_of(feedback, count, container);
        if (given > 1 && !failed(items))
            items = releasing(items, join_items(feedback, count, items, about, distinct));
        return type_rank(about) ? for_array(items, about, distinct) : items;
    }
    if (given == 1)
        return retain(first);
    if (first->kind == SN_HOST)
        return join_hosts(feedback, count, first);
    if (derivatives == given)
        return sum(feedback, count);
    return distinct ? join_distinct(feedback, count) : join_notes(feedback, count);
}

sn_value *feedback_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)in;
    sn_value *about = sn_field(eqn->params, "about");
    return about && about->kind == SN_TYPE
               ? type_feedback(about)
               : sn_fail(SN_FAULT_TYPE, "its parameter about must be a type");
}

static sn_type *about_of(const sn_eqn *eqn) { return type_primal(eqn->code->types[eqn->out]); }

/* Plain notes are appended in place, so that joining along a chain is linear. */
static sn_value *join_eval(const sn_eqn *eqn, sn_value *const *in) {
    bool distinct = eqn->params->length > 1 && flag_of(eqn, "distinct"),
         notes = eqn->in_count > 1 && !distinct;
    size_t more = 0;
    for (size_t i = 0; notes && i < eqn->in_count; i++) {
        notes = in[i]->kind == SN_TEXT;
        more += i ? in[i]->length : 0;
    }
    if (!notes)
        return releasing(eqn->in_count ? in[0] : NULL,
                         join_feedback(in, eqn->in_count, about_of(eqn), distinct));
    size_t size = in[0]->length;
    sn_value *text = text_grow(in[0], more);
    for (size_t i = 1; !failed(text) && i < eqn->in_count; size += in[i++]->length)
        memcpy(text->bytes + size, in[i]->bytes, in[i]->length);
    return text;
}

sn_prim join_prim = {"join",
                     .type = feedback_type,
                     .eval = join_eval,
                     .takes_first = true,
                     .takes_failed_rows = true,
                     .push = push_same,
                     .pull = pull_each};

/* ---- spread (feedback, value): feedback in the value's shape, as for each item of a list ---- */

static sn_value *spread(sn_value *feedback, sn_value *value, sn_type *about) {
    if (failed(feedback) || failed(value))
        return retain(failed(value) ? value : feedback);
    if (is_container(feedback) && (value->kind == SN_TEXT || is_zero(value)))
        return gathered(feedback, false);
    if (!is_container(value) || type_is(about, SN_TYPE_HOST) || feedback->kind == SN_ARRAY)
        return is_zero(feedback) && about != TYPE_ANY ? sn_zero(about) : retain(feedback);
    sn_value *result = container_new(value, value->length);
    for (size_t i = 0; result && i < value->length; i++) {
        bool by_key = is_keyed(value) && is_keyed(feedback) && sn_keys(value) != sn_keys(feedback);
        sn_value *item = !is_container(feedback) ? feedback
                         : by_key                ? sn_lookup(feedback, sn_keys(value)->items[i])
                                                 : sn_item(feedback, i);
        result->items[i] = spread(item ? item : sn_zero(TYPE_ANY), value->items[i],
                                  type_primal(item_type(about, value, i)));
    }
    return container_seal_rows(result);
}

static sn_value *spread_eval(const sn_eqn *eqn, sn_value *const *in) {
    return spread(in[0], in[1], about_of(eqn));
}

sn_prim spread_prim = {"spread",
                       .shape = two_operands,
                       .type = feedback_type,
                       .eval = spread_eval,
                       .takes_failed_rows = true,
                       .passes = passes_first,
                       .push = push_same,
                       .pull = pull_each};

/* ---- steer (way, feedback...) {about, loop}: a note for what chose a branch or ended a loop ----
 */

static sn_value *steer_type(const sn_eqn *eqn, sn_value *const *in) {
    return eqn->in_count ? feedback_type(eqn, in) : wrong_count(eqn, 1);
}

static sn_value *steer_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *notes = empty_list();
    for (size_t i = 1; i < eqn->in_count; i++)
        if (!says_nothing(in[i]) && !holds_only_derivatives(in[i]))
            notes = list_append(notes, retain(in[i]));
    if (failed(notes) || !notes->length || is_zero(in[0]))
        return failed(notes) ? notes : releasing(notes, sn_zero(about_of(eqn)));
    notes = releasing(notes, join_distinct(notes->items, notes->length));
    if (failed(notes))
        return notes;
    buffer note = {0};
    if (!flag_of(eqn, "loop"))
        buffer_printf(&note,
                      "This chose the branch %s. The feedback on what came of it: ", SHOW(in[0]));
    else
        buffer_printf(&note,
                      "This decided that a loop should %s. The feedback on the loop's result: ",
                      sn_as_int(in[0]) ? "go on, until it ran out of steps" : "stop");
    buffer_feedback(&note, notes);
    return releasing(notes, buffer_finish(&note));
}

sn_prim steer_prim = {"steer", .type = steer_type, .eval = steer_eval, .passes = passes_nothing};
