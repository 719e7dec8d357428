/* Drafts of JSON values. A draft that has failed keeps its failure, whatever is done to it. */
#include "provider/draft.h"
#include "provider/protocol.h"
#include <string.h>

/* No reply has so many blocks or tool calls. The bound keeps the search for one of them short. */
enum { MAX_PARTS = 10000 };

static bool is_usable(const draft *self) { return self != NULL && !failed(self->value); }

static bool holds(const draft *self, sn_kind kind) {
    return self->value != NULL && self->value->kind == kind;
}

/* ---- Parts ---- */

static draft *add_part(draft *owner) {
    if (!is_usable(owner))
        return NULL;
    draft *part = NULL;
    if (owner->part_count < MAX_PARTS && mem_reserve((void *)&owner->parts, &owner->part_capacity,
                                                     owner->part_count, sizeof(draft *)))
        part = mem_zeroed(1, sizeof *part);
    if (part == NULL) {
        replace_value(&owner->value, out_of_memory());
        return NULL;
    }
    owner->parts[owner->part_count] = part;
    owner->part_count++;
    return part;
}

static draft *find_field(const draft *owner, const char *name) {
    for (size_t i = 0; owner != NULL && i < owner->part_count; i++) {
        if (strcmp(owner->parts[i]->name, name) == 0)
            return owner->parts[i];
    }
    return NULL;
}

draft *draft_field(draft *owner, const char *name) {
    draft *field = find_field(owner, name);
    if (field != NULL)
        return field;
    field = add_part(owner);
    if (field == NULL)
        return NULL;
    field->name = name;
    field->value = retain(sn_field(owner->value, name));
    return field;
}

draft *draft_new_item(draft *owner, int64_t index) {
    draft *item = add_part(owner);
    if (item != NULL)
        item->index = index;
    return item;
}

draft *draft_find_item(const draft *owner, int64_t index) {
    if (owner == NULL)
        return NULL;
    for (size_t i = owner->part_count; i > 0; i--) {
        if (owner->parts[i - 1]->index == index)
            return owner->parts[i - 1];
    }
    return NULL;
}

draft *draft_last_item(const draft *owner) {
    if (owner == NULL || owner->part_count == 0)
        return NULL;
    return owner->parts[owner->part_count - 1];
}

sn_value *draft_peek(const draft *owner, const char *name) {
    if (owner == NULL)
        return NULL;
    const draft *field = find_field(owner, name);
    if (field != NULL)
        return field->value;
    return sn_field(owner->value, name);
}

/* ---- Pieces ---- */

void draft_set(draft *self, sn_value *value) {
    if (is_usable(self) && value != NULL && value->kind != SN_NONE)
        replace_value(&self->value, retain(value));
}

void draft_update(draft *self, const sn_value *record) {
    if (!is_usable(self) || record == NULL || record->kind != SN_RECORD)
        return;
    if (!holds(self, SN_RECORD))
        replace_value(&self->value, empty_record());
    for (size_t i = 0; i < record->length; i++) {
        const char *name = sn_as_text(record_key(record, i));
        if (record->items[i]->kind != SN_NONE)
            self->value = with_field(self->value, name, retain(record->items[i]));
    }
}

void draft_add_text(draft *owner, const char *name, const sn_value *piece) {
    if (!is_text(piece))
        return;
    draft *field = draft_field(owner, name);
    if (!is_usable(field))
        return;
    if (!holds(field, SN_TEXT)) {
        replace_value(&field->value, text_trusted(piece->bytes, piece->length));
        return;
    }

    sn_value *more = (sn_value *)piece;
    field->value = text_append(field->value, &more, 1);
}

void draft_add_to_list(draft *owner, const char *name, sn_value *item) {
    if (item == NULL)
        return;
    draft *field = draft_field(owner, name);
    if (!is_usable(field))
        return;
    if (!holds(field, SN_LIST))
        replace_value(&field->value, empty_list());
    field->value = list_append(field->value, retain(item));
}

/* ---- The whole ---- */

NEVER_NULL static sn_value *list_of_items(const draft *self) {
    sn_value *list = empty_list();
    for (size_t i = 0; i < self->part_count; i++)
        list = list_append(list, draft_value(self->parts[i]));
    return list;
}

NEVER_NULL static sn_value *record_of_fields(const draft *self) {
    sn_value *record = empty_record();
    if (holds(self, SN_RECORD))
        record = retain(self->value);
    for (size_t i = 0; i < self->part_count; i++) {
        const draft *field = self->parts[i];
        if (field->value != NULL || field->part_count > 0)
            record = with_field(record, field->name, draft_value(field));
    }
    return record;
}

sn_value *draft_value(const draft *self) {
    if (!is_usable(self))
        return out_of_memory();
    if (self->part_count == 0 && self->value == NULL)
        return sn_none();
    if (self->part_count == 0)
        return retain(self->value);
    if (self->parts[0]->name == NULL)
        return list_of_items(self);
    return record_of_fields(self);
}

void draft_free(draft *self) {
    for (size_t i = 0; i < self->part_count; i++) {
        draft_free(self->parts[i]);
        mem_free(self->parts[i]);
    }
    mem_free((void *)self->parts);
    release(self->value);
    *self = (draft){0};
}
