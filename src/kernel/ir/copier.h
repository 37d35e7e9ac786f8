/* Copying instructions from one piece of code to another, which is how every pass works. */
#ifndef TDI_KERNEL_IR_COPIER_H
#define TDI_KERNEL_IR_COPIER_H

#include "kernel/ir/code.h"

typedef struct tdi_copier tdi_copier;

/* Gives what the instruction becomes: tdi_copy(copier, id), another value, or 0 to drop it. For an
 * IF, 0 keeps both arms but not the branch. */
typedef tdi_id (*tdi_rewrite_fn)(tdi_copier *copier, tdi_id id);

struct tdi_copier {
    const tdi_code *from;
    tdi_code *to;
    tdi_id *map;
    tdi_rewrite_fn rewrite;
    void *context;
};

/* Whether it could start. If not, `to` has failed. Free `map` afterwards. */
bool tdi_copier_start(tdi_copier *copier);

/* The latest copy of a value; zero if it was dropped. */
tdi_id tdi_mapped(tdi_copier *copier, tdi_id id);

/* The instruction with its operands mapped. */
tdi_instruction tdi_remapped(tdi_copier *copier, tdi_id id);

tdi_id tdi_copy(tdi_copier *copier, tdi_id id);

/* Rewrites the whole scopes from `first` up to `end`. An IF on a constant leaves only its arm. */
void tdi_copy_range(tdi_copier *copier, tdi_id first, tdi_id end);

/* Rewrites all of `from`, with its results, into `to`, which starts empty. */
td_status tdi_rewrite_into(tdi_code *to, const tdi_code *from, tdi_rewrite_fn rewrite,
                           void *context);

td_status tdi_rewrite(tdi_code *code, tdi_rewrite_fn rewrite, void *context);

#endif
