/* Where a request stands in its run: its path, and its rows.
 *
 * The path has a number for each equation, step, branch and nested run on the way down to the
 * request. The rows are the run's row of a data set, and the row of each map on that way. All count
 * from 1.
 *
 * An order is the path, a zero, and then the rows. Each number is big-endian and of one size, so
 * comparing bytes sorts by equation and then by row. An address has the same numbers as text,
 * and the names of the rows if those have been named. base/address.h describes it. */
#include "exec/address.h"
#include "base/decimal.h"
#include "exec/naming.h"
#include "exec/scope.h"
#include "exec/task.h"
#include <limits.h>
#include <string.h>

enum { NUMBER_SIZE = sizeof(uint64_t), END_OF_PATH = 0 };

/* ---- Reading an order ---- */

static uint64_t number_at(const sn_value *order, size_t offset) {
    uint64_t number = 0;
    for (size_t i = 0; i < NUMBER_SIZE; i++)
        number = (number << CHAR_BIT) | (unsigned char)order->bytes[offset + i];
    return number;
}

/* Returns the number of bytes before the zero that ends the path. */
static size_t path_size(const sn_value *order) {
    size_t size = 0;
    while (number_at(order, size) != END_OF_PATH)
        size += NUMBER_SIZE;
    return size;
}

bool orders_share_path(const sn_value *first, const sn_value *second) {
    size_t size = path_size(first);
    return path_size(second) == size && memcmp(first->bytes, second->bytes, size) == 0;
}

/* ---- Writing an order ---- */

static void add_number(buffer *out, uint64_t number) {
    unsigned char bytes[NUMBER_SIZE];
    for (size_t i = NUMBER_SIZE; i > 0; i--) {
        bytes[i - 1] = (unsigned char)number;
        number >>= CHAR_BIT;
    }
    buffer_add(out, bytes, NUMBER_SIZE);
}

/* Adds the path from the top of the run down to a task. */
static void add_path(buffer *out, const task *target) {
    const frame *home = target->frame;
    if (!frame_is_outermost(home)) {
        add_path(out, home->owner);
        if (!frame_is_row_of_map(home))
            add_number(out, home->index + 1);
    }
    add_number(out, (uint64_t)task_eqn_index(target) + 1);
}

/* Adds the row of each map from the top of the run down to a frame. */
static void add_rows(buffer *out, const frame *inner) {
    if (frame_is_outermost(inner))
        return;
    add_rows(out, inner->owner->frame);
    if (frame_is_row_of_map(inner))
        add_number(out, inner->index + 1);
}

/* A run on behalf of another request continues both the path and the rows of that request. */
static void add_order(buffer *out, const task *target) {
    const sn_run *run = target->request.run;
    const sn_value *parent = run_parent_order(run);

    size_t parent_path_size = 0;
    if (parent != NULL) {
        parent_path_size = path_size(parent);
        buffer_add(out, parent->bytes, parent_path_size);
        add_number(out, (uint64_t)run->ordinal + 1);
    }
    add_path(out, target);
    add_number(out, END_OF_PATH);

    if (parent != NULL) {
        size_t rows_start = parent_path_size + NUMBER_SIZE;
        buffer_add(out, parent->bytes + rows_start, parent->length - rows_start);
    }
    if (run->options.row != 0)
        add_number(out, run->options.row);
    add_rows(out, target->frame);
}

sn_value *sn_request_order(const sn_request *request) {
    if (!request_has_equation(request))
        return sn_fail(SN_FAULT_VALUE, "this request stands for no equation");

    buffer out = {0};
    add_order(&out, task_of_request(request));
    sn_value *order = out_of_memory();
    if (!out.exhausted)
        order = sn_bytes(out.bytes, out.size, NULL);
    buffer_free(&out);
    return order;
}

/* ---- Addresses ---- */

static void add_numbered_address(buffer *out, const sn_value *order) {
    size_t path_end = path_size(order);
    for (size_t offset = path_end + NUMBER_SIZE; offset < order->length; offset += NUMBER_SIZE) {
        buffer_int(out, (int64_t)number_at(order, offset));
        buffer_char(out, '/');
    }
    char separator = '@';
    for (size_t offset = 0; offset < path_end; offset += NUMBER_SIZE) {
        buffer_char(out, separator);
        buffer_int(out, (int64_t)number_at(order, offset));
        separator = '.';
    }
}

sn_value *request_numbered_address(const sn_request *request) {
    sn_value *order = sn_request_order(request);
    if (failed(order))
        return order;
    buffer numbered = {0};
    add_numbered_address(&numbered, order);
    release(order);
    return buffer_finish(&numbered);
}

sn_value *sn_request_address(const sn_request *request) {
    sn_value *numbered = request_numbered_address(request);
    if (failed(numbered))
        return numbered;
    call_owner owner = request_owner(request);
    if (owner.row == 0)
        return numbered;

    call_address address = address_read(numbered->bytes);
    address.owner = owner;
    buffer named = {0};
    buffer_named_address(&named, &address, WHOLE_ADDRESS);
    release(numbered);
    return buffer_finish(&named);
}
