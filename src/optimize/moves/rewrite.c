/* The move that rewrites a prompt from the feedback that reached it. */
#include "base/unicode.h"
#include "derive/rule.h"
#include "optimize/search.h"
#include <string.h>

enum { LAP_ROWS = 8, ENOUGH_MISSES = 2, QUOTED_BYTES = 2000 };
enum { GROWTH_BYTES = 2000, SHORTEST_PASTE = 16, PASTE_WINDOW = 60 };

/* ---- Misses and their feedback ---- */

/* Examples that were made from the training rows would give their answers away. */
static candidate *without_examples(search *o, candidate *c) {
    sn_value *changes = empty_record();
    for (size_t i = 0; !c->bare && i < o->sites.count; i++) {
        sn_value *site = o->sites.items[i];
        changes = own(&o->s, record_with(changes, site->bytes, sn_lookup(o->first->params, site)));
    }
    return c->bare ? c->bare : (c->bare = candidate_for(o, &(proposal){.parent = c, changes}));
}

/* Goes on through the training rows until it has a few misses. */
static outcomes find_misses(search *o, candidate *parent) {
    study *s = &o->s;
    outcomes misses = {pool_alloc(s->pool->pool, REWRITE_ROWS, sizeof(outcome))};
    for (size_t seen = 0; is_sound(s) && seen < o->train.count && misses.count < ENOUGH_MISSES;) {
        size_t room = spare_calls(o) / (3 * (o->per_row ? o->per_row : 1) + 1),
               count = o->train.count - seen;
        count = count < LAP_ROWS ? count : LAP_ROWS;
        outcomes rows =
            rehearse(o, parent, part_of(o->train, o->next_row, count < room ? count : room), true);
        if (!rows.count || meter_refused(s->meter))
            break;
        for (size_t i = 0; is_sound(s) && i < rows.count && misses.count < REWRITE_ROWS; i++)
            if (is_miss(o, &rows.items[i]))
                misses.items[misses.count++] = rows.items[i];
        seen += rows.count;
        o->next_row = (o->next_row + rows.count) % o->train.count;
    }
    return misses;
}

static sn_value *complaint(study *s, const outcome *miss) {
    return miss->error  ? own_text(s, "The run failed: %s", miss->error->bytes)
           : miss->note ? miss->note
                        : own_text(s, "This scored only %g.", miss->score);
}

/* For each miss, an outcome whose output is a record of the feedback on each prompt. */
static outcomes pull_back(search *o, const candidate *parent, outcomes misses) {
    study *s = &o->s;
    outcomes pulled = outcomes_for(s, misses);
    values args = {0};
    for (size_t i = 0; is_sound(s) && i < misses.count; i++) {
        pulled.items[i].error = misses.items[i].error;
        values_push(
            s->pool->pool, &args,
            own(s, sn_build("(vv)", misses.items[i].residuals, complaint(s, &misses.items[i]))));
    }
    if (is_sound(s))
        run_rows(s, parent->halves->items[1], pulled, &args);
    return pulled;
}

static sn_value *advice_for(const outcome *pulled, const sn_value *prompt) {
    sn_value *advice = pulled->error ? NULL : sn_lookup(pulled->output, prompt);
    return advice && !says_nothing(advice) ? advice : NULL;
}

/* A row with no feedback at all, as when it failed, casts a little suspicion on every prompt. */
static double blame_of(const search *o, outcomes pulled, size_t prompt) {
    double blame = 0;
    for (const outcome *row = pulled.items; within(pulled, row); row++)
        blame += row->error || says_nothing(row->output)
                     ? 0.1
                     : advice_for(row, o->prompts.items[prompt]) != NULL;
    return blame / (1 + (double)o->setbacks[prompt]);
}

/* ---- Asking for a new text ---- */

/* The size of the placeholder at `at`, such as {text}, {0} or {n:>3}; else 0. */
static size_t placeholder_size(const char *at) {
    const char *end = at + (*at == '{');
    while ((*end >= '0' && *end <= '9') || *end == '_' ||
           ((*end | 32) >= 'a' && (*end | 32) <= 'z') || (unsigned char)*end >= 0x80)
        end++;
    end += *end && strchr(".[!:", *end) ? strcspn(end, "{}\" \n") : 0;
    return *at == '{' && *end == '}' ? (size_t)(end + 1 - at) : 0;
}

static values placeholders(study *s, const sn_value *text) {
    values found = {0};
    for (const char *at = sn_as_text(text); (at = strchr(at, '{')); at += at[1] == '{' ? 2 : 1)
        if (placeholder_size(at))
            values_push(s->pool->pool, &found, own(s, text_trusted(at, placeholder_size(at))));
    return found;
}

/* Quoted text stays text: it cannot close the tag around it. */
static void write_tagged(buffer *b, const char *tag, const sn_value *value, size_t most) {
    buffer text = {0};
    value->kind == SN_TEXT ? buffer_add(&text, value->bytes, value->length)
                           : buffer_repr(&text, value);
    size_t size = text.size < most ? text.size : utf8_valid_prefix(text.bytes, most),
           tag_size = strlen(tag);
    buffer_printf(b, "<%s>\n", tag);
    for (size_t i = 0; i < size; i++) {
        buffer_char(b, text.bytes[i]);
        buffer_string(b, !strncmp(text.bytes + i, "</", 2) &&
                                 !strncmp(text.bytes + i + 2, tag, tag_size)
                             ? "\\"
                             : "");
    }
    buffer_printf(b, "%s\n</%s>\n", size < text.size ? "..." : "", tag);
    b->exhausted |= text.exhausted;
    buffer_free(&text);
}

static sn_value *write_cases(study *s, const sn_value *prompt, outcomes misses, outcomes pulled) {
    buffer b = {0};
    for (size_t i = 0; i < misses.count && i < pulled.count; i++) {
        const sn_value *args = misses.items[i].row->args,
                       *advice = advice_for(&pulled.items[i], prompt);
        buffer_printf(&b, "Case %zu\n", i + 1);
        write_tagged(&b, "input", args->length == 1 ? args->items[0] : args, QUOTED_BYTES);
        write_tagged(&b, "problem", complaint(s, &misses.items[i]), QUOTED_BYTES);
        if (advice)
            write_tagged(&b, "advice", advice, QUOTED_BYTES);
        buffer_char(&b, '\n');
    }
    return own(s, buffer_finish(&b));
}

static sn_value *question(study *s, const sn_value *old, const sn_value *cases) {
    buffer b = {0};
    buffer_string(
        &b, "A program that calls a language model went wrong in these cases. Each has the "
            "program's input and "
            "the problem with its final output, and may have advice for one of its prompts.\n\n");
    buffer_string(&b, sn_as_text(cases));
    buffer_string(&b, "This is that prompt. It may serve only one step of the program.\n\n");
    write_tagged(&b, "prompt", old, SIZE_MAX);
    buffer_string(&b, "\nWrite a better prompt, so that cases like these go right. Keep what "
                      "works. State general rules, "
                      "and do not copy the cases. Be brief.");
    values kept = placeholders(s, old);
    buffer_string(
        &b, kept.count ? " Write any other brace twice, and keep exactly these placeholders:" : "");
    for (size_t i = 0; i < kept.count; i++)
        buffer_printf(&b, " %s", sn_as_text(kept.items[i]));
    buffer_string(&b, "\nReply with the new prompt alone, between <prompt> and </prompt>.");
    return own(s, buffer_finish(&b));
}

/* Each round has a row of its own, after the data's, so that the same question gets a new answer.
 */
static outcome ask_writer(search *o, const sn_value *asked, const sn_value *about) {
    static const char text[] =
        "sennit 1 program(%model: text, %question: text) {\n"
        "%reply: text = lm_call {\"messages\": [{\"role\": \"user\", \"content\": %question}], "
        "\"model\": %model} with name=\"proposal\"\n"
        "return %reply }";
    study *s = &o->s;
    job_row row = {o->row_count + o->history.count, .args = own(s, sn_build("(v)", about))};
    outcome reply = {&row};
    run_rows(s, own(s, sn_ir_parse(text, sizeof text - 1, NULL)), (outcomes){&reply, 1},
             &VALUES(own(s, sn_build("(vv)", o->writer, asked))));
    return (outcome){.output = reply.output, .error = reply.error};
}

/* ---- Checking it ---- */

/* What is between the reply's last tags, or else all of it, without the space around it. NULL if
 * the tag is left open. */
static sn_value *new_text(study *s, const sn_value *reply) {
    const char *start = reply->bytes, *end = start + strlen(start);
    for (const char *tag; (tag = strstr(start, "<prompt>"));)
        start = tag + strlen("<prompt>");
    const char *closing = strstr(start, "</prompt>");
    if (!closing && start != reply->bytes)
        return NULL;
    end = closing ? closing : end;
    start += strspn(start, " \t\r\n");
    while (end > start && strchr(" \t\r\n", end[-1]))
        end--;
    return own(s, text_trusted(start, end > start ? (size_t)(end - start) : 0));
}

static const sn_value *first_missing(values wanted, values among) {
    for (size_t i = 0; i < wanted.count; i++) {
        size_t j = 0;
        while (j < among.count && !sn_equal(wanted.items[i], among.items[j]))
            j++;
        if (j == among.count)
            return wanted.items[i];
    }
    return NULL;
}

static bool has_piece(const sn_value *text, const char *piece, size_t size) {
    return memmem(sn_as_text(text), sn_length(text), piece, size);
}

/* Whether a long stretch of some text in `tree` is in the new prompt, and was not in the old. */
static bool is_pasted(study *s, sn_value *tree, const sn_value *old, const sn_value *new) {
    for (size_t i = 0; sn_item(tree, i); i++)
        if (is_pasted(s, tree->items[i], old, new))
            return true;
    sn_value *words = tree->kind == SN_TEXT ? own(s, words_of(tree)) : NULL;
    size_t length = sn_length(words), size = length < PASTE_WINDOW ? length : PASTE_WINDOW;
    for (size_t from = 0; size >= SHORTEST_PASTE && from + size <= length; from += PASTE_WINDOW / 4)
        if (has_piece(new, words->bytes + from, size) && !has_piece(old, words->bytes + from, size))
            return true;
    return false;
}

/* Why the text will not do, or NULL. */
static sn_value *objection(study *s, sn_value *old, sn_value *new, outcomes misses) {
    size_t longest = old->length + (old->length > GROWTH_BYTES ? old->length : GROWTH_BYTES);
    if (!sn_length(new) || sn_equal(own(s, folded(old)), own(s, folded(new))))
        return own_text(s, !new             ? "it is cut off"
                           : sn_length(new) ? "it changes nothing"
                                            : "it is empty");
    if (new->length > longest)
        return own_text(s, "it is too long: %zu bytes, where %zu are allowed", new->length,
                        longest);
    values before = placeholders(s, old), after = placeholders(s, new);
    const sn_value *lost = first_missing(before, after), *invented = first_missing(after, before);
    if (lost || invented)
        return own_text(s, "it %s the placeholder %s", lost ? "loses" : "invents",
                        sn_as_text(lost ? lost : invented));
    sn_value *old_words = own(s, words_of(old)), *new_words = own(s, words_of(new));
    for (const outcome *miss = misses.items; within(misses, miss); miss++)
        if (is_pasted(s, miss->row->args, old_words, new_words))
            return own_text(s, "it pastes in training row %llu",
                            (unsigned long long)miss->row->index + 1);
    return NULL;
}

/* ---- The move ---- */

/* Gives whether the rewrite did better on the misses that it was made from. */
static bool try_prompt(search *o, candidate *parent, sn_value *prompt, outcomes misses,
                       outcomes pulled) {
    study *s = &o->s;
    sn_value *old = sn_lookup(parent->params, prompt);
    proposal p = {"rewrite", parent, empty_record(), own_text(s, "a rewrite of %s", prompt->bytes),
                  write_cases(s, prompt, misses, pulled)};
    outcome reply = ask_writer(o, question(s, old, p.feedback), p.about);
    if (!is_sound(s) || meter_refused(s->meter))
        return false;
    sn_value *new = reply.error ? NULL : new_text(s, reply.output);
    sn_value *why = reply.error ? reply.error : objection(s, old, new, misses);
    p.changes = new ? own(s, sn_build("{v:v}", prompt, new)) : p.changes;
    if (why)
        return reject(o, &p, why), false;
    candidate *c = candidate_for(o, &p);
    bool better =
        c && without_examples(o, c) && beats(o, rehearse(o, c->bare, misses, true), misses);
    if (c && !meter_refused(s->meter))
        better ? validate(o, &p, c)
               : reject(o, &p, own_text(s, "it does no better on the rows that it was made from"));
    return better;
}

/* The prompt with the most blame goes first; among equals the later, which shares more calls. */
void move_rewrite(search *o, candidate *parent) {
    study *s = &o->s;
    outcomes misses = without_examples(o, parent) ? find_misses(o, parent->bare) : (outcomes){0};
    if (!misses.count || !can_spend(o, 1))
        return;
    outcomes pulled = pull_back(o, parent->bare, misses);
    double *blame = pool_alloc(s->pool->pool, o->prompts.count, sizeof *blame);
    for (size_t i = 0; is_sound(s) && i < o->prompts.count; i++)
        blame[i] = blame_of(o, pulled, i);
    while (can_spend(o, 1 + misses.count * o->per_row)) {
        size_t worst = 0;
        for (size_t i = 1; i < o->prompts.count; i++)
            worst = blame[i] >= blame[worst] ? i : worst;
        if (blame[worst] == 0 || try_prompt(o, parent, o->prompts.items[worst], misses, pulled))
            break;
        blame[worst] = 0;
        o->setbacks[worst]++;
    }
}
