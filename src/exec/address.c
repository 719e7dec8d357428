/* Where a request stands: its path through equations, steps and rules, and its rows.
 *
 * Its order is the path's numbers, each plus one, then a zero, then the rows' numbers, all of
 * eight bytes and big-endian, so that comparing bytes sorts by equation and then by row. */
#include "base/decimal.h"
#include "exec/machine.h"

enum { WIDTH = 8 };

typedef struct {
    sn_value *order, *request_hook;
    _Atomic uint32_t runs;
} scope;

static void release_scope(void *object) {
    release(((scope *)object)->order);
    release(((scope *)object)->request_hook);
    mem_free(object);
}

static const sn_host_class scope_class = {"scope", release_scope};

static void release_overseer(void *object) { ((request_hook *)object)->release(object); }

const sn_host_class request_hook_class = {"request_hook", release_overseer};

static sn_value *overseer_value(const sn_run *run) {
    const scope *s = sn_as_host(run->options.parent, &scope_class);
    return s ? s->request_hook : run->options.parent;
}

request_hook *overseer_of(const sn_request *request) {
    return request->kind == SN_REQUEST_EQUATION
               ? NULL
               : sn_as_host(overseer_value(request->run), &request_hook_class);
}

uint32_t next_ordinal(sn_value *value) {
    scope *s = sn_as_host(value, &scope_class);
    return s ? s->runs++ : 0;
}

static void add_number(buffer *b, uint64_t number) {
    unsigned char bytes[WIDTH];
    for (size_t i = WIDTH; i--; number >>= 8)
        bytes[i] = (unsigned char)number;
    buffer_add(b, bytes, WIDTH);
}

static uint64_t number_at(const sn_value *order, size_t place) {
    uint64_t number = 0;
    for (size_t i = 0; i < WIDTH; i++)
        number = number << 8 | (unsigned char)order->bytes[place + i];
    return number;
}

size_t path_size(const sn_value *order) {
    size_t size = 0;
    while (number_at(order, size))
        size += WIDTH;
    return size;
}

static void add_task(buffer *b, const task *t, bool rows) {
    const frame *f = t->frame;
    if (f->owner->frame) {
        add_task(b, f->owner, rows);
        if (rows == (f->owner->request.prim == &map_prim))
            add_number(b, f->index + 1);
    }
    if (!rows)
        add_number(b, index_of(t) + 1);
}

sn_value *sn_request_order(const sn_request *request) {
    const task *t = (const task *)request;
    if (request->kind >= SN_REQUEST_TICK)
        return sn_fail(SN_FAULT_VALUE, "this request stands for no equation");
    const sn_run *run = request->run;
    const scope *parent = sn_as_host(run->options.parent, &scope_class);
    size_t split = parent ? path_size(parent->order) : 0;
    buffer b = {0};
    if (parent) {
        buffer_add(&b, parent->order->bytes, split);
        add_number(&b, (uint64_t)run->ordinal + 1);
    }
    add_task(&b, t, false);
    add_number(&b, 0);
    if (parent)
        buffer_add(&b, parent->order->bytes + split + WIDTH, parent->order->length - split - WIDTH);
    if (run->options.row)
        add_number(&b, run->options.row);
    add_task(&b, t, true);
    sn_value *order = b.exhausted ? out_of_memory() : sn_bytes(b.bytes, b.size, NULL);
    buffer_free(&b);
    return order;
}

sn_value *sn_request_address(const sn_request *request) {
    sn_value *order = sn_request_order(request);
    if (failed(order))
        return order;
    buffer b = {0};
    size_t split = path_size(order);
    for (size_t place = split + WIDTH; place < order->length; place += WIDTH) {
        buffer_int(&b, (int64_t)number_at(order, place));
        buffer_char(&b, '/');
    }
    for (size_t place = 0; place < split; place += WIDTH) {
        buffer_char(&b, place ? '.' : '@');
        buffer_int(&b, (int64_t)number_at(order, place));
    }
    return releasing(order, buffer_finish(&b));
}

sn_value *sn_request_scope(const sn_request *request) {
    sn_value *order = sn_request_order(request);
    scope *s = failed(order) ? NULL : mem_zeroed(1, sizeof *s);
    if (!s)
        return failed(order) ? order : releasing(order, out_of_memory());
    s->order = order;
    s->request_hook = retain(overseer_value(request->run));
    return sn_host(&scope_class, s);
}
