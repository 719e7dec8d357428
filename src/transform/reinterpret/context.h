/* Looking into an interpreter's contexts, and comparing them.
 *
 * A handler may add leaves to a context, so two contexts need not have one shape. Their leaves are
 * matched by their paths. All results are borrowed from the builder's pool, and a failure fails the
 * build. */
#ifndef SN_TRANSFORM_REINTERPRET_CONTEXT_H
#define SN_TRANSFORM_REINTERPRET_CONTEXT_H

#include "ir/builder.h"

/* Returns, for each hole of `shape`, the leaf that `context` has at the same path, or else NULL. */
values leaves_at_holes(sn_builder *builder, const sn_value *shape, sn_value *context);

/* Returns the path, as text, of the first leaf that `before` has and `after` lacks, or NULL. */
sn_value *path_of_dropped_leaf(sn_builder *builder, sn_value *before, sn_value *after);

/* How alike two contexts must be. */
typedef enum { SAME_STRUCTURE, SAME_LEAVES } context_likeness;

/* Returns NULL if two contexts are alike, or else a failure, which the caller owns. Its message
 * starts with `complaint`, and says where they differ. */
sn_value *compare_contexts(sn_builder *builder, sn_value *one, sn_value *other,
                           context_likeness likeness, const char *complaint);

/* Fails the build with that failure, if there is one. */
void require_alike(sn_builder *builder, sn_value *one, sn_value *other, context_likeness likeness,
                   const char *complaint);

/* Returns the empty value of a leaf's type, such as 0 or "". */
sn_value *blank_leaf(sn_builder *builder, sn_value *like);

/* Traces a function of the host on these arguments, and returns its result. If the build has
 * failed, it runs no host code. */
sn_value *trace_host_function(sn_builder *builder, sn_value *function, values args);

#endif
