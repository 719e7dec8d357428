/* Programs, and the equations and primitives that they are made of. Code that only reads programs
 * includes this one header. Code that makes them includes ir/builder.h.
 *
 * A program is a flat list of equations in SSA form: each variable is defined once, before its
 * uses. An equation applies a primitive to operands, which are variables or constants, and defines
 * new variables. In the text form, this program has one param, one argument and one equation:
 *
 *     param greeting = "Hello, "
 *     program(%name: text) {
 *         %1: text = concat($greeting, %name)
 *         return %1
 *     }
 *
 * Users pass trees, but a program works on their leaves. Beside each flat list of inputs, outputs,
 * operands or results it keeps a shape (see value/tree.h), which says what tree they form.
 *
 * The word "param" has two uses. A program's params are named inputs with defaults, like `greeting`
 * above. An equation's params are static settings of its primitive, such as a template. */
#ifndef SN_IR_IR_H
#define SN_IR_IR_H

#include "ir/arguments.h"
#include "ir/control.h"
#include "ir/equation.h"
#include "ir/pack.h"
#include "ir/primitive.h"
#include "ir/program.h"
#include "value/repr.h"
#include "value/tree.h"
#include "value/type.h"

#endif
