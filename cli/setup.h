/* From the flags that the commands share to a program, its columns, a journal and a runtime. Each
 * function returns its value, or a failure whose message is for the user. */
#ifndef SN_CLI_SETUP_H
#define SN_CLI_SETUP_H

#include "command.h"

/* The operands of a command that asks models. */
enum { OPERAND_PROGRAM, OPERAND_ROWS };

/* Loads a program, and changes its models as each --model says. */
sn_ir *load_program(const arguments *args, const char *path);

/* Returns a record from the NAME=COLUMN texts of a flag. `pairs` is the flag's value, or NULL.
 * `flag_name` is for messages. */
sn_value *column_record(const sn_value *pairs, const char *flag_name);

/* Adds NAME=COLUMN, which must have its "=", to a record, or leaves a failure in its place. */
void set_pair(sn_value **columns, const char *pair);

/* Returns the path of the journal, or none if there is to be no journal. Unless a flag says
 * otherwise, it is the path `beside` with ".journal" added, or none if that is NULL. */
sn_value *choose_journal(const arguments *args, const char *beside);

/* Returns none if a command's files leave each other alone and its output can be written. `journal`
 * comes from choose_journal. Call it before open_runtime, which may write to the journal. */
sn_value *check_files(sn_files files, const sn_value *journal);

/* Returns a runtime with that journal, and with the settings that the flags give. */
sn_runtime *open_runtime(const arguments *args, sn_value *journal);

#endif
