#ifndef TDI_DEVICE_DEVICE_H
#define TDI_DEVICE_DEVICE_H

#include "treadle/device.h"

#include <stdatomic.h>

struct td_stream {
    atomic_int references;
    td_device *device;
    void *handle;
    bool owns_handle;
    void *marker; /* the CUevent by which other streams wait for this one */
    td_release_fn release;
    void *owner;
};

struct td_device {
    int ordinal;
    int arch;
    int64_t memory;
    char alias[16];
    char name[256];
    td_stream default_stream;
    atomic_llong pool_limit;
    atomic_llong pool_used;

    int handle; /* the CUdevice */
    int multiprocessors;
    bool has_pool;
    void *_Atomic context;
    void *_Atomic pool;
    td_status (*_Atomic take_fault)(td_device *); /* NULL until a kernel that can fail has run */
    void *fault;                                  /* where it looks */
    struct tdi_registry *_Atomic objects;         /* NULL until the first */
};

static inline bool tdi_is_gpu(const td_device *device)
{
    return device->ordinal >= 0;
}

/* Ends a wait that a caller asked for: it fails, once, if a kernel has reported a fault. */
static inline td_status tdi_take_fault(td_device *device)
{
    return device->take_fault != NULL ? device->take_fault(device) : TD_OK;
}

/* As td_device_synchronize, but it leaves a kernel's fault for the next wait. */
td_status tdi_device_drain(td_device *device);

/* Replaces TREADLE_DEVICE for every thread that has not called td_set_device. */
void tdi_set_default_device(td_device *device);

/* As td_stream_new. A blocking stream and the legacy stream wait for each other. A lower
 * `priority` runs sooner; the driver clamps it to the GPU's range, whose highest is 0. */
td_status tdi_stream_new(td_device *device, bool blocking, int priority, td_stream **out);

/* Whether the work queued so far has finished. */
td_status tdi_stream_query(td_stream *stream, bool *done);

/* The GPU that holds a CUDA address. */
td_status tdi_device_of_pointer(const void *pointer, td_device **out);

/* The stream for work on data that `device` holds: the default one if `stream` is NULL or either
 * is the CPU. A stream of another GPU is an error, whose message starts with `what`. */
td_status tdi_stream_for(const char *what, td_device *device, td_stream *stream, td_stream **out);

#endif
