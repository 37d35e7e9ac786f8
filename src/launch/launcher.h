/* What a launcher remembers: its compiled variants, and the plans of their gradients. */
#ifndef TDI_LAUNCH_LAUNCHER_H
#define TDI_LAUNCH_LAUNCHER_H

#include "launch/call.h"
#include "launch/code.h"
#include "treadle/exported.h"

/* Valid while its launcher is. */
typedef struct tdi_gradient {
    tdi_gradient_plan plan;
    const uint8_t *needs;
    const uint8_t *flags;
    /* The most spare chunks that any launch has needed: in all, and for each of its threads. */
    _Atomic double most_chunks;
    _Atomic double most_chunks_a_thread;
} tdi_gradient;

/* A launcher that takes its code from `exported`, and runs only forward. */
td_status tdi_launcher_new_exported(tdi_program *program, const td_exported_kernel *exported,
                                    tdi_launcher **out);

td_status tdi_launcher_code(tdi_launcher *launcher, const tdi_kernel_variant *variant,
                            td_device *device, tdi_compiled **out);

td_status tdi_launcher_gradient(tdi_launcher *launcher, const tdi_kernel_variant *variant,
                                tdi_gradient **out);

#endif
