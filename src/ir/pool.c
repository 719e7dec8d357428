/* The pool that owns what a build makes along its way, and sequences of borrowed values. */
#include "ir/draft.h"
#include <string.h>

sn_value *keep(sn_builder *b, sn_value *value) {
    pool *p = b->pool;
    if (!failed(value) && !mem_reserve((void *)&p->kept, &p->capacity, p->count, sizeof(void *)))
        value = releasing(value, out_of_memory());
    if (!failed(value))
        return p->kept[p->count++] = value;
    if (p->failure)
        return releasing(value, p->failure);
    sn_value *source = source_text(b->here.file, b->here.line);
    return p->failure = releasing(source, failure_located(value, source));
}

void *scratch(sn_builder *b, size_t count, size_t size) {
    size_t total;
    sn_value *block =
        __builtin_mul_overflow(count, size, &total) ? NULL : value_new(SN_BYTES, total);
    block = keep(b, block ? block : out_of_memory());
    return failed(block) ? NULL : memset(block->bytes, 0, total);
}

bool make_room(sn_builder *b, void *items, size_t *room, size_t count, size_t size) {
    if (count >= INT32_MAX || !mem_reserve(items, room, count, size))
        keep(b, out_of_memory());
    return !b->pool->failure;
}

sn_value *build_failure(const sn_builder *b) { return b->pool->failure; }

size_t scope_enter(sn_builder *b) { return b->pool->count; }

sn_value *scope_leave(sn_builder *b, size_t scope, sn_value *result) {
    pool *p = b->pool;
    result = p->failure ? p->failure : retain(result);
    p->failure = NULL;
    while (p->count > scope)
        release(p->kept[--p->count]);
    return result;
}

/* ---- Sequences ---- */

values repeated(sn_builder *b, sn_value *value, size_t count) {
    sn_value **items = count ? (sn_value **)scratch(b, count, sizeof(void *)) : NULL;
    for (size_t i = 0; items && i < count; i++)
        items[i] = value;
    return items ? (values){items, count, count} : (values){0};
}

values slice(values v, size_t from, size_t to) {
    to = to < v.count ? to : v.count;
    return from < to ? (values){v.items + from, to - from, 0} : (values){0};
}

void push(sn_builder *b, values *v, sn_value *value) {
    if (v->count >= v->capacity) {
        values larger = repeated(b, NULL, 2 * v->count + 4);
        if (!larger.items)
            return;
        if (v->count)
            memcpy((void *)larger.items, (void *)v->items, v->count * sizeof(void *));
        *v = (values){larger.items, v->count, larger.count};
    }
    v->items[v->count++] = value;
}

values joined(sn_builder *b, values first, values second) {
    values both = repeated(b, NULL, first.count + second.count);
    for (size_t i = 0; i < both.count; i++)
        both.items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    return both;
}

/* ---- Trees ---- */

sn_value *tuple_of(sn_builder *b, values v) {
    return build_failure(b) ? build_failure(b) : keep(b, sn_tuple(v.items, v.count));
}

values leaves_of(sn_builder *b, sn_value *tree, sn_value **shape) {
    sn_value *pair = keep(b, sn_flatten(tree));
    if (shape)
        *shape = failed(pair) ? pair : pair->items[0];
    return failed(pair) ? (values){0} : items_of(pair->items[1]);
}

sn_value *tree_of(sn_builder *b, sn_value *shape, values v) {
    return shape && !build_failure(b) ? keep(b, shape_fill(shape, v.items)) : tuple_of(b, v);
}
