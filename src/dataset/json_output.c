/* Writing rows as JSON objects. */
#include "dataset/json_output.h"
#include "dataset/cell.h"
#include <string.h>

sn_value *json_encode_input(buffer *out, sn_value *cells) {
    sn_value *object = cell_json(cells);
    if (failed(object))
        return object;
    buffer_add(out, object->bytes, object->length - strlen("}"));
    release(object);
    return NULL;
}

sn_value *json_encode_lines(buffer *out, values added) {
    for (size_t i = 0; i < added.count; i++) {
        if (added.items[i] != NULL) {
            sn_value *json = cell_json(added.items[i]);
            if (failed(json))
                return json;
            buffer_add(out, json->bytes, json->length);
            release(json);
        }
        buffer_char(out, '\n');
    }
    return NULL;
}

void json_write_row(FILE *out, const encoded_row *row, const char *name_lines) {
    fwrite(row->bytes, 1, row->input_size, out);
    bool needs_comma = row->input_cells > 0;

    const char *name = name_lines;
    const char *value = row->bytes + row->input_size;
    const char *end = row->bytes + row->size;
    while (value < end) {
        size_t name_size = strcspn(name, "\n");
        size_t value_size = strcspn(value, "\n");
        if (value_size > 0) {
            if (needs_comma)
                fputc(',', out);
            fwrite(name, 1, name_size, out);
            fputc(':', out);
            fwrite(value, 1, value_size, out);
            needs_comma = true;
        }
        name += name_size + 1;
        value += value_size + 1;
    }
    fputc('}', out);
}
