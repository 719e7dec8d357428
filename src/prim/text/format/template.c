/* The parser of templates. A field is {name path !conversion :spec}, and each part is optional. */
#include "prim/text/format/template.h"
#include "prim/text/text.h"
#include <stdlib.h>
#include <string.h>

/* The items of the tuple that holds a field among the pieces. */
enum { FIELD_ARGUMENT, FIELD_PATH, FIELD_CONVERSION, FIELD_SPEC };

template_field template_field_of(sn_value *piece) {
    static const sn_value no_path = {.kind = SN_TEXT, .bytes = ""};
    if (is_plain_field(piece))
        return (template_field){.argument = piece, .path = &no_path, .spec = empty_list()};
    return (template_field){
        .argument = piece->items[FIELD_ARGUMENT],
        .path = piece->items[FIELD_PATH],
        .conversion = (char)piece->items[FIELD_CONVERSION]->integer,
        .spec = piece->items[FIELD_SPEC],
    };
}

bool are_digits(const char *string, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (string[i] < '0' || string[i] > '9')
            return false;
    }
    return true;
}

typedef struct {
    template_arguments arguments;
    size_t automatic_count; /* How many fields so far had no name, as {} has none. */
    size_t next_named;      /* The named argument after the latest that a field named. */
    bool has_numbered;      /* Whether any had a number, as {0} has. */
    bool *used; /* A flag for each positional argument and then each named one. It may be NULL. */
} template_parser;

/* The bytes of the template from `start` up to `end`. */
typedef struct {
    const char *start;
    const char *end;
} byte_range;

static size_t range_size(byte_range range) { return (size_t)(range.end - range.start); }

static sn_value *template_mistake(const char *what) {
    return sn_fail(SN_FAULT_VALUE, "the template %s", what);
}

/* ---- The argument that a field names ---- */

static sn_value *find_positional(template_parser *parser, byte_range digits) {
    size_t index;
    if (range_size(digits) == 0) {
        index = parser->automatic_count;
        parser->automatic_count++;
    } else {
        index = strtoul(digits.start, NULL, 10);
        parser->has_numbered = true;
    }
    if (parser->has_numbered && parser->automatic_count > 0)
        return template_mistake("mixes {} with numbered fields");

    const sn_value *positional = parser->arguments.positional;
    if (index >= positional->length)
        return sn_fail(SN_FAULT_INDEX, "the template asks for argument %zu, but has %zu", index,
                       positional->length);
    if (parser->used != NULL)
        parser->used[index] = true;
    return retain(positional->items[index]);
}

static sn_value *find_named(template_parser *parser, byte_range name) {
    template_arguments arguments = parser->arguments;
    sn_value key = {.kind = SN_TEXT, .bytes = (char *)name.start, .length = range_size(name)};
    /* Fields mostly name the arguments in their order, so the search goes on where it ended. */
    size_t count = arguments.named->length;
    for (size_t step = 0; step < count; step++) {
        size_t i = (parser->next_named + step) % count;
        if (!sn_equal(sn_item(arguments.keys, i), &key))
            continue;
        parser->next_named = i + 1;
        if (parser->used != NULL)
            parser->used[arguments.positional->length + i] = true;
        return retain(arguments.named->items[i]);
    }
    return sn_fail(SN_FAULT_KEY,
                   "the template asks for %s, which is not given; for a brace itself, write two",
                   SHOW(&key));
}

static sn_value *find_argument(template_parser *parser, byte_range name) {
    if (are_digits(name.start, range_size(name)))
        return find_positional(parser, name);
    return find_named(parser, name);
}

/* ---- Finding the parts of a field. Each `take_` moves the start of `rest` past its part. ---- */

typedef struct {
    byte_range name;
    byte_range path;
    char conversion;
    byte_range spec;
} field_parts;

static bool starts_with(byte_range rest, char byte) {
    return rest.start < rest.end && *rest.start == byte;
}

static bool ends_path(char byte) {
    return byte == '!' || byte == ':' || byte == '{' || byte == '}';
}

static bool ends_name(char byte) { return byte == '.' || byte == '[' || ends_path(byte); }

static byte_range take_name(byte_range *rest) {
    const char *start = rest->start;
    while (rest->start < rest->end && !ends_name(*rest->start))
        rest->start++;
    return (byte_range){.start = start, .end = rest->start};
}

/* A key in square brackets may hold any byte but the closing one. */
static byte_range take_path(byte_range *rest) {
    const char *start = rest->start;
    bool in_key = false;
    for (; rest->start < rest->end; rest->start++) {
        char byte = *rest->start;
        if (!in_key && ends_path(byte))
            break;
        if (byte == '[')
            in_key = true;
        else if (byte == ']')
            in_key = false;
    }
    return (byte_range){.start = start, .end = rest->start};
}

static char take_conversion(byte_range *rest) {
    if (!starts_with(*rest, '!') || range_size(*rest) == 1)
        return '\0';
    rest->start++;
    char conversion = *rest->start;
    rest->start++;
    return conversion;
}

/* The spec reaches from a colon to the brace that closes the field. Without a colon it is empty. */
static byte_range take_spec(byte_range *rest) {
    if (!starts_with(*rest, ':'))
        return (byte_range){.start = rest->start, .end = rest->start};
    rest->start++;

    const char *start = rest->start;
    size_t open_braces = 0;
    for (; rest->start < rest->end; rest->start++) {
        char byte = *rest->start;
        if (byte == '}' && open_braces == 0)
            break;
        if (byte == '{')
            open_braces++;
        else if (byte == '}')
            open_braces--;
    }
    return (byte_range){.start = start, .end = rest->start};
}

/* Reads a field from after its opening brace. Returns NULL after filling `parts`, or a failure. */
static sn_value *take_field_parts(byte_range *rest, field_parts *parts) {
    parts->name = take_name(rest);
    parts->path = take_path(rest);
    parts->conversion = take_conversion(rest);
    parts->spec = take_spec(rest);
    if (!starts_with(*rest, '}'))
        return template_mistake("has a { that nothing closes; for a brace itself, write two");
    if (parts->conversion != '\0' && strchr("rsa", parts->conversion) == NULL)
        return template_mistake("has a conversion other than !r, !s and !a");
    rest->start++;
    return NULL;
}

/* ---- Pieces ---- */

static sn_value *parse_pieces(template_parser *parser, byte_range rest, bool in_spec);

/* Returns the piece for the field whose opening brace comes just before `rest`. */
static sn_value *parse_field(template_parser *parser, byte_range *rest, bool in_spec) {
    field_parts parts;
    sn_value *failure = take_field_parts(rest, &parts);
    if (failure != NULL)
        return failure;
    if (in_spec && memchr(parts.spec.start, '{', range_size(parts.spec)) != NULL)
        return template_mistake("nests fields too deeply");

    /* A field takes its automatic number before those in its spec do. */
    sn_value *argument = find_argument(parser, parts.name);
    bool has_options =
        range_size(parts.path) > 0 || parts.conversion != '\0' || range_size(parts.spec) > 0;
    if (argument->kind == SN_HOLE && !has_options)
        return argument;

    sn_value *spec = parse_pieces(parser, parts.spec, true);
    sn_value *path = text_between(parts.path.start, parts.path.end);
    return sn_build("(ooio)", argument, path, (int64_t)parts.conversion, spec);
}

static bool is_brace(char byte) { return byte == '{' || byte == '}'; }

static bool starts_with_doubled_brace(byte_range rest) {
    return range_size(rest) > 1 && is_brace(rest.start[0]) && rest.start[1] == rest.start[0];
}

static byte_range take_up_to_brace(byte_range *rest) {
    const char *start = rest->start;
    const char *end = start;
    while (end < rest->end && !is_brace(*end))
        end++;
    rest->start = end;
    return (byte_range){.start = start, .end = end};
}

/* Returns a text of the bytes up to the next single brace. A doubled brace stands for one. */
static sn_value *parse_literal(byte_range *rest) {
    byte_range run = take_up_to_brace(rest);
    if (!starts_with_doubled_brace(*rest))
        return text_between(run.start, run.end);

    buffer literal = {0};
    while (starts_with_doubled_brace(*rest)) {
        buffer_add(&literal, run.start, range_size(run) + 1);
        rest->start += 2;
        run = take_up_to_brace(rest);
    }
    buffer_add(&literal, run.start, range_size(run));
    return buffer_finish(&literal);
}

/* Returns the piece at the start of `rest`, which is not empty. */
static sn_value *parse_piece(template_parser *parser, byte_range *rest, bool in_spec) {
    if (!is_brace(*rest->start) || starts_with_doubled_brace(*rest))
        return parse_literal(rest);
    if (starts_with(*rest, '}'))
        return template_mistake("has a lone }; for a brace itself, write two");
    rest->start++;
    return parse_field(parser, rest, in_spec);
}

static sn_value *parse_pieces(template_parser *parser, byte_range rest, bool in_spec) {
    sn_value *pieces = empty_list();
    while (rest.start < rest.end && !failed(pieces))
        pieces = list_append(pieces, parse_piece(parser, &rest, in_spec));
    return pieces;
}

/* ---- Whole templates ---- */

static sn_value *parse_whole(template_parser *parser, const sn_value *template) {
    if (template->kind != SN_TEXT)
        return sn_fail(SN_FAULT_TYPE, "the template must be text, not %s", SHOW(template));
    byte_range whole = {.start = template->bytes, .end = text_end(template)};
    return parse_pieces(parser, whole, false);
}

sn_value *parse_template(const sn_value *template, template_arguments arguments) {
    template_parser parser = {.arguments = arguments};
    return parse_whole(&parser, template);
}

/* Returns a failure that names the first argument that no field used, or NULL if there is none. */
static sn_value *unused_argument(template_arguments arguments, const bool *used) {
    size_t positional_count = arguments.positional->length;
    for (size_t i = 0; i < positional_count; i++) {
        if (!used[i])
            return sn_fail(SN_FAULT_VALUE, "the template lacks the placeholder {%zu}", i);
    }
    for (size_t i = 0; i < arguments.named->length; i++) {
        if (!used[positional_count + i])
            return sn_fail(SN_FAULT_VALUE, "the template lacks the placeholder {%s}",
                           sn_as_text(sn_item(arguments.keys, i)));
    }
    return NULL;
}

sn_value *parse_template_using_all(const sn_value *template, template_arguments arguments) {
    bool *used = mem_zeroed(arguments.positional->length + arguments.named->length, sizeof *used);
    if (used == NULL)
        return out_of_memory();

    template_parser parser = {.arguments = arguments, .used = used};
    sn_value *pieces = parse_whole(&parser, template);
    if (!failed(pieces)) {
        sn_value *failure = unused_argument(arguments, used);
        if (failure != NULL)
            replace_value(&pieces, failure);
    }
    mem_free(used);
    return pieces;
}
