/* Files. */
#ifndef SN_OS_FILE_H
#define SN_OS_FILE_H

#include "value/value.h"

sn_value *save_text(sn_value *text, const char *path); /* whole or not at all */

#endif
