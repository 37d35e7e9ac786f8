/* The stand-in driver's devices, contexts and modules. */
#include "internal.h"

#include "treadle/module.h"

#include <pthread.h>
#include <stdio.h>

enum {
    MAX_CONTEXT_DEPTH = 8
};

stand_in_state stand_in = {.follows = stream_follows};

static char contexts[MAX_GPUS];
static _Thread_local char *context_stack[MAX_CONTEXT_DEPTH];
static _Thread_local int context_depth;

static pthread_mutex_t turns = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

int begin_turn(void)
{
    return pthread_mutex_lock(&turns);
}

void end_turn(const int *turn)
{
    (void)turn;
    pthread_mutex_unlock(&turns);
}

int current_gpu(void)
{
    return context_depth > 0 ? (int)(context_stack[context_depth - 1] - contexts) : -1;
}

int64_t memory_per_gpu(void)
{
    return stand_in_setting("STAND_IN_MEMORY", (int64_t)16 << 30);
}

STAND_IN_EXPORT int cuDriverGetVersion(int *version)
{
    *version = (int)stand_in_setting("STAND_IN_VERSION", 13000);
    return 0;
}

int cuInit(unsigned flags)
{
    return flags != 0 ? INVALID_VALUE : (int)stand_in_setting("STAND_IN_INIT", 0);
}

int cuGetErrorString(int result, const char **text)
{
    *text = result == TDI_CU_OUT_OF_MEMORY ? "out of memory" : "stand-in error";
    return 0;
}

int cuDeviceGetCount(int *count)
{
    const int64_t wanted = stand_in_setting("STAND_IN_GPUS", 1);
    *count = wanted < MAX_GPUS ? (int)wanted : MAX_GPUS;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Stand-in %d", device);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    (void)device;
    const int arch = (int)stand_in_setting("STAND_IN_ARCH", 90);
    switch (attribute) {
    case TDI_CU_DEVICE_MULTIPROCESSORS:
        *value = 132;
        return 0;
    case TDI_CU_DEVICE_ARCH_MAJOR:
        *value = arch / 10;
        return 0;
    case TDI_CU_DEVICE_ARCH_MINOR:
        *value = arch % 10;
        return 0;
    case TDI_CU_DEVICE_HAS_POOLS:
        *value = (int)stand_in_setting("STAND_IN_POOLS", 1);
        return 0;
    default:
        return INVALID_VALUE;
    }
}

int cuDeviceTotalMem(size_t *bytes, int device)
{
    (void)device;
    *bytes = (size_t)memory_per_gpu();
    return 0;
}

int cuDeviceCanAccessPeer(int *can_access, int device, int peer)
{
    *can_access = device != peer && stand_in_setting("STAND_IN_PEERS", 1) != 0;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    TAKE_TURN();
    stand_in.contexts++;
    *context = &contexts[device];
    return 0;
}

int cuCtxGetCurrent(void **context)
{
    *context = context_depth > 0 ? context_stack[context_depth - 1] : NULL;
    return 0;
}

int cuCtxPushCurrent(void *context)
{
    if (context == NULL || context_depth == MAX_CONTEXT_DEPTH) {
        return INVALID_CONTEXT;
    }
    context_stack[context_depth++] = context;
    return 0;
}

int cuCtxPopCurrent(void **context)
{
    if (context_depth == 0) {
        return INVALID_CONTEXT;
    }
    *context = context_stack[--context_depth];
    return 0;
}

/* A module, and each of its functions, is the context that it was loaded in. */
int cuModuleLoadData(void **module, const void *image)
{
    REQUIRE_CONTEXT();
    snprintf(stand_in.image, sizeof stand_in.image, "%.63s", (const char *)image);
    return cuCtxGetCurrent(module);
}

int cuModuleUnload(void *module)
{
    REQUIRE_CONTEXT();
    return module == &contexts[current_gpu()] ? 0 : INVALID_HANDLE;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    REQUIRE_CONTEXT();
    *function = module;
    return name[0] != '\0' ? 0 : INVALID_VALUE;
}

/* Modules here hold no variables. */
int cuModuleGetGlobal(void **address, size_t *size, void *module, const char *name)
{
    (void)address, (void)size, (void)module, (void)name;
    return NOT_FOUND;
}

/* Every function has the default limits, and they cannot be changed. */
int cuFuncGetAttribute(int *value, int attribute, void *function)
{
    REQUIRE_CONTEXT();
    *value = attribute == TD_KERNEL_MAX_THREADS                ? 1024
             : attribute == TD_KERNEL_MAX_DYNAMIC_SHARED_BYTES ? 48 << 10
                                                               : 0;
    return function == &contexts[current_gpu()] ? 0 : INVALID_HANDLE;
}

int cuFuncSetAttribute(void *function, int attribute, int value)
{
    (void)function, (void)attribute, (void)value;
    return INVALID_VALUE;
}

int cuFuncSetCacheConfig(void *function, int config)
{
    REQUIRE_CONTEXT();
    return function == &contexts[current_gpu()] && config >= 0 && config <= 3 ? 0 : INVALID_VALUE;
}

int check_launch(const tdi_cu_kernel_node *launch)
{
    if (launch->function != &contexts[current_gpu()]) {
        return INVALID_HANDLE;
    }
    const unsigned *grid = launch->grid;
    const unsigned *block = launch->block;
    /* Each subtraction also makes an extent of zero too large. */
    if (grid[0] - 1 >= INT32_MAX || grid[1] - 1 >= 65535 || grid[2] - 1 >= 65535 ||
        block[0] * block[1] * block[2] - 1 >= 1024 || block[2] > 64 ||
        launch->shared_bytes > 48 << 10 || (launch->arguments != NULL && launch->extra != NULL)) {
        return INVALID_VALUE;
    }
    return 0;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra)
{
    REQUIRE_CONTEXT();
    const int result = check_launch(&(tdi_cu_kernel_node){.function = function,
                                                          .grid = {grid_x, grid_y, grid_z},
                                                          .block = {block_x, block_y, block_z},
                                                          .shared_bytes = shared_bytes,
                                                          .arguments = arguments,
                                                          .extra = extra});
    if (result == 0) {
        queue_work(stream);
        stand_in.launches++;
    }
    return result;
}
