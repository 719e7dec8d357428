/* Writing a program as text. Equal programs give equal texts, wherever they were traced. */
#include "base/decimal.h"
#include "ir/text/text.h"
#include <string.h>

/* How a variable is written. An extra is written as whatever it stands for. */
typedef struct {
    char sigil;            /* '%', '$', or 0 for a constant */
    const sn_value *value; /* its name or the constant; NULL if it goes by number */
    size_t number;
} spelling;

/* What the holes of the tree being written stand for. */
typedef enum { HOLES_NONE, HOLES_ATOMS, HOLES_RESULTS, HOLES_ARGUMENTS } holes;

typedef struct {
    const code *c;
    spelling *vars;
    const sn_eqn *eqn; /* NULL outside the equations */
    size_t next_sub;   /* SIZE_MAX outside the equation's params */
    holes holes;
    const atom *atoms;
} scope;

typedef struct {
    repr r;
    scope in;
    size_t indent, next_number;
    table hosts;            /* by name: the host primitives met */
    const sn_eqn *namesake; /* one whose primitive has another's name */
    const sn_eqn *refused;  /* where r.unreadable is, if in an equation */
} printer;

static void write_program(printer *p, const sn_ir *ir);

static void say(printer *p, const char *string) { buffer_string(&p->r.out, string); }

static void new_line(printer *p) {
    say(p, "\n");
    for (size_t i = 0; i < p->indent; i++)
        say(p, "    ");
}

static void write_name(printer *p, const char *name, size_t size) {
    bool word = size && starts_word(name[0]);
    for (size_t i = 0; word && i < size; i++)
        word = continues_word(name[i]);
    say(p, word ? "" : "\"");
    buffer_escaped_for_quotes(&p->r.out, name, size);
    say(p, word ? "" : "\"");
}

/* ---- Values ---- */

static void write_block(printer *p, const sn_value *text) {
    say(p, "\"\"\"");
    p->indent++;
    for (const char *line = text->bytes, *last = line + text->length; line <= last;) {
        const char *end = memchr(line, '\n', (size_t)(last - line));
        size_t size = (size_t)((end ? end : last) - line);
        bool space = size && line[size - 1] == ' '; /* which editors would strip */
        size ? new_line(p) : say(p, "\n");
        (memmem(line, size, "\"\"\"", 3) ? buffer_escaped_for_quotes
                                         : buffer_escaped)(&p->r.out, line, size - space);
        say(p, space ? "\\s" : "");
        line += size + 1;
    }
    new_line(p);
    p->indent--;
    say(p, "\"\"\"");
}

/* The layout depends on no text's length, so that a new prompt moves nothing else. */
static bool needs_lines(const sn_value *value) {
    bool plain = is_container(value) && value->length > 1;
    for (size_t i = 0; plain && i < value->length; i++)
        if (value->items[i]->kind == SN_PROGRAM ||
            (is_keyed(value->items[i]) && value->items[i]->length > 1))
            return true;
    return false;
}

static void write_lines(printer *p, const sn_value *container) {
    say(p, is_keyed(container) ? "{" : container->kind == SN_LIST ? "[" : "(");
    p->indent++;
    for (size_t i = 0; i < container->length; i++) {
        new_line(p);
        if (is_keyed(container)) {
            repr_value(&p->r, sn_keys(container)->items[i]);
            say(p, ": ");
        }
        repr_value(&p->r, container->items[i]);
        say(p, ",");
    }
    p->indent--;
    new_line(p);
    say(p, is_keyed(container) ? "}" : container->kind == SN_LIST ? "]" : ")");
}

static void write_spelling(printer *p, spelling s) {
    if (p->r.out.exhausted) /* its definition may have been passed over */
        return;
    if (s.sigil) {
        buffer_char(&p->r.out, s.sigil);
        if (s.value)
            write_name(p, s.value->bytes, s.value->length);
        else
            buffer_int(&p->r.out, (int64_t)s.number);
        return;
    }
    scope outer = p->in;
    /* Else it would be read as more of the tree, unless the primitive says where that ends. */
    if ((is_container(s.value) || s.value->kind == SN_NONE) &&
        !(outer.eqn && outer.eqn->prim->shape))
        say(p, "const ");
    p->in.holes = HOLES_NONE;
    repr_value(&p->r, s.value);
    p->in = outer;
}

static spelling spelling_of(const scope *in, atom a) {
    return a < 0 ? (spelling){0, in->c->constants[~a]} : in->vars[a];
}

static void write_definition(printer *p, uint32_t var, const sn_value *name) {
    p->in.vars[var] = (spelling){'%', name, name ? 0 : ++p->next_number};
    write_spelling(p, p->in.vars[var]);
    say(p, ": ");
    repr_type(&p->r, p->in.c->types[var]);
}

static void write_hole(printer *p, size_t hole) {
    const input *arg = p->in.holes == HOLES_ARGUMENTS ? &p->in.c->inputs[hole] : NULL;
    if (p->in.holes == HOLES_ATOMS)
        write_spelling(p, spelling_of(&p->in, p->in.atoms[hole]));
    else if (arg && arg->fixed)
        write_spelling(p, p->in.vars[arg->var] = (spelling){0, arg->fixed});
    else
        write_definition(p, arg ? arg->var : p->in.eqn->out + (uint32_t)hole, NULL);
}

static bool intercept(repr *r, const sn_value *value) {
    printer *p = (printer *)r;
    if (value->kind == SN_HOLE && p->in.holes)
        write_hole(p, (size_t)value->integer);
    else if (value->kind == SN_PROGRAM && p->in.next_sub != SIZE_MAX)
        write_program(p, value);
    else if (value->kind == SN_TEXT && value->length > 1 &&
             memchr(value->bytes, '\n', value->length - 1) &&
             strspn(value->bytes, "\n") < value->length)
        write_block(p, value);
    else if (needs_lines(value) && (value->kind != SN_NODE || r->plain_nodes))
        write_lines(p, value);
    else
        return false;
    return true;
}

/* A NULL `shape` stands for a flat tuple of `count`. */
static void write_tree(printer *p, holes kind, const sn_value *shape, size_t count) {
    p->in.holes = kind;
    if (shape && (shape->kind != SN_TUPLE || shape->length != 1)) {
        repr_value(&p->r, shape);
    } else {
        say(p, "(");
        for (size_t i = 0; i < (shape ? 1 : count); i++) {
            say(p, i ? ", " : "");
            shape ? repr_value(&p->r, shape->items[0]) : write_hole(p, i);
        }
        bool call = p->in.eqn && kind != HOLES_RESULTS;
        say(p, !call && (shape || count == 1) ? ",)" : ")");
    }
    p->in.holes = HOLES_NONE;
}

/* ---- Programs ---- */

static bool is_plain_call(const sn_prim *prim) {
    for (sn_rule rule = 0; rule < SN_RULE_COUNT; rule++)
        if (prim->rules[rule])
            return false;
    return !prim->base && prim->flags & SN_PRIM_CUSTOM;
}

static void note_host(printer *p, const sn_eqn *eqn) {
    sn_value *name = sn_string(eqn->prim->name);
    void **known = failed(name) ? NULL : table_slot(&p->hosts, name);
    p->r.out.exhausted |= !known;
    p->namesake = known && *known && *known != eqn->prim ? eqn : p->namesake;
    if (known)
        *known = eqn->prim;
    release(name);
}

static void write_equation(printer *p, const sn_eqn *eqn) {
    static const sn_value lone = {.kind = SN_HOLE};
    const sn_value *unreadable = p->r.unreadable;
    const sn_prim *prim = is_plain_call(eqn->prim) ? &call_prim : eqn->prim;
    buffer name = {0};
    buffer_printf(&name, "%s%s", is_host(prim) ? HOST_MARK : "", prim->name);
    p->r.out.exhausted |= name.exhausted;
    if (is_host(prim))
        note_host(p, eqn);
    p->in.eqn = eqn;
    p->in.atoms = eqn->in;
    /* Host code would miss its classes. */
    p->r.plain_nodes = !is_host(prim);
    new_line(p);
    write_tree(p, HOLES_RESULTS, eqn->out_shape ? eqn->out_shape : &lone, 0);
    say(p, " = ");
    write_name(p, name.bytes ? name.bytes : "", name.size);
    buffer_free(&name);
    say(p, eqn->in_shape && eqn->in_shape->kind != SN_TUPLE ? " " : "");
    write_tree(p, HOLES_ATOMS, eqn->in_shape, eqn->own_count);
    p->in.next_sub = 0;
    for (size_t i = 0; i < eqn->params->length; i++) {
        const sn_value *key = sn_keys(eqn->params)->items[i];
        say(p, i ? ", " : " with ");
        if (key->kind != SN_TEXT && !p->r.unreadable)
            p->r.unreadable = key;
        write_name(p, sn_as_text(key), key->kind == SN_TEXT ? key->length : 0);
        say(p, "=");
        repr_value(&p->r, eqn->params->items[i]);
    }
    p->in.next_sub = SIZE_MAX;
    if (sn_length(eqn->tags)) {
        say(p, " tags");
        write_tree(p, HOLES_NONE, eqn->tags, 0);
    }
    say(p, eqn->overlaps ? " overlaps" : "");
    say(p, eqn->rowwise ? " rowwise" : "");
    if (p->r.unreadable != unreadable && !p->refused)
        p->refused = eqn;
    p->in.eqn = NULL;
    p->r.plain_nodes = true;
}

static void write_arguments(printer *p, const sn_value *names) {
    const code *c = p->in.c;
    p->in.holes = HOLES_ARGUMENTS;
    table taken = {0};
    for (size_t i = 0; i < (c->in_shape ? c->in_shape->length : c->arg_count); i++) {
        const sn_value *shape = sn_item(c->in_shape, i);
        sn_value *name = sn_item(names, i);
        size_t hole = shape ? (size_t)sn_as_int(shape) : i;
        bool leaf = !shape || shape->kind == SN_HOLE;
        void **slot = name ? table_slot(&taken, name) : NULL;
        p->r.out.exhausted |= name && !slot;
        say(p, i ? ", " : "");
        if (slot && !*slot && leaf && !c->inputs[hole].fixed) {
            *slot = name;
            write_definition(p, c->inputs[hole].var, name);
            continue;
        }
        if (name) {
            write_name(p, name->bytes, name->length);
            say(p, "=");
        }
        leaf ? write_hole(p, hole) : repr_value(&p->r, shape);
    }
    table_free(&taken, NULL);
    p->in.holes = HOLES_NONE;
}

static spelling declared(printer *p, const sn_value *name, const sn_value *value) {
    if (name) {
        say(p, "param ");
        write_name(p, name->bytes, name->length);
        say(p, " = ");
        repr_value(&p->r, value);
        say(p, "\n\n");
    }
    return name ? (spelling){'$', name} : (spelling){0, value};
}

static void write_program(printer *p, const sn_ir *ir) {
    const code *c = code_of(ir);
    scope outer = p->in;
    spelling *vars = p->r.out.exhausted ? NULL : mem_zeroed(c->var_count, sizeof *vars);
    if (!vars) {
        p->r.out.exhausted = true;
        return;
    }
    p->in = (scope){c, vars, .next_sub = SIZE_MAX};
    const atom *extras = outer.c ? outer.eqn->in + extras_start(outer.eqn, outer.next_sub++) : NULL;
    for (size_t i = 0; i < extra_count(c); i++) {
        const input *extra = &c->inputs[c->arg_count + i];
        vars[extra->var] =
            outer.c ? spelling_of(&outer, extras[i]) : declared(p, extra->name, ir->aux->items[i]);
    }
    say(p, "program(");
    write_arguments(p, outer.c ? NULL : c->names);
    say(p, ") {");
    p->indent++;
    for (size_t i = 0; i < c->eqn_count; i++)
        write_equation(p, &c->eqns[i]);
    new_line(p);
    say(p, "return ");
    p->in.atoms = c->outputs;
    write_tree(p, HOLES_ATOMS, c->out_shape, c->output_count);
    p->indent--;
    new_line(p);
    say(p, "}");
    mem_free(vars);
    p->in = outer;
}

static sn_value *printed(printer *p, sn_ir *ir) {
    sn_value *failure = not_a_program(ir);
    if (failure)
        return failure;
    p->r.intercept = intercept;
    p->r.plain_nodes = true;
    buffer_printf(&p->r.out, "sennit %d\n\n", TEXT_VERSION);
    write_program(p, ir);
    say(p, "\n");
    table_free(&p->hosts, NULL);
    return buffer_finish(&p->r.out);
}

sn_value *sn_ir_print(sn_ir *ir) { return printed(&(printer){0}, ir); }

/* ---- Saving ---- */

static sn_value *refusal(const printer *p) {
    const sn_value *part = p->r.unreadable;
    sn_value *failure =
        sn_fail(SN_FAULT_UNSUPPORTED, "cannot save the program: %s %s%s%s has no text form",
                part->kind == SN_NODE   ? "the class"
                : part->kind == SN_HOST ? "the host value"
                                        : "the value",
                SHOW(part->kind == SN_NODE ? sn_node_class(part) : part), p->refused ? " in " : "",
                p->refused ? p->refused->prim->name : "");
    return p->refused ? failure_at(failure, p->refused) : failure;
}

sn_value *print_for_saving(sn_ir *ir) {
    printer p = {0};
    sn_value *text = printed(&p, ir);
    if (failed(text))
        return text;
    if (p.namesake)
        return releasing(text,
                         failure_at(sn_fail(SN_FAULT_UNSUPPORTED,
                                            "cannot save the program: two of its "
                                            "primitives are named %s, and loading goes by name",
                                            p.namesake->prim->name),
                                    p.namesake));
    if (p.r.unreadable)
        return releasing(text, refusal(&p));
    return text;
}
