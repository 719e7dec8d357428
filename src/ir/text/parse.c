/* Reading a program's text. It traces the program again, so all of the builder's checks apply. */
#include "ir/builder.h"
#include "ir/text/scan.h"
#include <string.h>

/* The variables of one program. Those of the programs around it are in sight too. */
typedef struct block {
    struct block *outer;
    sn_builder *b;
    table vars; /* by name; the tracers belong to the builder */
    size_t nesting;
} block;

typedef struct {
    scanner s;
    block *in;
    sn_builder *root;
    table params;
    values defined; /* the names of the variables in the tree being read */
    sn_value *origin;
    const char *counted; /* `line` is the number of the line that holds this place */
    int line;
    sn_prim *(*find)(const char *name);
} parser;

static sn_value *read_program(parser *p);

/* Gives `value`, borrowed, unless the build has failed: that is then the mistake at `place`. */
static sn_value *built(parser *p, const char *place, sn_value *value) {
    if (build_failure(p->root))
        release(scan_checked(&p->s, place, retain(build_failure(p->root))));
    return p->s.failure ? p->s.failure : value;
}

static sn_value *variable_name(scanner *s) {
    if (!is_digit(*s->at))
        return scan_name(s, "the name of a variable");
    return scan_number(s);
}

/* ---- Leaves ---- */

static sn_value *read_use(scanner *s) {
    parser *p = (parser *)s;
    const char *place = s->at;
    if (scan_accept(s, "const")) { /* see emit_checked */
        sn_value *value = scan_value(s, NULL);
        return failed(value) ? value : hole_new(0, value);
    }
    if (!scan_accept(s, "%") && !scan_accept(s, "$"))
        return NULL;
    sn_value *name = variable_name(s), *tracer = *place == '$' ? table_get(&p->params, name) : NULL;
    for (block *in = p->in; in && !tracer && *place == '%'; in = in->outer)
        tracer = table_get(&in->vars, name);
    return releasing(name, tracer ? retain(tracer)
                                  : scan_fail(s, place, "%c%s is not defined", *place,
                                              name->kind == SN_TEXT ? name->bytes : SHOW(name)));
}

/* `%name: type` becomes a hole, numbered by its place among the names defined. */
static sn_value *read_definition(scanner *s) {
    parser *p = (parser *)s;
    if (!scan_accept(s, "%"))
        return NULL;
    values_push(p->root->pool, &p->defined, builder_take(p->root, variable_name(s)));
    scan_require(s, ":");
    sn_type *type = scan_type(s);
    return failed(type) ? type : hole_new(p->defined.count - 1, type);
}

static sn_value *read_sub_program(scanner *s) {
    return !strncmp(s->at, "program", 7) ? retain(read_program((parser *)s)) : NULL;
}

static sn_value *read_tree(parser *p, leaf_reader leaf) {
    const char *place = p->s.at;
    return built(p, place, builder_take(p->root, scan_value(&p->s, leaf)));
}

static void define(parser *p, const char *place, sn_value *name, sn_value *tracer) {
    void **slot =
        failed(name) || failed(built(p, place, tracer)) ? NULL : table_slot(&p->in->vars, name);
    if (slot && *slot)
        release(scan_fail(&p->s, place, "%%%s is defined twice",
                          name->kind == SN_TEXT ? name->bytes : SHOW(name)));
    else if (slot)
        *slot = tracer;
    else
        built(p, place, builder_take(p->root, out_of_memory()));
}

/* ---- Programs ---- */

static sn_value *read_arguments(parser *p, sn_value **shape) {
    scanner *s = &p->s;
    sn_builder *b = p->in->b;
    const char *start = s->at;
    values names = {0}, trees = {0};
    p->defined = (values){0};
    scan_require(s, "(");
    for (size_t i = 0; scan_more(s, ")", i); i++) {
        const char *place = s->at, *after = place;
        while (continues_word(*after))
            after++;
        sn_value *name = NULL;
        if (*place == '"' || (after > place && after[strspn(after, " ")] == '=')) {
            name = builder_take(b, scan_name(s, "a name"));
            if (!scan_accept(s, "=") && !s->failure) { /* a static text */
                s->at = place;
                name = NULL;
            }
        }
        sn_value *tree = read_tree(p, read_definition);
        name = name || tree->kind != SN_HOLE ? name : values_get(p->defined, (size_t)tree->integer);
        if (name && name->kind == SN_TEXT)
            values_push(b->pool, &names, name);
        values_push(b->pool, &trees, tree);
    }
    values leaves = leaves_of(b, tuple_of(b, trees), shape);
    for (size_t i = 0; i < leaves.count; i++) {
        sn_value *leaf = leaves.items[i];
        if (leaf->kind == SN_HOLE)
            define(p, start, values_get(p->defined, (size_t)leaf->integer),
                   add_input(b, leaf->aux));
        else
            add_static(b, leaf);
    }
    return names.count == trees.count ? tuple_of(b, names) : NULL;
}

static sn_value *read_params(parser *p) {
    scanner *s = &p->s;
    if (!scan_accept(s, "with"))
        return empty_record();
    sn_value *keys = empty_list(), *items = empty_list();
    table seen = {0};
    do {
        const char *place = s->at;
        keys = scan_add_key(s, place, keys, &seen, scan_name(s, "the name of a parameter"));
        scan_require(s, "=");
        items = list_append(items, scan_value(s, read_sub_program));
    } while (scan_accept(s, ","));
    table_free(&seen, NULL);
    return builder_take(p->root, record_of(keys, items));
}

static sn_prim *read_primitive(parser *p) {
    const char *place = p->s.at;
    sn_value *name = scan_name(&p->s, "the name of a primitive");
    sn_prim *prim = failed(name) ? NULL : p->find(name->bytes);
    if (!prim && !strncmp(sn_as_text(name), HOST_MARK, sizeof HOST_MARK - 1))
        release(scan_fail(&p->s, place,
                          "this program needs the tool or host primitive %s; define it "
                          "in Python, and there call sennit.run(sennit.load(path), rows)",
                          name->bytes + sizeof HOST_MARK - 1));
    else if (!prim)
        release(scan_fail(&p->s, place, "there is no primitive %s", SHOW(name)));
    release(name);
    return prim;
}

static sn_value *type_at_hole(sn_value *leaf, void *unused) {
    (void)unused;
    return leaf->kind == SN_HOLE
               ? leaf->aux
               : sn_fail(SN_FAULT_SYNTAX, "expected an equation, such as "
                                          "%%1: text = concat(%%x, \"!\"), or \"return\"");
}

static void read_equation(parser *p) {
    scanner *s = &p->s;
    sn_builder *b = p->in->b;
    const char *start = s->at;
    for (; p->counted < start; p->counted++)
        p->line += *p->counted == '\n';
    int line = p->line;
    if (!strchr("%([{", *start) && strncmp(start, "none", 4))
        release(scan_expected(s, "an equation or \"return\""));
    p->defined = (values){0};
    sn_value *results = read_tree(p, read_definition);
    sn_value *types = built(p, start, builder_take(b, tree_map(results, type_at_hole, NULL)));
    values names = p->defined;
    scan_require(s, "=");
    const char *place = s->at;
    sn_eqn like = {read_primitive(p)};
    sn_value *operands = read_tree(p, read_use);
    like.params = read_params(p);
    sn_builder_locate(b, p->origin, line, scan_accept(s, "tags") ? read_tree(p, NULL) : NULL);
    like.overlaps = scan_accept(s, "overlaps");
    like.rowwise = scan_accept(s, "rowwise");
    if (failed(built(p, place, operands)))
        return;
    values out = emit_checked(b, &like, operands, types), holes = leaves_of(b, results, NULL);
    built(p, place, results);
    for (size_t i = 0; i < holes.count && !s->failure; i++)
        define(p, start, values_get(names, (size_t)holes.items[i]->integer), values_get(out, i));
}

static sn_value *read_program(parser *p) {
    scanner *s = &p->s;
    const char *start = s->at;
    block in = {p->in, p->in ? builder_child(p->in->b) : p->root,
                .nesting = p->in ? p->in->nesting + 1 : 0};
    if (in.nesting > SN_MAX_NESTING)
        release(scan_fail(s, start, "programs may be nested at most %d deep", SN_MAX_NESTING));
    p->in = &in;
    signature sign = {0};
    scan_require(s, "program");
    sign.names = read_arguments(p, &sign.in_shape);
    scan_require(s, "{");
    while (!s->failure && !scan_accept(s, "return"))
        read_equation(p);
    values out = values_concat(in.b->pool, leaves_of(in.b, read_tree(p, read_use), &sign.out_shape),
                               (values){0});
    for (size_t i = 0; i < out.count; i++)
        out.items[i] = out.items[i]->kind == SN_HOLE ? out.items[i]->aux : out.items[i];
    scan_require(s, "}");
    table_free(&in.vars, NULL);
    p->in = in.outer;
    return built(p, start, s->failure ? s->failure : builder_end(in.b, sign, out));
}

static void read_header(parser *p) {
    scanner *s = &p->s;
    if (!scan_accept(s, "sennit"))
        release(scan_expected(s, "\"sennit 1\", which starts a saved program"));
    const char *place = s->at;
    sn_value *version = scan_number(s);
    if (version->kind != SN_INT || version->integer != TEXT_VERSION)
        release(scan_fail(s, place,
                          "this program has format version %s, and this sennit reads "
                          "version %d%s",
                          SHOW(version), TEXT_VERSION,
                          sn_as_int(version) > TEXT_VERSION ? "; upgrade sennit" : ""));
    release(version);
    while (scan_accept(s, "param")) {
        place = s->at;
        sn_value *name = builder_take(p->root, scan_name(s, "the name of a param"));
        scan_require(s, "=");
        sn_value *tracer = built(p, place, add_param(p->root, name, read_tree(p, NULL)));
        void **slot = failed(tracer) ? NULL : table_slot(&p->params, name);
        if (slot)
            *slot = tracer;
        else
            built(p, place, builder_take(p->root, out_of_memory()));
    }
}

sn_ir *parse_program(const char *text, size_t size, const char *origin,
                     sn_prim *(*find)(const char *name)) {
    parser p = {.root = sn_builder_new(), .line = 1, .find = find};
    if (!p.root)
        return out_of_memory();
    scan_start(&p.s, text, size, origin);
    p.counted = p.s.text.bytes;
    p.origin = sn_string(origin); /* if it is not UTF-8, the equations go without a source */
    read_header(&p);
    sn_ir *ir = read_program(&p);
    if (*p.s.at)
        release(scan_expected(&p.s, "the end of the text"));
    ir = builder_free(p.root, ir);
    release(p.origin);
    table_free(&p.params, NULL);
    buffer_free(&p.s.text);
    return p.s.failure && ir != out_of_memory() ? releasing(ir, p.s.failure)
                                                : releasing(p.s.failure, ir);
}
