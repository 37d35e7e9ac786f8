/* Ranges for a tool that has named its library in NVTX_INJECTION64_PATH, as Nsight does. */
#ifndef TDI_PROFILE_NVTX_H
#define TDI_PROFILE_NVTX_H

#include <stdbool.h>
#include <stdint.h>

/* Opens a range on this thread, if there is a tool. `color` is ARGB; 0 leaves it to the tool. */
bool tdi_nvtx_push(const char *name, uint32_t color);

/* Closes the latest, if there is a tool. */
void tdi_nvtx_pop(void);

#endif
