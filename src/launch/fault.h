/* Turning what a failed thread wrote into a status and a message. */
#ifndef TDI_LAUNCH_FAULT_H
#define TDI_LAUNCH_FAULT_H

#include "kernel/abi.h"
#include "treadle/device.h"

/* TD_OK unless the fault is claimed. Its origin is a tdi_compiled. */
td_status tdi_fault_status(const tdk_fault *fault, const td_device *device);

/* Where every kernel on the GPU reports, for the next wait to find. */
td_status tdi_gpu_fault(td_device *gpu, tdk_fault **out);

#endif
