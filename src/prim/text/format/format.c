/* format ((arguments), (named arguments)[, template]) {template, keys}: Python's str.format.
 *
 * A fixed template is the param `template`, which is parsed once. One that can change, such as a
 * param of the program, is the last operand, and each run parses it. `keys` has the names of the
 * named arguments. An argument may be a tree, and then each of its leaves is an operand. */
#include "prim/prim.h"
#include "prim/text/format/field.h"
#include "prim/text/format/paste.h"
#include "prim/text/format/template.h"

/* The items of the tuple that holds the operands. */
enum { POSITIONAL, NAMED, TEMPLATE };

static bool has_template_operand(const sn_eqn *eqn) { return eqn->in_shape->length > TEMPLATE; }

/* Returns how many operands are leaves of arguments. A template operand has the next position. */
static size_t argument_leaf_count(const sn_eqn *eqn) {
    if (has_template_operand(eqn))
        return eqn->own_count - 1;
    return eqn->own_count;
}

static template_arguments arguments_of(const sn_eqn *eqn) {
    return (template_arguments){
        .positional = eqn->in_shape->items[POSITIONAL],
        .named = eqn->in_shape->items[NAMED],
        .keys = sn_field(eqn->params, "keys"),
    };
}

/* ---- Checking ---- */

static bool has_valid_operand_tree(const sn_eqn *eqn, bool template_is_param) {
    const sn_value *shape = eqn->in_shape;
    size_t length = template_is_param ? TEMPLATE : TEMPLATE + 1;
    if (shape == NULL || shape->kind != SN_TUPLE || shape->length != length)
        return false;
    if (!template_is_param && shape->items[TEMPLATE]->kind != SN_HOLE)
        return false;

    template_arguments arguments = arguments_of(eqn);
    if (arguments.positional->kind != SN_TUPLE || arguments.named->kind != SN_TUPLE)
        return false;
    if (arguments.keys != NULL && !is_container(arguments.keys))
        return false;
    return arguments.named->length == item_count(arguments.keys);
}

/* Gives a paste block or a list of pieces for a fixed template, and none for an operand. */
static sn_value *format_prepare(const sn_eqn *eqn) {
    const sn_value *template = sn_field(eqn->params, "template");
    if (!has_valid_operand_tree(eqn, template != NULL))
        return sn_fail(SN_FAULT_TYPE,
                       "expected ((arguments), (one for each of keys)) and a template");
    if (template == NULL)
        return sn_none();

    sn_value *pieces = parse_template(template, arguments_of(eqn));
    if (failed(pieces))
        return pieces;
    return paste_block_of(pieces);
}

/* Returns NULL if the template operand may be right, and else a failure. A constant and a param's
 * default are parsed at once, so that a mistake shows while tracing. */
static sn_value *wrong_template_operand(const sn_eqn *eqn, sn_value *const *in) {
    size_t position = argument_leaf_count(eqn);
    const sn_value *known = in[position];
    if (known->kind == SN_TRACER)
        known = param_default(known);
    if (known == NULL || is_zero(known))
        return wrong_type(in, position, TYPE_TEXT);

    sn_value *pieces = parse_template_using_all(known, arguments_of(eqn));
    if (failed(pieces))
        return pieces;
    release(pieces);
    return NULL;
}

static sn_value *format_type(const sn_eqn *eqn, sn_value *const *in) {
    if (!has_template_operand(eqn))
        return TYPE_TEXT;
    sn_value *failure = wrong_template_operand(eqn, in);
    if (failure != NULL)
        return failure;
    return TYPE_TEXT;
}

/* ---- Filling in. Each `write_` returns NULL or a failure. ---- */

static sn_value *write_pieces(buffer *out, const sn_eqn *eqn, sn_value *const *in,
                              const sn_value *pieces);

/* Fills in the field's spec, and then writes `argument` as the field says. */
static sn_value *write_argument(buffer *out, const sn_eqn *eqn, sn_value *const *in,
                                template_field field, sn_value *argument) {
    buffer spec = {0};
    sn_value *failure = write_pieces(&spec, eqn, in, field.spec);
    if (failure == NULL)
        failure = buffer_field(out, argument, field.path->bytes, field.conversion,
                               buffer_contents(&spec));
    if (spec.exhausted)
        out->exhausted = true;
    buffer_free(&spec);
    return failure;
}

static sn_value *write_field(buffer *out, const sn_eqn *eqn, sn_value *const *in,
                             template_field field) {
    sn_value *argument = shape_fill(field.argument, in);
    sn_value *failure = write_argument(out, eqn, in, field, argument);
    if (failure != NULL && !ends_run(failure) && works_on_feedback(eqn)) {
        /* A tangent may be a note, which does not suit a number's format. It goes in as it is. */
        buffer_feedback(out, argument);
        replace_value(&failure, NULL);
    }
    release(argument);
    return failure;
}

static sn_value *write_pieces(buffer *out, const sn_eqn *eqn, sn_value *const *in,
                              const sn_value *pieces) {
    for (size_t i = 0; i < pieces->length; i++) {
        sn_value *piece = pieces->items[i];
        if (is_literal_piece(piece)) {
            buffer_add(out, piece->bytes, piece->length);
            continue;
        }
        sn_value *failure = write_field(out, eqn, in, template_field_of(piece));
        if (failure != NULL)
            return failure;
    }
    return NULL;
}

static sn_value *fill_pieces(const sn_eqn *eqn, sn_value *const *in, const sn_value *pieces) {
    buffer text = {0};
    sn_value *failure = write_pieces(&text, eqn, in, pieces);
    if (failure != NULL) {
        buffer_free(&text);
        return failure;
    }
    return buffer_finish(&text);
}

static sn_value *fill_template_operand(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *template = in[argument_leaf_count(eqn)];
    sn_value *pieces = parse_template_using_all(template, arguments_of(eqn));
    if (failed(pieces))
        return pieces;
    sn_value *text = fill_pieces(eqn, in, pieces);
    release(pieces);
    return text;
}

/* Returns the pieces of a fixed template. */
static const sn_value *fixed_pieces(const sn_eqn *eqn) {
    if (is_paste_block(eqn->prepared))
        return kept_parts(eqn->prepared);
    return eqn->prepared;
}

static bool all_arguments_are_zero(const sn_eqn *eqn, sn_value *const *in) {
    for (size_t i = 0; i < argument_leaf_count(eqn); i++) {
        if (!is_zero(in[i]))
            return false;
    }
    return true;
}

static sn_value *fill_template(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *prepared = eqn->prepared;
    if (is_paste_block(prepared) && eqn->own_count > 0) {
        sn_value *text = paste_operands(prepared, in);
        if (text != NULL)
            return text;
    }

    /* If no argument changes, neither does the text. */
    if (all_arguments_are_zero(eqn, in) && works_on_feedback(eqn))
        return sn_zero(TYPE_TEXT);
    if (has_template_operand(eqn))
        return fill_template_operand(eqn, in);
    return fill_pieces(eqn, in, fixed_pieces(eqn));
}

/* Whether the template only adds to a text that nothing else holds. */
static bool continues_first_operand(const sn_eqn *eqn, const sn_value *first) {
    if (!is_unshared(first))
        return false;
    return !has_template_operand(eqn) && starts_with_first_operand(fixed_pieces(eqn));
}

/* Takes the first operand, and returns it with the rest of the template at its end. */
static sn_value *append_to_first_operand(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *pieces = fixed_pieces(eqn);
    sn_value others = {.kind = SN_LIST, .items = pieces->items + 1, .length = pieces->length - 1};
    sn_value *rest = fill_pieces(eqn, in, &others);
    if (failed(rest)) {
        release(in[0]);
        return rest;
    }
    sn_value *text = text_append(in[0], &rest, 1);
    release(rest);
    return text;
}

/* It owns a long text in first place, so that a loop that adds to a text takes linear time. */
static sn_value *format_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (eqn->in_count == 0 || !is_long_text(in[0]))
        return fill_template(eqn, in);
    if (continues_first_operand(eqn, in[0]))
        return append_to_first_operand(eqn, in);

    sn_value *text = fill_template(eqn, in);
    release(in[0]);
    return text;
}

static void format_column(const column_step *step) {
    if (is_paste_block(step->eqn->prepared))
        paste_operand_columns(step->eqn->prepared, step);
    else
        eval_each_row(step);
}

/* ---- Derivatives ---- */

/* The tangent is the template filled in with the arguments' tangents. If the template is an
 * operand, its own tangent comes before that. */
static void format_push(derivation *rule) {
    primal(rule);
    value_pool *pool = rule->builder->pool;
    values operands = values_concat(pool, rule->given, (values){0});
    values terms = {0};
    if (has_template_operand(rule->eqn)) {
        size_t template = operands.count - 1;
        values_push(pool, &terms, values_get(rule->given, template));
        values_set(operands, template, values_get(rule->in, template));
    }

    values filled = emit_as(rule->builder, rule->eqn, operands, type_feedback(TYPE_TEXT));
    values_push(pool, &terms, values_get(filled, 0));
    values_set(rule->derived, 0, emit_join(rule->builder, terms, TYPE_TEXT, false));
}

sn_prim format_prim = {
    .name = "format",
    .prepare = format_prepare,
    .type = format_type,
    .eval = format_eval,
    .eval_column = format_column,
    .takes_long_text = true,
    .push = format_push,
    .pull = pull_each,
};
