#include "image/cpu/rows.h"

#define PLAIN_ROW(name) .name = tdi_plain_##name,
const tdi_rows tdi_plain_rows = {TDI_ROWS(PLAIN_ROW)};

const tdi_rows *tdi_host_rows(void)
{
    return &tdi_plain_rows;
}
