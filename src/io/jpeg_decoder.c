#include "io/jpeg_decoder.h"

#include "array/array.h"
#include "array/ragged.h"
#include "base/arena.h"
#include "base/parallel.h"
#include "device/driver.h"
#include "io/jpeg_file.h"
#include "io/nvjpeg.h"
#include "profile/span.h"

#include <stdlib.h>

struct tdi_jpeg_decoder {
    td_stream *stream;
    void *library;
    void *state;
    void *header;
    int batch_size; /* that the state is prepared for */
};

static td_status status_of(int result, const char *function)
{
    return result == 0 ? TD_OK
                       : tdi_fail(TD_DEVICE_FAILED, "%s failed with status %d", function, result);
}

/* nvJPEG works in the thread's current context, which the callers here push. */
#define NVJPEG(function, ...) status_of(tdi_nvjpeg.function(__VA_ARGS__), #function)

static td_status create_handles(tdi_jpeg_decoder *decoder)
{
    const unsigned flags = TDI_NVJPEG_INTERPOLATES_CHROMA;
    void *library = NULL;
    if (NVJPEG(nvjpegCreateEx, TDI_NVJPEG_HARDWARE, NULL, NULL, flags, &library) != TD_OK) {
        TDI_TRY(NVJPEG(nvjpegCreateEx, TDI_NVJPEG_GPU_HYBRID, NULL, NULL, flags, &library));
    }
    decoder->library = library;
    TDI_TRY(NVJPEG(nvjpegJpegStateCreate, library, &decoder->state));
    return NVJPEG(nvjpegJpegStreamCreate, library, &decoder->header);
}

static td_status prepare(tdi_jpeg_decoder *decoder, td_device *gpu)
{
    TDI_TRY(tdi_stream_new(gpu, false, 0, &decoder->stream));
    TDI_TRY(tdi_nvjpeg_open());
    TDI_TRY(tdi_context_push(gpu));
    const td_status status = create_handles(decoder);
    tdi_context_pop(gpu);
    return status;
}

td_status tdi_jpeg_decoder_new(td_device *gpu, tdi_jpeg_decoder **out)
{
    tdi_jpeg_decoder *decoder = calloc(1, sizeof *decoder);
    const td_status status = decoder != NULL ? prepare(decoder, gpu) : tdi_no_memory();
    if (status == TD_OK) {
        *out = decoder;
    } else {
        tdi_jpeg_decoder_free(decoder);
    }
    return status;
}

void tdi_jpeg_decoder_free(tdi_jpeg_decoder *decoder)
{
    if (decoder == NULL) {
        return;
    }
    if (decoder->library != NULL && tdi_context_push(decoder->stream->device) == TD_OK) {
        if (decoder->header != NULL) {
            tdi_nvjpeg.nvjpegJpegStreamDestroy(decoder->header);
        }
        if (decoder->state != NULL) {
            tdi_nvjpeg.nvjpegJpegStateDestroy(decoder->state);
        }
        tdi_nvjpeg.nvjpegDestroy(decoder->library);
        tdi_context_pop(decoder->stream->device);
    }
    td_stream_release(decoder->stream);
    free(decoder);
}

typedef struct job {
    const char *const *paths;
    tdi_jpeg_file *files;
    int count;
    int64_t max_pixels;

    /* These are of the files that are taken. */
    int taken;
    const unsigned char **data;
    size_t *sizes;
    unsigned (*dimensions)[2];
    tdi_nvjpeg_image *images;
    td_array *batch;
} job;

static void read_file(void *context, int64_t index, int worker)
{
    (void)worker;
    const job *j = context;
    j->files[index] = tdi_jpeg_file_read(j->paths[index]);
}

static bool take(const tdi_jpeg_decoder *decoder, job *j, const tdi_jpeg_file *file)
{
    unsigned *size = j->dimensions[j->taken];
    int objection = 1;
    if (file->verdict == TDI_JPEG_LEFT ||
        tdi_nvjpeg.nvjpegJpegStreamParseHeader(decoder->library, file->data, file->size,
                                               decoder->header) != 0 ||
        tdi_nvjpeg.nvjpegJpegStreamGetFrameDimensions(decoder->header, &size[0], &size[1]) != 0 ||
        tdi_nvjpeg.nvjpegDecodeBatchedSupported(decoder->library, decoder->header, &objection) !=
            0) {
        return false;
    }
    const int64_t pixels = (int64_t)size[0] * size[1];
    if (objection != 0 || pixels == 0 || pixels > j->max_pixels) {
        return false;
    }
    j->data[j->taken] = file->data;
    j->sizes[j->taken++] = file->size;
    return true;
}

static td_status allocate_batch(const tdi_jpeg_decoder *decoder, job *j)
{
    const tdi_axes axes = {0, 1, 2, 3};
    TDI_TRY(tdi_ragged_declare(decoder->stream->device, TD_U8, axes, 3, j->taken, &j->batch));
    for (int i = 0; i < j->taken; i++) {
        tdi_ragged_set_size(j->batch, axes, i, (int32_t)j->dimensions[i][0],
                            (int32_t)j->dimensions[i][1]);
    }
    TDI_TRY(tdi_ragged_allocate(j->batch, decoder->stream));
    for (int i = 0; i < j->taken; i++) {
        const tdi_view *view = &j->batch->images[i];
        j->images[i] =
            (tdi_nvjpeg_image){{(unsigned char *)view->data}, {(size_t)view->row_stride}};
    }
    return TD_OK;
}

static td_status decode_files(tdi_jpeg_decoder *decoder, job *j, uint8_t *verdicts)
{
    for (int i = 0; i < j->count; i++) {
        verdicts[i] = take(decoder, j, &j->files[i]) ? j->files[i].verdict : TDI_JPEG_LEFT;
    }
    TDI_TRY(allocate_batch(decoder, j));
    if (j->taken == 0) {
        return TD_OK;
    }
    if (decoder->batch_size != j->taken) {
        TDI_TRY(NVJPEG(nvjpegDecodeBatchedInitialize, decoder->library, decoder->state, j->taken, 1,
                       TDI_NVJPEG_INTERLEAVED_RGB));
        decoder->batch_size = j->taken;
    }
    const td_status status =
        TDI_SPAN(TDI_SPAN_OPERATOR, "decode JPEG", decoder->stream, TDI_UNKNOWN_BYTES,
                 NVJPEG(nvjpegDecodeBatched, decoder->library, decoder->state, j->data, j->sizes,
                        j->images, decoder->stream->handle));
    /* The files' bytes must outlast the work. A kernel's fault is left for its own caller. */
    TDI_TRY(TDI_CUDA(decoder->stream->device, cuStreamSynchronize, decoder->stream->handle));
    return status;
}

td_status tdi_jpeg_decode(tdi_jpeg_decoder *decoder, const char *const *paths, int count,
                          int64_t max_pixels, uint8_t *verdicts, td_array **out)
{
    tdi_arena arena = {0};
    const size_t room = (size_t)count + 1;
    job j = {.paths = paths,
             .files = tdi_arena_alloc(&arena, room, sizeof *j.files),
             .count = count,
             .max_pixels = max_pixels,
             .data = (const unsigned char **)tdi_arena_alloc(&arena, room, sizeof *j.data),
             .sizes = tdi_arena_alloc(&arena, room, sizeof *j.sizes),
             .dimensions = tdi_arena_alloc(&arena, room, sizeof *j.dimensions),
             .images = tdi_arena_alloc(&arena, room, sizeof *j.images)};
    td_status status = j.files && j.data && j.sizes && j.dimensions && j.images
                           ? tdi_context_push(decoder->stream->device)
                           : tdi_no_memory();
    if (status == TD_OK) {
        tdi_parallel_for(count, td_get_num_threads(), read_file, &j);
        status = decode_files(decoder, &j, verdicts);
        tdi_context_pop(decoder->stream->device);
        for (int i = 0; i < count; i++) {
            free(j.files[i].data);
        }
    }
    tdi_arena_free(&arena);
    return tdi_array_deliver(status, j.batch, out);
}
