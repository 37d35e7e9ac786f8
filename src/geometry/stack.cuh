/* The children that a search of a tree has still to visit. */
#ifndef TDK_GEOMETRY_STACK_CUH
#define TDK_GEOMETRY_STACK_CUH

#include "geometry/lanes.cuh"

/* A key is the bits of a distance, a little rounded down. They have the distances' order. */
typedef struct tdk_stack {
    int children[TDI_TREE_STACK + 1];
    int keys[TDI_TREE_STACK + 1];
} tdk_stack;

/* The two functions push the children whose lanes are hit, except for one, which they give; or
 * TDI_NO_CHILD. tdk_take_nearest leaves the next nearest on top. */

TDK_ALWAYS_INLINE int tdk_take_any(tdk_stack *stack, int *size, const tdl_mask *hits,
                                   const tdl_ints *children)
{
    int taken = TDI_NO_CHILD;
    TDL_UNROLL
    for (int group = 0; group < TDI_GROUPS; group++) {
        for (unsigned bits = tdl_bits(hits[group]); bits != 0; bits &= bits - 1) {
            stack->children[*size] = taken;
            *size += taken != TDI_NO_CHILD;
            taken = TDL_LANE(children[group], tdl_first(bits));
        }
    }
    return taken;
}

#ifdef __CUDACC__

TDI_INLINE void tdk_order_pair(unsigned *keys, int *children, int first, int second)
{
    const bool swaps = keys[second] < keys[first];
    const unsigned key = keys[first];
    const int child = children[first];
    keys[first] = swaps ? keys[second] : key;
    keys[second] = swaps ? key : keys[second];
    children[first] = swaps ? children[second] : child;
    children[second] = swaps ? child : children[second];
}

TDI_INLINE int tdk_take_nearest(tdk_stack *stack, int *size, const bool *hits, const int *given,
                                const float *distances)
{
    const unsigned missed = ~0u;
    unsigned keys[TDI_WIDTH];
    int children[TDI_WIDTH];
    TDL_UNROLL
    for (int i = 0; i < TDI_WIDTH; i++) {
        keys[i] = hits[i] ? __float_as_int(distances[i]) & 0x7fffffff : missed;
        children[i] = given[i];
    }
    tdk_order_pair(keys, children, 0, 1);
    tdk_order_pair(keys, children, 2, 3);
    tdk_order_pair(keys, children, 0, 2);
    tdk_order_pair(keys, children, 1, 3);
    tdk_order_pair(keys, children, 1, 2);
    TDL_UNROLL
    for (int i = TDI_WIDTH - 1; i > 0; i--) {
        if (keys[i] != missed) {
            stack->keys[*size] = keys[i];
            stack->children[(*size)++] = children[i];
        }
    }
    return keys[0] != missed ? children[0] : TDI_NO_CHILD;
}

#else

/* A stage of a bitonic network: lane i meets lane i ^ m, and the lower lane keeps the greater. */
#define TDK_SORT_STAGE(keys, m)                                                                    \
    do {                                                                                           \
        const tdl_ints other = TDL_PARTNERS(keys, m);                                              \
        const tdl_mask swaps = (other > keys) ^ (lanes > (lanes ^ m));                             \
        keys = (tdl_ints)tdl_select(swaps, (tdl_floats)other, (tdl_floats)keys);                   \
    } while (0)

TDK_ALWAYS_INLINE int tdk_take_nearest(tdk_stack *stack, int *size, const tdl_mask *hits,
                                       const tdl_ints *children, const tdl_floats *distances)
{
    const unsigned bits = tdl_bits(*hits);
    if (bits == 0) {
        return TDI_NO_CHILD;
    }
    const int first = tdl_first(bits);
    const unsigned rest = bits & (bits - 1);
    if (rest == 0) {
        return (*children)[first];
    }
    if ((rest & (rest - 1)) == 0) {
        const int second = tdl_first(rest);
        const int keys[2] = {((tdl_ints)*distances)[first], ((tdl_ints)*distances)[second]};
        const int pair[2] = {(*children)[first], (*children)[second]};
        const bool is_ordered = keys[0] < keys[1];
        stack->keys[*size] = is_ordered ? keys[1] : keys[0];
        stack->children[(*size)++] = is_ordered ? pair[1] : pair[0];
        return is_ordered ? pair[0] : pair[1];
    }
    /* The last three bits of a key carry its lane through the sort, which has no branches. */
    const tdl_ints lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    tdl_ints keys = ((tdl_ints)*distances & 0x7ffffff8) | lanes | ~*hits;
    TDK_SORT_STAGE(keys, 1);
    TDK_SORT_STAGE(keys, 3);
    TDK_SORT_STAGE(keys, 1);
    TDK_SORT_STAGE(keys, 7);
    TDK_SORT_STAGE(keys, 2);
    TDK_SORT_STAGE(keys, 1);
    *(tdl_ints *)&stack->keys[*size] = keys & ~7;
#ifdef __AVX2__
    *(tdl_ints *)&stack->children[*size] = __builtin_ia32_permvarsi256(*children, keys);
#else
    for (int i = 0; i < TDI_LANES; i++) {
        stack->children[*size + i] = (*children)[keys[i] & 7];
    }
#endif
    *size += __builtin_popcount(bits) - 1;
    return stack->children[*size];
}

#endif

#endif
