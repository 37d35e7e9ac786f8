/* nvJPEG, opened at run time. The declarations are the parts of nvjpeg.h that Treadle uses. */
#ifndef TDI_IO_NVJPEG_H
#define TDI_IO_NVJPEG_H

#include "device/symbols.h"

enum {
    TDI_NVJPEG_GPU_HYBRID = 2, /* backends */
    TDI_NVJPEG_HARDWARE = 3,
    TDI_NVJPEG_INTERLEAVED_RGB = 5,          /* an output format */
    TDI_NVJPEG_INTERPOLATES_CHROMA = 1 << 5, /* a flag; libjpeg does so too */
};

typedef struct tdi_nvjpeg_image {
    unsigned char *channels[4];
    size_t pitches[4];
} tdi_nvjpeg_image;

/* X(name, parameters). Each returns 0 for success. */
#define TDI_NVJPEG_FUNCTIONS(X)                                                                    \
    X(nvjpegCreateEx, (int, void *, void *, unsigned, void **))                                    \
    X(nvjpegDestroy, (void *))                                                                     \
    X(nvjpegJpegStateCreate, (void *, void **))                                                    \
    X(nvjpegJpegStateDestroy, (void *))                                                            \
    X(nvjpegJpegStreamCreate, (void *, void **))                                                   \
    X(nvjpegJpegStreamDestroy, (void *))                                                           \
    X(nvjpegJpegStreamParseHeader, (void *, const unsigned char *, size_t, void *))                \
    X(nvjpegJpegStreamGetFrameDimensions, (void *, unsigned *, unsigned *))                        \
    X(nvjpegDecodeBatchedSupported, (void *, void *, int *))                                       \
    X(nvjpegDecodeBatchedInitialize, (void *, void *, int, int, int))                              \
    X(nvjpegDecodeBatched,                                                                         \
      (void *, void *, const unsigned char *const *, const size_t *, tdi_nvjpeg_image *, void *))

typedef struct tdi_nvjpeg_api {
    TDI_NVJPEG_FUNCTIONS(TDI_FUNCTION_POINTER)
} tdi_nvjpeg_api;

extern tdi_nvjpeg_api tdi_nvjpeg;

/* Fills the table, once. A GPU must be usable. TD_UNSUPPORTED says how to install the library. */
td_status tdi_nvjpeg_open(void);

#endif
