#include "jit/native.h"

#include "base/isa.h"
#include "base/sanitize.h"
#include "jit/compiler.h"
#include "treadle/device.h"

#include <stdlib.h>

/* gcc vectorises a loop only once it has lifted the tests that do not change out of it. */
static const char common_flags[] =
    "-x c -std=gnu11 -w -fPIC -fdiagnostics-color=never -fno-asynchronous-unwind-tables "
    "-ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing "
    "--param=max-unswitch-insns=400";

/* In bytes of source. Past this, gcc's usual allocation of registers takes tens of seconds. */
enum {
    HUGE_SOURCE = 320000
};

static const char *optimisation_flags(const char *source, bool vectorises)
{
    const bool is_huge = strlen(source) > HUGE_SOURCE;
    if (TDI_THREADS_SANITIZED) {
        return "-O1 -g1 -fsanitize=thread";
    }
    return TDI_SANITIZED ? "-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
           : vectorises  ? "-O3"
           : is_huge     ? "-O1 --param=ira-max-loops-num=0"
                         : "-O2";
}

static const char *processor_flags(void)
{
    return tdi_host_isa() == TDI_ISA_AVX2 ? "-mavx2 -mfma -mf16c" : "";
}

static td_status compile(const char *source, bool vectorises, const tdi_path *folder, tdi_blob *out)
{
    TDI_TRY(tdi_folder_write(folder, "kernel.c", source, strlen(source)));
    tdi_command command = {0};
    tdi_command_add_words(&command, common_flags);
    tdi_command_add_words(&command, optimisation_flags(source, vectorises));
    tdi_command_add_words(&command, processor_flags());
    tdi_command_add(&command, tdi_folder_path(folder, "kernel.c").text, "");
    tdi_text log = {0};
    const td_status status = tdi_compiler_build(TDI_C, &command, folder, &log, out);
    tdi_text_discard(&log);
    return status;
}

static td_status find_or_compile(const char *source, bool vectorises, const tdi_path *folder,
                                 tdi_blob *out)
{
    const char *const parts[] = {td_device_name(td_cpu()), common_flags,
                                 optimisation_flags(source, vectorises), processor_flags(), source};
    tdi_hash key = TDI_HASH_START;
    for (size_t i = 0; i < TDI_COUNT_OF(parts); i++) {
        key = tdi_hash_string(key, parts[i]);
    }
    TDI_TRY(tdi_compiler_identify(TDI_C, &key));
    if (!tdi_cache_read(key, out)) {
        TDI_TRY(compile(source, vectorises, folder, out));
        tdi_cache_write(key, out);
    }
    return TD_OK;
}

td_status tdi_native_build(const char *source, bool vectorises, const char *entry, tdi_library *out)
{
    tdi_path folder;
    TDI_TRY(tdi_folder_new(&folder));
    tdi_blob object = {0};
    td_status status = find_or_compile(source, vectorises, &folder, &object);
    if (status == TD_OK) {
        status = tdi_library_open(&object, &folder, entry, out);
    }
    free(object.data);
    tdi_folder_remove(&folder);
    return status;
}
