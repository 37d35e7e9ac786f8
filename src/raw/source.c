#include "raw/source.h"

#include "device/device.h"
#include "device/nvrtc.h"
#include "jit/builtin.h"
#include "jit/standard_headers.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_OWN_OPTIONS = 1 + 2 * TDI_MAX_HEADER_FOLDERS
};

/* The names by which sources include the embedded files. */
static const char *const own_headers[][2] = {
    {"pycuda-complex.hpp", "raw/include/complex.cuh"},
    {"limits", "raw/include/limits.cuh"},
    {"jit/emulate/prelude/constants.cuh", "jit/emulate/prelude/constants.cuh"},
    {"treadle-prelude.cuh", "raw/include/prelude.cuh"},
};

/* These of NVIDIA's need C++ linkage. The longer path leads past the wrapper, to the real file. */
#define WRAPPED(name) {name, "extern \"C++\" {\n#include <../include/" name ">\n}\n"}
static const tdi_file wrapped_headers[] = {
    WRAPPED("cuda_fp16.h"),          WRAPPED("cuda_bf16.h"), WRAPPED("curand_kernel.h"),
    WRAPPED("cooperative_groups.h"), WRAPPED("mma.h"),
};

const char *tdi_keep_format(tdi_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length >= 0 ? tdi_arena_alloc(arena, (size_t)length + 1, 1) : NULL;
    if (text != NULL) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

static td_status add_headers(bool is_gpu, tdi_arena *arena, tdi_source *out)
{
    const size_t most = TDI_COUNT_OF(own_headers) + TDI_COUNT_OF(tdi_standard_headers) +
                        TDI_COUNT_OF(wrapped_headers);
    tdi_file *headers = tdi_arena_alloc(arena, most, sizeof *headers);
    if (headers == NULL) {
        return tdi_no_memory();
    }
    for (size_t i = 0; i < TDI_COUNT_OF(own_headers); i++) {
        for (int j = 0; j < tdi_embedded_file_count; j++) {
            if (strcmp(tdi_embedded_files[j].name, own_headers[i][1]) == 0) {
                headers[out->header_count++] =
                    (tdi_file){own_headers[i][0], tdi_embedded_files[j].text};
            }
        }
    }
    for (size_t i = 0; is_gpu && i < TDI_COUNT_OF(tdi_standard_headers); i++) {
        headers[out->header_count++] = (tdi_file){tdi_standard_headers[i], ""};
    }
    for (size_t i = 0; is_gpu && i < TDI_COUNT_OF(wrapped_headers); i++) {
        headers[out->header_count++] = wrapped_headers[i];
    }
    out->headers = headers;
    return TD_OK;
}

static td_status add_gpu_options(tdi_arena *arena, const char **options, int *count)
{
    /* nvcc accepts functions with no execution space, so long as kernels do not call them. */
    options[(*count)++] = "--device-as-default-execution-space";
    for (int i = 0; i < 2 * tdi_nvrtc.header_folder_count; i++) {
        const char *option =
            tdi_keep_format(arena, TDI_INCLUDE_OPTION "%s%s", tdi_nvrtc.header_folders[i / 2],
                            i % 2 == 0 ? "" : "/cccl");
        if (option == NULL) {
            return tdi_no_memory();
        }
        options[(*count)++] = option;
    }
    return TD_OK;
}

td_status tdi_source_prepare(td_device *device, const char *text, const td_compile_options *options,
                             tdi_arena *arena, tdi_source *out)
{
    const bool is_gpu = tdi_is_gpu(device);
    const char *byte_order_mark = "\xef\xbb\xbf";
    text += strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    *out = (tdi_source){.skips_cache = options->skip_cache};
    out->main.name =
        tdi_keep_format(arena, "%s", options->name != NULL ? options->name : "kernel.cu");
    /* The CPU's runner has a prelude of its own. */
    out->main.text = tdi_keep_format(
        arena, "%s%s#line 1\n%s%s", is_gpu ? "#include <treadle-prelude.cuh>\n" : "",
        options->extern_c ? "extern \"C\" {\n" : "", text, options->extern_c ? "\n\n}\n" : "\n");
    const char **translated = (const char **)tdi_arena_alloc(
        arena, (size_t)options->flag_count + MAX_OWN_OPTIONS, sizeof *translated);
    if (out->main.name == NULL || out->main.text == NULL || translated == NULL) {
        return tdi_no_memory();
    }
    out->options = translated;
    TDI_TRY(tdi_flags_translate(options->flags, options->flag_count, arena, translated,
                                &out->option_count));
    if (is_gpu) {
        out->skips_cache |= !tdi_includes_hash(out, &out->included_files);
        TDI_TRY(add_gpu_options(arena, translated, &out->option_count));
    }
    return add_headers(is_gpu, arena, out);
}
