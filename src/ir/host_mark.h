/* How a name says that its primitive is a host's. */
#ifndef SN_IR_HOST_MARK_H
#define SN_IR_HOST_MARK_H

/* It comes before a host primitive's name in a program's text, and may do so for sn_prim_find. So a
 * host's primitive is never taken for a built-in one of the same name, even one that a later
 * version adds. */
#define HOST_MARK "host."

#endif
