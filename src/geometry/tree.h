/* The layout of a bounding volume hierarchy, in one block of memory. The builders and the queries
 * share it, so it uses only C's own types.
 *
 * Everything is stored by lane. C code takes eight lanes at once: a node is one group of eight
 * boxes, and a mesh's leaf is eight triangles. CUDA code has one lane: a node is four groups, and a
 * leaf is one triangle. A tree is built and searched by code of the same kind. */
#ifndef TDI_GEOMETRY_TREE_H
#define TDI_GEOMETRY_TREE_H

enum {
    TDI_CUDA_WIDTH = 4,
#ifdef __CUDACC__
    TDI_LANES = 1,
    TDI_WIDTH = TDI_CUDA_WIDTH,
#else
    TDI_LANES = 8,
    TDI_WIDTH = 8,
#endif
    TDI_GROUPS = TDI_WIDTH / TDI_LANES,
    TDI_TREE_MAX_ITEMS = 1 << 28,
    /* A search leaves at most TDI_WIDTH - 1 entries behind at each level. */
    TDI_TREE_STACK = 127,
    TDI_TREE_MAX_DEPTH = (TDI_TREE_STACK - 1) / (TDI_WIDTH - 1),
    TDI_TREE_HEADER_BYTES = 256,
    TDI_NO_CHILD = 0, /* the root is nobody's child */
    TDI_NO_FACE = -1,
    TDI_NO_BAD_CORNER = 0x7fffffff,
};

#ifdef __CUDACC__
#define TDI_TREE_ALIGNED __align__(16)
#else
#define TDI_TREE_ALIGNED __attribute__((aligned(32)))
#endif

/* The nodes follow the header, the root first. Offsets are bytes, and 0 for what is absent. */
typedef struct tdi_tree {
    long long leaves_offset;
    long long dipoles_offset;
    long long links_offset; /* only a CUDA refit needs these */
    int leaf_count;         /* of a mesh in C */
    int bad_corner;         /* the first entry of a mesh's indices that the build found wrong */
} tdi_tree;

/* A child is a node's number, or the complement of a leaf's. In a tree of boxes the leaf's number
 * is the box's. An empty lane spans from infinity down to minus infinity. */
typedef struct TDI_TREE_ALIGNED tdi_group {
    float bounds[2][3][TDI_LANES]; /* low, then high */
    int child[TDI_LANES];
    int unused[TDI_LANES];
} tdi_group;

/* An empty lane, or a triangle that was left out, has NaN corners. */
typedef struct TDI_TREE_ALIGNED tdi_triangles {
    float corners[3][3][TDI_LANES];
    int face[TDI_LANES];
} tdi_triangles;

/* How the triangles under each lane of a group look from afar. */
typedef struct TDI_TREE_ALIGNED tdi_dipoles {
    float normal[3][TDI_LANES]; /* the sum of area times normal */
    float centre[3][TDI_LANES];
    float area[TDI_LANES];
} tdi_dipoles;

TDI_INLINE tdi_group *tdi_tree_groups(const tdi_tree *tree)
{
    return (tdi_group *)((char *)tree + TDI_TREE_HEADER_BYTES);
}

TDI_INLINE tdi_triangles *tdi_tree_leaves(const tdi_tree *tree)
{
    return (tdi_triangles *)((char *)tree + tree->leaves_offset);
}

TDI_INLINE tdi_dipoles *tdi_tree_dipoles(const tdi_tree *tree)
{
    return (tdi_dipoles *)((char *)tree + tree->dipoles_offset);
}

#endif
