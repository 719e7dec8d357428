/* Joins the executor, which knows the rows of a request, to the roster, which names them. */
#include "runtime/registrar.h"
#include "exec/naming.h"

static sn_value *name_inputs(void *data, call_owner *around, bool is_map, uint64_t *rows,
                             size_t count) {
    const runtime_parts *runtime = data;
    row_roster *roster = &runtime->view->replay.roster;
    return roster_name_inputs(runtime->core->journal, roster, around, is_map, rows, count);
}

static sn_value *name_listed(void *data, uint64_t *rows, size_t count) {
    const runtime_parts *runtime = data;
    return roster_name_listed(runtime->core->journal, &runtime->view->replay.roster, rows, count);
}

sn_value *register_rows(runtime_parts runtime, const sn_request *request) {
    if (runtime.core->journal == NULL)
        return NULL;
    row_registrar registrar = {
        .name_inputs = name_inputs, .name_listed = name_listed, .data = &runtime};
    return request_name_rows(request, &registrar);
}
