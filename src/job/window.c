/* A job's window of running rows. */
#include "job/window.h"
#include "base/memory.h"

/* Very large rows fill the window before their number does. */
enum { MAX_WINDOW_BYTES = 256 << 20 };

bool window_has_room(const row_window *window) {
    if (window->row_count == 0)
        return true;
    if (window->row_count >= window->max_rows)
        return false;
    /* The size of the next run is not known before it is read, so the latest stands for it. */
    return window->byte_count + window->first->byte_count <= MAX_WINDOW_BYTES;
}

bool run_has_room(const running_rows *running) { return running->byte_count < MAX_WINDOW_BYTES; }

running_rows *window_add_run(row_window *window, size_t capacity) {
    running_rows *running = mem_alloc(sizeof *running + capacity * sizeof(job_row));
    if (running == NULL)
        return NULL;

    *running = (running_rows){.next = window->first};
    if (window->first != NULL)
        window->first->previous = running;
    window->first = running;
    return running;
}

void window_add_row(row_window *window, running_rows *running, const job_row *row) {
    running->rows[running->count] = *row;
    running->count++;
    window->row_count++;

    size_t size = job_row_size(row);
    running->byte_count += size;
    window->byte_count += size;
}

void window_remove_run(row_window *window, running_rows *running) {
    if (running == window->first)
        window->first = running->next;
    else
        running->previous->next = running->next;
    if (running->next != NULL)
        running->next->previous = running->previous;

    window->row_count -= running->count;
    window->byte_count -= running->byte_count;
    for (size_t i = 0; i < running->count; i++)
        job_row_clear(&running->rows[i]);
    mem_free(running);
}

void window_clear(row_window *window) {
    while (window->first != NULL)
        window_remove_run(window, window->first);
}
