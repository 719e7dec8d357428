/* The functions of _core that trace: they make a builder, record into it and finish it. */
#include "builders.h"
#include "binding.h"
#include "handle.h"
#include "host_object.h"
#include "user_line.h"
#include <stdlib.h>
#include <string.h>

/* ---- Builders as values ---- */

/* The object of a builder's host value. */
typedef struct {
    sn_builder *builder; /* NULL once the trace has ended. */
    bool is_lent;        /* The engine made the builder, and will finish it. */
} builder_slot;

/* Finishing is the only way to free a builder. */
static void discard_builder(sn_builder *builder) {
    sn_ir *unwanted = sn_builder_finish(builder, sn_none());
    sn_release(unwanted);
}

static void free_builder_slot(void *object) {
    builder_slot *slot = object;
    if (slot->builder != NULL && !slot->is_lent)
        discard_builder(slot->builder);
    free(slot);
}

static const sn_host_class builder_class = {.name = "builder", .release = free_builder_slot};

static sn_value *builder_new(void) {
    sn_builder *builder = sn_builder_new();
    if (builder == NULL)
        return no_memory_failure();
    builder_slot *slot = malloc(sizeof *slot);
    if (slot == NULL) {
        discard_builder(builder);
        return no_memory_failure();
    }

    *slot = (builder_slot){.builder = builder, .is_lent = false};
    return sn_host(&builder_class, slot);
}

sn_value *lend_builder(sn_builder *builder) {
    builder_slot *slot = malloc(sizeof *slot);
    if (slot == NULL)
        return no_memory_failure();

    *slot = (builder_slot){.builder = builder, .is_lent = true};
    return sn_host(&builder_class, slot);
}

void end_builder_loan(sn_value *lent) {
    builder_slot *slot = sn_as_host(lent, &builder_class);
    slot->builder = NULL;
    sn_release(lent);
}

sn_builder *builder_in_value(const sn_value *value) {
    const builder_slot *slot = sn_as_host(value, &builder_class);
    if (slot == NULL)
        return NULL;
    return slot->builder;
}

sn_value *ended_trace_failure(void) { return sn_fail(SN_FAULT_TYPE, "this trace has ended"); }

static sn_value *builder_finish(sn_value *builder_value, sn_value *result) {
    builder_slot *slot = sn_as_host(builder_value, &builder_class);
    if (slot == NULL || slot->builder == NULL || slot->is_lent)
        return ended_trace_failure();

    sn_builder *builder = slot->builder;
    slot->builder = NULL;
    return sn_builder_finish(builder, result);
}

/* ---- Source lines ---- */

/* How many of the innermost frames are sure to be the package's. That is the one that calls the
 * extension, and for builder_bind also its caller, since no user calls `bind` or `_record`. */
enum { OWN_FRAMES = 1, OWN_FRAMES_AT_BIND = 2 };

static sn_value *set_package_folder(sn_value *folder) {
    if (prepare_user_lines(host_object_of(folder)))
        return sn_none();
    PyErr_Clear();
    return sn_fail(SN_FAULT_UNSUPPORTED, "Python's frames cannot be read");
}

/* Gives a tuple of the file and the line, or none. */
static sn_value *current_user_line(void) {
    user_line found = find_user_line(OWN_FRAMES);
    if (found.file == NULL)
        return sn_none();
    return sn_build("(oi)", found.file, (int64_t)found.line);
}

/* The equations that follow get the user's current line, and these tags: a tuple, or NULL. */
static void locate_here(sn_builder *builder, int own_frames, sn_value *tags) {
    user_line found = find_user_line(own_frames);
    sn_builder_locate(builder, found.file, found.line, tags);
    sn_release(found.file);
}

/* The same, for a line that current_user_line gave earlier. */
static void locate_at(sn_builder *builder, const sn_value *file_and_line, sn_value *tags) {
    sn_value *file = sn_item(file_and_line, 0);
    int line = (int)sn_as_int(sn_item(file_and_line, 1));
    sn_builder_locate(builder, file, line, tags);
}

/* ---- Recording ---- */

static sn_value *builder_input(sn_value *builder_value, sn_value *name, sn_value *example,
                               sn_value *fixed) {
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();
    return sn_builder_input(builder, text_or_null(name), example, fixed);
}

static sn_value *builder_param(sn_value *builder_value, sn_value *name, sn_value *default_value,
                               sn_value *range) {
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();

    locate_here(builder, OWN_FRAMES, NULL);
    if (sn_kind_of(range) == SN_NONE)
        range = NULL;
    return sn_builder_ranged_param(builder, sn_as_text(name), default_value, range);
}

/* Tracer.__repr__ starts with this, whose U+2063 cannot be seen. A text that has it was made from
 * the repr of a traced value, as by f"{value!r}", where the user meant the value itself. */
#define TRACER_REPR_START "Tracer\u2063("

static bool holds_tracer_repr(const sn_value *tree) {
    if (sn_kind_of(tree) == SN_TEXT)
        return strstr(sn_as_text(tree), TRACER_REPR_START) != NULL;

    for (size_t i = 0;; i++) {
        const sn_value *item = sn_item(tree, i);
        if (item == NULL)
            return false;
        if (holds_tracer_repr(item))
            return true;
    }
}

static sn_value *builder_bind(sn_value *builder_value, sn_value *prim, sn_value *tree,
                              sn_value *params, sn_value *tags, sn_value *line) {
    if (holds_tracer_repr(tree) || holds_tracer_repr(params))
        return sn_fail(SN_FAULT_TYPE,
                       "this text holds a traced value's repr, not its value; for an f-string "
                       "write sennit.format(\"... {!r}\", value)");
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();

    if (sn_kind_of(line) == SN_NONE)
        locate_here(builder, OWN_FRAMES_AT_BIND, tags);
    else
        locate_at(builder, line, tags);
    return sn_bind(builder, reference_target(prim), tree, params);
}

static sn_value *builder_locate(sn_value *builder_value, sn_value *tags, sn_value *line) {
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();

    if (sn_kind_of(line) == SN_NONE)
        sn_builder_locate(builder, NULL, 0, tags);
    else
        locate_at(builder, line, tags);
    return sn_none();
}

static sn_value *builder_declare(sn_value *builder_value, sn_value *prim, sn_value *tree,
                                 sn_value *params, sn_value *types) {
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();
    return sn_builder_declare(builder, reference_target(prim), tree, params, types);
}

static sn_value *builder_repeat(sn_value *builder_value, sn_value *eqn, sn_value *operands,
                                sn_value *params) {
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();
    return sn_builder_repeat(builder, reference_target(eqn), operands, null_if_none(params));
}

static sn_value *builder_inline(sn_value *builder_value, sn_value *ir, sn_value *args,
                                sn_value *tags) {
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();

    locate_here(builder, OWN_FRAMES, tags);
    return sn_builder_inline(builder, ir, args);
}

const binding builder_bindings[] = {
    {BIND(set_package_folder), .conversions = {CONVERT_OPAQUE}},
    {BIND(current_user_line)},
    {BIND(builder_new)},
    {BIND(builder_input)},
    {BIND(builder_param)},
    {BIND(builder_bind),
     .conversions = {[3] = CONVERT_EXACT /* params */, [4] = CONVERT_EXACT /* tags */}},
    {BIND(builder_locate), .conversions = {[1] = CONVERT_EXACT /* tags */}},
    {BIND(builder_declare), .conversions = {[3] = CONVERT_EXACT /* params */}},
    {BIND(builder_repeat), .conversions = {[3] = CONVERT_EXACT /* params */}},
    {BIND(builder_inline), .conversions = {[3] = CONVERT_EXACT /* tags */}},
    {BIND(builder_finish)},
    {0},
};
