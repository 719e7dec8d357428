/* The fields whose values are classes, with each row's labels and outputs as the classes' names.
 *
 * Those are the bools and enums, and lists of them. Under the exact metric a text is one too, if
 * its labels repeat as a classifier's do. */
#ifndef SN_EVAL_CLASSES_H
#define SN_EVAL_CLASSES_H

#include "eval/fields.h"

/* Each is empty for a blank, and the outputs are if the program failed. A class has one spelling
 * in all the rows. */
typedef struct {
    values labels;
    values outputs;
} row_classes;

typedef struct {
    sn_value *path;
    row_classes *rows;
    size_t row_count;
    bool has_lists;  /* A row may have several classes. */
    sn_value *other; /* The name that stands for each free text that is no row's label, or NULL. */
} class_field;

typedef struct {
    class_field *items;
    size_t count;
} class_field_list;

/* Returns those of a program's fields that hold classes. */
class_field_list class_fields(study_state *study, sn_ir *ir, field_list fields);

/* Numbers for classes, in the order in which they are met. It starts zeroed, and its user frees
 * `numbers`. */
typedef struct {
    values names;
    table numbers; /* From a name to its index plus 1, so that NULL means new. */
} class_numbering;

/* Returns the index of a class, and adds it if it is new. Once the study has failed it is 0. */
size_t class_number(study_state *study, class_numbering *classes, sn_value *name);

#endif
