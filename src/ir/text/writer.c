/* Laying out names and values over lines. */
#include "ir/text/writer.h"
#include "ir/text/words.h"

void writer_string(line_writer *writer, const char *string) {
    buffer_string(&writer->repr.out, string);
}

void writer_new_line(line_writer *writer) {
    writer_string(writer, "\n");
    for (size_t i = 0; i < writer->indent; i++)
        writer_string(writer, "    ");
}

/* ---- Names ---- */

static bool is_word(const char *name, size_t size) {
    if (size == 0 || !starts_word(name[0]))
        return false;
    for (size_t i = 1; i < size; i++) {
        if (!continues_word(name[i]))
            return false;
    }
    return true;
}

void writer_name(line_writer *writer, const char *name, size_t size) {
    if (is_word(name, size)) {
        buffer_add(&writer->repr.out, name, size);
        return;
    }
    writer_string(writer, "\"");
    buffer_escaped_for_quotes(&writer->repr.out, name, size);
    writer_string(writer, "\"");
}

/* ---- Texts ---- */

/* Whether a value is a text with a line break before its last byte, and not only line breaks. */
static bool needs_block(const sn_value *value) {
    if (value->kind != SN_TEXT || value->length <= 1)
        return false;
    if (memchr(value->bytes, '\n', value->length - 1) == NULL)
        return false;
    return strspn(value->bytes, "\n") < value->length;
}

/* Starts a new line, and writes one line of a block on it. */
static void write_block_line(line_writer *writer, const char *line, size_t size) {
    /* The reader ignores blanks at the end of a line, since editors strip them. So an empty line
     * gets no indentation, and a last space is written as an escape. */
    if (size == 0) {
        writer_string(writer, "\n");
        return;
    }
    bool ends_in_space = line[size - 1] == ' ';
    if (ends_in_space)
        size--;

    /* Quotes stay as they are, unless three in a row would close the block. */
    writer_new_line(writer);
    if (memmem(line, size, BLOCK_QUOTES, BLOCK_QUOTES_SIZE) != NULL)
        buffer_escaped_for_quotes(&writer->repr.out, line, size);
    else
        buffer_escaped(&writer->repr.out, line, size);
    if (ends_in_space)
        writer_string(writer, "\\s");
}

static void write_block(line_writer *writer, const sn_value *text) {
    writer_string(writer, BLOCK_QUOTES);
    writer->indent++;

    const char *text_end = text->bytes + text->length;
    const char *line = text->bytes;
    while (line <= text_end) {
        const char *line_end = memchr(line, '\n', (size_t)(text_end - line));
        if (line_end == NULL)
            line_end = text_end;
        write_block_line(writer, line, (size_t)(line_end - line));
        line = line_end + 1;
    }

    writer_new_line(writer);
    writer->indent--;
    writer_string(writer, BLOCK_QUOTES);
}

/* ---- Containers ---- */

/* Whether a value is a container of several items, among them a program or a record of several
 * fields. So the branches of a switch and the messages of a call each get a line. */
static bool needs_line_per_item(const line_writer *writer, const sn_value *value) {
    if (item_count(value) <= 1)
        return false;
    if (value->kind == SN_NODE && !writer->repr.plain_nodes)
        return false;

    for (size_t i = 0; i < value->length; i++) {
        const sn_value *item = value->items[i];
        if (item->kind == SN_PROGRAM || (is_keyed(item) && item->length > 1))
            return true;
    }
    return false;
}

typedef struct {
    const char *opener;
    const char *closer;
} bracket_pair;

static bracket_pair brackets_of(const sn_value *container) {
    if (is_keyed(container))
        return (bracket_pair){.opener = "{", .closer = "}"};
    if (container->kind == SN_LIST)
        return (bracket_pair){.opener = "[", .closer = "]"};
    return (bracket_pair){.opener = "(", .closer = ")"};
}

static void write_line_per_item(line_writer *writer, const sn_value *container) {
    bracket_pair brackets = brackets_of(container);
    writer_string(writer, brackets.opener);
    writer->indent++;
    for (size_t i = 0; i < container->length; i++) {
        writer_new_line(writer);
        if (is_keyed(container)) {
            repr_value(&writer->repr, record_key(container, i));
            writer_string(writer, ": ");
        }
        repr_value(&writer->repr, container->items[i]);
        writer_string(writer, ",");
    }
    writer->indent--;
    writer_new_line(writer);
    writer_string(writer, brackets.closer);
}

bool writer_lay_out(line_writer *writer, const sn_value *value) {
    if (needs_block(value)) {
        write_block(writer, value);
        return true;
    }
    if (needs_line_per_item(writer, value)) {
        write_line_per_item(writer, value);
        return true;
    }
    return false;
}
