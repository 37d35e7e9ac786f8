/* The tuned rows for YUV 4:2:0 and 4:2:2 give what the plain ones give, and stay in their rows. */
#include "row_versions.h"

/* Samples for `pixels`, with each plane between guard pages of its own. */
static tdi_yuv_run random_run(tdi_packing packing, int64_t pixels, int channels, int blue)
{
    const int64_t pairs = (pixels + 1) / 2;
    tdi_yuv_run run = {.luma_step = tdi_is_422(packing) ? 2 : 1,
                       .is_dense = true,
                       .channels = channels,
                       .blue = blue};
    run.weights = tdi_yuv_weights_of(random_int(TDI_YUV_OPENCV, TDI_YUV_BT2020), random_int(0, 1));
    run.chroma_step = tdi_chroma_step(packing) * run.luma_step;
    char *first = guarded(pairs * run.chroma_step);
    if (tdi_is_422(packing)) {
        const tdi_view view = {.pixel_stride = 2, .channel_stride = 1};
        run.row = tdi_yuv_row_at(packing, &view, first, (int32_t)(2 * pairs), 1, 0);
    } else {
        char *second = tdi_has_chroma_planes(packing) ? guarded(pairs) : first + 1;
        const bool is_swapped = tdi_has_v_first(packing);
        run.row = (tdi_yuv_row){guarded(pixels), is_swapped ? second : first,
                                is_swapped ? first : second};
    }
    return run;
}

static void test_decode(void)
{
    static const int channel_counts[] = {1, 3, 4};
    const int64_t pixels = random_int(1, 200);
    const int channels = RANDOM_OF(channel_counts);
    const tdi_yuv_run run = random_run((tdi_packing)random_int(TDI_NV12, TDI_YVYU), pixels,
                                       channels, 2 * random_int(0, 1));
    uint8_t *wanted = guarded(pixels * channels);
    uint8_t *actual = guarded(pixels * channels);
    tdi_plain_decode_yuv(wanted, &run, pixels);
    versions[1]->decode_yuv(actual, &run, pixels);
    CHECK(memcmp(actual, wanted, (size_t)(pixels * channels)) == 0);
}

static void test_encode(void)
{
    const tdi_packing packing = (tdi_packing)random_int(TDI_NV12, TDI_YV12);
    const int64_t pixels = 2 * random_int(1, 100);
    const tdi_yuv_run wanted = random_run(packing, pixels, random_int(3, 4), 2 * random_int(0, 1));
    tdi_yuv_run actual = random_run(packing, pixels, wanted.channels, wanted.blue);
    actual.weights = wanted.weights;
    const uint8_t *below = guarded(pixels * wanted.channels);
    const uint8_t *colours = guarded(pixels * wanted.channels);
    tdi_plain_encode_yuv(&wanted, colours, below, pixels);
    versions[1]->encode_yuv(&actual, colours, below, pixels);
    /* This leaves the chroma as it is. */
    colours = guarded(pixels * wanted.channels);
    tdi_plain_encode_yuv(&wanted, colours, NULL, pixels);
    versions[1]->encode_yuv(&actual, colours, NULL, pixels);
    CHECK(memcmp(actual.row.y, wanted.row.y, (size_t)pixels) == 0);
    for (int64_t at = 0; at < pixels / 2 * wanted.chroma_step; at += wanted.chroma_step) {
        CHECK(actual.row.u[at] == wanted.row.u[at] && actual.row.v[at] == wanted.row.v[at]);
    }
}

int main(void)
{
    static void (*const tests[])(void) = {test_decode, test_encode};
    return compare_rows(tests, TDI_COUNT_OF(tests));
}
