#include "image/cpu/rows/rows.h"

#include "base/isa.h"

#define PLAIN_ROW(name) .name = tdi_plain_##name,
const tdi_rows tdi_plain_rows = {TDI_ROWS(PLAIN_ROW)};

const tdi_rows *tdi_host_rows(void)
{
#ifdef __x86_64__
#define AVX2_ROW(name) .name = tdi_avx2_##name,
    static const tdi_rows avx2_rows = {TDI_ROWS(AVX2_ROW)};
    if (tdi_host_isa() == TDI_ISA_AVX2) {
        return &avx2_rows;
    }
#endif
    return &tdi_plain_rows;
}
