/* Which arrays code reads and writes, and what follows for each access. */
#ifndef TDI_KERNEL_ACCESSES_H
#define TDI_KERNEL_ACCESSES_H

#include "kernel/function.h"

/* How the elements of one array are used. */
typedef struct tdi_usage {
    uint32_t kinds; /* a bit for each access, from TDI_OP_LOAD on; a used atomic is a load too */
    uint32_t grad_kinds;
    bool escapes; /* its address goes where it cannot be followed */
    /* For each thread index, a bit for each axis that some access indexes with something else. */
    uint8_t other_axes[TDI_MAX_RANK];
} tdi_usage;

enum {
    TDI_LOADED = 1,
    TDI_ADDED = 1 << (TDI_OP_ATOMIC_ADD - TDI_OP_LOAD),
};

typedef struct tdi_usages {
    const tdi_program *program;
    tdi_usage *slots;
    bool loads_addresses;      /* of arrays that are no argument, which may overlap any */
    const char *indirect_site; /* of a write through an address that cannot be followed */
    bool writes_indirectly;
} tdi_usages;

/* The slot whose data or gradient the address is in, or -1. */
int tdi_slot_of(const tdi_program *program, const tdi_code *code, tdi_id address, bool *is_grad);

/* Whether the instruction is in a user's replay or gradient function. */
bool tdi_is_backward_only(const tdi_code *code, tdi_id id);

/* The caller frees `out->slots`. */
td_status tdi_find_usages(const tdi_program *program, tdi_code *code, tdi_usages *out);

/* Gives each access its flags, and turns an atomic on a thread's own element into a load and a
 * store. `hidden_write` gets the site of a write that no slot accounts for, if there is one. */
td_status tdi_classify_accesses(const tdi_program *program, const tdi_kernel_variant *variant,
                                tdi_code *code, const char **hidden_write);

#endif
