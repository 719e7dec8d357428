/* Finding the tags in a writer's reply, and making the change that each asks for. */
#include "optimize/moves/rewrite_reply.h"
#include "base/ascii.h"
#include "optimize/moves/prompt_edit.h"
#include <string.h>

/* ---- Changes ---- */

static prompt_guess guess_to_add(study_state *study, const sn_value *prompt, sn_value *rule) {
    if (sn_length(rule) == 0)
        return (prompt_guess){.objection = study_text(study, "it is empty")};
    if (has_words(prompt, rule))
        return (prompt_guess){.words = rule, .objection = study_text(study, "it changes nothing")};
    return (prompt_guess){.words = rule, .prompt = with_rule_added(study, prompt, rule)};
}

static prompt_guess guess_to_replace(study_state *study, const sn_value *prompt, sn_value *old_rule,
                                     sn_value *rule) {
    prompt_guess guess = {.words = sn_length(rule) > 0 ? rule : old_rule};
    guess.prompt = with_words_replaced(study, prompt, old_rule, rule);
    if (guess.prompt == NULL)
        guess.objection = study_text(study, "it replaces words that the prompt does not have");
    return guess;
}

/* ---- Tags ---- */

typedef struct {
    const char *opener;
    const char *closer;
} tag_pair;

static const tag_pair rule_tags = {"<rule>", "</rule>"};
static const tag_pair old_tags = {"<old>", "</old>"};
static const tag_pair prompt_tags = {"<prompt>", "</prompt>"};

/* Returns what stands inside a code fence that is the whole of a span, or else the span. */
static text_span without_fence(const sn_value *reply, text_span span) {
    static const char opener[] = "```";
    static const char closer[] = "\n```";
    const char *bytes = sn_as_text(reply);
    size_t end = find_last(reply, span, closer);
    if (!has_prefix(bytes + span.start, opener) || end == SIZE_MAX ||
        end + strlen(closer) != span.end)
        return span;
    text_span inside = {.start = span.start + strcspn(bytes + span.start, "\n"), .end = end};
    return trimmed_span(reply, inside);
}

/* Returns the text between the last pair of these tags within a span of the reply, or NULL. */
static sn_value *last_tagged(study_state *study, const sn_value *reply, text_span within,
                             tag_pair tags) {
    size_t end = find_last(reply, within, tags.closer);
    if (end == SIZE_MAX)
        return NULL;
    size_t start = find_last(reply, (text_span){.start = within.start, .end = end}, tags.opener);
    if (start == SIZE_MAX)
        return NULL;
    text_span inside = {.start = start + strlen(tags.opener), .end = end};
    return text_of_span(study, reply, without_fence(reply, trimmed_span(reply, inside)));
}

static guess_list read_rules(study_state *study, const sn_value *reply, const sn_value *prompt) {
    const char *bytes = sn_as_text(reply);
    guess_list guesses = {0};
    text_span part = {0}; /* From the end of one rule to the end of the next. */
    while (guesses.count < MAX_GUESSES) {
        const char *closer = strstr(bytes + part.end, rule_tags.closer);
        if (closer == NULL)
            break;
        part.start = part.end;
        part.end = (size_t)(closer - bytes) + strlen(rule_tags.closer);
        sn_value *rule = last_tagged(study, reply, part, rule_tags);
        if (rule == NULL)
            continue;

        sn_value *old_rule = last_tagged(study, reply, part, old_tags);
        if (sn_length(old_rule) > 0)
            guesses.items[guesses.count] = guess_to_replace(study, prompt, old_rule, rule);
        else
            guesses.items[guesses.count] = guess_to_add(study, prompt, rule);
        guesses.count++;
    }
    return guesses;
}

static prompt_guess read_whole_prompt(study_state *study, const sn_value *reply) {
    sn_value *prompt = last_tagged(study, reply, (text_span){.end = sn_length(reply)}, prompt_tags);
    if (prompt != NULL)
        return (prompt_guess){.words = prompt, .prompt = prompt};

    const char *bytes = sn_as_text(reply);
    if (strstr(bytes, rule_tags.opener) != NULL || strstr(bytes, prompt_tags.opener) != NULL)
        return (prompt_guess){.objection = study_text(study, "it is cut off before its last tag")};
    return (prompt_guess){.objection =
                              study_text(study, "the model's reply has no rule between tags")};
}

guess_list read_guesses(study_state *study, const sn_value *reply, const sn_value *prompt) {
    guess_list guesses = read_rules(study, reply, prompt);
    if (guesses.count > 0)
        return guesses;
    return (guess_list){.items = {read_whole_prompt(study, reply)}, .count = 1};
}
