/* What the weighted filters share in lowering. */
#ifndef TDI_IMAGE_PLAN_LINEAR_H
#define TDI_IMAGE_PLAN_LINEAR_H

#include "image/plan/lower.h"

enum {
    TDI_MAX_FILTER_SIZE = 1023,
    TDI_MAX_BILATERAL_RADIUS = 255
};

/* The bound on a window's size that CV-CUDA's ragged forms ask for. */
#define TDI_UNUSED_BOUND(text, count)                                                              \
    {.name = (text),                                                                               \
     .doc = "Accepted for CV-CUDA's sake, and not needed.",                                        \
     .type = TDI_PARAM_INT,                                                                        \
     .flags = TDI_UNUSED | TDI_RAGGED_FORM,                                                        \
     .length = (count)}

/* Checks the parameter kernel_anchor, where a negative number means the middle. */
td_status tdi_place_anchor(int32_t width, int32_t height, const int32_t anchor[2], tdi_patch *out);

/* Writes a Gaussian's weights from the edge to the centre. A sigma of 0 comes from the radius. */
void tdi_sample_bell(int32_t radius, double sigma, double *weights);

/* Integers become a mean stage, and floats a separable one. */
td_status tdi_add_mean(tdi_lowering *image, tdi_patch footprint, td_border border,
                       tdi_local_threshold threshold);

/* Room for a stencil's table, which lasts as long as the call. */
td_status tdi_new_stencil_table(tdi_lowering *image, tdi_patch footprint, float **out);

/* Fills in the window. */
td_status tdi_add_stencil(tdi_lowering *image, tdi_stencil_args args, td_border border);

/* Sets the radius and the scales from positive sigmas. */
td_status tdi_shape_bilateral(int32_t diameter, double sigma_color, double sigma_space,
                              tdi_bilateral_args *args);

#endif
