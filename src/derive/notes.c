/* Feedback as words. A model reads this text, so a change to it changes users' requests. */
#include "derive/feedback.h"
#include "value/repr.h"

/* ---- Prose ---- */

/* Appends the step to item `index` to a path, which then reads as `a.b[2]` or as `item 2.b`. */
static void extend_path(buffer *path, const sn_value *container, size_t index) {
    bool is_first_step = path->size == 0;
    const sn_value *key = sn_item(sn_keys(container), index);
    if (key != NULL && key->kind == SN_TEXT) {
        if (!is_first_step)
            buffer_char(path, '.');
        buffer_string(path, key->bytes);
    } else if (is_first_step) {
        buffer_printf(path, "item %zu", index);
    } else {
        buffer_printf(path, "[%zu]", index);
    }
}

/* Appends a line for each leaf that says something. `path` leads to `feedback`. */
static void write_leaf_lines(buffer *out, const sn_value *feedback, buffer *path) {
    if (!is_container(feedback)) {
        if (path->size > 0)
            buffer_printf(out, "On %s: ", path->bytes);
        buffer_feedback(out, feedback);
        buffer_char(out, '\n');
        return;
    }

    size_t own_path_size = path->size;
    for (size_t i = 0; i < feedback->length; i++) {
        if (says_nothing(feedback->items[i]))
            continue;
        extend_path(path, feedback, i);
        if (path->exhausted)
            return;
        write_leaf_lines(out, feedback->items[i], path);
        path->size = own_path_size;
    }
}

/* Appends a container that says something, without a newline after its last line. */
static void write_container(buffer *out, const sn_value *feedback) {
    buffer path = {0};
    write_leaf_lines(out, feedback, &path);
    if (path.exhausted)
        out->exhausted = true;
    buffer_free(&path);

    if (!out->exhausted && out->size > 0) {
        out->size--;
        out->bytes[out->size] = '\0';
    }
}

void buffer_feedback(buffer *out, const sn_value *feedback) {
    if (says_nothing(feedback))
        return;

    if (feedback->kind == SN_TEXT) {
        buffer_add(out, feedback->bytes, feedback->length);
    } else if (is_container(feedback)) {
        write_container(out, feedback);
    } else if (feedback->kind == SN_HOST) {
        buffer_repr(out, feedback);
    } else {
        buffer_string(out, "The objective's derivative with respect to this is ");
        buffer_repr(out, feedback);
        buffer_char(out, '.');
    }
}

/* ---- Joining ---- */

sn_value *join_all_notes(sn_value *const *pieces, size_t count) {
    buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        /* Notes run together as they are. What has to be written out gets lines of its own. */
        bool is_written_out = pieces[i]->kind != SN_TEXT && !says_nothing(pieces[i]);
        if (is_written_out && text.size > 0)
            buffer_char(&text, '\n');
        buffer_feedback(&text, pieces[i]);
        if (is_written_out && i + 1 < count)
            buffer_char(&text, '\n');
    }
    return buffer_finish(&text);
}

/* The different notes so far. */
typedef struct {
    table seen;
    sn_value *parts; /* A list of them, or a failure. */
    buffer text;     /* The same, with blank lines between them. */
} distinct_notes;

static void add_note_if_new(distinct_notes *notes, sn_value *note) {
    if (note->length == 0)
        return;
    void **slot = table_slot(&notes->seen, note);
    if (slot == NULL) {
        notes->text.exhausted = true;
        return;
    }
    if (*slot != NULL)
        return;
    *slot = note;

    if (notes->text.size > 0)
        buffer_string(&notes->text, "\n\n");
    buffer_add(&notes->text, note->bytes, note->length);
    notes->parts = list_append(notes->parts, retain(note));
}

static sn_value *feedback_as_note(sn_value *feedback) {
    if (feedback->kind == SN_TEXT)
        return retain(feedback);
    buffer text = {0};
    buffer_feedback(&text, feedback);
    return buffer_finish(&text);
}

/* Adds one piece of feedback. If an earlier join made it, its parts are added one by one. */
static void add_distinct_piece(distinct_notes *notes, sn_value *piece) {
    sn_value *note = feedback_as_note(piece);
    if (failed(note)) {
        notes->text.exhausted = true;
    } else if (kept_parts(note) == NULL) {
        add_note_if_new(notes, note);
    } else {
        const sn_value *parts = kept_parts(note);
        for (size_t i = 0; i < item_count(parts); i++)
            add_note_if_new(notes, parts->items[i]);
    }
    release(note);
}

sn_value *join_distinct_notes(sn_value *const *pieces, size_t count) {
    distinct_notes notes = {.parts = empty_list()};
    for (size_t i = 0; i < count; i++)
        add_distinct_piece(&notes, pieces[i]);
    table_free(&notes.seen, NULL);

    sn_value *joined = buffer_finish(&notes.text);
    if (failed(notes.parts)) {
        release(joined);
        return notes.parts;
    }
    if (failed(joined) || notes.parts->length < 2) {
        release(notes.parts);
        return joined;
    }
    joined->parts = notes.parts;
    return joined;
}
