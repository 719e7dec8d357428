/* The least CPU that a replay can cost: one pass over the rows, and one query for each.
 *
 *     replay_floor ROWS JOURNAL OUTPUT URL MODEL
 *
 * ROWS is a CSV file of one column, whose cells were the prompts of a finished job. For each line
 * this takes the SHA-256 by which the journal knows the request, with sennit's own function. It
 * finds and reads the reply with one prepared statement, cuts out the reply's text, and writes the
 * line of the output. All the queries share one read transaction.
 *
 * It leaves out the rest of what `sennit run` does. It does not check the encoding, or parse CSV
 * or JSON, so no cell or reply may need quotes or escapes. It does not look through the file first,
 * name rows, or ask whose a reply is and whether it has served. It runs no program. It writes
 * straight to the output, and does not flush that to the disk. */
#include "base/sha256.h"
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARGUMENT_ROWS = 1, ARGUMENT_JOURNAL, ARGUMENT_OUTPUT, ARGUMENT_URL, ARGUMENT_MODEL };
enum { ARGUMENTS = ARGUMENT_MODEL + 1, EXIT_CANNOT_START = 2 };
enum { MAX_PROMPT_SIZE = 1 << 16, MAX_NAME_SIZE = 1 << 10, STREAM_BUFFER_SIZE = 1 << 16 };

/* The text whose digest is a request's key. All but its prompt is the same for each row. */
typedef struct {
    char bytes[MAX_PROMPT_SIZE + (2 * MAX_NAME_SIZE)];
    size_t prompt_offset;
    char ending[MAX_NAME_SIZE];
} key_text;

static void key_text_init(key_text *text, const char *url, const char *model) {
    snprintf(text->bytes, MAX_NAME_SIZE, "%s\n{\"messages\": [{\"role\": \"user\", \"content\": \"",
             url);
    text->prompt_offset = strlen(text->bytes);
    snprintf(text->ending, sizeof text->ending, "\"}], \"model\": \"%s\"}", model);
}

static digest key_for(key_text *text, const char *prompt) {
    char *end = stpcpy(text->bytes + text->prompt_offset, prompt);
    end = stpcpy(end, text->ending);
    return sha256(text->bytes, (size_t)(end - text->bytes));
}

/* Returns the query for a reply, or NULL. The process ends after one pass, so nothing is freed. */
static sqlite3_stmt *open_journal(const char *path) {
    sqlite3 *db = NULL;
    sqlite3_stmt *query = NULL;
    sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    sqlite3_prepare_v2(db, "SELECT reply FROM replies WHERE digest = ? LIMIT 1", -1, &query, NULL);
    return query;
}

/* Writes the text of the reply with a key. Returns whether there is one. */
static bool write_answer(FILE *out, sqlite3_stmt *query, digest key) {
    static const char field[] = "\"text\":\"";
    sqlite3_reset(query);
    sqlite3_bind_blob(query, 1, key.bytes, sizeof key.bytes, SQLITE_STATIC);
    if (sqlite3_step(query) != SQLITE_ROW)
        return false;

    const char *text = strstr((const char *)sqlite3_column_text(query, 0), field);
    if (text == NULL)
        return false;
    text += strlen(field);
    fwrite(text, 1, strcspn(text, "\""), out);
    return true;
}

/* Reads a line without its end. Returns whether there was one. */
static bool read_line(FILE *in, char line[MAX_PROMPT_SIZE]) {
    if (fgets(line, MAX_PROMPT_SIZE, in) == NULL)
        return false;
    line[strcspn(line, "\n")] = '\0';
    return true;
}

/* Returns whether each row had a reply. */
static bool replay_rows(FILE *in, FILE *out, sqlite3_stmt *query, key_text *text) {
    static char line[MAX_PROMPT_SIZE];
    if (!read_line(in, line))
        return false;
    fprintf(out, "%s,output,error\n", line);

    while (read_line(in, line)) {
        fputs(line, out);
        fputc(',', out);
        if (!write_answer(out, query, key_for(text, line)))
            return false;
        fputs(",\n", out);
    }
    return true;
}

static FILE *open_stream(const char *path, const char *mode, char buffer[STREAM_BUFFER_SIZE]) {
    FILE *stream = fopen(path, mode);
    if (stream == NULL || setvbuf(stream, buffer, _IOFBF, STREAM_BUFFER_SIZE) != 0)
        exit(EXIT_CANNOT_START);
    return stream;
}

int main(int argc, char **argv) {
    static char in_buffer[STREAM_BUFFER_SIZE];
    static char out_buffer[STREAM_BUFFER_SIZE];
    static key_text text;
    if (argc != ARGUMENTS)
        return EXIT_CANNOT_START;
    sqlite3_stmt *query = open_journal(argv[ARGUMENT_JOURNAL]);
    if (query == NULL)
        return EXIT_CANNOT_START;
    key_text_init(&text, argv[ARGUMENT_URL], argv[ARGUMENT_MODEL]);

    FILE *in = open_stream(argv[ARGUMENT_ROWS], "r", in_buffer);
    FILE *out = open_stream(argv[ARGUMENT_OUTPUT], "w", out_buffer);
    bool has_all = replay_rows(in, out, query, &text);
    fclose(in);
    bool is_written = fclose(out) == 0;
    return has_all && is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}
