/* The CUDA driver, opened at run time. The declarations are the parts of cuda.h that Treadle uses,
 * with its handles and device addresses as plain pointers. */
#ifndef TDI_DEVICE_DRIVER_H
#define TDI_DEVICE_DRIVER_H

#include "device/symbols.h"
#include "treadle/device.h"

enum {
    TDI_CU_OUT_OF_MEMORY = 2,
    TDI_CU_NOT_FOUND = 500,
    TDI_CU_NOT_READY = 600,

    TDI_CU_DEVICE_MULTIPROCESSORS = 16,
    TDI_CU_DEVICE_ARCH_MAJOR = 75,
    TDI_CU_DEVICE_ARCH_MINOR = 76,
    TDI_CU_DEVICE_HAS_POOLS = 115,
    TDI_CU_POINTER_MEMORY_TYPE = 2,
    TDI_CU_POINTER_ORDINAL = 9,
    TDI_CU_MEMORY_HOST = 1,
    TDI_CU_MEMORY_DEVICE = 2,

    TDI_CU_POOL_RELEASE_THRESHOLD = 4,
    TDI_CU_POOL_RESERVED = 5,
    TDI_CU_ALLOCATION_PINNED = 1,
    TDI_CU_LOCATION_DEVICE = 1,
    TDI_CU_HOST_PORTABLE = 1,

    TDI_CU_STREAM_LEGACY = 1,
    TDI_CU_STREAM_NON_BLOCKING = 1,
    TDI_CU_EVENT_UNTIMED = 2,
};

typedef struct tdi_cu_pool_props {
    int allocation_type;
    int handle_types;
    int location_type;
    int location_id;
    void *security_attributes;
    unsigned char reserved[64];
} tdi_cu_pool_props;

/* CUDA_KERNEL_NODE_PARAMS_v2 */
typedef struct tdi_cu_kernel_node {
    void *function;
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    void **arguments;
    void **extra;
    void *library_kernel;
    void *context;
} tdi_cu_kernel_node;

typedef struct tdi_cu_copy_side {
    size_t offsets[4];
    int memory_type;
    const void *host;
    const void *device;
    void *array;
    void *reserved;
    size_t pitch;
    size_t height;
} tdi_cu_copy_side;

/* CUDA_MEMCPY3D */
typedef struct tdi_cu_copy_node {
    tdi_cu_copy_side src;
    tdi_cu_copy_side dst;
    size_t width_bytes;
    size_t height;
    size_t depth;
} tdi_cu_copy_node;

/* CUDA_MEMSET_NODE_PARAMS */
typedef struct tdi_cu_fill_node {
    void *dst;
    size_t pitch;
    unsigned value;
    unsigned element_size;
    size_t width;
    size_t height;
} tdi_cu_fill_node;

/* X(name, parameters, suffix). The suffix selects the export whose signature is the one written
 * here; a bare name may be an older one. All of them exist from CUDA 12.0. */
#define TDI_DRIVER_FUNCTIONS(X)                                                                    \
    X(cuInit, (unsigned), "")                                                                      \
    X(cuGetErrorString, (int, const char **), "")                                                  \
    X(cuDeviceGetCount, (int *), "")                                                               \
    X(cuDeviceGet, (int *, int), "")                                                               \
    X(cuDeviceGetName, (char *, int, int), "")                                                     \
    X(cuDeviceGetAttribute, (int *, int, int), "")                                                 \
    X(cuDeviceTotalMem, (size_t *, int), "_v2")                                                    \
    X(cuDeviceCanAccessPeer, (int *, int, int), "")                                                \
    X(cuDevicePrimaryCtxRetain, (void **, int), "")                                                \
    X(cuCtxGetCurrent, (void **), "")                                                              \
    X(cuCtxPushCurrent, (void *), "_v2")                                                           \
    X(cuCtxPopCurrent, (void **), "_v2")                                                           \
    X(cuCtxSynchronize, (void), "")                                                                \
    X(cuPointerGetAttribute, (void *, int, const void *), "")                                      \
    X(cuMemAlloc, (void **, size_t), "_v2")                                                        \
    X(cuMemFree, (void *), "_v2")                                                                  \
    X(cuMemGetInfo, (size_t *, size_t *), "_v2")                                                   \
    X(cuMemHostAlloc, (void **, size_t, unsigned), "")                                             \
    X(cuMemFreeHost, (void *), "")                                                                 \
    X(cuMemPoolCreate, (void **, const tdi_cu_pool_props *), "")                                   \
    X(cuMemPoolSetAttribute, (void *, int, void *), "")                                            \
    X(cuMemPoolGetAttribute, (void *, int, void *), "")                                            \
    X(cuMemPoolTrimTo, (void *, size_t), "")                                                       \
    X(cuMemAllocFromPoolAsync, (void **, size_t, void *, void *), "")                              \
    X(cuMemFreeAsync, (void *, void *), "")                                                        \
    X(cuMemcpyAsync, (void *, const void *, size_t, void *), "")                                   \
    X(cuMemsetD8Async, (void *, unsigned char, size_t, void *), "")                                \
    X(cuStreamCreateWithPriority, (void **, unsigned, int), "")                                    \
    X(cuStreamDestroy, (void *), "_v2")                                                            \
    X(cuStreamQuery, (void *), "")                                                                 \
    X(cuStreamSynchronize, (void *), "")                                                           \
    X(cuStreamWaitEvent, (void *, void *, unsigned), "")                                           \
    X(cuEventCreate, (void **, unsigned), "")                                                      \
    X(cuEventDestroy, (void *), "_v2")                                                             \
    X(cuEventRecord, (void *, void *), "")                                                         \
    X(cuEventQuery, (void *), "")                                                                  \
    X(cuEventSynchronize, (void *), "")                                                            \
    X(cuEventElapsedTime, (float *, void *, void *), "")                                           \
    X(cuGraphCreate, (void **, unsigned), "")                                                      \
    X(cuGraphDestroy, (void *), "")                                                                \
    X(cuGraphAddKernelNode, (void **, void *, void *const *, size_t, const tdi_cu_kernel_node *),  \
      "_v2")                                                                                       \
    X(cuGraphAddMemcpyNode,                                                                        \
      (void **, void *, void *const *, size_t, const tdi_cu_copy_node *, void *), "")              \
    X(cuGraphAddMemsetNode,                                                                        \
      (void **, void *, void *const *, size_t, const tdi_cu_fill_node *, void *), "")              \
    X(cuGraphInstantiateWithFlags, (void **, void *, unsigned long long), "")                      \
    X(cuGraphLaunch, (void *, void *), "")                                                         \
    X(cuGraphExecDestroy, (void *), "")                                                            \
    X(cuModuleLoadData, (void **, const void *), "")                                               \
    X(cuModuleUnload, (void *), "")                                                                \
    X(cuModuleGetFunction, (void **, void *, const char *), "")                                    \
    X(cuModuleGetGlobal, (void **, size_t *, void *, const char *), "_v2")                         \
    X(cuFuncGetAttribute, (int *, int, void *), "")                                                \
    X(cuFuncSetAttribute, (void *, int, int), "")                                                  \
    X(cuFuncSetCacheConfig, (void *, int), "")                                                     \
    X(cuLaunchKernel,                                                                              \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,       \
       void **, void **),                                                                          \
      "")

typedef struct tdi_driver_api {
    TDI_DRIVER_FUNCTIONS(TDI_FUNCTION_POINTER)
    int version; /* 12040 is CUDA 12.4; 0 if there is no driver */
} tdi_driver_api;

extern tdi_driver_api tdi_driver;

/* Loads and initialises the driver. The message of a failure says what the user can do. */
td_status tdi_driver_open(void);

/* Fails in a process that was forked after the driver was opened, where CUDA cannot work. */
td_status tdi_driver_check_fork(void);

/* Turns the result of the driver function `call` into a status and a message. */
td_status tdi_driver_status(int result, const char *call);

/* Makes the device's primary context current, and then restores whichever was. If entering fails,
 * tdi_context_leave returns that failure. Pairs do not nest. */
bool tdi_context_enter(td_device *device);
int tdi_context_leave(int result);

/* Leaves the device's primary context current on this thread, for other libraries to use, until it
 * is popped. On the CPU these do nothing, and the context is NULL. */
td_status tdi_context_push(td_device *device);
td_status tdi_context_pop(td_device *device);
td_status tdi_context_handle(td_device *device, void **out);

/* Calls a driver function in the device's context, and gives the driver's result. */
#define TDI_CUDA_RESULT(device, function, ...)                                                     \
    tdi_context_leave(tdi_context_enter(device) ? tdi_driver.function(__VA_ARGS__) : 0)

/* The same, giving a status. */
#define TDI_CUDA(device, function, ...)                                                            \
    tdi_driver_status(TDI_CUDA_RESULT(device, function, __VA_ARGS__), #function)

#endif
