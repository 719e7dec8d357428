/* Reading a program's text. Its grammar, in which literal.c reads each TREE and VALUE, is:
 *
 *     text     = "sennit" VERSION { param } program
 *     param    = "param" NAME "=" VALUE [ "between" VALUE | "choices" VALUE ]
 *     program  = "program" "(" [ argument { "," argument } ] ")" "{" { equation } "return" TREE "}"
 *     argument = [ NAME "=" ] TREE
 *     equation = TREE "=" NAME TREE [ "with" NAME "=" VALUE { "," NAME "=" VALUE } ]
 *                [ "tags" VALUE ] [ "overlaps" ] [ "rowwise" ]
 *
 * A VALUE after "with" may have programs in it. Unless a comment says otherwise, what a function
 * here returns is borrowed, and is a failure if there has been a mistake. */
#include "ir/host_mark.h"
#include "ir/text/parser.h"

static sn_ir *read_program(program_parser *parser);

/* Reads a tree, with the leaves that `read_leaf` reads, into the pool. */
static sn_value *read_tree(program_parser *parser, leaf_reader read_leaf) {
    const char *place = parser->scanner.at;
    sn_value *tree = builder_take(parser->root, scan_value(&parser->scanner, read_leaf));
    if (!parser_check_build(parser, place))
        return parser->scanner.failure;
    return tree;
}

/* ---- Arguments ---- */

/* Whether a word and then "=" come next, with only spaces between them. */
static bool word_and_equals_come_next(const text_scanner *scanner) {
    const char *end = end_of_word(scanner->at);
    return end > scanner->at && end[strspn(end, " ")] == '=';
}

/* Reads the `NAME=` before an argument's tree, or returns NULL if there is none. */
static sn_value *read_argument_name(program_parser *parser) {
    text_scanner *scanner = &parser->scanner;
    const char *start = scanner->at;
    if (*start != '"' && !word_and_equals_come_next(scanner))
        return NULL;

    sn_value *name = builder_take(parser->scope->builder, scan_name(scanner, "a name"));
    if (scan_accept(scanner, "=") || scanner->failure != NULL)
        return name;

    /* That was no name in quotes, but the argument itself: a static text. */
    scan_move_to(scanner, start);
    return NULL;
}

/* Adds an input for each leaf of the arguments' trees, and returns their shape. */
static sn_value *add_arguments(program_parser *parser, const char *place, values trees) {
    sn_builder *builder = parser->scope->builder;
    sn_value *shape;
    values leaves = leaves_of(builder, tuple_of(builder, trees), &shape);
    for (size_t i = 0; i < leaves.count; i++) {
        sn_value *leaf = leaves.items[i];
        if (leaf->kind != SN_HOLE) {
            add_static(builder, leaf);
            continue;
        }
        sn_value *tracer = add_input(builder, carried_type(leaf));
        parser_define_variable(parser, place, defined_name(parser->defined_names, leaf), tracer);
    }
    return shape;
}

/* Reads the arguments between their brackets, and returns a signature without an `out_shape`. It
 * has names only if each argument has one. */
static signature read_arguments(program_parser *parser) {
    text_scanner *scanner = &parser->scanner;
    sn_builder *builder = parser->scope->builder;
    const char *start = scanner->at;
    values names = {0};
    values trees = {0};
    parser->defined_names = (values){0};

    scan_require(scanner, "(");
    for (size_t i = 0; scan_more(scanner, ")", i); i++) {
        sn_value *name = read_argument_name(parser);
        sn_value *tree = read_tree(parser, parser_read_definition);
        /* An argument that is one variable goes by that variable's name, unless it is a number. */
        if (name == NULL && tree->kind == SN_HOLE)
            name = defined_name(parser->defined_names, tree);
        if (name != NULL && name->kind == SN_TEXT)
            values_push(builder->pool, &names, name);
        values_push(builder->pool, &trees, tree);
    }

    signature arguments = {.in_shape = add_arguments(parser, start, trees)};
    if (names.count == trees.count)
        arguments.names = tuple_of(builder, names);
    return arguments;
}

/* ---- Equations ---- */

/* What stands before the "=" of an equation. */
typedef struct {
    const char *place;
    sn_value *holes; /* A tree of the holes that parser_read_definition gave. */
    sn_value *types; /* The same tree, with each hole's type. */
    values names;    /* The holes' names. A sub-program empties the parser's own list of them. */
} result_definitions;

static sn_value *type_of_result(sn_value *leaf, void *unused) {
    (void)unused;
    if (leaf->kind == SN_HOLE)
        return carried_type(leaf);
    return sn_fail(SN_FAULT_SYNTAX,
                   "expected an equation, such as %%1: text = concat(%%x, \"!\"), or \"return\"");
}

/* Whether a token may start a tree of results. The end of the text passes, and is reported as a
 * missing value. */
static bool may_start_results(const char *token) {
    return *token == '\0' || strchr("%([{", *token) != NULL || has_prefix(token, "none");
}

static result_definitions read_results(program_parser *parser) {
    result_definitions results = {.place = parser->scanner.at};
    if (!may_start_results(results.place))
        scan_expected(&parser->scanner, "an equation or \"return\"");

    parser->defined_names = (values){0};
    results.holes = read_tree(parser, parser_read_definition);
    results.names = parser->defined_names;

    sn_value *types = tree_map(results.holes, type_of_result, NULL);
    results.types = builder_take(parser->scope->builder, types);
    parser_check_build(parser, results.place);
    return results;
}

/* Gives the results' names to the tracers that their equation gave. */
static void define_results(program_parser *parser, const result_definitions *results, values holes,
                           values tracers) {
    for (size_t i = 0; i < holes.count && parser->scanner.failure == NULL; i++) {
        sn_value *name = defined_name(results->names, holes.items[i]);
        parser_define_variable(parser, results->place, name, values_get(tracers, i));
    }
}

static void fail_for_unknown_primitive(text_scanner *scanner, const char *place,
                                       const sn_value *name) {
    if (!has_prefix(name->bytes, HOST_MARK)) {
        scan_fail(scanner, place, "there is no primitive %s", SHOW(name));
        return;
    }
    if (has_prefix(name->bytes, HOST_MARK "validate ")) {
        scan_fail(scanner, place,
                  "this program needs Python for its validators (%s); there, give its schema to "
                  "sennit.register_schema or define its tool, and then call sennit.load",
                  name->bytes + strlen(HOST_MARK));
        return;
    }
    scan_fail(scanner, place,
              "this program needs the tool or host primitive %s; define it in Python, and there "
              "call sennit.run(sennit.load(path), rows)",
              name->bytes + strlen(HOST_MARK));
}

/* Reads the name of a primitive, and returns the primitive, or NULL after a mistake. */
static sn_prim *read_primitive(program_parser *parser) {
    const char *place = parser->scanner.at;
    sn_value *name = scan_name(&parser->scanner, "the name of a primitive");
    sn_prim *prim = NULL;
    if (!failed(name)) {
        prim = parser->find(name->bytes);
        if (prim == NULL)
            fail_for_unknown_primitive(&parser->scanner, place, name);
    }
    release(name);
    return prim;
}

/* The leaf_reader for an equation's params. */
static sn_value *read_sub_program(text_scanner *scanner) {
    if (!has_prefix(scanner->at, "program"))
        return NULL;
    return retain(read_program(parser_of(scanner)));
}

/* Reads the "with" part of an equation, if it has one, and returns a record. */
static sn_value *read_equation_params(program_parser *parser) {
    text_scanner *scanner = &parser->scanner;
    if (!scan_accept(scanner, "with"))
        return empty_record();

    key_list keys = {.list = empty_list()};
    sn_value *items = empty_list();
    do {
        const char *place = scanner->at;
        key_list_add(scanner, &keys, place, scan_name(scanner, "the name of a parameter"));
        scan_require(scanner, "=");
        items = list_append(items, scan_value(scanner, read_sub_program));
    } while (scan_accept(scanner, ","));
    return builder_take(parser->root, key_list_to_record(&keys, items));
}

/* Returns the number of the line that the scanner is on. */
static int current_line(program_parser *parser) {
    for (; parser->counted_up_to < parser->scanner.at; parser->counted_up_to++) {
        if (*parser->counted_up_to == '\n')
            parser->line++;
    }
    return parser->line;
}

static void read_equation(program_parser *parser) {
    text_scanner *scanner = &parser->scanner;
    sn_builder *builder = parser->scope->builder;
    int line = current_line(parser);
    result_definitions results = read_results(parser);
    scan_require(scanner, "=");

    const char *primitive_place = scanner->at;
    sn_eqn like = {.prim = read_primitive(parser)};
    sn_value *operands = read_tree(parser, parser_read_use);
    like.params = read_equation_params(parser);
    sn_value *tags = NULL;
    if (scan_accept(scanner, "tags"))
        tags = read_tree(parser, NULL);
    like.overlaps = scan_accept(scanner, "overlaps");
    like.rowwise = scan_accept(scanner, "rowwise");
    if (!parser_check_build(parser, primitive_place))
        return;

    sn_builder_locate(builder, parser->origin, line, tags);
    values tracers = emit_checked(builder, &like, operands, results.types);
    values holes = leaves_of(builder, results.holes, NULL);
    if (parser_check_build(parser, primitive_place))
        define_results(parser, &results, holes, tracers);
}

/* ---- Programs ---- */

/* Reads a program from its first word to its last bracket, in a scope that is open. */
static sn_ir *read_program_in_scope(program_parser *parser) {
    text_scanner *scanner = &parser->scanner;
    sn_builder *builder = parser->scope->builder;
    const char *start = scanner->at;
    scan_require(scanner, "program");
    signature trees = read_arguments(parser);

    scan_require(scanner, "{");
    while (scanner->failure == NULL && !scan_accept(scanner, "return"))
        read_equation(parser);
    sn_value *result = read_tree(parser, parser_read_use);
    values leaves = leaves_of(builder, result, &trees.out_shape);
    values outputs = builder_unwrap_constants(builder, leaves);
    scan_require(scanner, "}");
    if (scanner->failure != NULL)
        return scanner->failure;

    sn_ir *ir = builder_end(builder, trees, outputs);
    if (!parser_check_build(parser, start))
        return scanner->failure;
    return ir;
}

/* Reads the whole program, or a sub-program, in a scope of its own. */
static sn_ir *read_program(program_parser *parser) {
    parse_scope scope = {.outer = parser->scope, .builder = parser->root};
    if (scope.outer != NULL) {
        scope.builder = builder_child(scope.outer->builder);
        scope.nesting = scope.outer->nesting + 1;
    }
    if (scope.nesting > SN_MAX_NESTING)
        scan_fail(&parser->scanner, parser->scanner.at, "programs may be nested at most %d deep",
                  SN_MAX_NESTING);

    parser->scope = &scope;
    sn_ir *ir = read_program_in_scope(parser);
    parser->scope = scope.outer;
    table_free(&scope.variables, NULL);
    return ir;
}

/* ---- The whole text ---- */

static void read_version(text_scanner *scanner) {
    if (!scan_accept(scanner, "sennit"))
        scan_expected(scanner, "\"sennit 1\", which starts a saved program (in Python, "
                               "sennit.trace(f)(example).save(path) writes one)");

    const char *place = scanner->at;
    sn_value *version = scan_number(scanner);
    if (version->kind != SN_INT || version->integer != TEXT_VERSION) {
        const char *advice = "";
        if (sn_as_int(version) > TEXT_VERSION)
            advice = "; upgrade sennit";
        scan_fail(scanner, place,
                  "this program has format version %s, and this sennit reads version %d%s",
                  SHOW(version), TEXT_VERSION, advice);
    }
    release(version);
}

/* Reads a param's range into the pool, or returns NULL if none comes next. */
static sn_value *read_range(program_parser *parser) {
    static const char *const kinds[] = {"between", "choices"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!scan_accept(&parser->scanner, kinds[i]))
            continue;
        sn_value *allowed = read_tree(parser, NULL);
        return builder_take(parser->root, sn_build("{s:v}", kinds[i], allowed));
    }
    return NULL;
}

static void read_program_params(program_parser *parser) {
    text_scanner *scanner = &parser->scanner;
    while (scan_accept(scanner, "param")) {
        const char *place = scanner->at;
        sn_value *name = builder_take(parser->root, scan_name(scanner, "the name of a param"));
        scan_require(scanner, "=");
        sn_value *value = read_tree(parser, NULL);
        sn_value *range = read_range(parser);
        parser_define_param(parser, place, name, value, range);
    }
}

/* Frees a parser. The caller gets the first mistake if there was one, and else a share of `ir`. */
static sn_ir *finish_parser(program_parser *parser, sn_ir *ir) {
    sn_ir *outcome = builder_free(parser->root, ir);
    if (parser->scanner.failure != NULL && outcome != out_of_memory())
        replace_value(&outcome, retain(parser->scanner.failure));

    release(parser->origin);
    table_free(&parser->params, NULL);
    scan_free(&parser->scanner);
    return outcome;
}

sn_ir *parse_program(const char *text, size_t size, const char *origin, primitive_finder find) {
    program_parser parser = {.find = find, .root = sn_builder_new(), .line = 1};
    if (parser.root == NULL)
        return out_of_memory();
    scan_start(&parser.scanner, text, size, origin);
    parser.counted_up_to = parser.scanner.text.bytes;
    /* If the origin is not UTF-8 this is a failure, and then the equations go without a source. */
    parser.origin = sn_string(origin);

    read_version(&parser.scanner);
    read_program_params(&parser);
    sn_ir *ir = read_program(&parser);
    if (*parser.scanner.at != '\0')
        scan_expected(&parser.scanner, "the end of the text");
    return finish_parser(&parser, ir);
}
