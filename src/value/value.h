/* What the engine needs of values beyond the public header. Most files include this one header;
 * types, trees, JSON, reprs and pools each have their own. */
#ifndef SN_VALUE_VALUE_H
#define SN_VALUE_VALUE_H

#include "base/buffer.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "value/compare.h"
#include "value/container.h"
#include "value/failure.h"
#include "value/host.h"
#include "value/layout.h"
#include "value/record.h"
#include "value/table.h"
#include "value/text.h"

#endif
