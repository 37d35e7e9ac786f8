#include "base/isa.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static tdi_isa host_isa = TDI_ISA_BASELINE;

static void detect(void)
{
    const char *setting = getenv("TREADLE_ISA");
    if (setting != NULL && strcmp(setting, tdi_isa_name(TDI_ISA_BASELINE)) == 0) {
        return;
    }
#ifdef __x86_64__
    /* Every processor with AVX2 and FMA has F16C, which older compilers cannot ask about. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        host_isa = TDI_ISA_AVX2;
    }
#endif
}

tdi_isa tdi_host_isa(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return host_isa;
}

const char *tdi_isa_name(tdi_isa isa)
{
    return isa == TDI_ISA_AVX2 ? "avx2" : "baseline";
}
