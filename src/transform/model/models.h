/* Telling a program's embeddings from its other model calls. No one model can serve both. */
#ifndef SN_TRANSFORM_MODEL_MODELS_H
#define SN_TRANSFORM_MODEL_MODELS_H

#include "value/layout.h"

/* Whether a program embeds a text, at any depth. It accepts any value. */
bool program_embeds(const sn_ir *ir);

/* Does what sn_ir_models does, but leaves out the models that are asked only for embeddings. */
NEVER_NULL sn_value *chat_models_of(sn_ir *ir);

#endif
