/* The primitives that a host defines. sn_prim_new and the setters are in the public header. */
#ifndef SN_PRIM_HOST_H
#define SN_PRIM_HOST_H

#include <sennit.h>

/* Returns the newest host primitive with this name, or NULL if there is none. A name such as
 * "NAME.push" finds the primitive that runs that rule of NAME. */
sn_prim *find_host_prim(const char *name);

#endif
