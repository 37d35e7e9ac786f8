/* Queues the stages of lbvh.cu. */
#include "base/status.h"
#include "device/device.h"
#include "device/memory.h"
#include "geometry/builders.h"
#include "geometry/lbvh_job.h"
#include "geometry/sort.h"
#include "jit/builtin.h"

enum {
    /* Few enough that their atomic operations on the bounds do not queue. */
    MAX_BOUNDING_BLOCKS = 256,
    TOTALS_BYTES = 32,
    SCRATCH_BYTES_PER_ITEM = 40,
};

int64_t tdi_lbvh_layout(const tdi_items *items, bool has_dipoles, tdi_tree *header)
{
    const int64_t nodes = tdi_most_nodes(items->count);
    int64_t bytes = TDI_TREE_HEADER_BYTES + nodes * TDI_CUDA_WIDTH * TDI_LBVH_GROUP_BYTES;
    *header = (tdi_tree){.bad_corner = TDI_NO_BAD_CORNER};
    if (items->are_triangles) {
        header->leaves_offset = bytes;
        bytes += (int64_t)items->count * TDI_LBVH_LEAF_BYTES;
    }
    if (has_dipoles) {
        header->dipoles_offset = bytes;
        bytes += nodes * TDI_CUDA_WIDTH * TDI_LBVH_DIPOLE_BYTES;
    }
    header->links_offset = bytes;
    return bytes + items->count * (int64_t)sizeof(int32_t) + nodes * (int64_t)sizeof(tdi_lbvh_link);
}

static td_status run(td_stream *stream, tdi_lbvh_job *job, tdi_lbvh_stage stage)
{
    static const tdi_builtin builtin = {"td_lbvh", "geometry/lbvh.cu", NULL};
    const int32_t threads = stage == TDI_LBVH_START ? 1 : tdi_max(job->items.count, 1);
    int32_t blocks = (int32_t)tdi_ceil_div(threads, TDI_LBVH_BLOCK);
    if (stage == TDI_LBVH_BOUND) {
        blocks = tdi_min(blocks, MAX_BOUNDING_BLOCKS);
    }
    job->stage = stage;
    return tdi_builtin_launch(stream, &builtin, blocks, TDI_LBVH_BLOCK, job);
}

static td_status run_stages(td_stream *stream, tdi_lbvh_job *job)
{
    for (tdi_lbvh_stage stage = TDI_LBVH_START; stage <= TDI_LBVH_WRITE; stage++) {
        TDI_TRY(run(stream, job, stage));
        if (stage == TDI_LBVH_LOW_KEYS || stage == TDI_LBVH_HIGH_KEYS) {
            TDI_TRY(
                tdi_sort_pairs(stream, job->keys, job->order, job->items.count, TDI_LBVH_KEY_BITS));
        }
    }
    return TD_OK;
}

td_status tdi_lbvh_build(td_stream *stream, tdi_tree *tree, const tdi_tree *header,
                         const tdi_items *items)
{
    const int64_t count = items->count;
    const int64_t bytes = TOTALS_BYTES + count * SCRATCH_BYTES_PER_ITEM;
    void *scratch = NULL;
    TDI_TRY(tdi_alloc(stream, bytes, &scratch));
    tdi_lbvh_job job = {.items = *items, .tree = tree, .header = *header, .totals = scratch};
    job.codes = (uint64_t *)((char *)scratch + TOTALS_BYTES);
    job.sorted_codes = job.codes + count;
    job.halves = (int32_t (*)[2])(job.sorted_codes + count);
    job.keys = (uint32_t *)(job.halves + count);
    job.order = (int32_t *)(job.keys + count);
    job.parents = job.order + count;
    job.nodes = job.parents + count;
    const td_status status = run_stages(stream, &job);
    tdi_free(stream, scratch, bytes);
    return status == TD_OK ? tdi_lbvh_refit(stream, tree, items) : status;
}

td_status tdi_lbvh_refit(td_stream *stream, tdi_tree *tree, const tdi_items *items)
{
    tdi_lbvh_job job = {.items = *items, .tree = tree};
    return run(stream, &job, TDI_LBVH_REFIT);
}
