/* Checking the arguments of a call against a program's inputs. */
#ifndef SN_IR_ARGUMENTS_H
#define SN_IR_ARGUMENTS_H

#include "ir/program.h"

/* Returns a list with a value for each input of a program that is about to run: the leaves of the
 * tuple `args`, as type_admit converts them, and then the defaults. It fails, and names the
 * argument, if one does not suit the program. */
NEVER_NULL sn_value *program_arguments(sn_ir *ir, sn_value *args);

/* Returns a list of what the tuple `args` has for each leaf of the arguments. It checks the tree,
 * and not the leaves' types. */
NEVER_NULL sn_value *argument_leaves(const code *program, sn_value *args);

/* Returns NULL if `value`, which may be a tracer or a type, suits input number `index`. Otherwise
 * it returns a failure whose message starts with the path into the tuple of arguments. */
sn_value *check_input_fits(const code *program, size_t index, sn_value *value);

/* Takes a failure whose message starts with such a path, and returns it with the argument's name in
 * place of the first step: "[0].x: ..." becomes "argument point.x: ...". */
sn_value *failure_in_arguments(sn_value *failure, const code *program);

#endif
