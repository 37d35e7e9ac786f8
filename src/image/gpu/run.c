#include "base/status.h"
#include "image/pass.h"

td_status tdi_gpu_run(const tdi_pass *pass, td_stream *stream)
{
    (void)pass;
    (void)stream;
    return tdi_fail(TD_UNSUPPORTED, "the GPU kernels are not built yet");
}
