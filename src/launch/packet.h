/* A call as the bytes that its kernel reads, and the variant that its arrays ask for. */
#ifndef TDI_LAUNCH_PACKET_H
#define TDI_LAUNCH_PACKET_H

#include "launch/call.h"
#include "launch/code.h"

#include <stdalign.h>

/* It points into itself, so it is not copied. */
typedef struct tdi_packet {
    const tdi_kernel_call *call;
    const tdi_program *program;
    tdk_launch *launch; /* the arguments follow it */
    size_t size;        /* of the two */
    tdi_kernel_variant variant;
    uint8_t *flags; /* the variant's */
    void *heap;
    alignas(16) char local[2048];
} tdi_packet;

/* Checks the call and lays it out. Whatever the status, the caller frees the packet. */
td_status tdi_packet_fill(tdi_packet *packet, const tdi_kernel_call *call, tdi_direction direction);

void tdi_packet_free(tdi_packet *packet);

/* For an extent from 1 up. */
tdk_divider tdi_divider_for(uint32_t extent);

#endif
