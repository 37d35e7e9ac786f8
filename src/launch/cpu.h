/* Running a C translation: sharing its threads among the pool, and its rows among its two loops. */
#ifndef TDI_LAUNCH_CPU_H
#define TDI_LAUNCH_CPU_H

#include "launch/code.h"

/* Runs a launch that has at least one thread, and sets its `is_parallel`. */
void tdi_cpu_launch(tdi_compiled *code, tdk_launch *launch, int rank);

/* A launch with fewer threads surely ends within microseconds. */
int64_t tdi_cpu_brief_threads(const tdi_compiled *code);

#endif
