/* Non-maximum suppression. Candidates are sorted, and each is tested against the boxes before it
 * that can suppress: the kept ones or, if the rule is not greedy, all of them. */
#include "base/parallel.h"
#include "base/status.h"
#include "image/opaque.h"

#include <stdlib.h>

enum {
    BLOCK = 32,
    LEAST_TASK_BOXES = 512
};

typedef struct candidate {
    uint64_t key;
    tdi_corners box;
} candidate;

/* Boxes laid out for a vector loop. Unused places are empty boxes. */
typedef struct box_block {
    float left[BLOCK];
    float top[BLOCK];
    float right[BLOCK];
    float bottom[BLOCK];
} box_block;

typedef struct suppression {
    const tdi_nms_job *job;
    int64_t block_count; /* for each worker */
    candidate *candidates;
    box_block *blocks;
} suppression;

static int compare_keys(const void *first, const void *second)
{
    return ((const candidate *)first)->key < ((const candidate *)second)->key ? -1 : 1;
}

static int compare_ranks(const void *first, const void *second)
{
    const candidate *a = first;
    const candidate *b = second;
    return tdi_nms_outranks(a->key, a->box, b->key, b->box) ? -1 : 1;
}

static bool clashes_with_any(tdi_corners box, const box_block *blocks, int32_t count,
                             float threshold)
{
    int32_t clashes = 0;
    for (const box_block *block = blocks; count > 0 && clashes == 0; block++, count -= BLOCK) {
        for (int i = 0; i < BLOCK; i++) {
            const tdi_corners other = {block->left[i], block->top[i], block->right[i],
                                       block->bottom[i]};
            clashes += tdi_boxes_clash(box, other, threshold);
        }
    }
    return clashes != 0;
}

static void append(box_block *blocks, int32_t count, tdi_corners box)
{
    box_block *block = &blocks[count / BLOCK];
    if (count % BLOCK == 0) {
        memset(block, 0, sizeof *block);
    }
    block->left[count % BLOCK] = box.left;
    block->top[count % BLOCK] = box.top;
    block->right[count % BLOCK] = box.right;
    block->bottom[count % BLOCK] = box.bottom;
}

static void suppress_image(void *context, int64_t image, int worker)
{
    const suppression *self = context;
    const tdi_nms_job *job = self->job;
    candidate *candidates = self->candidates + (int64_t)worker * job->boxes.width;
    box_block *blocks = self->blocks + worker * self->block_count;
    size_t count = 0;
    for (int32_t index = 0; index < job->boxes.width; index++) {
        const float score = tdi_nms_score(job, image, index);
        *tdi_view_at(&job->keep, image, index, 0) = 0;
        if (score >= job->score_threshold) {
            candidates[count++] =
                (candidate){tdi_nms_key(score, index), tdi_nms_box(job, image, index)};
        }
    }
    qsort(candidates, count, sizeof *candidates, job->is_greedy ? compare_keys : compare_ranks);
    int32_t rivals = 0;
    for (const candidate *next = candidates; next < candidates + count; next++) {
        const bool is_kept = !clashes_with_any(next->box, blocks, rivals, job->iou_threshold);
        *tdi_view_at(&job->keep, image, (uint32_t)next->key, 0) = (char)is_kept;
        if (is_kept || !job->is_greedy) {
            append(blocks, rivals++, next->box);
        }
    }
}

td_status tdi_cpu_nms(void *context)
{
    const tdi_nms_job *job = context;
    const double images = (double)job->image_count;
    const double tasks = fmin(images * job->boxes.width / LEAST_TASK_BOXES, images);
    const size_t workers = (size_t)fmax(fmin(tasks, td_get_num_threads()), 1);
    suppression self = {.job = job, .block_count = tdi_ceil_div(job->boxes.width, BLOCK)};
    self.candidates = malloc(workers * (size_t)job->boxes.width * sizeof(candidate));
    self.blocks = malloc(workers * (size_t)self.block_count * sizeof(box_block));
    const td_status status = self.candidates && self.blocks ? TD_OK : tdi_no_memory();
    if (status == TD_OK) {
        tdi_parallel_for(job->image_count, (int)workers, suppress_image, &self);
    }
    free(self.candidates);
    free(self.blocks);
    return status;
}
