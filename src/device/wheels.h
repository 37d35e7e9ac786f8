/* Finding NVIDIA's libraries: in its Python wheels, on the loader's path, or in the toolkit. */
#ifndef TDI_DEVICE_WHEELS_H
#define TDI_DEVICE_WHEELS_H

#include "treadle/base.h"

#include <stdbool.h>

/* Names a folder that may hold NVIDIA's wheels, such as site-packages/nvidia. It is searched before
 * the system's libraries, if it is added before the first use of a GPU. */
td_status tdi_add_wheel_folder(const char *folder);

const char *tdi_toolkit_folder(void);

/* `folder` ends in a slash, or is empty for the loader's own search. */
typedef bool (*tdi_open_fn)(const char *folder, int major);

/* Tries each place until `open_in` succeeds, newest CUDA first, among those that a driver for
 * `*major` runs. `package` is the library's folder in the wheels of CUDA 12. After a failure,
 * `*major` is the version to install. */
bool tdi_find_library(const char *package, int *major, tdi_open_fn open_in);

#endif
