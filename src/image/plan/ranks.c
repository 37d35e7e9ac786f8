/* Adding the stages of pixel/rank.h. */
#include "image/plan/lower.h"

/* Pixels beyond the edge are copies of those inside. Only one that the window would not hold anyway
 * can change its extreme, and a mirror shows none to a centred window. */
static td_border simplest_border(const tdi_rank_args *args, td_border border)
{
    const bool is_centred =
        args->width == 2 * args->anchor_x + 1 && args->height == 2 * args->anchor_y + 1;
    return border == TD_BORDER_CONSTANT || (is_centred && border != TD_BORDER_WRAP)
               ? TD_BORDER_REPLICATE
               : border;
}

td_status tdi_add_rank(tdi_lowering *image, tdi_heavy_kind kind, const int32_t size[2],
                       const int32_t anchor[2], td_border border)
{
    tdi_rank_args args = {.window = {tdi_max(anchor[0], size[0] - 1 - anchor[0]),
                                     tdi_max(anchor[1], size[1] - 1 - anchor[1]), border},
                          .width = size[0],
                          .height = size[1],
                          .anchor_x = anchor[0],
                          .anchor_y = anchor[1]};
    args.window.border = simplest_border(&args, border);
    return tdi_add_filter(image, kind, &(tdi_heavy_args){.rank = args});
}
