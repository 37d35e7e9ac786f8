/* Stacks that one system thread switches between. */
#ifndef TDI_JIT_EMULATE_FIBER_H
#define TDI_JIT_EMULATE_FIBER_H

#include "base/status.h"

/* As {0}, it stands for the stack of whoever first switches away from it. */
typedef struct tdi_fiber {
    void *stack_pointer;
    const void *stack; /* its lowest address */
    size_t stack_size;
    struct tdi_fiber *resumer;
    void (*body)(void *context);
    void *context;
    bool splits_mapping;
} tdi_fiber;

/* The first switch to the fiber calls `body`, which must never return. Fibers that take turns
 * should have different `number`s. */
td_status tdi_fiber_init(tdi_fiber *fiber, int number, void (*body)(void *), void *context);

/* Frees a fiber that is not running, whatever it was in the middle of. */
void tdi_fiber_destroy(tdi_fiber *fiber);

/* Returns when another fiber switches back to `from`. */
void tdi_fiber_switch(tdi_fiber *from, tdi_fiber *to);

/* Makes the signal handler that was given `context` return into `to`, and abandon what it
 * interrupted. The system then restores the signal mask and the floating-point modes. */
void tdi_fiber_resume_after_signal(const tdi_fiber *to, void *context);

/* Whether `address` is just past the end of the fiber's stack. */
bool tdi_fiber_guards(const tdi_fiber *fiber, const void *address);

#endif
