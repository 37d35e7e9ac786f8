#ifndef TDI_JIT_STANDARD_HEADERS_H
#define TDI_JIT_STANDARD_HEADERS_H

/* Headers that a source may include on any device. They are served empty, since the compiler and
 * the prelude already hold what they declare for device code. */
static const char *const tdi_standard_headers[] = {
    "assert.h",
    "cassert",
    "cfloat",
    "climits",
    "cmath",
    "cstddef",
    "cstdint",
    "cstdio",
    "cstdlib",
    "cstring",
    "float.h",
    "inttypes.h",
    "limits.h",
    "math.h",
    "new",
    "stdbool.h",
    "stddef.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "time.h",
    "cuda.h",
    "cuda_runtime.h",
    "cuda_runtime_api.h",
    "device_functions.h",
    "device_launch_parameters.h",
    "math_functions.h",
    "vector_functions.h",
    "vector_types.h",
};

#endif
