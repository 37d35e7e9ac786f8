/* Running a chain of operators as few kernels. */
#ifndef TREADLE_IMAGE_FUSION_H
#define TREADLE_IMAGE_FUSION_H

#include "treadle/base.h"

/* Starts recording this thread's operator calls. Until td_fuse_end, a new result has its shape but
 * is computed only when its memory is needed, so that a chain runs as few kernels with the same
 * bits. Until then, keep results on this thread, and change sources only through Treadle. Pairs may
 * nest; the outermost counts. */
TD_API void td_fuse_begin(void);

/* Computes the recorded results that the caller still holds, so release intermediates first. After
 * a failure, using a result that was not computed is an error. */
TD_API td_status td_fuse_end(void);

/* As td_fuse_begin, and keeps an account of the kernels that run. It cannot nest in itself. */
TD_API td_status td_explain_begin(void);

/* As td_fuse_end. `*text` receives each kernel's stages and why the chain was cut after it. Free it
 * with td_text_free. */
TD_API td_status td_explain_end(char **text);

#endif
