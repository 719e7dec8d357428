/* Primitives on text. Where text is expected, a zero counts as empty. */
#include "base/unicode.h"
#include "prim/prim.h"
#include "value/json.h"
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* NULL if the operands from `first` on are text, or may be. */
static sn_value *not_text(const sn_eqn *eqn, sn_value *const *in, size_t first) {
    for (size_t i = first; i < eqn->in_count; i++) {
        bool open = is_zero(in[i]) || in[i]->kind == SN_TEXT;
        sn_value *failure = open ? NULL : wrong_type(in, i, TYPE_TEXT);
        if (failure)
            return failure;
    }
    return NULL;
}

/* ---- concat (texts...) ---- */

static sn_value *concat_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = not_text(eqn, in, 0);
    return failure ? failure : TYPE_TEXT;
}

static sn_value *concat_eval(const sn_eqn *eqn, sn_value *const *in) {
    size_t count = eqn->in_count, more = 0, texts = 0;
    for (size_t i = 0; i < count; i++) {
        texts += in[i]->kind == SN_TEXT;
        more += i && in[i]->kind == SN_TEXT ? in[i]->length : 0;
    }
    if (texts < count && type_is_open(eqn->code->types[eqn->out]))
        return releasing(in[0], join_feedback(in, count, TYPE_TEXT, false));
    sn_value *failure = texts < count ? not_text(eqn, in, 0) : NULL;
    if (failure || !count)
        return failure ? releasing(in[0], failure_prefixed(failure, "concat: ")) : sn_string("");
    sn_value *text = in[0]->kind == SN_TEXT ? in[0] : releasing(in[0], sn_string(""));
    size_t size = text->length;
    text = failed(text) ? text : text_grow(text, more);
    for (size_t i = 1; !failed(text) && i < count; size += sn_length(in[i++]))
        memcpy(text->bytes + size, sn_as_text(in[i]), sn_length(in[i]));
    return text;
}

static sn_prim concat_prim = {
    "concat",          .type = concat_type, .eval = concat_eval, .takes_first = true,
    .push = push_same, .pull = pull_each};

/* ---- match (a, b): whether any two values are equal ---- */

static sn_value *match_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_type *a = sn_type_of(in[0]), *b = sn_type_of(in[1]);
    bool known = !((in[0]->holds | in[1]->holds) & HOLDS_TRACER),
         numbers = type_is_number(a) && type_is_number(b);
    sn_value *both = known || numbers ? TYPE_ANY : sn_type_unify(a, b);
    if (!failed(both) || both == out_of_memory())
        return failed(both) ? both : TYPE_BOOL;
    return releasing(both, sn_fail(SN_FAULT_TYPE, "%s can never equal %s", SHOW(a), SHOW(b)));
}

static sn_value *match_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    bool numbers = type_is_number(sn_type_of(in[0])) && type_is_number(sn_type_of(in[1]));
    if (numbers && (in[0]->kind != SN_INT || in[1]->kind != SN_INT))
        return sn_bool(sn_as_float(in[0]) == sn_as_float(in[1]));
    return sn_bool(sn_equal(in[0], in[1]));
}

static sn_prim match_prim = {"match",
                             .shape = two_operands,
                             .type = match_type,
                             .eval = match_eval,
                             .passes = passes_steering,
                             .pull = pull_as_note};

/* ---- Operations whose operands are all text ---- */

typedef struct {
    sn_prim prim;
    size_t arity;
    sn_type_tag result;
    sn_value *(*apply)(const sn_eqn *eqn, const sn_value *text, sn_value *const *others);
} text_op;

static sn_value *text_op_type(const sn_eqn *eqn, sn_value *const *in) {
    const text_op *op = (const text_op *)eqn->prim;
    sn_value *failure = wrong_count(eqn, op->arity);
    if (failure || (failure = not_text(eqn, in, 0)))
        return failure;
    return sn_type_new(op->result, TYPE_TEXT);
}

static sn_value *text_op_eval(const sn_eqn *eqn, sn_value *const *in) {
    static sn_value empty = {.kind = SN_TEXT, .bytes = ""};
    sn_value *failure = not_text(eqn, in, 0), *texts[3];
    for (size_t i = 0; i < eqn->in_count; i++)
        texts[i] = in[i]->kind == SN_TEXT ? in[i] : &empty;
    return failure ? failure : ((const text_op *)eqn->prim)->apply(eqn, texts[0], texts + 1);
}

static const char *end_of(const sn_value *text) { return text->bytes + text->length; }

static const char *find(const char *at, const char *end, const sn_value *part) {
    return memmem(at, (size_t)(end - at), part->bytes, part->length);
}

static sn_value *strip(const sn_eqn *eqn, const sn_value *text, sn_value *const *others) {
    (void)eqn;
    const char *first = NULL, *last = text->bytes;
    for (const char *at = text->bytes; at < end_of(text);) {
        const char *start = at;
        uint32_t c = next_character(&at);
        if (others[0]->length
                ? memmem(others[0]->bytes, others[0]->length, start, (size_t)(at - start)) != NULL
                : is_space(c))
            continue;
        first = first ? first : start;
        last = at;
    }
    return text_trusted(first, first ? (size_t)(last - first) : 0);
}

static sn_value *change_case(const sn_eqn *eqn, const sn_value *text, sn_value *const *others) {
    (void)others;
    buffer b = {0};
    bool upper = eqn->prim->name[0] == 'u';
    for (const char *at = text->bytes; at < end_of(text);) {
        uint32_t c = next_character(&at);
        upper ? buffer_upper_case(&b, c) : buffer_lower_case(&b, c);
    }
    return buffer_finish(&b);
}

static sn_value *replace(const sn_eqn *eqn, const sn_value *text, sn_value *const *others) {
    (void)eqn;
    if (!others[0]->length)
        return sn_fail(SN_FAULT_VALUE, "replace: the text to replace is empty");
    buffer b = {0};
    const char *at = text->bytes;
    for (const char *found; (found = find(at, end_of(text), others[0]));
         at = found + others[0]->length) {
        buffer_add(&b, at, (size_t)(found - at));
        buffer_add(&b, others[1]->bytes, others[1]->length);
    }
    buffer_add(&b, at, (size_t)(end_of(text) - at));
    return buffer_finish(&b);
}

/* An empty separator stands for any run of white space. */
static sn_value *split(const sn_eqn *eqn, const sn_value *text, sn_value *const *others) {
    (void)eqn;
    sn_value *parts = empty_list();
    const char *at = text->bytes, *end = end_of(text);
    for (const char *found; others[0]->length && (found = find(at, end, others[0]));
         at = found + others[0]->length)
        parts = list_append(parts, text_trusted(at, (size_t)(found - at)));
    for (const char *next = at; !others[0]->length && next < end;) {
        const char *before = next;
        if (!is_space(next_character(&next)))
            continue;
        parts = before > at ? list_append(parts, text_trusted(at, (size_t)(before - at))) : parts;
        at = next;
    }
    return at < end || others[0]->length ? list_append(parts, text_trusted(at, (size_t)(end - at)))
                                         : parts;
}

static sn_value *has_affix(const sn_eqn *eqn, const sn_value *text, sn_value *const *others) {
    size_t size = others[0]->length;
    bool start = eqn->prim->name[0] == 's';
    return sn_bool(size <= text->length &&
                   !memcmp(start ? text->bytes : end_of(text) - size, others[0]->bytes, size));
}

/* ---- extract (text) {pattern}: its first group if it has one, or the match, or none ---- */

static void free_pattern(void *pattern) { pcre2_code_free(pattern); }
static const sn_host_class pattern_class = {"pattern", free_pattern};

static sn_value *compile(const sn_eqn *eqn) {
    const sn_value *source = sn_field(eqn->params, "pattern");
    if (!source || source->kind != SN_TEXT)
        return sn_fail(SN_FAULT_TYPE, "the pattern must be text");
    int error;
    PCRE2_SIZE place;
    pcre2_code *pattern =
        pcre2_compile((PCRE2_SPTR)source->bytes, source->length,
                      PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C, &error, &place, NULL);
    if (pattern)
        return sn_host(&pattern_class, pattern);
    PCRE2_UCHAR message[120];
    pcre2_get_error_message(error, message, sizeof message);
    return sn_fail(SN_FAULT_VALUE, "the pattern %s has a mistake at %zu: %s", SHOW(source), place,
                   message);
}

static sn_value *extract(const sn_eqn *eqn, const sn_value *text, sn_value *const *others) {
    (void)others;
    pcre2_match_data *data = pcre2_match_data_create_from_pattern(eqn->prepared->object, NULL);
    if (!data)
        return out_of_memory();
    int outcome = pcre2_match(eqn->prepared->object, (PCRE2_SPTR)text->bytes, text->length, 0,
                              PCRE2_NO_UTF_CHECK, data, NULL);
    const PCRE2_SIZE *span =
        pcre2_get_ovector_pointer(data) + (pcre2_get_ovector_count(data) > 1 ? 2 : 0);
    sn_value *found =
        outcome < PCRE2_ERROR_NOMATCH
            ? sn_fail(SN_FAULT_VALUE, "extract: the pattern takes too long on %s", SHOW(text))
        : outcome < 0 || span[0] == PCRE2_UNSET || span[0] > span[1]
            ? sn_none()
            : text_trusted(text->bytes + span[0], span[1] - span[0]);
    pcre2_match_data_free(data);
    return found;
}

#define TEXT_OP(name, ...)                                                                         \
    { #name, .type = text_op_type, .eval = text_op_eval, NOTE_RULES, __VA_ARGS__ }
static text_op strip_op = {TEXT_OP(strip, .passes = passes_first), 2, SN_TYPE_TEXT, strip};
static text_op lower_op = {TEXT_OP(lower), 1, SN_TYPE_TEXT, change_case};
static text_op upper_op = {TEXT_OP(upper), 1, SN_TYPE_TEXT, change_case};
static text_op replace_op = {TEXT_OP(replace), 3, SN_TYPE_TEXT, replace};
static text_op split_op = {TEXT_OP(split, .passes = passes_first), 2, SN_TYPE_LIST, split};
static text_op startswith_op = {TEXT_OP(startswith, .passes = passes_steering), 2, SN_TYPE_BOOL,
                                has_affix};
static text_op endswith_op = {TEXT_OP(endswith, .passes = passes_steering), 2, SN_TYPE_BOOL,
                              has_affix};
static text_op extract_op = {TEXT_OP(extract, .prepare = compile), 1, SN_TYPE_OPTIONAL, extract};

/* ---- join_texts (list, separator) ---- */

static sn_value *join_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_type(in, 0, type_list(TYPE_TEXT));
    return failure || (failure = not_text(eqn, in, 1)) ? failure : TYPE_TEXT;
}

static sn_value *join_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *verdict = join_type(eqn, in);
    buffer b = {0};
    for (size_t i = 0; !failed(verdict) && sn_item(in[0], i); i++) {
        buffer_add(&b, sn_as_text(in[1]), i ? sn_length(in[1]) : 0);
        buffer_add(&b, sn_as_text(in[0]->items[i]), sn_length(in[0]->items[i]));
    }
    return failed(verdict) ? verdict : buffer_finish(&b);
}

static sn_prim join_texts_prim = {"join_texts",      .shape = two_operands,  .type = join_type,
                                  .eval = join_eval, .passes = passes_first, NOTE_RULES};

/* ---- to_json (value) ---- */

static sn_value *json_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn, (void)in;
    return TYPE_TEXT;
}

static sn_value *json_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return sn_to_json(in[0]);
}

static sn_prim to_json_prim = {"to_json", .shape = one_operand, .type = json_type,
                               .eval = json_eval, NOTE_RULES};

sn_prim *const text_prims[] = {
    &format_prim,     &concat_prim,     &match_prim,    &strip_op.prim,      &lower_op.prim,
    &upper_op.prim,   &replace_op.prim, &split_op.prim, &startswith_op.prim, &endswith_op.prim,
    &extract_op.prim, &join_texts_prim, &to_json_prim,  &parse_prim,         NULL};
