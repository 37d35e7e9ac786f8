/* Catches the signals that a kernel's faults raise, and passes every other one on. */
#ifndef TDI_JIT_EMULATE_FAULT_H
#define TDI_JIT_EMULATE_FAULT_H

#include "base/text.h"
#include "jit/emulate/fiber.h"

/* One for each system thread. Starts as {0}. */
typedef struct tdi_fault_trap {
    tdi_fiber *volatile escape; /* where a fault goes on; NULL outside kernels */
    volatile int signal;        /* of the fault, else 0 */
    const char *volatile address;
    volatile bool has_address;
    void *signal_stack;
} tdi_fault_trap;

/* Installs the handlers, the first time and whenever the program has put the defaults back. */
void tdi_faults_catch(void);

/* Makes `trap` the calling thread's, until that thread closes it. */
td_status tdi_fault_trap_open(tdi_fault_trap *trap);

void tdi_fault_trap_close(tdi_fault_trap *trap);

/* What went wrong while `fiber` ran. */
tdi_phrase tdi_fault_describe(const tdi_fault_trap *trap, const tdi_fiber *fiber);

#endif
