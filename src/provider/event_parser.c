/* Splits a stream into lines, and gathers their fields into events, as the HTML standard says. */
#include "provider/event_parser.h"
#include <string.h>

static const char byte_order_mark[] = "\xEF\xBB\xBF";

/* Returns what follows the field's name and its colon, or NULL if the line has another field. */
static const char *value_of_field(const char *line, const char *end, const char *name) {
    size_t name_size = strlen(name);
    if ((size_t)(end - line) < name_size || memcmp(line, name, name_size) != 0)
        return NULL;
    const char *value = line + name_size;
    if (value == end)
        return value;
    if (*value != ':')
        return NULL;

    value++;
    if (value < end && *value == ' ')
        value++;
    return value;
}

/* A comment has no name, so it is passed over like the fields that are of no use here. */
static void read_field(event_parser *self, const char *line, const char *end) {
    const char *data = value_of_field(line, end, "data");
    if (data != NULL) {
        if (self->has_data)
            buffer_char(&self->data, '\n');
        buffer_add(&self->data, data, (size_t)(end - data));
        self->has_data = true;
    }
    const char *name = value_of_field(line, end, "event");
    if (name != NULL) {
        buffer_clear(&self->name);
        buffer_add(&self->name, name, (size_t)(end - name));
    }
}

static void forget_event(event_parser *self) {
    buffer_clear(&self->name);
    buffer_clear(&self->data);
    self->has_data = false;
    self->has_event = false;
}

static void end_line(event_parser *self) {
    const char *line = buffer_contents(&self->line);
    const char *end = line + self->line.size;
    size_t mark_size = strlen(byte_order_mark);
    if (!self->is_past_first_line && strncmp(line, byte_order_mark, mark_size) == 0)
        line += mark_size;
    self->is_past_first_line = true;

    if (line < end)
        read_field(self, line, end);
    else if (self->data.size > 0)
        self->has_event = true;
    else
        forget_event(self);
    buffer_clear(&self->line);
}

/* Reads up to the end of a line and past it, or else up to `end`. Returns where it has stopped. */
static const char *read_line(event_parser *self, const char *start, const char *end) {
    bool ends_last_line = self->is_after_return && *start == '\n';
    self->is_after_return = false;
    if (ends_last_line)
        return start + 1;

    const char *stop = start;
    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    buffer_add(&self->line, start, (size_t)(stop - start));
    if (stop == end)
        return end;

    self->is_after_return = *stop == '\r';
    end_line(self);
    return stop + 1;
}

bool event_parser_next(event_parser *self, const char **cursor, const char *end) {
    if (self->has_event)
        forget_event(self);
    while (*cursor < end && !self->has_event)
        *cursor = read_line(self, *cursor, end);
    return self->has_event;
}

bool event_parser_is_exhausted(const event_parser *self) {
    return self->line.exhausted || self->name.exhausted || self->data.exhausted;
}

void event_parser_free(event_parser *self) {
    buffer_free(&self->name);
    buffer_free(&self->data);
    buffer_free(&self->line);
    *self = (event_parser){0};
}
