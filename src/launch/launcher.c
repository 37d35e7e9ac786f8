#include "launch/launcher.h"

#include "device/device.h"
#include "launch/cpu.h"
#include "launch/exported_code.h"
#include "profile/span.h"

#include <stdlib.h>

/* Code for a device, or with no device a gradient. */
typedef struct entry {
    struct entry *next;
    const td_device *device;
    tdi_kernel_variant variant;
    tdi_compiled *code;
    tdi_gradient gradient;
    uint8_t bytes[]; /* the flags of each slot, then the needs of each */
} entry;

struct tdi_launcher {
    atomic_llong references;
    tdi_program *program;
    const td_exported_kernel *exported; /* or NULL */
    entry *_Atomic entries;             /* only ever added to; two threads may add equal ones */
    atomic_llong brief_threads;
};

td_status tdi_launcher_new(tdi_program *program, tdi_launcher **out)
{
    tdi_launcher *launcher = malloc(sizeof *launcher);
    if (launcher == NULL) {
        return tdi_no_memory();
    }
    *launcher = (tdi_launcher){.references = 1, .program = tdi_program_retain(program)};
    *out = launcher;
    return TD_OK;
}

td_status tdi_launcher_new_exported(tdi_program *program, const td_exported_kernel *exported,
                                    tdi_launcher **out)
{
    TDI_TRY(tdi_launcher_new(program, out));
    (*out)->exported = exported;
    return TD_OK;
}

tdi_launcher *tdi_launcher_retain(tdi_launcher *launcher)
{
    launcher->references++;
    return launcher;
}

void tdi_launcher_release(tdi_launcher *launcher)
{
    if (launcher == NULL || --launcher->references > 0) {
        return;
    }
    for (entry *next = launcher->entries; next != NULL;) {
        entry *done = next;
        next = done->next;
        free(done);
    }
    tdi_program_release(launcher->program);
    free(launcher);
}

const tdi_program *tdi_launcher_program(const tdi_launcher *launcher)
{
    return launcher->program;
}

static entry *find(const tdi_launcher *launcher, const tdi_kernel_variant *wanted,
                   const td_device *device)
{
    for (entry *candidate = launcher->entries; candidate != NULL; candidate = candidate->next) {
        const tdi_kernel_variant *known = &candidate->variant;
        if (candidate->device == device && known->direction == wanted->direction &&
            known->rank == wanted->rank && known->checks == wanted->checks &&
            known->is_huge == wanted->is_huge &&
            memcmp(known->arrays, wanted->arrays, (size_t)launcher->program->array_count) == 0) {
            return candidate;
        }
    }
    return NULL;
}

static td_status compile(const tdi_launcher *launcher, const tdi_kernel_variant *variant,
                         td_device *device, tdi_compiled **out)
{
    return launcher->exported != NULL
               ? tdi_load_exported(launcher->exported, launcher->program, variant, device, out)
               : tdi_compile_variant(launcher->program, variant, device, out);
}

static td_status add(tdi_launcher *launcher, const tdi_kernel_variant *variant, td_device *device,
                     entry **out)
{
    const size_t slots = (size_t)launcher->program->array_count;
    entry *fresh = calloc(1, sizeof *fresh + 2 * slots);
    if (fresh == NULL) {
        return tdi_no_memory();
    }
    memcpy(fresh->bytes, variant->arrays, slots);
    fresh->device = device;
    fresh->variant = *variant;
    fresh->variant.arrays = fresh->gradient.flags = fresh->bytes;
    fresh->gradient.needs = fresh->bytes + slots;
    const td_status status = device != NULL
                                 ? TDI_COMPILING(launcher->program->name, device,
                                                 compile(launcher, variant, device, &fresh->code))
                                 : tdi_program_plan(launcher->program, variant,
                                                    &fresh->gradient.plan, fresh->bytes + slots);
    if (status != TD_OK) {
        free(fresh);
        return status;
    }
    if (device != NULL && !variant->is_cuda) {
        launcher->brief_threads = tdi_cpu_brief_threads(fresh->code);
    }
    fresh->next = launcher->entries;
    while (!atomic_compare_exchange_weak(&launcher->entries, &fresh->next, fresh)) {
    }
    *out = fresh;
    return TD_OK;
}

td_status tdi_launcher_code(tdi_launcher *launcher, const tdi_kernel_variant *variant,
                            td_device *device, tdi_compiled **out)
{
    entry *found = find(launcher, variant, device);
    if (found == NULL) {
        TDI_TRY(add(launcher, variant, device, &found));
    }
    *out = found->code;
    return TD_OK;
}

td_status tdi_launcher_gradient(tdi_launcher *launcher, const tdi_kernel_variant *variant,
                                tdi_gradient **out)
{
    entry *found = find(launcher, variant, NULL);
    if (found == NULL) {
        TDI_TRY(add(launcher, variant, NULL, &found));
    }
    *out = &found->gradient;
    return TD_OK;
}

bool tdi_call_is_brief(const tdi_kernel_call *call)
{
    double threads = 1;
    for (int axis = 0; axis < call->rank; axis++) {
        threads *= call->extents[axis];
    }
    return !tdi_is_gpu(call->stream->device) && threads < (double)call->launcher->brief_threads;
}
