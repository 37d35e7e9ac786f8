/* Drawing, suppression and Pillow's resize as C callers see them. The images end at guard pages. */
#include "guarded.h"
#include "support.h"

static td_array *wrap(void *data, td_dtype dtype, int ndim, const int64_t *shape)
{
    const td_buffer buffer = {
        .struct_size = sizeof buffer, .data = data, .dtype = dtype, .ndim = ndim, .shape = shape};
    td_array *array = NULL;
    CHECK_OK(td_array_wrap(&buffer, &array));
    return array;
}

static void test_known_answers(void)
{
    td_array *image = wrap((uint8_t[9]){0}, TD_U8, SHAPE(3, 3));
    td_bounding_box box = {0, {0, 0, 3, 3}, 1, {9, 0, 0, 255}, {8, 0, 0, 128}};
    const td_bndbox_opts *opts = TD_OPTS(td_bndbox_opts, .bboxes = &box, .bbox_count = 1);
    CHECK_OK(td_bndbox(NULL, &image, image, opts));
    CHECK(HOLDS(image, uint8_t, 9, 9, 9, 9, 4, 9, 9, 9, 9));

    td_array *result = NULL;
    CHECK_OK(
        td_pillowresize(NULL, &result, image,
                        TD_OPTS(td_pillowresize_opts, .size = {1, 3}, .interp = TD_INTERP_BOX)));
    CHECK(HOLDS(result, uint8_t, 9, 7, 9));
    td_array_release(result);

    result = NULL;
    box.image = 1;
    CHECK(td_bndbox(NULL, &result, image, opts) == TD_INVALID);
    CHECK(td_bndbox(NULL, &result, image, TD_OPTS(td_bndbox_opts, .bbox_count = 1)) == TD_INVALID);
    CHECK(td_erase(NULL, &result, image, TD_OPTS(td_erase_opts, .seed = 1)) == TD_INVALID);
    CHECK(result == NULL);
    td_array_release(image);

    td_array *boxes = wrap((int16_t[]){0, 0, 9, 9, 0, 0, 9, 9}, TD_I16, SHAPE(2, 4));
    td_array *scores = wrap((float[]){1, 1}, TD_F32, SHAPE(2));
    CHECK_OK(td_nms(NULL, &result, boxes,
                    TD_OPTS(td_nms_opts, .scores = scores, .iou_threshold = 0.5, .greedy = 1)));
    CHECK(HOLDS(result, uint8_t, 1, 0));
    td_array_release(result);
    td_array_release(scores);
    td_array_release(boxes);
}

static int32_t random_measure(void)
{
    static const int32_t absurd[] = {INT32_MIN, INT32_MIN + 1, INT32_MAX, INT32_MAX - 3, 1 << 30};
    return random_int(0, 3) == 0 ? RANDOM_OF(absurd) : random_int(-9, 50);
}

static void test_absurd_boxes_stay_inside(void)
{
    const int64_t shape[] = {random_int(1, 40), random_int(1, 40), random_int(1, 4)};
    td_array *image = wrap(guarded(shape[0] * shape[1] * shape[2]), TD_U8, 3, shape);
    td_bounding_box box = {
        .thickness = random_measure(), .border_color = {1, 2, 3, 255}, .fill_color = {4, 5, 6, 70}};
    td_blur_box blur = {.kernel_size = random_measure()};
    for (int i = 0; i < 4; i++) {
        box.box[i] = blur.box[i] = random_measure();
    }
    CHECK_OK(
        td_bndbox(NULL, &image, image, TD_OPTS(td_bndbox_opts, .bboxes = &box, .bbox_count = 1)));
    CHECK_OK(td_boxblur(NULL, &image, image,
                        TD_OPTS(td_boxblur_opts, .bboxes = &blur, .bbox_count = 1)));

    td_array *arrays[] = {wrap(box.box, TD_I32, SHAPE(2)),
                          wrap((int32_t[]){box.box[2], box.box[3], -1}, TD_I32, SHAPE(3)),
                          wrap((int32_t[]){0}, TD_I32, SHAPE(1))};
    CHECK_OK(td_erase(NULL, &image, image,
                      TD_OPTS(td_erase_opts, .anchor = arrays[0], .erasing = arrays[1],
                              .values = arrays[2], .image_index = arrays[2],
                              .random = random_int(0, 1))));
    for (size_t i = 0; i < TDI_COUNT_OF(arrays); i++) {
        td_array_release(arrays[i]);
    }
    td_array_release(image);
}

int main(void)
{
    test_known_answers();
    for (int round = 0; round < 200; round++) {
        test_absurd_boxes_stay_inside();
        free_guarded();
    }
    return 0;
}
