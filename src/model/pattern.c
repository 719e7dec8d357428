/* Searches with PCRE2, within limits, so that no pattern and no text can stall a run. */
#include "model/pattern.h"
#include "value/repr.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_STEPS_PER_BYTE = 16, MATCH_HEAP_KIB = 64 * 1024, ERROR_MESSAGE_BYTES = 128 };

/* \C matches one byte, so it could cut a character in two. */
#define COMMON_OPTIONS (PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C)

typedef struct {
    uint32_t options;
    size_t steps; /* What a match may take, besides the steps for each byte. */
} dialect_settings;

static const dialect_settings dialects[] = {
    [DIALECT_PCRE2] = {.options = COMMON_OPTIONS, .steps = 10000000},
    [DIALECT_SCHEMA] = {.options = COMMON_OPTIONS | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_BSUX,
                        .steps = 1000000}};

typedef struct {
    const dialect_settings *dialect;
    pcre2_general_context *memory; /* It makes PCRE2 use the engine's allocator. */
    pcre2_code *code;
} compiled_pattern;

static void *allocate_for_pcre(size_t size, void *unused) {
    (void)unused;
    return mem_alloc(size);
}

static void free_for_pcre(void *block, void *unused) {
    (void)unused;
    mem_free(block);
}

static void free_pattern(void *object) {
    compiled_pattern *pattern = object;
    pcre2_code_free(pattern->code);
    pcre2_general_context_free(pattern->memory);
    mem_free(pattern);
}

static const sn_host_class pattern_class = {.name = "pattern", .release = free_pattern};

/* Returns a failure with PCRE2's words for `error`. */
static sn_value *failure_of_pcre(int error) {
    if (error == PCRE2_ERROR_NOMEMORY || error == PCRE2_ERROR_HEAP_FAILED)
        return out_of_memory();
    PCRE2_UCHAR cause[ERROR_MESSAGE_BYTES];
    pcre2_get_error_message(error, cause, sizeof cause);
    return sn_fail(SN_FAULT_VALUE, "%s", cause);
}

/* ---- Compiling ---- */

/* Fills in a pattern that has its dialect. Returns NULL or a failure. */
static sn_value *compile(compiled_pattern *pattern, const sn_value *source) {
    pattern->memory = pcre2_general_context_create(allocate_for_pcre, free_for_pcre, NULL);
    if (pattern->memory == NULL)
        return out_of_memory();
    pcre2_compile_context *context = pcre2_compile_context_create(pattern->memory);
    if (context == NULL)
        return out_of_memory();

    int error;
    PCRE2_SIZE offset;
    pattern->code = pcre2_compile((PCRE2_SPTR)sn_as_text(source), sn_length(source),
                                  pattern->dialect->options, &error, &offset, context);
    pcre2_compile_context_free(context);
    if (pattern->code != NULL)
        return NULL;
    return failure_prefixed(failure_of_pcre(error),
                            "the pattern %s has a mistake at %zu: ", SHOW(source), offset);
}

sn_value *pattern_compile(const sn_value *source, pattern_dialect dialect) {
    compiled_pattern *pattern = mem_zeroed(1, sizeof *pattern);
    if (pattern == NULL)
        return out_of_memory();
    pattern->dialect = &dialects[dialect];

    sn_value *failure = compile(pattern, source);
    if (failure != NULL) {
        free_pattern(pattern);
        return failure;
    }
    return sn_host(&pattern_class, pattern);
}

/* ---- Searching ---- */

static pattern_match read_match(pcre2_match_data *groups) {
    /* PCRE2 gives a pair of offsets for the whole match, and then one for each group. */
    enum { START, END, PAIR_LENGTH };
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(groups);
    if (pcre2_get_ovector_count(groups) > 1)
        offsets += PAIR_LENGTH;

    bool is_set = offsets[START] != PCRE2_UNSET && offsets[START] <= offsets[END];
    return (pattern_match){
        .is_found = true, .is_set = is_set, .start = offsets[START], .end = offsets[END]};
}

sn_value *pattern_find(const sn_value *compiled, const char *text, size_t size,
                       pattern_match *match) {
    const compiled_pattern *pattern = compiled->object;
    pcre2_match_context *limits = pcre2_match_context_create(pattern->memory);
    pcre2_match_data *groups = pcre2_match_data_create_from_pattern(pattern->code, pattern->memory);
    int status = PCRE2_ERROR_NOMEMORY;
    if (limits != NULL && groups != NULL) {
        size_t steps = pattern->dialect->steps + MATCH_STEPS_PER_BYTE * size;
        pcre2_set_match_limit(limits, (uint32_t)min_size(steps, UINT32_MAX));
        pcre2_set_heap_limit(limits, MATCH_HEAP_KIB);
        status = pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, PCRE2_NO_UTF_CHECK, groups,
                             limits);
    }

    *match = (pattern_match){0};
    if (status >= 0)
        *match = read_match(groups);
    pcre2_match_data_free(groups);
    pcre2_match_context_free(limits);
    if (status >= 0 || status == PCRE2_ERROR_NOMATCH)
        return NULL;
    return failure_of_pcre(status);
}

sn_value *pattern_search(const sn_value *source, const char *text, size_t size, bool *found) {
    *found = false;
    sn_value *compiled = pattern_compile(source, DIALECT_SCHEMA);
    if (failed(compiled))
        return compiled;

    pattern_match match;
    sn_value *failure = pattern_find(compiled, text, size, &match);
    release(compiled);
    *found = match.is_found;
    return failure_prefixed(failure, "the pattern %s cannot be matched: ", SHOW(source));
}
