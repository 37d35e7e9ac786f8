/* Recording from C, where the caller decides which results are kept by holding them. */
#include "support.h"

enum {
    RANDOM_CHAINS = 150,
    GPU_CHAINS = 6,
    MAX_STEPS = 12
};

static int next_random(uint32_t *state, int bound)
{
    *state = *state * 1664525U + 1013904223U;
    return (int)((*state >> 16) % (uint32_t)bound);
}

/* `src` is a batch with three channels, ragged or not, of images at least `*side` pixels a side. */
static td_status random_step(uint32_t *state, int *side, td_array **dst, const td_array *src)
{
    const int value = next_random(state, 1000);
    switch (next_random(state, 7)) {
    case 0:
        *side = 1 + value % 70;
        return td_resize(
            NULL, dst, src,
            TD_OPTS(td_resize_opts, .size = {*side + value % 9, *side}, .interp = value % 4));
    case 1:
        *side -= value % *side / 2;
        return td_center_crop(NULL, dst, src,
                              TD_OPTS(td_center_crop_opts, .crop_size = {*side, *side}));
    case 2:
        return td_flip(NULL, dst, src, TD_OPTS(td_flip_opts, .flip_code = value % 3 - 1));
    case 3:
        return td_gaussian(
            NULL, dst, src,
            TD_OPTS(td_gaussian_opts, .kernel_size = {3 + value % 4 * 2, 5}, .border = value % 5));
    case 4:
        return td_bilateral_filter(NULL, dst, src,
                                   TD_OPTS(td_bilateral_filter_opts, .diameter = 5,
                                           .sigma_color = 50, .sigma_space = 2,
                                           .border = value % 5));
    case 5:
        return td_cvtcolor(NULL, dst, src, TD_OPTS(td_cvtcolor_opts, .code = TD_COLOR_BGR2RGB));
    default:
        return td_convertto(NULL, dst, src,
                            TD_OPTS(td_convertto_opts, .dtype = value % 3 ? TD_U8 : TD_F32,
                                    .scale = 0.9, .offset = 3));
    }
}

static td_array *random_chain(uint32_t seed, const td_array *src)
{
    int side = 23;
    td_array *value = td_array_retain(src);
    for (int steps = 2 + next_random(&seed, MAX_STEPS - 1); steps > 0; steps--) {
        td_array *next = NULL;
        CHECK_OK(random_step(&seed, &side, &next, value));
        td_array_release(value);
        value = next;
    }
    return value;
}

static void check_same_images(const td_array *batch, const td_array *other)
{
    for (int64_t i = 0; i < td_array_shape(batch)[0]; i++) {
        td_array *images[2] = {NULL, NULL};
        CHECK_OK(td_array_item(batch, i, &images[0]));
        CHECK_OK(td_array_item(other, i, &images[1]));
        CHECK(are_equal(images[0], images[1]));
        RELEASE(images[0], images[1]);
    }
}

static void test_fused_equals_unfused(td_device *device)
{
    td_array *images[] = {ramp(device, SHAPE(23, 61, 3)), ramp(device, SHAPE(40, 29, 3))};
    td_array *sources[] = {ramp(device, SHAPE(2, 23, 45, 3)), NULL};
    CHECK_OK(td_array_ragged(images, 2, &sources[1]));
    for (uint32_t seed = 0; seed < (device == td_cpu() ? RANDOM_CHAINS : GPU_CHAINS); seed++) {
        td_array *wanted = random_chain(seed * 7919, sources[seed % 2]);
        td_fuse_begin();
        td_array *fused = random_chain(seed * 7919, sources[seed % 2]);
        CHECK_OK(td_fuse_end());
        check_same_images(fused, wanted);
        RELEASE(wanted, fused);
    }
    RELEASE(images[0], images[1], sources[0], sources[1]);
}

static void test_only_held_results_are_computed(td_device *device)
{
    const td_flip_opts *flip = TD_OPTS(td_flip_opts, .flip_code = 1);
    td_array *src = ramp(device, SHAPE(2, 3));
    td_array *flipped = NULL;
    td_array *unused = NULL;
    td_array *result = NULL;
    const int64_t used = pool_used(device);
    CHECK_OK(td_explain_begin());
    CHECK(td_explain_begin() == TD_INVALID);
    CHECK_OK(td_flip(NULL, &flipped, src, flip));
    CHECK_OK(td_gaussian(NULL, &unused, src, TD_OPTS(td_gaussian_opts, .kernel_size = {3, 3})));
    CHECK_OK(td_convertto(NULL, &result, flipped, TD_OPTS(td_convertto_opts, .scale = 2)));
    CHECK(has_shape(result, SHAPE(2, 3)) && pool_used(device) == used);
    RELEASE(src, flipped, unused);

    char *text = NULL;
    CHECK_OK(td_explain_end(&text));
    CHECK(strstr(text, "kernel 1:") && !strstr(text, "kernel 2:") && !strstr(text, "gaussian"));
    CHECK(HOLDS(result, uint8_t, 4, 2, 0, 10, 8, 6));
    td_text_free(text);
    td_array_release(result);
}

static void test_a_very_long_recording(td_device *device)
{
    td_array *value = ramp(device, SHAPE(1, 3));
    td_fuse_begin();
    for (int i = 0; i < 20001; i++) {
        td_array *next = NULL;
        CHECK_OK(td_flip(NULL, &next, value, TD_OPTS(td_flip_opts, .flip_code = 1)));
        td_array_release(value);
        value = next;
    }
    CHECK_OK(td_fuse_end());
    CHECK(HOLDS(value, uint8_t, 2, 1, 0));
    td_array_release(value);
}

int main(void)
{
    CHECK(td_fuse_end() == TD_INVALID);
    on_each_device(test_fused_equals_unfused);
    on_each_device(test_only_held_results_are_computed);
    on_each_device(test_a_very_long_recording);
    return 0;
}
