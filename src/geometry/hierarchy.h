/* Bounding volume hierarchies over a mesh's triangles, or over boxes.
 *
 * A tree is an array of bytes, laid out as tree.h says, on the device of its items. */
#ifndef TDI_GEOMETRY_HIERARCHY_H
#define TDI_GEOMETRY_HIERARCHY_H

#include "treadle/array.h"

typedef struct tdi_tree_source {
    const td_array *points; /* (n, 3) float32: a mesh's points, or the boxes' lower corners */
    const td_array *others; /* the mesh's flat int32 indices, or the upper corners */
} tdi_tree_source;

/* Refuses an index that is out of range, and so waits for a mesh's tree. */
td_status tdi_tree_new(td_stream *stream, tdi_tree_source source, bool has_dipoles, td_array **out);

/* These two take a source with the shapes that the tree was made for. They work in place, never
 * wait for a GPU, and can be captured. */

/* Keeps the tree's structure. */
td_status tdi_tree_refit(td_stream *stream, tdi_tree_source source, td_array *tree);

/* Only for boxes. */
td_status tdi_tree_rebuild(td_stream *stream, tdi_tree_source source, td_array *tree);

#endif
