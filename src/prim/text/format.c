/* format ((args), (named args)[, template]) {template, keys}: Python's str.format.
 *
 * A template is parsed into a list of pieces: texts, and for each field a tuple of its argument
 * (a tree of operands' holes), its path (text), its conversion and the pieces of its spec. */
#include "base/unicode.h"
#include "prim/prim.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
    const sn_eqn *eqn;
    size_t automatic;
    bool manual;
    bool *used; /* by argument; may be NULL */
} parsing;

static size_t argument_count(const sn_eqn *eqn) {
    return eqn->in_shape->items[0]->length + eqn->in_shape->items[1]->length;
}

static sn_value *mistake(const char *what) {
    return sn_fail(SN_FAULT_VALUE, "the template %s", what);
}

static sn_value *find_argument(parsing *p, const char *name, size_t size) {
    const sn_value *args = p->eqn->in_shape->items[0], *keys = sn_field(p->eqn->params, "keys");
    size_t index = 0;
    if (strspn(name, "0123456789") >= size) {
        p->manual |= size > 0;
        index = size ? strtoul(name, NULL, 10) : p->automatic++;
        if (p->manual && p->automatic)
            return mistake("mixes {} with numbered fields");
        if (index >= args->length)
            return sn_fail(SN_FAULT_INDEX, "the template asks for argument %zu, but has %zu", index,
                           args->length);
    } else {
        sn_value key = {.kind = SN_TEXT, .bytes = (char *)name, .length = size};
        while (index < sn_length(keys) && !sn_equal(keys->items[index], &key))
            index++;
        if (index == sn_length(keys))
            return sn_fail(
                SN_FAULT_KEY,
                "the template asks for %s, which is not given; for a brace itself, write two",
                SHOW(&key));
        index += args->length;
    }
    if (p->used)
        p->used[index] = true;
    return retain(index < args->length ? args->items[index]
                                       : p->eqn->in_shape->items[1]->items[index - args->length]);
}

static sn_value *parse_pieces(parsing *p, const char *at, const char *end, bool nested);

/* Parses the field that starts at `*at`, after its brace, and moves past it. */
static sn_value *parse_field(parsing *p, const char **at, const char *end, bool nested) {
    const char *name = *at, *c = name, *path = NULL;
    for (bool in_key = false; c < end && (in_key || !*c || !strchr("!:{}", *c)); c++) {
        path = path || (*c != '.' && *c != '[') ? path : c;
        in_key = *c == '[' || (in_key && *c != ']');
    }
    const char *path_end = c;
    char conversion = c + 1 < end && *c == '!' ? (c += 2)[-1] : '\0';
    const char *spec = c < end && *c == ':' ? ++c : NULL;
    for (size_t depth = 0; spec && c < end && (*c != '}' || depth); c++)
        depth += *c == '{' ? 1 : *c == '}' ? -1 : 0;
    if (c >= end || *c != '}')
        return mistake("has a { that nothing closes; for a brace itself, write two");
    if (conversion && !strchr("rsa", conversion))
        return mistake("has a conversion other than !r, !s and !a");
    *at = c + 1;
    path = path ? path : path_end;
    sn_value *argument = find_argument(p, name, (size_t)(path - name));
    if (spec && nested && memchr(spec, '{', (size_t)(c - spec)))
        return releasing(argument, mistake("nests fields too deeply"));
    return sn_build("(ooio)", argument, text_trusted(path, (size_t)(path_end - path)),
                    (int64_t)conversion, spec ? parse_pieces(p, spec, c, true) : empty_list());
}

static sn_value *parse_pieces(parsing *p, const char *at, const char *end, bool nested) {
    sn_value *pieces = empty_list();
    buffer literal = {0};
    while (at < end && !failed(pieces)) {
        char c = *at++;
        if ((c != '{' && c != '}') || (at < end && *at == c && at++)) {
            buffer_char(&literal, c);
            continue;
        }
        if (literal.size || literal.exhausted)
            pieces = list_append(pieces, buffer_finish(&literal));
        literal = (buffer){0};
        pieces =
            list_append(pieces, c == '{' ? parse_field(p, &at, end, nested)
                                         : mistake("has a lone }; for a brace itself, write two"));
    }
    return literal.size || literal.exhausted ? list_append(pieces, buffer_finish(&literal))
                                             : pieces;
}

/* A template that can change must use each argument, so that no new one loses the row's data. */
static sn_value *parse_template(const sn_eqn *eqn, const sn_value *template, bool uses_all) {
    if (template->kind != SN_TEXT)
        return sn_fail(SN_FAULT_TYPE, "the template must be text, not %s", SHOW(template));
    parsing p = {eqn, .used = uses_all ? mem_zeroed(argument_count(eqn), 1) : NULL};
    sn_value *pieces =
        uses_all && !p.used
            ? out_of_memory()
            : parse_pieces(&p, template->bytes, template->bytes + template->length, false);
    for (size_t i = 0, args = eqn->in_shape->items[0]->length;
         uses_all && !failed(pieces) && i < argument_count(eqn); i++)
        if (!p.used[i])
            pieces = releasing(
                pieces,
                i < args ? sn_fail(SN_FAULT_VALUE, "the template lacks the placeholder {%zu}", i)
                         : sn_fail(SN_FAULT_VALUE, "the template lacks the placeholder {%s}",
                                   sn_as_text(sn_item(sn_field(eqn->params, "keys"), i - args))));
    mem_free(p.used);
    return pieces;
}

/* Most templates only paste texts together. Such a one is prepared as one block of bytes, which
 * is quick to go through, and keeps its pieces in `aux`. The block is a series of these, each
 * followed by its literal, padded to their alignment. */
typedef struct {
    uint32_t literal_size;
    int32_t operand; /* what follows the literal; -1 at the end */
} paste;

static size_t padded(size_t size) {
    return (size + sizeof(paste) - 1) / sizeof(paste) * sizeof(paste);
}
static const paste *next_paste(const paste *p) {
    return p + 1 + padded(p->literal_size) / sizeof(paste);
}

static void add_paste(buffer *b, const sn_value *literal, int64_t operand) {
    buffer_add(b, &(paste){(uint32_t)sn_length(literal), (int32_t)operand}, sizeof(paste));
    buffer_add(b, sn_as_text(literal), sn_length(literal));
    buffer_add(b, &(paste){0}, padded(sn_length(literal)) - sn_length(literal));
}

/* Takes `pieces`. */
static sn_value *as_pastes(sn_value *pieces) {
    buffer b = {0};
    const sn_value *literal = NULL;
    bool plain = !failed(pieces);
    for (size_t i = 0; plain && i < pieces->length; i++) {
        sn_value *piece = pieces->items[i], *const *field = piece->items;
        plain = piece->kind == SN_TEXT ? piece->length < UINT32_MAX
                                       : field[0]->kind == SN_HOLE && !field[1]->length &&
                                             !field[2]->integer && !field[3]->length;
        if (plain && piece->kind != SN_TEXT)
            add_paste(&b, literal, field[0]->integer);
        literal = piece->kind == SN_TEXT ? piece : NULL;
    }
    add_paste(&b, literal, -1);
    sn_value *block = buffer_finish(&b);
    if (!plain || failed(block))
        return releasing(block, pieces);
    block->kind = SN_BYTES;
    block->aux = pieces;
    return block;
}

static bool has_template_operand(const sn_eqn *eqn) { return eqn->in_shape->length == 3; }

static sn_value *format_prepare(const sn_eqn *eqn) {
    const sn_value *shape = eqn->in_shape, *keys = sn_field(eqn->params, "keys"),
                   *template = sn_field(eqn->params, "template");
    if (!shape || shape->kind != SN_TUPLE || shape->length != (template ? 2 : 3) ||
        shape->items[0]->kind != SN_TUPLE || shape->items[1]->kind != SN_TUPLE ||
        (keys && !is_container(keys)) || shape->items[1]->length != sn_length(keys) ||
        (!template && shape->items[2]->kind != SN_HOLE))
        return sn_fail(SN_FAULT_TYPE,
                       "expected ((arguments), (one for each of keys)) and a template");
    return template ? as_pastes(parse_template(eqn, template, false)) : sn_none();
}

static sn_value *format_type(const sn_eqn *eqn, sn_value *const *in) {
    if (!has_template_operand(eqn))
        return TYPE_TEXT;
    sn_value *template = in[eqn->own_count - 1],
             *known = template->kind == SN_TRACER ? param_default(template) : template;
    sn_value *verdict = known && !is_zero(known) ? parse_template(eqn, known, true)
                                                 : wrong_type(in, eqn->own_count - 1, TYPE_TEXT);
    return failed(verdict) ? verdict : releasing(verdict, TYPE_TEXT);
}

/* ---- Filling in ---- */

static sn_value *step_into(sn_value *value, const char *name, size_t size, bool attribute) {
    sn_value key = {.kind = SN_TEXT, .bytes = (char *)name, .length = size};
    if (!attribute && size && strspn(name, "0123456789") >= size)
        key = (sn_value){.kind = SN_INT, .integer = strtol(name, NULL, 10)};
    size_t index = key.kind == SN_INT ? (size_t)key.integer : SIZE_MAX;
    if (value->kind == SN_TEXT && index < character_count(value->bytes, value->length)) {
        const char *start = value->bytes + character_offset(value->bytes, value->length, index);
        return text_trusted(start, character_offset(start, value->length, 1));
    }
    if (value->kind == SN_ARRAY && type_rank(value->aux) && index < type_dim(value->aux, 0))
        return array_row(value, index);
    sn_value *item = sn_lookup(value, &key);
    item = item || value->kind == SN_RECORD ? item : sn_item(value, index);
    return item ? retain(item)
                : sn_fail(key.kind == SN_INT ? SN_FAULT_INDEX : SN_FAULT_KEY, "%s has no item %s",
                          SHOW(value), SHOW(&key));
}

/* Takes `value`. Gives NULL or a failure. */
static sn_value *write_field(buffer *b, sn_value *value, const char *path, char conversion,
                             const char *spec) {
    while (*path && !failed(value) && !is_zero(value) && value->kind != SN_HOST) {
        bool attribute = *path++ == '.';
        size_t size = strcspn(path, attribute ? ".[" : "]");
        value = releasing(value, step_into(value, path, size, attribute));
        path += size + (!attribute && path[size]);
    }
    if (*path && value->kind == SN_HOST && class_of(value)->format) {
        value = releasing(value, class_of(value)->format(value->object, path, conversion, spec));
        conversion = '\0';
        spec = "";
    }
    return failed(value) ? value : releasing(value, buffer_formatted(b, value, conversion, spec));
}

static bool is_tangent(const sn_eqn *eqn) { return type_is_open(eqn->code->types[eqn->out]); }

static sn_value *write_pieces(buffer *b, const sn_eqn *eqn, const sn_value *pieces,
                              sn_value *const *in) {
    sn_value *failure = NULL;
    for (size_t i = 0; !failure && i < pieces->length; i++) {
        sn_value *const *field = pieces->items[i]->items;
        if (pieces->items[i]->kind == SN_TEXT) {
            buffer_add(b, pieces->items[i]->bytes, pieces->items[i]->length);
            continue;
        }
        buffer spec = {0};
        sn_value *argument = shape_fill(field[0], in);
        if (!(failure = write_pieces(&spec, eqn, field[3], in)))
            failure = write_field(b, retain(argument), field[1]->bytes, (char)field[2]->integer,
                                  spec.bytes ? spec.bytes : "");
        if (failure && !ends_run(failure) &&
            is_tangent(eqn)) { /* a note does not suit a number's format */
            buffer_feedback(b, argument);
            failure = releasing(failure, NULL);
        }
        b->exhausted |= spec.exhausted;
        buffer_free(&spec);
        release(argument);
    }
    return failure;
}

static sn_value *filled(const sn_eqn *eqn, const sn_value *pieces, sn_value *const *in) {
    buffer b = {0};
    sn_value *failure = write_pieces(&b, eqn, pieces, in), *text = buffer_finish(&b);
    return failure ? releasing(text, failure) : text;
}

/* NULL unless each operand that it pastes is text. */
static sn_value *pasted(const paste *first, sn_value *const *in) {
    size_t size = 0;
    const paste *p = first;
    for (; p->operand >= 0; p = next_paste(p)) {
        if (in[p->operand]->kind != SN_TEXT)
            return NULL;
        size += p->literal_size + in[p->operand]->length;
    }
    sn_value *result = text_new(size + p->literal_size);
    if (!result)
        return out_of_memory();
    char *end = result->bytes;
    for (p = first; p->operand >= 0; p = next_paste(p))
        end = mempcpy(mempcpy(end, p + 1, p->literal_size), in[p->operand]->bytes,
                      in[p->operand]->length);
    memcpy(end, p + 1, p->literal_size);
    return result;
}

static sn_value *format_eval(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *prepared = eqn->prepared;
    sn_value *text =
        prepared->kind == SN_BYTES && eqn->own_count ? pasted(prepared->object, in) : NULL;
    if (text)
        return text;
    size_t zeros = 0, count = eqn->own_count - has_template_operand(eqn);
    while (zeros < count && is_zero(in[zeros]))
        zeros++;
    if (zeros == count && is_tangent(eqn))
        return sn_zero(TYPE_TEXT);
    if (!has_template_operand(eqn))
        return filled(eqn, prepared->kind == SN_BYTES ? prepared->aux : prepared, in);
    sn_value *pieces = parse_template(eqn, in[count], true);
    return failed(pieces) ? pieces : releasing(pieces, filled(eqn, pieces, in));
}

static void format_push(derivation *d) {
    primal(d);
    values in = values_concat(d->b->pool, d->given, (values){0}), terms = {0};
    if (has_template_operand(d->eqn)) {
        values_push(d->b->pool, &terms, values_get(d->given, in.count - 1));
        values_set(in, in.count - 1, values_get(d->in, in.count - 1));
    }
    values_push(d->b->pool, &terms,
                values_get(emit_as(d->b, d->eqn, in, type_feedback(TYPE_TEXT)), 0));
    values_set(d->derived, 0, emit_join(d->b, terms, TYPE_TEXT, false));
}

sn_prim format_prim = {"format",
                       .prepare = format_prepare,
                       .type = format_type,
                       .eval = format_eval,
                       .push = format_push,
                       .pull = pull_each};
