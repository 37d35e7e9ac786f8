/* Decoding JPEG files on a GPU: by its decoding engines if it has any, or else by kernels. */
#ifndef TDI_IO_JPEG_DECODER_H
#define TDI_IO_JPEG_DECODER_H

#include "treadle/array.h"

/* One thread at a time may use it. */
typedef struct tdi_jpeg_decoder tdi_jpeg_decoder;

td_status tdi_jpeg_decoder_new(td_device *gpu, tdi_jpeg_decoder **out);
void tdi_jpeg_decoder_free(tdi_jpeg_decoder *decoder);

/* Gives a tdi_jpeg_verdict for each file, and a finished ragged RGB batch of those that are not
 * left, as they are stored. One with over `max_pixels` is left. After a failure, free the decoder.
 */
td_status tdi_jpeg_decode(tdi_jpeg_decoder *decoder, const char *const *paths, int count,
                          int64_t max_pixels, uint8_t *verdicts, td_array **out);

#endif
