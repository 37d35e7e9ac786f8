/* Reading a file that a GPU may decode. Any other is left to Pillow, which also words the errors.
 */
#ifndef TDI_IO_JPEG_FILE_H
#define TDI_IO_JPEG_FILE_H

#include <stddef.h>

typedef enum tdi_jpeg_verdict {
    TDI_JPEG_LEFT,
    TDI_JPEG_PLAIN,
    TDI_JPEG_TAGGED, /* it has EXIF or XMP data, which may turn it */
} tdi_jpeg_verdict;

typedef struct tdi_jpeg_file {
    tdi_jpeg_verdict verdict;
    unsigned char *data; /* the caller frees it */
    size_t size;
} tdi_jpeg_file;

/* Takes only a whole, sequential, 8-bit JPEG in grey or YCbCr. nvJPEG would guess at the others'
 * colours, or fill in what is missing. */
tdi_jpeg_verdict tdi_jpeg_judge(const unsigned char *data, size_t size);

tdi_jpeg_file tdi_jpeg_file_read(const char *path);

#endif
