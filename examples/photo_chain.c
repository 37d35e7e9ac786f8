/* Resizes, crops, blurs and smooths a picture as one fused chain, on the GPU if there is one.
 *
 *     photo_chain [IN.ppm [OUT.ppm]]
 *
 * With no file it draws a test card. It prints the kernels that ran, and checks that the chain
 * gives the same bytes as its steps run one by one. */
#include <treadle/treadle.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CARD_SIDE = 720,
    CROP_SIDE = 200,
    CROP_BYTES = CROP_SIDE * CROP_SIDE * 3
};

static void require(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "photo_chain: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static void check(td_status status)
{
    require(status == TD_OK, td_last_error());
}

static uint8_t *pixels_of(const td_array *image)
{
    void *data = NULL;
    check(td_array_data(image, &data));
    return data;
}

static td_array *new_image(int64_t width, int64_t height)
{
    td_array *image = NULL;
    check(td_array_new(td_cpu(), TD_U8, 3, (int64_t[]){height, width, 3}, &image));
    return image;
}

static td_array *draw_card(void)
{
    td_array *image = new_image(CARD_SIDE, CARD_SIDE);
    uint8_t *pixel = pixels_of(image);
    for (int y = 0; y < CARD_SIDE; y++) {
        for (int x = 0; x < CARD_SIDE; x++) {
            *pixel++ = (uint8_t)(x * 255 / CARD_SIDE);
            *pixel++ = (uint8_t)((x / 90 + y / 90) % 2 * 200);
            *pixel++ = (uint8_t)(x * y % 61);
        }
    }
    return image;
}

static td_array *read_ppm(const char *path)
{
    FILE *file = fopen(path, "rb");
    require(file != NULL, "the input cannot be opened");
    char fields[3][8];
    require(fscanf(file, "P6 %7s %7s %7s%*c", fields[0], fields[1], fields[2]) == 3 &&
                strcmp(fields[2], "255") == 0,
            "the input must be an 8-bit binary PPM with no comment");
    const long width = strtol(fields[0], NULL, 10);
    const long height = strtol(fields[1], NULL, 10);
    td_array *image = new_image(width, height);
    require(fread(pixels_of(image), (size_t)(width * height), 3, file) == 3, "the input is short");
    fclose(file);
    return image;
}

static void write_ppm(const char *path, const td_array *crop)
{
    FILE *file = fopen(path, "wb");
    require(file != NULL && fprintf(file, "P6 %d %d 255\n", CROP_SIDE, CROP_SIDE) > 0 &&
                fwrite(pixels_of(crop), CROP_BYTES, 1, file) == 1 && fclose(file) == 0,
            "the output cannot be written");
}

static td_array *photo_chain(const td_array *photo)
{
    td_array *resized = NULL;
    td_array *cropped = NULL;
    td_array *blurred = NULL;
    td_array *smoothed = NULL;
    check(td_resize(NULL, &resized, photo,
                    TD_OPTS(td_resize_opts, .size = {244, 244}, .interp = TD_INTERP_CUBIC)));
    check(td_center_crop(NULL, &cropped, resized,
                         TD_OPTS(td_center_crop_opts, .crop_size = {CROP_SIDE, CROP_SIDE})));
    check(td_gaussian(NULL, &blurred, cropped,
                      TD_OPTS(td_gaussian_opts, .kernel_size = {9, 9}, .sigma = {0.5, 0.5},
                              .border = TD_BORDER_REFLECT)));
    check(td_bilateral_filter(NULL, &smoothed, blurred,
                              TD_OPTS(td_bilateral_filter_opts, .diameter = 40, .sigma_color = 20,
                                      .sigma_space = 20, .border = TD_BORDER_REFLECT)));
    /* What is released before the recording ends need never be written to memory. */
    td_array_release(resized);
    td_array_release(cropped);
    td_array_release(blurred);
    return smoothed;
}

/* Takes over `array`. A NULL device is the current one. */
static td_array *move_to(td_device *device, td_array *array)
{
    td_array *moved = NULL;
    check(td_array_clone(NULL, device, array, &moved));
    td_array_release(array);
    return moved;
}

int main(int argc, char **argv)
{
    td_array *photo = move_to(NULL, argc > 1 ? read_ppm(argv[1]) : draw_card());

    /* td_fuse_begin and td_fuse_end do the same, without the account. */
    char *account = NULL;
    check(td_explain_begin());
    td_array *fused = photo_chain(photo);
    check(td_explain_end(&account));
    printf("%s\n", account);
    td_text_free(account);

    fused = move_to(td_cpu(), fused);
    td_array *separate = move_to(td_cpu(), photo_chain(photo));
    require(memcmp(pixels_of(fused), pixels_of(separate), CROP_BYTES) == 0, "the results differ");
    printf("On %s the fused chain equals its separate steps.\n",
           td_device_alias(td_array_device(photo)));
    if (argc > 2) {
        write_ppm(argv[2], fused);
    }
    td_array_release(photo);
    td_array_release(fused);
    td_array_release(separate);
    return 0;
}
