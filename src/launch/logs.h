/* Recording launches, and the memory for what they log. */
#ifndef TDI_LAUNCH_LOGS_H
#define TDI_LAUNCH_LOGS_H

#include "launch/launcher.h"
#include "launch/packet.h"

/* Runs a prepared packet with logs that hold all it writes, and leaves them in `recording` whatever
 * the status. In a capture the logs can only be generous. */
td_status tdi_run_with_logs(const tdi_packet *packet, tdi_compiled *code, tdi_gradient *gradient,
                            tdi_recording *recording);

#endif
