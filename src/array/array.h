#ifndef TDI_ARRAY_ARRAY_H
#define TDI_ARRAY_ARRAY_H

#include "array/storage.h"
#include "array/view.h"
#include "device/device.h"
#include "treadle/array.h"

/* Stands in for the elements of an array that has not been computed yet. */
typedef struct tdi_deferred {
    td_status (*compute)(td_array *array); /* gives it memory, and clears `deferred` */
    void (*discard)(struct tdi_deferred *deferred);
} tdi_deferred;

struct td_array {
    atomic_llong references;
    td_device *device;
    td_dtype dtype;
    int ndim;
    bool read_only;
    char layout[TD_MAX_NDIM + 1];
    int64_t shape[TD_MAX_NDIM];
    int64_t strides[TD_MAX_NDIM];
    char *data;
    tdi_storage *storage;         /* NULL while deferred, and in a batch of other arrays' images */
    tdi_view *images;             /* of a ragged batch, shape[0] of them; else NULL */
    tdi_storage **image_storages; /* of each of those, where `storage` is NULL */
    tdi_deferred *deferred;
};

/* Called before an existing array is written or its address is given away, so that deferred arrays
 * that read it are computed first. NULL unless this thread has any. */
extern _Thread_local td_status (*tdi_before_write)(const td_array *array);

/* Called before any thread writes an array, so that tapes can copy the values that they need. NULL
 * unless they need some. */
extern td_status (*_Atomic tdi_save_before_write)(const td_array *array);

/* A dense, row-major array that has no memory yet. */
td_status tdi_array_declare(td_device *device, td_dtype dtype, int ndim, const int64_t *shape,
                            td_array **out);

/* The same with the dtype, shape and layout of `model`, which may be ragged. */
td_status tdi_array_declare_like(td_device *device, const td_array *model, td_array **out);

/* Gives memory to a declared array or ragged batch. */
td_status tdi_array_allocate(td_array *array, td_stream *stream);

/* Declares and allocates, on the stream's device. */
td_status tdi_array_new_on(td_stream *stream, td_dtype dtype, int ndim, const int64_t *shape,
                           td_array **out);

/* Hands over a new array whose last step gave `status`, or releases it. */
static inline td_status tdi_array_deliver(td_status status, td_array *array, td_array **out)
{
    if (status == TD_OK) {
        *out = array;
    } else {
        td_array_release(array);
    }
    return status;
}

/* Computes the array if it is deferred. */
static inline td_status tdi_array_resolve(const td_array *array)
{
    return array->deferred != NULL ? array->deferred->compute((td_array *)array) : TD_OK;
}

/* Resolves an array that `what` is about to write, and refuses one that cannot be written. */
td_status tdi_array_prepare_write(const char *what, const td_array *array);

/* Resolves an array, and refuses a ragged batch. */
td_status tdi_array_require_strided(const char *what, const td_array *array);

/* As td_array_data, for code that only passes the address on to work that it queues. */
td_status tdi_array_address(const td_array *array, void **out);

/* Visits the memory of a resolved array, or of each of its images. */
td_status tdi_array_visit_storages(const td_array *array, td_stream *stream,
                                   td_status (*visit)(tdi_storage *, td_stream *));

/* These enclose the queueing of work that uses a resolved array. */
td_status tdi_array_begin(const td_array *array, td_stream *stream);
td_status tdi_array_end(const td_array *array, td_stream *stream);

int64_t tdi_array_count(const td_array *array);

/* The bytes of its elements or images; a broadcast axis counts once. NULL has none. */
int64_t tdi_array_bytes(const td_array *array);

bool tdi_array_is_dense(const td_array *array);

/* Addresses from `low` up to, but not including, `high`. */
typedef struct tdi_extent {
    uintptr_t low;
    uintptr_t high;
} tdi_extent;

static inline bool tdi_extents_meet(tdi_extent a, tdi_extent b)
{
    return a.low < b.high && b.low < a.high;
}

/* The bytes that a strided array spans. */
tdi_extent tdi_array_extent(const td_array *array);

/* Whether the spans of two resolved arrays, or of any of their images, meet. */
bool tdi_arrays_overlap(const td_array *a, const td_array *b);

/* Refuses an unknown dtype, and a shape whose size in bytes is negative or absurd. */
td_status tdi_check_shape(td_dtype dtype, int ndim, const int64_t *shape);

/* The same for strides, of a shape that passed. */
td_status tdi_check_strides(int ndim, const int64_t *shape, const int64_t *strides);

/* As td_array_from_dlpack and td_array_to_dlpack, for DLPack before 1.0. That has no read-only
 * flag, so a read-only array is not exported. */
struct DLManagedTensor;
td_status tdi_array_from_legacy_dlpack(struct DLManagedTensor *tensor, td_array **out);
td_status tdi_array_to_legacy_dlpack(const td_array *array, struct DLManagedTensor **out);

#endif
