/* The one array type: strided, on any device, or a ragged batch of images.
 *
 * Arrays are counted references. A function that returns one through `td_array **` gives the caller
 * a reference to release; array arguments are only borrowed. Treadle orders each use of an array
 * after its earlier uses, whatever their streams. */
#ifndef TREADLE_ARRAY_H
#define TREADLE_ARRAY_H

#include "treadle/device.h"

#define TD_MAX_NDIM 8

typedef enum td_dtype {
    TD_U8 = 0,
    TD_I8 = 1,
    TD_U16 = 2,
    TD_I16 = 3,
    TD_U32 = 4,
    TD_I32 = 5,
    TD_U64 = 6,
    TD_I64 = 7,
    TD_F16 = 8,
    TD_F32 = 9,
    TD_F64 = 10,
    TD_BF16 = 11,
    TD_C64 = 12,
    TD_C128 = 13,
    TD_BOOL = 14,
} td_dtype;

typedef struct td_array td_array;
struct DLManagedTensorVersioned;

/* Memory that somebody else allocated. */
typedef struct td_buffer {
    uint32_t struct_size; /* sizeof(td_buffer); lets later versions add fields */
    td_device *device;    /* NULL is the CPU */
    void *data;           /* the element whose indices are all zero */
    td_dtype dtype;
    int ndim;
    const int64_t *shape;
    const int64_t *strides; /* bytes, of either sign; NULL is dense and row-major */
    bool read_only;
    td_release_fn release; /* called when no array and no queued work needs the memory; or NULL */
    void *owner;
} td_buffer;

/* The bytes in one element, or 0 for a value that is no dtype. */
TD_API int td_dtype_size(td_dtype dtype);

/* NumPy's name for the type, such as "uint8". */
TD_API const char *td_dtype_name(td_dtype dtype);

/* A dense, row-major array whose contents are undefined. A NULL device is the current one. */
TD_API td_status td_array_new(td_device *device, td_dtype dtype, int ndim, const int64_t *shape,
                              td_array **out);

/* The same in page-locked host memory, which is copied to and from a GPU without blocking the
 * caller. With no GPU it is ordinary host memory. */
TD_API td_status td_array_new_pinned(td_dtype dtype, int ndim, const int64_t *shape,
                                     td_array **out);

/* An array over `buffer`, with no copy. On failure `buffer->release` is not called. */
TD_API td_status td_array_wrap(const td_buffer *buffer, td_array **out);

/* Another reading of the memory of `base`, starting `offset` bytes from its first element. It must
 * lie within the bytes that `base` spans. NULL strides are dense. The view has no layout. */
TD_API td_status td_array_view(const td_array *base, td_dtype dtype, int ndim, const int64_t *shape,
                               const int64_t *strides, int64_t offset, td_array **out);

/* A view with the same elements in another shape, of which one extent may be -1. TD_INVALID if the
 * strides of `base` would require a copy. The view has no layout. */
TD_API td_status td_array_reshape(const td_array *base, int ndim, const int64_t *shape,
                                  td_array **out);

/* A view whose axes are labelled with one letter each, such as "NCHW". "" removes the labels. */
TD_API td_status td_array_with_layout(const td_array *base, const char *layout, td_array **out);

/* A ragged batch that shares the memory of `count` images: HW, HWC or CHW arrays that differ only
 * in height and width. Its shape is `count`, then an image's with the largest height and width. It
 * has no data pointer or strides of its own. */
TD_API td_status td_array_ragged(td_array *const *images, int64_t count, td_array **out);

/* A view of entry `index` of the first axis; of a ragged batch, that image. */
TD_API td_status td_array_item(const td_array *array, int64_t index, td_array **out);

/* Adds a reference and returns `array`. */
TD_API td_array *td_array_retain(const td_array *array);

/* Drops a reference. Work that is queued on the array still runs. NULL is allowed. */
TD_API void td_array_release(td_array *array);

/* The device that holds the elements. */
TD_API td_device *td_array_device(const td_array *array);

/* The type of the elements. */
TD_API td_dtype td_array_dtype(const td_array *array);

/* The number of axes. */
TD_API int td_array_ndim(const td_array *array);

/* The extent of each axis. */
TD_API const int64_t *td_array_shape(const td_array *array);

/* The step of each axis, in bytes. */
TD_API const int64_t *td_array_strides(const td_array *array);

/* One letter for each axis, or "". */
TD_API const char *td_array_layout(const td_array *array);

/* Whether the array is a ragged batch. */
TD_API bool td_array_is_ragged(const td_array *array);

/* Whether Treadle refuses to write to the array. */
TD_API bool td_array_is_read_only(const td_array *array);

/* Whether the array is in page-locked memory from td_array_new_pinned. */
TD_API bool td_array_is_pinned(const td_array *array);

/* The address of the first element. Host memory is ready to use on return. Before using GPU memory,
 * call td_array_wait or td_array_share. */
TD_API td_status td_array_data(const td_array *array, void **out);

/* Makes later work on `stream` wait for the work queued on the array. With a CPU stream or NULL,
 * the caller waits. */
TD_API td_status td_array_wait(const td_array *array, td_stream *stream);

/* Declares that other code uses the array's memory on `stream`. That stream waits for the work
 * queued so far, and each later use by Treadle is ordered against it in both directions. An array
 * remembers one such stream, the latest. */
TD_API td_status td_array_share(const td_array *array, td_stream *stream);

/* Copies between arrays of one shape and dtype, with any strides, on any devices. They may overlap.
 * Host memory that is not pinned is free for reuse on return. */
TD_API td_status td_array_copy(td_stream *stream, td_array *dst, const td_array *src);

/* A dense copy of `src` on `device`, with the same layout. */
TD_API td_status td_array_clone(td_stream *stream, td_device *device, const td_array *src,
                                td_array **out);

/* Sets every element to the one at `value`, in host memory. */
TD_API td_status td_array_fill(td_stream *stream, td_array *dst, const void *value);

/* An array over a DLPack 1.x tensor. On success Treadle owes the call of its deleter. */
TD_API td_status td_array_from_dlpack(struct DLManagedTensorVersioned *tensor, td_array **out);

/* A DLPack 1.x tensor that shares the array's memory. The caller owes the call of its deleter, and
 * orders its own stream with td_array_wait or td_array_share. */
TD_API td_status td_array_to_dlpack(const td_array *array, struct DLManagedTensorVersioned **out);

#endif
