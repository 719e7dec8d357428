/* Searches with PCRE2, within limits, so that no pattern and no reply can stall a run. */
#include "model/pattern.h"
#include "value/repr.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MATCH_STEPS = 1000000,
    MATCH_STEPS_PER_BYTE = 16,
    MATCH_HEAP_KIB = 64 * 1024,
    ERROR_MESSAGE_BYTES = 128
};

/* These bring PCRE2 near to the JavaScript dialect that JSON schemas are written in. */
static const uint32_t compile_options =
    PCRE2_UTF | PCRE2_UCP | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_BSUX | PCRE2_NEVER_BACKSLASH_C;

static void *allocate_for_pcre(size_t size, void *unused) {
    (void)unused;
    return mem_alloc(size);
}

static void free_for_pcre(void *block, void *unused) {
    (void)unused;
    mem_free(block);
}

/* Returns the compiled pattern, or else NULL after setting `*error` to PCRE2's code. */
static pcre2_code *compile(const sn_value *pattern, pcre2_general_context *memory, int *error) {
    pcre2_compile_context *context = pcre2_compile_context_create(memory);
    if (context == NULL) {
        *error = PCRE2_ERROR_NOMEMORY;
        return NULL;
    }

    PCRE2_SIZE error_offset;
    pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)sn_as_text(pattern), sn_length(pattern),
                                         compile_options, error, &error_offset, context);
    pcre2_compile_context_free(context);
    return compiled;
}

/* Returns what pcre2_match does: at least 0 for a match, PCRE2_ERROR_NOMATCH, or another error. */
static int match(const pcre2_code *compiled, const char *text, size_t size,
                 pcre2_general_context *memory) {
    pcre2_match_context *limits = pcre2_match_context_create(memory);
    pcre2_match_data *groups = pcre2_match_data_create(1, memory);
    int status = PCRE2_ERROR_NOMEMORY;
    if (limits != NULL && groups != NULL) {
        size_t steps = MATCH_STEPS + MATCH_STEPS_PER_BYTE * size;
        pcre2_set_match_limit(limits, (uint32_t)min_size(steps, UINT32_MAX));
        pcre2_set_heap_limit(limits, MATCH_HEAP_KIB);
        status = pcre2_match(compiled, (PCRE2_SPTR)text, size, 0, 0, groups, limits);
    }
    pcre2_match_data_free(groups);
    pcre2_match_context_free(limits);
    return status;
}

static sn_value *pattern_failure(const sn_value *pattern, int error) {
    if (error == PCRE2_ERROR_NOMEMORY || error == PCRE2_ERROR_HEAP_FAILED)
        return out_of_memory();
    PCRE2_UCHAR cause[ERROR_MESSAGE_BYTES];
    pcre2_get_error_message(error, cause, sizeof cause);
    return sn_fail(SN_FAULT_VALUE, "the pattern %s cannot be matched: %s", SHOW(pattern), cause);
}

sn_value *pattern_search(const sn_value *pattern, const char *text, size_t size, bool *found) {
    *found = false;
    pcre2_general_context *memory =
        pcre2_general_context_create(allocate_for_pcre, free_for_pcre, NULL);
    if (memory == NULL)
        return out_of_memory();

    int status;
    bool decided = false;
    pcre2_code *compiled = compile(pattern, memory, &status);
    if (compiled != NULL) {
        status = match(compiled, text, size, memory);
        decided = status >= 0 || status == PCRE2_ERROR_NOMATCH;
    }
    pcre2_code_free(compiled);
    pcre2_general_context_free(memory);

    if (!decided)
        return pattern_failure(pattern, status);
    *found = status >= 0;
    return NULL;
}
