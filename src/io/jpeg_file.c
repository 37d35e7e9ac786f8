#include "io/jpeg_file.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FILE_BYTES = 1 << 28,

    BASELINE_FRAME = 0xc0,
    EXTENDED_FRAME = 0xc1,
    START_OF_SCAN = 0xda,
    EXIF_OR_XMP = 0xe1,
    ADOBE = 0xee,
};

static const unsigned char signature[] = {0xff, 0xd8, 0xff};

/* The precision, the height, the width, the number of components, and then each one's name. */
static bool is_ordinary_frame(const unsigned char *body, size_t length)
{
    return length > 6 && body[0] == 8 && (body[5] == 1 || (body[5] == 3 && body[6] != 'R'));
}

tdi_jpeg_verdict tdi_jpeg_judge(const unsigned char *data, size_t size)
{
    bool is_ordinary = false;
    bool is_tagged = false;
    /* A segment is 0xff, a marker, and a length that counts its own two bytes. */
    for (size_t at = 2; at + 4 <= size && data[at] == 0xff;) {
        const int marker = data[at + 1];
        const size_t length = ((size_t)data[at + 2] << 8 | data[at + 3]) - 2;
        const unsigned char *body = data + at + 4;
        if (length > size - at - 4 || (marker == ADOBE && (length < 12 || body[11] != 1))) {
            break;
        }
        at += 4 + length;
        if (marker == START_OF_SCAN) {
            const bool is_whole =
                is_ordinary && memmem(data + at, size - at, "\xff\xd9", 2) != NULL;
            return !is_whole ? TDI_JPEG_LEFT : is_tagged ? TDI_JPEG_TAGGED : TDI_JPEG_PLAIN;
        }
        if (marker == BASELINE_FRAME || marker == EXTENDED_FRAME) {
            is_ordinary = is_ordinary_frame(body, length);
        }
        is_tagged |= marker == EXIF_OR_XMP;
    }
    return TDI_JPEG_LEFT;
}

tdi_jpeg_file tdi_jpeg_file_read(const char *path)
{
    /* A pipe can be read only once, so it is not even opened. */
    struct stat facts;
    const bool suits = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
                       facts.st_size > (off_t)sizeof signature && facts.st_size <= MAX_FILE_BYTES;
    FILE *stream = suits ? fopen(path, "rbe") : NULL;
    if (stream == NULL) {
        return (tdi_jpeg_file){0};
    }
    tdi_jpeg_file file = {.data = malloc((size_t)facts.st_size), .size = (size_t)facts.st_size};
    const size_t head = sizeof signature;
    if (file.data != NULL && fread(file.data, head, 1, stream) == 1 &&
        memcmp(file.data, signature, head) == 0 &&
        fread(file.data + head, file.size - head, 1, stream) == 1) {
        file.verdict = tdi_jpeg_judge(file.data, file.size);
    }
    fclose(stream);
    return file;
}
