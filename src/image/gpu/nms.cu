// Non-maximum suppression. Types are arguments, as reading the boxes is a small part of the work.
#include "image/gpu/intrinsics.cuh"
#include "image/pixel/nms.h"

constexpr int most_threads = 1024;
constexpr int shared_keys = 2048;

INLINE bool clashes(const tdi_nms_job &job, tdi_corners a, tdi_corners b)
{
    // Most pairs do not meet, and are spared the division.
    return tdi_common_area(a, b) > 0 && tdi_boxes_clash(a, b, job.iou_threshold);
}

INLINE tdi_corners box_of_lane(tdi_corners box, int lane)
{
    return {__shfl_sync(all_lanes, box.left, lane), __shfl_sync(all_lanes, box.top, lane),
            __shfl_sync(all_lanes, box.right, lane), __shfl_sync(all_lanes, box.bottom, lane)};
}

INLINE tdi_corners unpacked(float4 box)
{
    return {box.x, box.y, box.z, box.w};
}

// A bitonic sort in which every pair is put in rising order, so missing keys need no padding.
INLINE void sort(uint64_t *keys, int count)
{
    for (int half = 1; half < count; half *= 2) {
        for (int gap = half; gap > 0; gap /= 2) {
            for (int pair = threadIdx.x;; pair += blockDim.x) {
                const int low = 2 * pair - (pair & (gap - 1));
                const int high = low ^ (gap == half ? 2 * half - 1 : gap);
                if (low >= count) {
                    break;
                }
                if (high < count && keys[high] < keys[low]) {
                    const uint64_t key = keys[low];
                    keys[low] = keys[high];
                    keys[high] = key;
                }
            }
            __syncthreads();
        }
    }
}

// Of a warp's boxes that are still alive, those that no earlier survivor among them suppresses.
INLINE uint32_t survivors(const tdi_nms_job &job, tdi_corners box, bool is_alive)
{
    uint32_t alive = __ballot_sync(all_lanes, is_alive);
    for (uint32_t waiting = alive; waiting != 0; waiting &= alive & (waiting - 1)) {
        const int best = __ffs(waiting) - 1;
        const tdi_corners other = box_of_lane(box, best);
        alive &= ~__ballot_sync(all_lanes, lane_index() > best && clashes(job, box, other));
    }
    return alive;
}

// A block sorts the candidates of one image, and takes them a blockful at a time. Each thread tests
// its box against those kept so far; then the warps take turns to add their survivors.
extern "C" __global__ void __launch_bounds__(most_threads)
    td_nms_greedy(const __grid_constant__ tdi_nms_job job, float4 *all_kept, uint64_t *all_keys)
{
    __shared__ uint64_t few_keys[shared_keys];
    __shared__ float4 recent[most_threads];
    __shared__ int recent_ends[most_threads / TDI_WARP];
    __shared__ int candidates;
    const int64_t image = blockIdx.x;
    const int boxes = job.boxes.width;
    float4 *kept = all_kept + image * boxes;
    uint64_t *keys = all_keys + image * boxes;
    if (threadIdx.x == 0) {
        candidates = 0;
    }
    __syncthreads();
    for (int index = threadIdx.x; index < boxes; index += blockDim.x) {
        const float score = tdi_nms_score(&job, image, index);
        *tdi_view_at(&job.keep, image, index, 0) = 0;
        if (score >= job.score_threshold) {
            const int place = atomicAdd(&candidates, 1);
            keys[place] = tdi_nms_key(score, index);
            if (place < shared_keys) {
                few_keys[place] = tdi_nms_key(score, index);
            }
        }
    }
    __syncthreads();
    const int count = candidates;
    keys = count <= shared_keys ? few_keys : keys;
    sort(keys, count);

    const int warp = warp_index();
    int kept_count = 0;
    for (int first = 0; first < count; first += blockDim.x) {
        bool is_alive = first + (int)threadIdx.x < count;
        const uint32_t index = keys[is_alive ? first + threadIdx.x : 0];
        const tdi_corners box = tdi_nms_box(&job, image, index);
        const auto test = [&](const float4 *others, int begin, int end) {
            for (int k = begin; is_alive && k < end; k += 4) {
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    is_alive &= !clashes(job, box, unpacked(others[min(k + i, end - 1)]));
                }
            }
        };
        test(kept, 0, kept_count);
        int added = 0;
        for (int turn = 0; turn * TDI_WARP < min(count - first, (int)blockDim.x); turn++) {
            if (warp == turn) {
                const uint32_t alive = survivors(job, box, is_alive);
                if ((alive >> lane_index() & 1) != 0) {
                    const int place = added + __popc(alive & ((1U << lane_index()) - 1));
                    recent[place] = make_float4(box.left, box.top, box.right, box.bottom);
                    kept[kept_count + place] = recent[place];
                    *tdi_view_at(&job.keep, image, index, 0) = 1;
                }
                if (lane_index() == 0) {
                    recent_ends[turn] = added + __popc(alive);
                }
                is_alive = false;
            }
            __syncthreads();
            test(recent, added, recent_ends[turn]);
            added = recent_ends[turn];
        }
        kept_count += added;
        __syncthreads();
    }
}

// CV-CUDA's rule needs no order: a block takes 32 boxes, and its warps share out their rivals.
extern "C" __global__ void td_nms_pairs(const __grid_constant__ tdi_nms_job job)
{
    const int boxes = job.boxes.width;
    const uint32_t blocks_each = tdi_ceil_div(boxes, TDI_WARP);
    const int64_t image = blockIdx.x / blocks_each;
    const int index = blockIdx.x % blocks_each * TDI_WARP + lane_index();
    const float score = tdi_nms_score(&job, image, min(index, boxes - 1));
    const tdi_corners box = tdi_nms_box(&job, image, min(index, boxes - 1));
    const uint64_t key = tdi_nms_key(score, index);
    bool is_alive = score >= job.score_threshold;
    __shared__ uint32_t dropped;
    if (threadIdx.x == 0) {
        dropped = 0;
    }
    __syncthreads();
    for (int first = warp_index() * TDI_WARP; first < boxes && __any_sync(all_lanes, is_alive);
         first += blockDim.x) {
        const int own = first + lane_index();
        const float own_score = tdi_nms_score(&job, image, min(own, boxes - 1));
        const tdi_corners own_box = tdi_nms_box(&job, image, min(own, boxes - 1));
        uint32_t rivals = __ballot_sync(all_lanes, own < boxes && own_score >= job.score_threshold);
        for (; rivals != 0; rivals &= rivals - 1) {
            const int lane = __ffs(rivals) - 1;
            const tdi_corners rival = box_of_lane(own_box, lane);
            const float rival_score = __shfl_sync(all_lanes, own_score, lane);
            if (clashes(job, box, rival) &&
                tdi_nms_outranks(tdi_nms_key(rival_score, first + lane), rival, key, box)) {
                is_alive = false;
            }
        }
    }
    const uint32_t lost = __ballot_sync(all_lanes, !is_alive);
    if (lane_index() == 0) {
        atomicOr(&dropped, lost);
    }
    __syncthreads();
    if (threadIdx.x < TDI_WARP && index < boxes) {
        *tdi_view_at(&job.keep, image, index, 0) = (dropped >> lane_index() & 1) == 0;
    }
}
