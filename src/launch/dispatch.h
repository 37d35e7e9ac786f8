/* Running a packet on its stream, or adding it to the graph that the stream is capturing. */
#ifndef TDI_LAUNCH_DISPATCH_H
#define TDI_LAUNCH_DISPATCH_H

#include "launch/packet.h"

/* Finds or compiles the packet's variant, and prepares the arrays that it writes. */
td_status tdi_packet_prepare(const tdi_packet *packet, tdi_compiled **out);

/* Runs a launch that has at least one thread. `logs` is NULL unless the code uses any. */
td_status tdi_packet_dispatch(const tdi_packet *packet, tdi_compiled *code,
                              const tdi_recording *logs);

#endif
