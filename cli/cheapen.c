/* sennit cheapen: a saved program with stand-ins for its calls, from rows without labels. */
#include "cheapen.h"
#include "arguments.h"
#include "output.h"
#include "records.h"
#include "study.h"

sn_value *stand_in_settings(const arguments *args) {
    sn_value *settings = sn_build("{}");
    set_field(&settings, "agree", flag_or_none(args, FLAG_AGREE));
    set_field(&settings, "confidence", flag_or_none(args, FLAG_CONFIDENCE));
    set_field(&settings, "embedder", flag_or_none(args, FLAG_EMBEDDER));
    set_field(&settings, "cheaper", flag_or_none(args, FLAG_CHEAPER));
    set_field(&settings, "seed", flag_or_none(args, FLAG_SEED));
    return settings;
}

static sn_value *cheapen_settings(const arguments *args) {
    sn_value *settings = stand_in_settings(args);
    set_field(&settings, "max_calls", flag_or_none(args, FLAG_MAX_CALLS));
    return settings;
}

/* Prints a result in which nothing is certified. Returns the exit status. */
static int deliver_nothing(const arguments *args, sn_value *result) {
    sn_value *without_program = sn_retain(result);
    set_field(&without_program, "program", sn_none());
    int status = print_study_result(args, without_program);
    sn_release(without_program);
    say("wrote nothing, since no stand-in could be certified");
    if (status != 0)
        return status;
    return EXIT_NOT_CERTIFIED;
}

static int deliver_cheapening(const arguments *args, sn_value *result) {
    sn_value *without_marked = sn_retain(result);
    remove_field(&without_marked, "marked");
    if (sn_failed(without_marked))
        return report_failure(without_marked, EXIT_STOPPED);

    int status;
    if (*text_field(result, "guarantee") != '\0')
        status = deliver_program(args, without_marked);
    else
        status = deliver_nothing(args, without_marked);
    sn_release(without_marked);
    return status;
}

static int cheapen(const arguments *args) {
    const char *output = flag_text(args, FLAG_OUTPUT);
    if (output == NULL)
        return report_misuse("say where the cheapened program goes: -o CHEAP");

    study_request request = {
        .study = sn_cheapen,
        .own_settings = cheapen_settings,
        .deliver = deliver_cheapening,
        .journal_beside = output,
    };
    return run_study(args, &request);
}

static const flag flags[] = {
    {FLAG_OUTPUT, FORM_TEXT, "output", "CHEAP", "where the cheapened program goes",
     .files = PROGRAM_FILES},
    {FLAG_AGREE, FORM_NUMBER, "agree", "SHARE",
     "of the rows that must get the original's output (default: 0.95)"},
    {FLAG_MAX_CALLS, FORM_COUNT, "max-calls", "N",
     "the original's calls to learn from, paid or replayed (default: 3000)"},
    STAND_IN_FLAGS,
};

const command cheapen_command = {
    .name = "cheapen",
    .usage = "PROGRAM DATA -o CHEAP",
    .help = "Make a saved program give the same answers with fewer calls.\n"
            "It fits stand-ins to the program's own answers on some rows of DATA, which needs no "
            "labels, and\n"
            "certifies on others how often they agree. The answers are kept in CHEAP.journal, "
            "so the same\n"
            "command resumes for free. If nothing can be certified, it writes nothing and exits "
            "with 1.",
    .operand_count = 2,
    .operand_files = {PROGRAM_FILES, ROW_FILES},
    .flags = FLAG_TABLE(flags),
    .asks_models = true,
    .run = cheapen,
};
