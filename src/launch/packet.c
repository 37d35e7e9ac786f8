#include "launch/packet.h"

#include "array/array.h"
#include "base/integers.h"
#include "device/driver.h"
#include "device/nvrtc.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_BLOCK_SIZE = 1024
};

typedef struct spans {
    tdi_extent data;
    tdi_extent grad;
} spans;

static size_t rounded(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

tdk_divider tdi_divider_for(uint32_t extent)
{
    const tdi_reciprocal reciprocal = tdi_reciprocal_of(extent);
    return (tdk_divider){reciprocal.multiplier, reciprocal.shift};
}

/* The CPU runner has the limit that CUDA has had since 12.1. */
static size_t parameter_limit(const td_device *device)
{
    const bool is_old =
        tdi_driver.version < 12010 || 100 * tdi_nvrtc.major + tdi_nvrtc.minor < 1201;
    return tdi_is_gpu(device) && is_old ? 4096 : 32764;
}

static td_status describe_threads(tdi_packet *packet)
{
    const tdi_kernel_call *call = packet->call;
    if (call->block_size < 1 || call->block_size > MAX_BLOCK_SIZE) {
        return tdi_fail(TD_INVALID, "block_dim must be from 1 to %d, got %d", MAX_BLOCK_SIZE,
                        call->block_size);
    }
    tdk_launch *launch = packet->launch;
    *launch = (tdk_launch){.threads = 1};
    bool overflows = false;
    for (int axis = 0; axis < call->rank; axis++) {
        const int32_t extent = call->extents[axis];
        launch->extents[axis] = extent;
        overflows |= __builtin_mul_overflow(launch->threads, extent, &launch->threads);
        overflows &= extent > 0;
        if (packet->variant.is_cuda && extent > 0) {
            launch->dividers[axis] = tdi_divider_for((uint32_t)extent);
        }
    }
    const int64_t most =
        (int64_t)INT32_MAX * (packet->variant.is_cuda ? call->block_size : 1 << 30);
    if (overflows || launch->threads > most) {
        return tdi_fail(TD_INVALID, "a launch may have at most %" PRId64 " threads", most);
    }
    const size_t limit = packet->variant.is_cuda ? parameter_limit(call->stream->device) : SIZE_MAX;
    if (packet->size > limit) {
        return tdi_fail(TD_INVALID,
                        "its arguments take %zu bytes, and a GPU allows %zu. Put some in an array",
                        packet->size - sizeof *launch, limit - sizeof *launch);
    }
    /* The last block's spare threads have numbers too. */
    packet->variant.is_huge =
        packet->variant.is_cuda && launch->threads > INT32_MAX - MAX_BLOCK_SIZE;
    return TD_OK;
}

/* A message that the caller puts after the array's name. */
static td_status check_array(const td_array *array, const tdi_type *type, const td_device *device)
{
    if (array->images != NULL) {
        return tdi_fail(TD_INVALID, "is a ragged batch; pass one of its images");
    }
    if (array->device != device) {
        return tdi_fail(TD_INVALID, "is on %s, but the launch is on %s", array->device->alias,
                        device->alias);
    }
    if (tdi_array_resolve(array) != TD_OK) {
        return tdi_fail(TD_INVALID, "could not be computed: %s", td_last_error());
    }
    uintptr_t offsets = (uintptr_t)array->data;
    bool is_empty = false;
    for (int axis = 0; axis < type->rank; axis++) {
        if (array->shape[axis] > INT32_MAX) {
            return tdi_fail(TD_INVALID,
                            "has extent %" PRId64 ", and a kernel's must be below 2**31",
                            array->shape[axis]);
        }
        offsets |= array->shape[axis] > 1 ? (uintptr_t)array->strides[axis] : 0;
        is_empty |= array->shape[axis] == 0;
    }
    if (!is_empty && (offsets & ((uintptr_t)type->element->alignment - 1)) != 0) {
        return tdi_fail(TD_INVALID, "is not aligned to %d bytes; pass a copy",
                        type->element->alignment);
    }
    int64_t packed = td_dtype_size(array->dtype);
    for (int axis = array->ndim - 1; axis >= type->rank && !is_empty; axis--) {
        if (array->shape[axis] > 1 && array->strides[axis] != packed) {
            return tdi_fail(TD_INVALID, "has gaps within each %s, or another order; pass a copy",
                            type->element->name);
        }
        packed *= array->shape[axis];
    }
    return TD_OK;
}

/* Whether some axis steps by less than the axes with shorter steps reach. */
static bool may_repeat(const td_array *array, const tdi_type *type)
{
    for (int axis = 0; axis < type->rank; axis++) {
        const int64_t step = llabs(array->strides[axis]);
        int64_t reach = type->element->size;
        for (int other = 0; other < type->rank; other++) {
            const int64_t other_step = llabs(array->strides[other]);
            if (other != axis && other_step <= step && array->shape[other] > 1) {
                reach += other_step * (array->shape[other] - 1);
            }
        }
        if (array->shape[axis] > 1 && step < reach) {
            return true;
        }
    }
    return false;
}

/* An axis with one element has no stride of its own, and gets the one that needs no new variant. */
static int64_t stride_of(const td_array *array, const tdi_type *type, int axis)
{
    return array->shape[axis] > 1 ? array->strides[axis] : type->element->size;
}

static uint8_t describe_array(const td_array *data, const td_array *grad, const tdi_type *type,
                              tdk_array *out)
{
    out->data = data->data;
    out->grad = grad != NULL ? grad->data : NULL;
    bool is_compact = true;
    for (int axis = 0; axis < type->rank; axis++) {
        out->axes[axis].extent = (int)data->shape[axis];
        out->axes[axis].stride = stride_of(data, type, axis);
        out->axes[axis].grad_stride = grad != NULL ? stride_of(grad, type, axis) : 0;
        is_compact &=
            (llabs(out->axes[axis].stride) | llabs(out->axes[axis].grad_stride)) <= INT32_MAX;
    }
    const tdk_axis *last = &out->axes[type->rank - 1];
    const bool is_dense = is_compact && last->stride == type->element->size &&
                          (grad == NULL || last->grad_stride == last->stride);
    const bool repeats = may_repeat(data, type) || (grad != NULL && may_repeat(grad, type));
    return (is_dense ? TDI_ARRAY_DENSE : 0) | (repeats ? TDI_ARRAY_ALIASED : 0) |
           (grad != NULL ? TDI_ARRAY_HAS_GRAD : 0);
}

static td_status describe_slot(tdi_packet *packet, int index, spans *span)
{
    const tdi_array_slot *slot = &packet->program->arrays[index];
    const tdi_bound_array *bound = &packet->call->arrays[index];
    const td_device *device = packet->call->stream->device;
    const td_array *grad = packet->variant.direction != TDI_FORWARD ? bound->grad : NULL;
    tdk_array described = {0};
    *span = (spans){0};
    packet->flags[index] = TDI_ARRAY_DENSE;
    if (bound->data != NULL) {
        if (check_array(bound->data, slot->type, device) != TD_OK) {
            return tdi_fail(TD_INVALID, "argument '%s' %s", slot->name, td_last_error());
        }
        if (grad != NULL && check_array(grad, slot->type, device) != TD_OK) {
            return tdi_fail(TD_INVALID, "the gradient of '%s' %s", slot->name, td_last_error());
        }
        packet->flags[index] = describe_array(bound->data, grad, slot->type, &described);
        span->data = tdi_array_extent(bound->data);
        span->grad = grad != NULL ? tdi_array_extent(grad) : span->grad;
    }
    memcpy((char *)(packet->launch + 1) + slot->offset, &described, (size_t)slot->type->size);
    return TD_OK;
}

static void mark_aliases(const tdi_program *program, const spans *span, uint8_t *flags)
{
    for (int i = 0; i < program->array_count; i++) {
        for (int k = 0; k <= i; k++) {
            const bool writes = program->arrays[i].is_written || program->arrays[k].is_written;
            const bool share = (writes && tdi_extents_meet(span[i].data, span[k].data)) ||
                               tdi_extents_meet(span[i].grad, span[k].grad);
            if ((k != i && share) || tdi_extents_meet(span[i].data, span[k].grad) ||
                tdi_extents_meet(span[i].grad, span[k].data)) {
                flags[i] |= TDI_ARRAY_ALIASED;
                flags[k] |= TDI_ARRAY_ALIASED;
            }
        }
    }
}

td_status tdi_packet_fill(tdi_packet *packet, const tdi_kernel_call *call, tdi_direction direction)
{
    const tdi_program *program = tdi_launcher_program(call->launcher);
    const size_t slots = (size_t)program->array_count;
    const size_t argument_size = (size_t)program->parameters->size;
    packet->call = call;
    packet->program = program;
    packet->size = sizeof(tdk_launch) + rounded(argument_size);
    /* A struct with no fields still has a size in CUDA. */
    const size_t room = packet->size + 8;
    const size_t bytes = room + slots * (sizeof(spans) + 1);
    packet->heap = bytes > sizeof packet->local ? malloc(bytes) : NULL;
    char *memory = bytes > sizeof packet->local ? packet->heap : packet->local;
    if (memory == NULL) {
        return tdi_no_memory();
    }
    spans *span = (spans *)(memory + room);
    packet->launch = (tdk_launch *)memory;
    packet->flags = (uint8_t *)(span + slots);
    packet->variant = (tdi_kernel_variant){.direction = direction,
                                           .is_cuda = tdi_runs_cuda(call->stream->device),
                                           .checks = call->checks,
                                           .rank = call->rank,
                                           .arrays = packet->flags};
    if (argument_size > 0) {
        memcpy(packet->launch + 1, call->arguments, argument_size);
    }
    td_status status = describe_threads(packet);
    for (int i = 0; status == TD_OK && i < program->array_count; i++) {
        status = describe_slot(packet, i, &span[i]);
    }
    if (status != TD_OK) {
        return tdi_fail(status, "kernel '%s': %s", program->name, td_last_error());
    }
    mark_aliases(program, span, packet->flags);
    return TD_OK;
}

void tdi_packet_free(tdi_packet *packet)
{
    free(packet->heap);
}
