/* Which instruction set the CPU rows use. */
#ifndef TDI_BASE_ISA_H
#define TDI_BASE_ISA_H

typedef enum tdi_isa {
    TDI_ISA_BASELINE,
    TDI_ISA_AVX2, /* with FMA and F16C */
} tdi_isa;

/* The best that this processor has, or the baseline if TREADLE_ISA is "baseline". */
tdi_isa tdi_host_isa(void);

const char *tdi_isa_name(tdi_isa isa);

#endif
