/* NVRTC, opened at run time. The declarations are the parts of nvrtc.h that Treadle uses. */
#ifndef TDI_DEVICE_NVRTC_H
#define TDI_DEVICE_NVRTC_H

#include "device/symbols.h"

#include <limits.h>

typedef struct tdi_nvrtc_program *tdi_nvrtc_program;

/* X(name, parameters). Each returns 0 for success. */
#define TDI_NVRTC_FUNCTIONS(X)                                                                     \
    X(nvrtcVersion, (int *, int *))                                                                \
    X(nvrtcGetNumSupportedArchs, (int *))                                                          \
    X(nvrtcGetSupportedArchs, (int *))                                                             \
    X(nvrtcCreateProgram, (tdi_nvrtc_program *, const char *, const char *, int,                   \
                           const char *const *, const char *const *))                              \
    X(nvrtcDestroyProgram, (tdi_nvrtc_program *))                                                  \
    X(nvrtcAddNameExpression, (tdi_nvrtc_program, const char *))                                   \
    X(nvrtcGetLoweredName, (tdi_nvrtc_program, const char *, const char **))                       \
    X(nvrtcCompileProgram, (tdi_nvrtc_program, int, const char *const *))                          \
    X(nvrtcGetProgramLogSize, (tdi_nvrtc_program, size_t *))                                       \
    X(nvrtcGetProgramLog, (tdi_nvrtc_program, char *))                                             \
    X(nvrtcGetCUBINSize, (tdi_nvrtc_program, size_t *))                                            \
    X(nvrtcGetCUBIN, (tdi_nvrtc_program, char *))                                                  \
    X(nvrtcGetPTXSize, (tdi_nvrtc_program, size_t *))                                              \
    X(nvrtcGetPTX, (tdi_nvrtc_program, char *))

enum {
    TDI_MAX_ARCHS = 64,
    TDI_MAX_HEADER_FOLDERS = 3
};

typedef struct tdi_nvrtc_api {
    TDI_NVRTC_FUNCTIONS(TDI_FUNCTION_POINTER)
    const char *(*nvrtcGetErrorString)(int);
    int major;
    int minor;
    int archs[TDI_MAX_ARCHS]; /* ascending */
    int arch_count;
    /* Where cuda_fp16.h and its kin are: beside this NVRTC first, and then in the toolkit. */
    char header_folders[TDI_MAX_HEADER_FOLDERS][PATH_MAX + 64];
    int header_folder_count;
} tdi_nvrtc_api;

/* Filled in once any GPU is usable. */
extern tdi_nvrtc_api tdi_nvrtc;

/* Opens the newest NVRTC whose code a driver for CUDA `driver_major` can load. */
td_status tdi_nvrtc_open(int driver_major);

#endif
