/* Lists, tuples, records and nodes. */
#include "value/repr.h"
#include <string.h>

static sn_value *no_items[1];
static sn_value empties[] = {
    {.kind = SN_LIST, .depth = 1, .items = no_items},
    {.kind = SN_TUPLE, .depth = 1, .items = no_items},
    {.kind = SN_RECORD, .depth = 1, .items = no_items, .aux = &empties[1]}};

sn_value *empty_list(void) { return &empties[0]; }
sn_value *empty_tuple(void) { return &empties[1]; }
sn_value *empty_record(void) { return &empties[2]; }

sn_value *container_new(const sn_value *like, size_t count) {
    size_t size = count < SIZE_MAX / 16 ? count * sizeof(sn_value *) : SIZE_MAX;
    sn_value *container = value_new(like ? like->kind : SN_LIST, size);
    if (container) {
        memset((void *)container->items, 0, size);
        container->length = count;
        container->aux = like ? retain(like->aux) : NULL;
    }
    return container;
}

static void account_for(sn_value *container, const sn_value *item) {
    container->holds |= item->holds;
    if (item->depth >= container->depth)
        container->depth = item->depth + 1;
}

static sn_value *within_depth(sn_value *container) {
    if (container->depth <= SN_MAX_DEPTH)
        return container;
    release(container);
    return sn_fail(SN_FAULT_VALUE, "values may be nested at most %d deep", SN_MAX_DEPTH);
}

sn_value *container_seal(sn_value *container, bool rows) {
    if (!container)
        return out_of_memory();
    container->depth = 1;
    if (container->aux) {
        container->holds |= container->aux->holds;
        container->depth = container->aux->depth;
    }
    for (size_t i = 0; i < container->length; i++) {
        sn_value *item = item_in_pass(container, i);
        if (failed(item) && !rows)
            return releasing(container, retain(item));
        account_for(container, item);
    }
    return within_depth(container);
}

static sn_value *filled(const sn_value *like, sn_value *const *items, size_t count, bool rows) {
    sn_value *container = container_new(like, count);
    for (size_t i = 0; container && i < count; i++)
        container->items[i] = retain(items[i]);
    return container_seal(container, rows);
}

sn_value *sn_list(sn_value *const *items, size_t count) {
    return filled(NULL, items, count, false);
}

sn_value *sn_tuple(sn_value *const *items, size_t count) {
    return filled(empty_tuple(), items, count, false);
}

static sn_value *keyed(sn_kind kind, sn_value *aux, sn_value *keys, sn_value *const *items) {
    if (failed(aux))
        return retain(aux);
    if (keys->kind != SN_TUPLE)
        return sn_fail(SN_FAULT_TYPE, "keys must be a tuple, not %s", SHOW(keys));
    return filled(&(sn_value){.kind = kind, .aux = aux}, items, keys->length, false);
}

sn_value *sn_record(sn_value *keys, sn_value *const *items) {
    return keyed(SN_RECORD, keys, keys, items);
}

sn_value *sn_node(sn_value *host_class, sn_value *keys, sn_value *const *items) {
    sn_value *aux = sn_build("(vv)", host_class, keys);
    return releasing(aux, keyed(SN_NODE, aux, keys, items));
}

sn_value *sn_with_items(sn_value *like, sn_value *const *items) {
    if (is_container(like))
        return filled(like, items, like->length, true);
    return failed(like) ? retain(like) : sn_fail(SN_FAULT_TYPE, "%s has no items", SHOW(like));
}

sn_value *list_append(sn_value *list, sn_value *item) {
    if (failed(list) || failed(item))
        return failed(list) ? releasing(item, list) : releasing(list, item);
    size_t count = list->length, size = count * sizeof(sn_value *);
    if (!is_unshared(list) || list->kind != SN_LIST)
        list = releasing(list, filled(NULL, list->items, count, true));
    sn_value *grown = failed(list) ? NULL : value_grow(list, size, size + sizeof(sn_value *));
    if (!grown)
        return releasing(list, releasing(item, out_of_memory()));
    grown->items[grown->length++] = item;
    account_for(grown, item);
    return within_depth(grown);
}

bool has_item(const sn_value *container, const sn_value *item) {
    for (size_t i = 0; sn_item(container, i); i++)
        if (sn_equal(container->items[i], item))
            return true;
    return false;
}

sn_value *first_failure(sn_value *value) {
    for (size_t i = 0; is_container(value) && i < value->length; i++)
        if (value->items[i]->holds & HOLDS_FAILURE)
            return first_failure(value->items[i]);
    return value;
}

sn_value *sn_item(const sn_value *container, size_t index) {
    return container && is_container(container) && index < container->length
               ? container->items[index]
               : NULL;
}

/* ---- Keys ---- */

sn_value *sn_keys(const sn_value *record) {
    if (!record || !is_keyed(record))
        return NULL;
    return record->kind == SN_NODE ? record->aux->items[1] : record->aux;
}

sn_value *sn_node_class(const sn_value *node) {
    return node && node->kind == SN_NODE ? node->aux->items[0] : NULL;
}

size_t record_index(const sn_value *record, const sn_value *key) {
    const sn_value *keys = sn_keys(record);
    for (size_t i = 0; keys && i < keys->length; i++)
        if (sn_equal(keys->items[i], key))
            return i;
    return sn_length(record);
}

sn_value *sn_lookup(const sn_value *record, const sn_value *key) {
    return sn_item(record, record_index(record, key));
}

sn_value *sn_field(const sn_value *record, const char *name) {
    return sn_lookup(record,
                     &(sn_value){.kind = SN_TEXT, .bytes = (char *)name, .length = strlen(name)});
}

sn_value *record_with(sn_value *record, const char *name, sn_value *item) {
    if (record->kind != SN_RECORD)
        return failed(record) ? retain(record) : sn_fail(SN_FAULT_TYPE, "expected a record");
    sn_value *keys = empty_list(), *items = empty_list();
    for (size_t i = 0; i < record->length; i++) {
        sn_value *key = record->aux->items[i];
        sn_value *kept = text_is(key, name) ? item : record->items[i];
        if (kept) {
            keys = list_append(keys, retain(key));
            items = list_append(items, retain(kept));
        }
    }
    if (item && !sn_field(record, name)) {
        keys = list_append(keys, sn_string(name));
        items = list_append(items, retain(item));
    }
    return record_of(keys, items);
}

sn_value *record_of(sn_value *keys, sn_value *items) {
    if (failed(keys) || failed(items))
        return failed(keys) ? releasing(items, keys) : releasing(keys, items);
    sn_value *tuple = releasing(keys, sn_tuple(keys->items, keys->length));
    return releasing(items, releasing(tuple, sn_record(tuple, items->items)));
}

sn_value *record_aligned(sn_value *record, const sn_value *like) {
    if (record->length != like->length)
        return releasing(record, NULL);
    if (sn_equal(record->aux, like->aux))
        return record;
    table by_key = {0};
    sn_value *aligned = container_new(like, like->length);
    bool whole = true;
    for (size_t i = 0; aligned && i < record->length; i++) {
        void **slot = table_slot(&by_key, sn_keys(record)->items[i]);
        if (slot)
            *slot = record->items[i];
        else
            aligned = releasing(aligned, NULL);
    }
    for (size_t i = 0; aligned && whole && i < like->length; i++) {
        aligned->items[i] = retain(table_get(&by_key, sn_keys(like)->items[i]));
        whole = aligned->items[i];
    }
    table_free(&by_key, NULL);
    return releasing(record, whole ? container_seal(aligned, true) : releasing(aligned, NULL));
}

sn_value *container_aligned(sn_value *container, const sn_value *like) {
    if (container->kind == SN_NODE && like->kind == SN_RECORD) { /* as a saved program has it */
        sn_value *record = sn_record(sn_keys(container), container->items);
        return failed(record) ? record : record_aligned(record, like);
    }
    if (container->kind != like->kind || container->length != like->length)
        return NULL;
    if (like->kind == SN_RECORD)
        return record_aligned(retain(container), like);
    return sn_equal(container->aux, like->aux) ? retain(container) : NULL;
}

sn_value *record_padded(sn_value *record, const sn_value *like) {
    if (record->length >= like->length)
        return record_aligned(retain(record), like);
    sn_value *whole = container_new(like, like->length);
    size_t found = 0;
    for (size_t i = 0; whole && i < like->length; i++) {
        sn_value *item = sn_lookup(record, like->aux->items[i]);
        found += item != NULL;
        whole->items[i] = item ? retain(item) : sn_none();
    }
    whole = container_seal(whole, true);
    return failed(whole) || found == record->length ? whole : releasing(whole, NULL);
}

/* ---- sn_build ---- */

typedef struct {
    const char *pattern;
    va_list args;
} recipe;

static char next_symbol(recipe *r) {
    r->pattern += strspn(r->pattern, " ,:");
    return *r->pattern;
}

static sn_value *build_item(recipe *r);

/* Goes on after a failure, so that each `o` is still released. */
static sn_value *build_items(recipe *r, char end) {
    sn_value *keys = empty_list(), *items = empty_list();
    while (next_symbol(r) && *r->pattern != end) {
        if (end == '}')
            keys = list_append(keys, build_item(r));
        items = list_append(items, build_item(r));
    }
    r->pattern += *r->pattern == end;
    if (end == '}')
        return record_of(keys, items);
    if (end == ']' || failed(items))
        return items;
    return releasing(items, sn_tuple(items->items, items->length));
}

static sn_value *build_item(recipe *r) {
    char symbol = next_symbol(r);
    r->pattern += symbol != '\0';
    switch (symbol) {
    case '(':
        return build_items(r, ')');
    case '[':
        return build_items(r, ']');
    case '{':
        return build_items(r, '}');
    case 'n':
        return sn_none();
    case 's':
        return sn_string(va_arg(r->args, const char *));
    case 'i':
        return sn_int(va_arg(r->args, int64_t));
    case 'f':
        return sn_float(va_arg(r->args, double));
    case 'b':
        return sn_bool(va_arg(r->args, int));
    case 'v':
    case 'o': {
        sn_value *value = va_arg(r->args, sn_value *);
        return !value ? sn_none() : symbol == 'v' ? retain(value) : value;
    }
    default:
        return sn_fail(SN_FAULT_VALUE, "sn_build: bad pattern");
    }
}

sn_value *sn_build(const char *pattern, ...) {
    recipe r = {pattern};
    va_start(r.args, pattern);
    sn_value *value = build_item(&r);
    va_end(r.args);
    return value;
}
