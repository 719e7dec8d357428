/* Where a job's results go: to the output file, the caller, and the count of failures. */
#include "job/rows.h"
#include "value/repr.h"
#include <sys/stat.h>

static size_t field_count(const sink *s) { return s->keys ? s->keys->length : 1; }

bool is_same_file(const char *a, const char *b) {
    struct stat x, y;
    return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

sn_value *sink_open(sink *s, sn_ir *ir, const source *from) {
    const sn_job_options *o = s->options = from->options;
    sn_value *result = o->feedback ? sn_ir_params(ir) : sn_ir_outputs(ir);
    if (failed(result))
        return result;
    s->keys = releasing(result, retain(sn_keys(parts_of(result))));
    if (!(s->added = mem_zeroed(field_count(s) + 1, sizeof *s->added)))
        return out_of_memory();
    if (o->output && o->input && is_same_file(o->output, o->input))
        return sn_fail(SN_FAULT_VALUE, "%s is the input; write the output to another file",
                       o->output);
    sn_value *done = o->output ? writer_open(&s->file, o->output, !o->raw_cells) : sn_none();
    s->file.marked = from->file.marked;
    return done;
}

void sink_close(sink *s) {
    writer_close(&s->file);
    release(s->keys);
    release(s->names);
    release(s->first_failure);
    mem_free((void *)s->added);
}

static bool writes(const sink *s) { return s->options->output && !s->options->dry_run; }

static sn_value *write_row(sink *s, const source *from, const job_row *row, sn_value *result) {
    size_t count = field_count(s);
    for (size_t i = 0; i < count; i++)
        s->added[i] = failed(result) ? NULL
                      : s->keys      ? sn_lookup(result, s->keys->items[i])
                                     : result;
    sn_value *error = failed(result) ? text_trusted(result->bytes, result->length) : NULL;
    s->added[count] = error;
    return releasing(
        error, writer_put(&s->file, row->index, from->columns, row->cells, s->added, count + 1));
}

sn_value *sink_put(sink *s, const source *from, const job_row *row, sn_value *result) {
    s->rows++;
    if (failed(result) && (!s->failures++ || row->index < s->first_failed)) {
        s->first_failure = releasing(s->first_failure, retain(result));
        s->first_failed = row->index;
    }
    sn_value *done = writes(s) ? write_row(s, from, row, result) : sn_none();
    if (failed(done) || !s->options->finished || s->options->dry_run)
        return done;
    return s->options->finished(s->options->data, row->index, row->cells, result);
}

/* Takes `name`. */
static sn_value *free_column(const sink *s, source *from, sn_value *name) {
    sn_value *unused = failed(name) ? retain(name) : unused_name(&from->taken, name);
    if (unused != name && !failed(unused))
        notify((listener){s->options->notice, s->options->data},
               "there is a column %s already, so the new one is %s", SHOW(name), SHOW(unused));
    return releasing(name, unused);
}

sn_value *sink_finish(sink *s, source *from) {
    sn_value *error = free_column(s, from, sn_string("error")), *names = empty_list();
    for (size_t i = 0; i < field_count(s); i++) {
        sn_value *name = s->keys ? cell_text(s->keys->items[i]) : sn_string("output");
        names = list_append(names, free_column(s, from, name));
    }
    if (failed(names = list_append(names, error)))
        return names;
    s->names = names;
    return writes(s) ? writer_finish(&s->file, s->rows, from->columns, names) : sn_none();
}
