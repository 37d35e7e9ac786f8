/* Non-maximum suppression: reading boxes and scores, their order, and their overlap, in float. */
#ifndef TDI_IMAGE_PIXEL_NMS_H
#define TDI_IMAGE_PIXEL_NMS_H

#include "array/view.h"
#include "base/half.h"

typedef enum tdi_nms_type {
    TDI_NMS_I16,
    TDI_NMS_I32,
    TDI_NMS_F16,
    TDI_NMS_F32,
    TDI_NMS_F64,
} tdi_nms_type;

typedef struct tdi_corners {
    float left;
    float top;
    float right;
    float bottom;
} tdi_corners;

/* Each view is one row for each image, with a pixel for each box. */
typedef struct tdi_nms_job {
    tdi_view boxes;
    tdi_view scores;
    tdi_view keep;
    int64_t image_count;
    int32_t box_type; /* a tdi_nms_type */
    int32_t score_type;
    float score_threshold;
    float iou_threshold;
    bool is_greedy;
} tdi_nms_job;

TDI_INLINE float tdi_nms_number(const char *element, int32_t type)
{
    switch (type) {
    case TDI_NMS_I16:
        return *(const int16_t *)element;
    case TDI_NMS_I32:
        return (float)*(const int32_t *)element;
    case TDI_NMS_F16:
        return tdi_half_to_float(*(const uint16_t *)element);
    case TDI_NMS_F32:
        return *(const float *)element;
    default:
        return (float)*(const double *)element;
    }
}

TDI_INLINE float tdi_nms_score(const tdi_nms_job *job, int64_t image, int64_t index)
{
    return tdi_nms_number(tdi_view_at(&job->scores, image, index, 0), job->score_type);
}

/* A box with no area, or with a NaN in it, becomes one that overlaps nothing. */
TDI_INLINE tdi_corners tdi_nms_box(const tdi_nms_job *job, int64_t image, int64_t index)
{
    const char *first = tdi_view_at(&job->boxes, image, index, 0);
    float v[4];
    for (int i = 0; i < 4; i++) {
        v[i] = tdi_nms_number(first + i * job->boxes.channel_stride, job->box_type);
    }
    const tdi_corners box = {v[0], v[1], v[0] + v[2], v[1] + v[3]};
    const tdi_corners nothing = {0, 0, 0, 0};
    return box.right > box.left && box.bottom > box.top ? box : nothing;
}

TDI_INLINE float tdi_box_area(tdi_corners box)
{
    return (box.right - box.left) * (box.bottom - box.top);
}

TDI_INLINE float tdi_common_length(float low_a, float high_a, float low_b, float high_b)
{
    const float length = (high_a < high_b ? high_a : high_b) - (low_a > low_b ? low_a : low_b);
    return length > 0 ? length : 0;
}

TDI_INLINE float tdi_common_area(tdi_corners a, tdi_corners b)
{
    return tdi_common_length(a.left, a.right, b.left, b.right) *
           tdi_common_length(a.top, a.bottom, b.top, b.bottom);
}

TDI_INLINE bool tdi_boxes_clash(tdi_corners a, tdi_corners b, float threshold)
{
    const float common = tdi_common_area(a, b);
    return common / (tdi_box_area(a) + tdi_box_area(b) - common) > threshold;
}

/* Keys rise as scores fall, and then with the index, which is their low half. */
TDI_INLINE uint64_t tdi_nms_key(float score, int32_t index)
{
    const float unsigned_zero = score + 0.0F;
    uint32_t bits;
    memcpy(&bits, &unsigned_zero, sizeof bits);
    return (uint64_t)(bits >> 31 != 0 ? bits : bits ^ 0x7FFFFFFFU) << 32 | (uint32_t)index;
}

/* In the rule that is not greedy, a larger area decides between equal scores. */
TDI_INLINE bool tdi_nms_outranks(uint64_t key, tdi_corners box, uint64_t other_key,
                                 tdi_corners other)
{
    if (key >> 32 == other_key >> 32 && tdi_box_area(box) != tdi_box_area(other)) {
        return tdi_box_area(box) > tdi_box_area(other);
    }
    return key < other_key;
}

#endif
