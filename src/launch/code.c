#include "launch/code.h"

#include "base/intern.h"
#include "base/lock.h"
#include "device/device.h"
#include "jit/native.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    BUCKET_COUNT = 256
};

/* Entries are only ever added, so a lookup takes no lock and never waits for a compilation. */
static tdi_compiled *_Atomic buckets[BUCKET_COUNT];

static bool cuda_on_cpu;

static void read_setting(void)
{
    const char *setting = getenv("TREADLE_KERNELS");
    cuda_on_cpu = setting != NULL && strcmp(setting, "cuda") == 0;
}

bool tdi_runs_cuda(const td_device *device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_setting);
    return tdi_is_gpu(device) || cuda_on_cpu;
}

static tdi_hash key_of(const tdi_program *program, const td_device *device,
                       const tdi_translation *translation)
{
    tdi_hash key = tdi_hash_string(TDI_HASH_START, device->alias);
    key = tdi_hash_string(tdi_hash_string(key, program->name), translation->source);
    for (int i = 0; i < translation->site_count; i++) {
        const tdi_site *site = &translation->sites[i];
        key = tdi_hash_string(tdi_hash_bytes(key, &site->kind, sizeof site->kind), site->text);
    }
    return key;
}

static tdi_compiled *find(tdi_compiled *code, tdi_hash key)
{
    while (code != NULL && code->key != key) {
        code = code->next;
    }
    return code;
}

static td_status load_c(const char *source, tdi_compiled *code)
{
    tdi_library library;
    TDI_TRY(tdi_native_build(source, code->translation.has_run, "tdk_threads", &library));
    code->threads = (tdk_threads_fn)library.entry;
    code->run = (tdk_run_fn)dlsym(library.handle, "tdk_run");
    return TD_OK;
}

static td_status load_cuda(const char *text, td_device *device, tdi_compiled *code)
{
    static const char *const options[] = {"--std=c++17", "--fmad=false"};
    const tdi_source source = {.main = {"kernel.cu", text},
                               .options = options,
                               .option_count = TDI_COUNT_OF(options),
                               .builds_quickly = true};
    TDI_TRY(tdi_module_build(device, &source, &code->module));
    const td_status status = tdi_module_kernel(&code->module, "tdk_kernel", &code->kernel);
    if (status != TD_OK) {
        tdi_module_free(&code->module);
    }
    return status;
}

/* On success it has taken the translation's sites. */
static td_status add(tdi_compiled *_Atomic *bucket, tdi_hash key, const char *name,
                     td_device *device, tdi_translation *translation)
{
    const char *lasting_name = tdi_intern(name);
    tdi_compiled *code = lasting_name != NULL ? malloc(sizeof *code) : NULL;
    if (code == NULL) {
        return tdi_no_memory();
    }
    *code = (tdi_compiled){
        .next = *bucket, .key = key, .name = lasting_name, .translation = *translation};
    code->translation.source = NULL;
    const td_status status = tdi_runs_cuda(device) ? load_cuda(translation->source, device, code)
                                                   : load_c(translation->source, code);
    if (status != TD_OK) {
        free(code);
        return tdi_fail(status, "kernel '%s': %s", name, td_last_error());
    }
    translation->sites = NULL;
    translation->site_count = 0;
    *bucket = code;
    return TD_OK;
}

td_status tdi_compile_translation(const tdi_program *program, tdi_translation *translation,
                                  td_device *device, tdi_compiled **out)
{
    const tdi_hash key = key_of(program, device, translation);
    tdi_compiled *_Atomic *bucket = &buckets[(size_t)(key >> 96) % BUCKET_COUNT];
    td_status status = TD_OK;
    if (find(*bucket, key) == NULL) {
        tdi_lock(TDI_LOCK_KERNELS);
        if (find(*bucket, key) == NULL) {
            status = add(bucket, key, program->name, device, translation);
        }
        tdi_unlock(TDI_LOCK_KERNELS);
    }
    tdi_translation_free(translation);
    TDI_TRY(status);
    *out = find(*bucket, key);
    return TD_OK;
}

td_status tdi_compile_variant(const tdi_program *program, const tdi_kernel_variant *variant,
                              td_device *device, tdi_compiled **out)
{
    tdi_translation translation = {0};
    TDI_TRY(tdi_program_translate(program, variant, &translation));
    return tdi_compile_translation(program, &translation, device, out);
}
