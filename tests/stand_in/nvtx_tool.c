/* A tool that prints the NVTX ranges that it is given. tests/python/test_nvtx.py builds it against
 * NVIDIA's headers, so it checks Treadle's own account of the protocol against theirs. */
#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>

static int push(const nvtxEventAttributes_t *range)
{
    if (range->version == NVTX_VERSION && range->size == NVTX_EVENT_ATTRIB_STRUCT_SIZE &&
        range->messageType == NVTX_MESSAGE_TYPE_ASCII) {
        printf("%s", range->message.ascii);
    }
    if (range->colorType == NVTX_COLOR_ARGB) {
        printf(" %08x", range->color);
    }
    puts(" {");
    return 0;
}

static int pop(void)
{
    puts("}");
    return 0;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export)
{
    static const unsigned sizes[] = {
        [NVTX_CB_MODULE_CORE] = NVTX_CBID_CORE_SIZE,
        [NVTX_CB_MODULE_CUDA] = NVTX_CBID_CUDA_SIZE,
        [NVTX_CB_MODULE_OPENCL] = NVTX_CBID_OPENCL_SIZE,
        [NVTX_CB_MODULE_CUDART] = NVTX_CBID_CUDART_SIZE,
        [NVTX_CB_MODULE_CORE2] = NVTX_CBID_CORE2_SIZE,
        [NVTX_CB_MODULE_SYNC] = NVTX_CBID_SYNC_SIZE,
    };
    const NvtxExportTableVersionInfo *version = get_export(NVTX_ETID_VERSIONINFO);
    const NvtxExportTableCallbacks *callbacks = get_export(NVTX_ETID_CALLBACKS);
    if (version->struct_size != sizeof *version || version->version != NVTX_VERSION ||
        callbacks->struct_size != sizeof *callbacks) {
        return 0;
    }
    version->SetInjectionNvtxVersion(NVTX_VERSION);
    NvtxFunctionTable table = NULL;
    for (int module = NVTX_CB_MODULE_SYNC; module >= NVTX_CB_MODULE_CORE; module--) {
        unsigned size = 0;
        if (!callbacks->GetModuleFunctionTable(module, &table, &size) || size != sizes[module]) {
            return 0;
        }
        for (unsigned slot = 1; slot < size; slot++) {
            *table[slot] = NULL;
        }
    }
    *table[NVTX_CBID_CORE_RangePushEx] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
#endif
