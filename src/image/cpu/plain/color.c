/* The plain rows of color_rows.h. */
#define TDI_ROW(name) tdi_plain_##name
#include "image/cpu/color_loops.h"

void tdi_plain_color_bytes(uint8_t *out, const uint8_t *in, int64_t pixels, uint32_t variant)
{
    WITH_CONVERSION(variant, byte_loop, out, in, pixels, variant)
}
