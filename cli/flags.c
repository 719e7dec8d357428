/* Reading a command's arguments, and telling the user things. */
#include "command.h"
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ITEMS = 256 };

/* A message may quote a server or a file, which must not be able to steer the terminal. */
void say(const char *format, ...) {
    char *message = NULL;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&message, format, args);
    va_end(args);
    for (int i = 0; i < size; i++)
        if ((unsigned char)message[i] < ' ' && message[i] != '\n')
            message[i] = ' ';
    clear_progress();
    fprintf(stderr, "sennit: %s\n", size < 0 ? "out of memory" : message);
    free(size < 0 ? NULL : message);
}

int report(sn_value *failure, int status) {
    say("%s", sn_failure_message(failure));
    sn_release(failure);
    return status;
}

int print_text(sn_value *text) {
    if (sn_failed(text))
        return report(text, EXIT_USAGE);
    clear_progress();
    bool ended = sn_length(text) && sn_as_text(text)[sn_length(text) - 1] == '\n';
    bool written = printf("%s%s", sn_as_text(text), ended ? "" : "\n") >= 0 && !fflush(stdout);
    sn_release(text);
    return written ? 0 : report(sn_fail(SN_FAULT_IO, "cannot write the output"), EXIT_STOPPED);
}

const char *text_of(const sn_value *record, const char *name) {
    return sn_field(record, name) ? sn_as_text(sn_field(record, name)) : NULL;
}

/* Takes `item`. A NULL `list` is an empty one. */
static sn_value *appended(const sn_value *list, sn_value *item) {
    sn_value *items[MOST_ITEMS];
    size_t count = 0;
    for (; sn_item(list, count) && count + 1 < MOST_ITEMS; count++)
        items[count] = sn_item(list, count);
    items[count] = item;
    sn_value *longer = sn_item(list, count) ? sn_fail(SN_FAULT_VALUE, "too many flags")
                                            : sn_tuple(items, count + 1);
    sn_release(item);
    return longer;
}

sn_value *with(sn_value *record, const char *name, sn_value *item) {
    bool known = sn_field(record, name);
    sn_value *keys =
        known ? sn_retain(sn_keys(record)) : appended(sn_keys(record), sn_string(name));
    sn_value *items[MOST_ITEMS];
    for (size_t i = 0; i < sn_length(keys); i++)
        items[i] = strcmp(sn_as_text(sn_item(keys, i)), name) ? sn_item(record, i) : item;
    sn_value *result = sn_failed(record) ? sn_retain(record) : sn_record(keys, items);
    sn_release(sn_build("(ooo)", record, keys, item));
    return result;
}

static sn_value *value_of(const flag *f, const char *text, const sn_value *earlier) {
    char *end = NULL;
    errno = 0;
    sn_value *value = NULL;
    if (f->form == COUNT) {
        value = sn_int(strtoll(text, &end, 10));
    } else if (f->form == NUMBER || f->form == PRICE) {
        double first = strtod(text, &end);
        bool pair = f->form == PRICE && end > text && *end == ',' && end[1];
        value = pair ? sn_build("[ff]", first, strtod(end + 1, &end)) : sn_float(first);
        end = pair || f->form == NUMBER ? end : (char *)text;
    } else {
        value = sn_string(text);
        return f->form == MANY ? appended(earlier, value) : value;
    }
    if (end > text && !*end && !errno && *text != '-')
        return value;
    sn_release(value);
    return sn_fail(SN_FAULT_VALUE, "--%s takes %s, not \"%s\"", f->name,
                   f->form == COUNT    ? "a whole number"
                   : f->form == NUMBER ? "a number"
                                       : "two numbers, as in 0.4,1.6",
                   text);
}

static const flag *next_flag(const command *c, const flag *f) {
    const flag *end = c->flags;
    while (end->name)
        end++;
    return f + 1 == end && c->asks_models ? common_flags : f + 1;
}

static int print_help(const command *c) {
    printf("Usage: sennit %s %s [FLAGS]\n\n%s\n\n", c->name, c->operands, c->help);
    for (const flag *f = c->flags; f->name; f = next_flag(c, f)) {
        int width = printf("  %s--%s %s", strcmp(f->name, "output") ? "" : "-o, ", f->name,
                           f->value ? f->value : "");
        printf("%*s%s\n", width < 26 ? 26 - width : 1, "", f->help);
    }
    return 0;
}

/* Adds the flag at argv[*i], and moves past its value. */
static sn_value *read_flag(const command *c, sn_value *given, char **argv, int *i) {
    const char *typed = argv[*i], *name = !strcmp(typed, "-o") ? "output"
                                          : typed[1] == '-'    ? typed + 2
                                                               : "";
    size_t size = strcspn(name, "=");
    const flag *f = c->flags;
    while (f->name && (strlen(f->name) != size || strncmp(f->name, name, size)))
        f = next_flag(c, f);
    const char *text = name[size]                                     ? name + size + 1
                       : f->name && f->form != SWITCH && argv[*i + 1] ? argv[++*i]
                                                                      : NULL;
    sn_value *value =
        !f->name ? sn_fail(SN_FAULT_VALUE, "there is no flag %.*s; see sennit %s --help",
                           (int)strcspn(typed, "="), typed, c->name)
        : f->form == SWITCH
            ? (text ? sn_fail(SN_FAULT_VALUE, "--%s takes no value", f->name) : sn_bool(true))
        : text && *text && strncmp(text, "--", 2)
            ? value_of(f, text, sn_field(given, f->name))
            : sn_fail(SN_FAULT_VALUE, "--%s needs a value: %s", f->name, f->value);
    return with(given, f->name ? f->name : "", value);
}

int invoke(const command *c, int argc, char **argv) {
    sn_value *given = sn_build("{}");
    size_t count = 0;
    bool flags_end = false;
    for (int i = 0; i < argc; i++) {
        if (flags_end || argv[i][0] != '-' || !argv[i][1])
            argv[count++] = argv[i];
        else if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h"))
            return sn_release(given), print_help(c);
        else if (!(flags_end = !strcmp(argv[i], "--")))
            given = read_flag(c, given, argv, &i);
    }
    if (!sn_failed(given) && count != c->operand_count)
        given = with(given, "",
                     sn_fail(SN_FAULT_VALUE, "usage: sennit %s %s; see sennit %s --help", c->name,
                             c->operands, c->name));
    if (sn_failed(given))
        return report(given, EXIT_USAGE);
    int status = c->run(argv, given);
    sn_release(given);
    return status;
}
