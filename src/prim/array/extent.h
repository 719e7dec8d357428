/* The shapes of arrays, and broadcasting as NumPy does it. It is called an extent here, since a
 * shape is that of a tree. */
#ifndef SN_PRIM_ARRAY_EXTENT_H
#define SN_PRIM_ARRAY_EXTENT_H

#include "value/repr.h"
#include "value/type.h"

/* The most cells that a primitive puts in one array, or items in one range. */
enum { MAX_CELLS = 1 << 27 };

typedef struct {
    size_t rank;
    size_t dims[MAX_RANK];
    bool is_array; /* False for a plain number, which otherwise acts as an array of rank 0. */
} extent;

/* Returns the extent of an array type. Any other type has that of a plain number. */
extent extent_of(const sn_type *type);

/* Returns the number of cells, or SIZE_MAX if there are more than that. */
size_t extent_cells(const extent *shape);

/* Returns how many cells the axes from `from` up to `to` span. */
size_t extent_span(const extent *shape, size_t from, size_t to);

/* Returns the type with this extent and this cell type, or a failure if it has too many cells. */
NEVER_NULL sn_type *extent_type(const extent *shape, sn_type *cell);

/* Whether two extents have the same axes. */
bool same_dims(const extent *a, const extent *b);

/* Grows `shape` to what both broadcast to. If they do not, it returns false and changes nothing. */
bool extent_broadcast(extent *shape, const extent *other);

/* Returns NULL if an extent has this axis, and else a failure. */
sn_value *missing_axis(const extent *shape, int64_t axis);

/* Reads the param `name`, a tuple of sizes or of axes, into `shape`. Returns NULL or a failure. */
sn_value *read_extent_param(const sn_value *params, const char *name, extent *shape);

/* Returns an extent as Python writes a tuple, cut to fit in a message. */
short_repr short_repr_of_extent(const extent *shape);

/* That as a C string, which lasts to the end of the statement. */
#define SHOW_EXTENT(shape) (short_repr_of_extent(shape).text)

#endif
