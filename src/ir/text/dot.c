/* Drawing a program, in Graphviz's language: a box for each equation, and a frame for each
 * sub-program. */
#include "ir/ir.h"

enum { LABEL_BYTES = 48 };

typedef struct {
    buffer out, edges; /* an edge inside a frame would pull both its ends in */
    size_t nodes;
} drawing;

/* A label stays text: Graphviz gives backslashes, quotes and entities a meaning. */
static void write_label(buffer *b, const char *text) {
    size_t size = 0;
    while (text[size] && (size < LABEL_BYTES || (text[size] & 0xC0) == 0x80))
        size++;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"' || text[i] == '\\')
            buffer_char(b, '\\');
        buffer_char(b, (unsigned char)text[i] < ' ' ? ' ' : text[i]);
        buffer_string(b, text[i] == '&' ? "amp;" : "");
    }
    buffer_string(b, text[size] ? "..." : "");
}

static size_t add_node(drawing *d, const char *title, const sn_value *detail, const char *style) {
    buffer_printf(&d->out, "n%zu [label=\"", ++d->nodes);
    write_label(&d->out, title);
    if (detail) {
        buffer_string(&d->out, "\\n");
        write_label(&d->out, detail->kind == SN_TEXT ? detail->bytes : SHOW(detail));
    }
    buffer_printf(&d->out, "\"%s];\n", style);
    return d->nodes;
}

static const sn_value *detail_of(const sn_eqn *eqn) {
    const sn_value *model =
        eqn->prim->effects & EFFECT_MODEL ? sn_field(eqn->in_shape, "model") : NULL;
    if (param_of(eqn, "name") || !model || model->kind != SN_HOLE)
        return param_of(eqn, param_of(eqn, "name") ? "name" : "template");
    atom a = eqn->in[model->integer];
    return a < 0 ? eqn->code->constants[~a] : NULL;
}

static void link_to(drawing *d, const size_t *sources, const atom *atoms, size_t count,
                    size_t node) {
    for (size_t i = 0; i < count; i++)
        if (atoms[i] >= 0 && sources[atoms[i]] && sources[atoms[i]] != node)
            buffer_printf(&d->edges, "n%zu -> n%zu;\n", sources[atoms[i]], node);
}

static void draw_equations(drawing *d, const code *c, size_t *sources);

/* Its operands go straight to the equations that use them, and its results to `node`. */
static void draw_sub(drawing *d, const sn_eqn *eqn, size_t sub, const size_t *outer, size_t node) {
    const code *c = code_of(sub_of(eqn, sub));
    size_t *sources = mem_zeroed(c->var_count, sizeof *sources);
    if (!sources) {
        d->out.exhausted = true;
        return;
    }
    for (size_t i = 0; i < c->input_count; i++) {
        atom a = eqn->in[operand_of_input(eqn, sub, i)];
        sources[c->inputs[i].var] = a < 0 ? 0 : outer[a];
    }
    buffer_printf(&d->out, "subgraph cluster_%zu_%zu {\nlabel=\"", node, sub);
    if (eqn->prim->control == CONTROL_SWITCH)
        buffer_printf(&d->out, "branch %zu", sub + 1);
    else
        write_label(&d->out, eqn->prim->control != CONTROL_WHILE ? eqn->prim->name
                             : sub                               ? "each step"
                                                                 : "while");
    buffer_string(&d->out, "\";\n");
    draw_equations(d, c, sources);
    buffer_string(&d->out, "}\n");
    link_to(d, sources, c->outputs, c->output_count, node);
    mem_free(sources);
}

/* `sources` has, for each variable, the node that makes it, or 0. */
static void draw_equations(drawing *d, const code *c, size_t *sources) {
    for (size_t at = 0; at < c->eqn_count; at++) {
        const sn_eqn *eqn = &c->eqns[at];
        size_t node = add_node(d, eqn->prim->name, detail_of(eqn),
                               eqn->prim->effects & EFFECT_MODEL  ? ", fillcolor=\"#cfe2ff\""
                               : eqn->prim->effects & EFFECT_HOST ? ", fillcolor=\"#d5f0da\""
                                                                  : "");
        for (size_t sub = 0; eqn->prim->control && sub < sub_count(eqn); sub++)
            draw_sub(d, eqn, sub, sources, node);
        link_to(d, sources, eqn->in, eqn->prim->control ? key_count(eqn) : eqn->in_count, node);
        for (size_t i = 0; i < eqn->out_count; i++)
            sources[eqn->out + i] = node;
    }
}

static size_t argument_node(drawing *d, const code *c, size_t leaf) {
    size_t argument = 0;
    for (size_t size; leaf >= (size = shape_size(c->in_shape->items[argument])); leaf -= size)
        argument++;
    return add_node(d, c->names ? c->names->items[argument]->bytes : "argument", NULL,
                    ", shape=ellipse");
}

sn_value *sn_ir_dot(sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    const code *c = failure ? NULL : code_of(ir);
    size_t *sources = c ? mem_zeroed(c->var_count, sizeof *sources) : NULL;
    if (!sources)
        return failure ? failure : out_of_memory();
    drawing d = {0};
    buffer_string(
        &d.out, "strict digraph program {\n"
                "graph [fontname=Helvetica, fontsize=10, style=rounded, color=gray, labeljust=l];\n"
                "node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\", "
                "fillcolor=white];\n");
    for (size_t i = 0; i < c->input_count; i++) {
        const sn_value *name = c->inputs[i].name;
        if (i < c->arg_count || name)
            sources[c->inputs[i].var] =
                !name ? argument_node(&d, c, i)
                      : add_node(&d, name->bytes, ir->aux->items[i - c->arg_count],
                                 ", shape=note, fillcolor=\"#fff3c4\"");
    }
    draw_equations(&d, c, sources);
    link_to(&d, sources, c->outputs, c->output_count,
            add_node(&d, "result", NULL, ", shape=ellipse"));
    buffer_printf(&d.out, "%s}\n", d.edges.bytes ? d.edges.bytes : "");
    d.out.exhausted |= d.edges.exhausted;
    buffer_free(&d.edges);
    mem_free(sources);
    return buffer_finish(&d.out);
}
