/* The notes that a critique asks for. The schema is part of a request, and so of a journal's key.
 */
#include "prim/model/notes.h"

static bool is_among_parts(const sn_eqn *eqn, size_t index) {
    const sn_value *parts = eqn_param(eqn, "parts");
    if (parts == NULL)
        return true;
    for (size_t i = 0; i < item_count(parts); i++) {
        if ((size_t)sn_as_int(parts->items[i]) == index)
            return true;
    }
    return false;
}

bool note_is_wanted(const sn_eqn *eqn, const sn_value *messages, size_t index) {
    return is_among_parts(eqn, index) && sn_field(messages->items[index], "content") != NULL;
}

sn_value *note_name(size_t index) {
    buffer name = {0};
    buffer_printf(&name, NOTE_NAME_FORMAT, index + 1);
    return buffer_finish(&name);
}

sn_value *notes_schema(const sn_eqn *eqn, const sn_value *messages) {
    sn_value *names = empty_list();
    for (size_t i = 0; i < item_count(messages); i++) {
        if (note_is_wanted(eqn, messages, i))
            names = list_append(names, note_name(i));
    }
    if (failed(names))
        return names;
    if (names->length <= 1) {
        release(names);
        return sn_none();
    }

    sn_value *note_schemas = empty_list();
    for (size_t i = 0; i < names->length; i++)
        note_schemas = list_append(note_schemas, sn_build("{s:s}", "type", "string"));
    sn_value *properties = record_of(retain(names), note_schemas);
    return sn_build("{s:s, s:o, s:o, s:b}",   //
                    "type", "object",         //
                    "properties", properties, //
                    "required", names,        //
                    "additionalProperties", false);
}
