/* Image operators, and their fusion.
 *
 * Every operator has the form
 *
 *     td_status td_NAME(td_stream *stream, td_array **dst, const td_array *src, const opts *opts);
 *
 * `src` is an image, a batch or a ragged batch, with 1 to 4 channels and any strides. Its layout is
 * HW, HWC, CHW, NHW, NHWC or NCHW; with none, ranks 2, 3 and 4 mean HW, HWC and NHWC. The work runs
 * on the device that holds it, in order on `stream`.
 *
 * If `*dst` is NULL, it receives a new dense array with the layout of `src`. Otherwise the result
 * is written into it, and the options marked "output" are taken from it. It may overlap `src`.
 *
 * TD_INVALID and TD_UNSUPPORTED name the operator, the argument and what is allowed.
 * docs/operators.md lists each operator's types and how closely it follows OpenCV. */
#ifndef TREADLE_IMAGE_H
#define TREADLE_IMAGE_H

#include "treadle/image/boxes.h"
#include "treadle/image/color.h"
#include "treadle/image/filters.h"
#include "treadle/image/framing.h"
#include "treadle/image/fusion.h"
#include "treadle/image/options.h"
#include "treadle/image/points.h"
#include "treadle/image/preprocessing.h"
#include "treadle/image/resampling.h"

#endif
