#include "jit/builtin.h"

#include "base/lock.h"
#include "profile/span.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    BUCKET_COUNT = 256
};

typedef struct entry {
    struct entry *next;
    td_device *device;
    const tdi_builtin *builtin;
    tdi_module module;
    tdi_kernel kernel;
    size_t variant_size;
    char variant[];
} entry;

/* Entries are only ever added, so a lookup takes no lock and never waits for a compilation. */
static entry *_Atomic buckets[BUCKET_COUNT];

static const entry *find(const entry *first, const td_device *device, const tdi_builtin *builtin,
                         const void *variant, size_t variant_size)
{
    for (const entry *candidate = first; candidate != NULL; candidate = candidate->next) {
        if (candidate->device == device && candidate->builtin == builtin &&
            candidate->variant_size == variant_size &&
            memcmp(candidate->variant, variant, variant_size) == 0) {
            return candidate;
        }
    }
    return NULL;
}

static td_status build(entry *fresh, const void *variant)
{
    tdi_text text = {0};
    if (fresh->builtin->specialise != NULL) {
        fresh->builtin->specialise(&text, variant);
    }
    tdi_text_append(&text, "#include \"%s\"\n", fresh->builtin->file);
    char *main_text = NULL;
    TDI_TRY(tdi_text_finish(&text, &main_text));

    static const char *const options[] = {"--std=c++17", "--fmad=false"};
    const tdi_source source = {.main = {"treadle.cu", main_text},
                               .headers = tdi_embedded_files,
                               .header_count = tdi_embedded_file_count,
                               .options = options,
                               .option_count = TDI_COUNT_OF(options),
                               .builds_quickly = true};
    td_status status = tdi_module_build(fresh->device, &source, &fresh->module);
    free(main_text);
    if (status == TD_OK) {
        status = tdi_module_kernel(&fresh->module, fresh->builtin->name, &fresh->kernel);
    }
    return status;
}

static td_status add(entry *_Atomic *bucket, td_device *device, const tdi_builtin *builtin,
                     const void *variant, size_t variant_size)
{
    entry *fresh = malloc(sizeof *fresh + variant_size);
    if (fresh == NULL) {
        return tdi_no_memory();
    }
    *fresh = (entry){
        .next = *bucket, .device = device, .builtin = builtin, .variant_size = variant_size};
    memcpy(fresh->variant, variant, variant_size);
    const td_status status = build(fresh, variant);
    if (status != TD_OK) {
        tdi_module_free(&fresh->module);
        free(fresh);
        return status;
    }
    *bucket = fresh;
    return TD_OK;
}

static td_status add_once(entry *_Atomic *bucket, td_device *device, const tdi_builtin *builtin,
                          const void *variant, size_t variant_size)
{
    tdi_lock(TDI_LOCK_KERNELS);
    const td_status status = find(*bucket, device, builtin, variant, variant_size) == NULL
                                 ? add(bucket, device, builtin, variant, variant_size)
                                 : TD_OK;
    tdi_unlock(TDI_LOCK_KERNELS);
    return status;
}

td_status tdi_builtin_kernel(td_device *device, const tdi_builtin *builtin, const void *variant,
                             size_t variant_size, tdi_kernel *out)
{
    const tdi_hash hash = tdi_hash_bytes(TDI_HASH_START, variant, variant_size);
    entry *_Atomic *bucket = &buckets[(size_t)(hash >> 96) % BUCKET_COUNT];
    const entry *found = NULL;
    while ((found = find(*bucket, device, builtin, variant, variant_size)) == NULL) {
        TDI_TRY(TDI_COMPILING(builtin->name, device,
                              add_once(bucket, device, builtin, variant, variant_size)));
    }
    *out = found->kernel;
    return TD_OK;
}

td_status tdi_builtin_launch(td_stream *stream, const tdi_builtin *builtin, int64_t blocks,
                             uint32_t threads, void *parameter)
{
    tdi_kernel kernel;
    TDI_TRY(tdi_builtin_kernel(td_stream_device(stream), builtin, "", 0, &kernel));
    const tdi_launch_shape shape = {.grid = {(uint32_t)blocks, 1, 1}, .block = {threads, 1, 1}};
    return tdi_launch(kernel, stream, &shape, &parameter);
}
