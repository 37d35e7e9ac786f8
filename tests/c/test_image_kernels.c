/* The GPU kernels, run on the CPU, against the CPU's own rows. Each image ends where its allocation
 * does, so under ASan this also catches a kernel that reads or writes past an edge. */
#include "support.h"

#include <sys/mman.h>

enum {
    RESULT_BYTES = 64 << 20
};

/* The operations before these are resizes, numbered as td_interp is. */
enum {
    SMALL_BLUR = TD_INTERP_AREA + 1,
    TALL_BLUR,
    BILATERAL,
    FLIP,
    GREY,
    SWAP,
    TO_FLOAT,
    TO_PLANAR,
    OPERATIONS
};

typedef struct geometry {
    int64_t width;
    int64_t height;
    int64_t misalignment;
} geometry;

static const geometry geometries[] = {{1, 1, 0}, {5, 3, 1}, {64, 40, 0}, {67, 9, 3}, {531, 70, 6}};

static uint8_t *results;

static td_status apply(int operation, td_array **dst, const td_array *src)
{
    const int32_t width = (int32_t)td_array_shape(src)[2];
    const int32_t height = (int32_t)td_array_shape(src)[1];
    const td_border border = (td_border)(width % 5);
    switch (operation) {
    case TD_INTERP_NEAREST:
    case TD_INTERP_LINEAR:
    case TD_INTERP_CUBIC:
    case TD_INTERP_AREA:
        return td_resize(NULL, dst, src,
                         TD_OPTS(td_resize_opts, .size = {width * 2 / 3 + 1, height / 2 + 1},
                                 .interp = (td_interp)operation));
    case SMALL_BLUR:
    case TALL_BLUR:
        return td_gaussian(NULL, dst, src,
                           TD_OPTS(td_gaussian_opts,
                                   .kernel_size = {5, operation == SMALL_BLUR ? 5 : 31},
                                   .border = border));
    case BILATERAL:
        return td_bilateral_filter(NULL, dst, src,
                                   TD_OPTS(td_bilateral_filter_opts, .diameter = 5,
                                           .sigma_color = 90, .sigma_space = 2, .border = border));
    case FLIP:
        return td_flip(NULL, dst, src, TD_OPTS(td_flip_opts, .flip_code = -1));
    case GREY:
        return td_cvtcolor(NULL, dst, src, TD_OPTS(td_cvtcolor_opts, .code = TD_COLOR_BGR2GRAY));
    case SWAP:
        return td_cvtcolor(NULL, dst, src, TD_OPTS(td_cvtcolor_opts, .code = TD_COLOR_BGR2RGB));
    case TO_FLOAT:
        return td_convertto(NULL, dst, src,
                            TD_OPTS(td_convertto_opts, .dtype = TD_F32, .scale = 0.3));
    default:
        return td_reformat(NULL, dst, src, TD_OPTS(td_reformat_opts, .layout = "NCHW"));
    }
}

/* A copy of `model` in an allocation of its own, `misalignment` elements in. */
static td_array *place_tightly(const td_array *model, int64_t misalignment)
{
    const int64_t offset = misalignment * td_dtype_size(td_array_dtype(model));
    /* Kernels load bytes by the aligned word, which cannot cross into another page. */
    char *memory = malloc((size_t)(offset + byte_count(model) + 3) / 4 * 4);
    CHECK(memory != NULL);
    const td_buffer buffer = {.struct_size = sizeof buffer,
                              .data = memcpy(memory + offset, bytes_of(model), byte_count(model)),
                              .dtype = td_array_dtype(model),
                              .ndim = td_array_ndim(model),
                              .shape = td_array_shape(model),
                              .release = free,
                              .owner = memory};
    td_array *array = NULL;
    CHECK_OK(td_array_wrap(&buffer, &array));
    return array;
}

static td_array *compute(int operation, const geometry *place)
{
    td_array *pixels = ramp(td_cpu(), SHAPE(2, place->height, place->width, 3));
    td_array *src = place_tightly(pixels, place->misalignment);
    td_array *model = NULL;
    CHECK_OK(apply(operation, &model, src));
    memset(bytes_of(model), 0, (size_t)byte_count(model));
    td_array *dst = place_tightly(model, place->misalignment);
    CHECK_OK(apply(operation, &dst, src));
    RELEASE(pixels, src, model);
    return dst;
}

static void for_each_result(void (*visit)(uint8_t *stored, const td_array *result, int tolerance))
{
    uint8_t *stored = results;
    for (int operation = 0; operation < OPERATIONS; operation++) {
        for (size_t i = 0; i < sizeof geometries / sizeof *geometries; i++) {
            printf("operation %d, geometry %zu\n", operation, i);
            td_array *result = compute(operation, &geometries[i]);
            CHECK(stored + byte_count(result) <= results + RESULT_BYTES);
            visit(stored, result, operation == BILATERAL);
            stored += byte_count(result);
            td_array_release(result);
        }
    }
}

static void store(uint8_t *stored, const td_array *result, int tolerance)
{
    (void)tolerance;
    memcpy(stored, bytes_of(result), (size_t)byte_count(result));
}

static void compare(uint8_t *stored, const td_array *result, int tolerance)
{
    const uint8_t *bytes = bytes_of(result);
    for (int64_t i = 0, count = byte_count(result); i < count; i++) {
        CHECK(abs(stored[i] - bytes[i]) <= tolerance);
    }
}

static void store_results(void)
{
    for_each_result(store);
}

int main(void)
{
    results = mmap(NULL, RESULT_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(results != MAP_FAILED);
    in_child(store_results, "TREADLE_IMAGE_KERNELS=");
    setenv("TREADLE_IMAGE_KERNELS", "cuda", 1);
    for_each_result(compare);
    return 0;
}
