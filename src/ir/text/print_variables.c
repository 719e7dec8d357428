/* Writing the definitions and the uses of variables, and the trees that they stand in. */
#include "base/decimal.h"
#include "ir/text/printer.h"

/* Writes a constant that is one operand, one output or one static leaf. */
static void write_constant(program_printer *printer, const sn_value *constant) {
    /* A container or none would be read as more of the tree around it, unless the primitive's
     * `shape` rule says where that tree ends. */
    const sn_eqn *eqn = printer->scope.eqn;
    bool has_shape_rule = eqn != NULL && eqn->prim->shape != NULL;
    if (!has_shape_rule && (is_container(constant) || constant->kind == SN_NONE))
        writer_string(&printer->writer, "const ");

    hole_meaning outer_holes = printer->scope.holes;
    printer->scope.holes = HOLES_ARE_VALUES;
    repr_value(&printer->writer.repr, constant);
    printer->scope.holes = outer_holes;
}

static void write_spelling(program_printer *printer, spelling spelled) {
    /* Once memory has run out, a definition may have been passed over. */
    line_writer *writer = &printer->writer;
    if (writer->repr.out.exhausted)
        return;

    switch (spelled.form) {
    case SPELLED_AS_CONSTANT:
        write_constant(printer, spelled.value);
        break;
    case SPELLED_AS_NUMBER:
        writer_string(writer, "%");
        buffer_int(&writer->repr.out, (int64_t)spelled.number);
        break;
    case SPELLED_AS_NAME:
        writer_string(writer, "%");
        writer_name(writer, spelled.value->bytes, spelled.value->length);
        break;
    case SPELLED_AS_PARAM:
        writer_string(writer, "$");
        writer_name(writer, spelled.value->bytes, spelled.value->length);
        break;
    }
}

spelling spelling_of_atom(const print_scope *scope, atom spelled) {
    if (!atom_is_constant(spelled))
        return scope->spellings[spelled];
    return (spelling){.form = SPELLED_AS_CONSTANT, .value = atom_constant(scope->code, spelled)};
}

void printer_write_definition(program_printer *printer, uint32_t variable, const sn_value *name) {
    spelling spelled = {.form = SPELLED_AS_NAME, .value = name};
    if (name == NULL) {
        printer->last_number++;
        spelled = (spelling){.form = SPELLED_AS_NUMBER, .number = printer->last_number};
    }
    printer->scope.spellings[variable] = spelled;

    write_spelling(printer, spelled);
    writer_string(&printer->writer, ": ");
    repr_type(&printer->writer.repr, printer->scope.code->types[variable]);
}

/* A static leaf is written as its value, here and wherever it is used. */
static void write_argument_leaf(program_printer *printer, const program_input *leaf) {
    if (leaf->fixed == NULL) {
        printer_write_definition(printer, leaf->var, NULL);
        return;
    }
    spelling spelled = {.form = SPELLED_AS_CONSTANT, .value = leaf->fixed};
    printer->scope.spellings[leaf->var] = spelled;
    write_spelling(printer, spelled);
}

void printer_write_hole(program_printer *printer, size_t hole) {
    const print_scope *scope = &printer->scope;
    if (scope->holes == HOLES_ARE_ATOMS)
        write_spelling(printer, spelling_of_atom(scope, scope->atoms[hole]));
    else if (scope->holes == HOLES_ARE_ARGUMENTS)
        write_argument_leaf(printer, &scope->code->inputs[hole]);
    else
        printer_write_definition(printer, scope->eqn->out + (uint32_t)hole, NULL);
}

/* ---- Trees ---- */

/* Writes the bracket that closes a tuple of `count` items. */
static void close_tuple(program_printer *printer, size_t count) {
    bool is_like_call = printer->scope.eqn != NULL && printer->scope.holes != HOLES_ARE_RESULTS;
    if (count == 1 && !is_like_call)
        writer_string(&printer->writer, ",");
    writer_string(&printer->writer, ")");
}

static void write_flat_tuple(program_printer *printer, size_t count) {
    writer_string(&printer->writer, "(");
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            writer_string(&printer->writer, ", ");
        printer_write_hole(printer, i);
    }
    close_tuple(printer, count);
}

static void write_tuple_of_one(program_printer *printer, const sn_value *item) {
    writer_string(&printer->writer, "(");
    repr_value(&printer->writer.repr, item);
    close_tuple(printer, 1);
}

void printer_write_tree(program_printer *printer, hole_meaning holes, const sn_value *shape,
                        size_t count) {
    printer->scope.holes = holes;
    if (shape == NULL)
        write_flat_tuple(printer, count);
    else if (shape->kind == SN_TUPLE && shape->length == 1)
        write_tuple_of_one(printer, shape->items[0]);
    else
        repr_value(&printer->writer.repr, shape);
    printer->scope.holes = HOLES_ARE_VALUES;
}
