#include "launch/fault.h"

#include "base/lock.h"
#include "device/device.h"
#include "device/driver.h"
#include "launch/code.h"

td_status tdi_fault_status(const tdk_fault *fault, const td_device *device)
{
    if (!fault->is_claimed) {
        return TD_OK;
    }
    const tdi_compiled *code = fault->origin;
    if (code == NULL || fault->site < 0 || fault->site >= code->translation.site_count) {
        return tdi_fail(TD_DEVICE_FAILED, "a kernel failed on %s", device->alias);
    }
    const tdi_site *site = &code->translation.sites[fault->site];
    td_status status = TD_UNSUPPORTED;
    switch (site->kind) {
    case TDI_FAULT_INDEX:
        status = tdi_fail(TD_BAD_INDEX, "index %lld is out of bounds for extent %lld", fault->index,
                          fault->extent);
        break;
    case TDI_FAULT_DIVISION:
        status = tdi_fail(TD_ZERO_DIVISOR, "integer division by zero");
        break;
    case TDI_FAULT_ASSERTION:
        status = tdi_fail(TD_ASSERT_FAILED, "an assertion is false");
        break;
    case TDI_FAULT_OBJECT:
        status = tdi_fail(TD_INVALID,
                          "this id is of no Mesh, Bvh or HashGrid that the query can use. The "
                          "object has been freed or not built, is on another device, or is of "
                          "another kind");
        break;
    case TDI_FAULT_FULL_LOG:
        tdi_set_message("a loop outgrew the memory that its graph has for the gradient. Run the "
                        "step once on a tape, with its longest loops, before capturing it");
        break;
    }
    return tdi_fail(status, "kernel '%s' on %s: %s\n%s", code->name, device->alias, td_last_error(),
                    site->text);
}

static td_status take_fault(td_device *gpu)
{
    volatile tdk_fault *shared = gpu->fault;
    if (!shared->is_claimed) {
        return TD_OK;
    }
    /* The thread may be on a stream that was not waited for, and still writing. */
    TDI_TRY(tdi_device_drain(gpu));
    tdi_lock(TDI_LOCK_STREAMS);
    const tdk_fault fault = *shared;
    shared->origin = NULL;
    shared->is_claimed = 0;
    tdi_unlock(TDI_LOCK_STREAMS);
    return tdi_fault_status(&fault, gpu);
}

/* With unified addressing, a GPU reaches pinned memory at the host's address. */
static td_status create_fault(td_device *gpu)
{
    void *memory = NULL;
    TDI_TRY(TDI_CUDA(gpu, cuMemHostAlloc, &memory, sizeof(tdk_fault), TDI_CU_HOST_PORTABLE));
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): success gives an address. */
    gpu->fault = memset(memory, 0, sizeof(tdk_fault));
    gpu->take_fault = take_fault;
    return TD_OK;
}

td_status tdi_gpu_fault(td_device *gpu, tdk_fault **out)
{
    if (gpu->take_fault == NULL) {
        tdi_lock(TDI_LOCK_STREAMS);
        const td_status status = gpu->take_fault == NULL ? create_fault(gpu) : TD_OK;
        tdi_unlock(TDI_LOCK_STREAMS);
        TDI_TRY(status);
    }
    *out = gpu->fault;
    return TD_OK;
}
