/* Which JPEG files a GPU is given. Each lies against a guard page. */
#include "guarded.h"

#include "io/jpeg_file.h"

#define START 0xff, 0xd8
#define FRAME(kind, bits, count, name) 0xff, kind, 0, 11, bits, 0, 8, 0, 8, count, name, 0x11, 0
#define COLOUR FRAME(0xc0, 8, 3, 1)
#define ADOBE(transform) 0xff, 0xee, 0, 14, 'A', 'd', 'o', 'b', 'e', 0, 100, 0, 0, 0, 0, transform
#define THUMBNAIL 0xff, 0xe1, 0, 4, 0xff, 0xd9
#define SCAN 0xff, 0xda, 0, 3, 1, 0x12, 0xff, 0x00
#define END 0xff, 0xd9

static tdi_jpeg_verdict judge(const unsigned char *bytes, size_t size)
{
    const tdi_jpeg_verdict verdict =
        tdi_jpeg_judge(memcpy(guarded((int64_t)size), bytes, size), size);
    free_guarded();
    return verdict;
}

#define JUDGE(...) judge((unsigned char[]){__VA_ARGS__}, sizeof((unsigned char[]){__VA_ARGS__}))

static void test_kinds(void)
{
    CHECK(JUDGE(START, COLOUR, SCAN, END) == TDI_JPEG_PLAIN);
    CHECK(JUDGE(START, FRAME(0xc1, 8, 1, 1), SCAN, END, 7, 7) == TDI_JPEG_PLAIN);
    CHECK(JUDGE(START, ADOBE(1), COLOUR, SCAN, END) == TDI_JPEG_PLAIN);
    CHECK(JUDGE(START, THUMBNAIL, COLOUR, SCAN, END) == TDI_JPEG_TAGGED);

    CHECK(JUDGE(START, THUMBNAIL, COLOUR, SCAN) == TDI_JPEG_LEFT);
    CHECK(JUDGE(START, ADOBE(0), COLOUR, SCAN, END) == TDI_JPEG_LEFT);
    CHECK(JUDGE(START, FRAME(0xc0, 8, 3, 'R'), SCAN, END) == TDI_JPEG_LEFT);
    CHECK(JUDGE(START, FRAME(0xc0, 8, 4, 1), SCAN, END) == TDI_JPEG_LEFT);
    CHECK(JUDGE(START, FRAME(0xc1, 12, 3, 1), SCAN, END) == TDI_JPEG_LEFT);
    CHECK(JUDGE(START, FRAME(0xc2, 8, 3, 1), SCAN, END) == TDI_JPEG_LEFT);
    CHECK(JUDGE(START, 0xff, 0xe0, 0, 1, COLOUR, SCAN, END) == TDI_JPEG_LEFT);
}

static void test_no_prefix_is_taken(void)
{
    const unsigned char whole[] = {START, ADOBE(1), THUMBNAIL, COLOUR, SCAN, END};
    for (size_t size = 1; size < sizeof whole; size++) {
        CHECK(judge(whole, size) == TDI_JPEG_LEFT);
    }
}

int main(void)
{
    test_kinds();
    test_no_prefix_is_taken();
    CHECK(tdi_jpeg_file_read("/").verdict == TDI_JPEG_LEFT);
    return 0;
}
