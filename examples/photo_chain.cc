// Resizes, crops, blurs and smooths a test card as one fused chain, on the GPU if there is one, and
// checks that this gives the same bytes as the steps run one by one.
#include <treadle/treadle.hpp>

#include <iostream>

using treadle::Array;

// Dark on the left, and light on the right.
static Array draw_card()
{
    const int side = 720;
    std::vector<uint8_t> pixels;
    for (int i = 0; i < side * side; i++) {
        pixels.insert(pixels.end(), 3, i % side < side / 2 ? 50 : 200);
    }
    return Array::from_vector(pixels, {side, side, 3});
}

static Array photo_chain(const Array &photo)
{
    td_resize_opts resize{};
    resize.size[0] = resize.size[1] = 244;
    resize.interp = TD_INTERP_CUBIC;

    td_center_crop_opts crop{};
    crop.crop_size[0] = crop.crop_size[1] = 200;

    td_gaussian_opts blur{};
    blur.kernel_size[0] = blur.kernel_size[1] = 9;
    blur.sigma[0] = blur.sigma[1] = 0.5;
    blur.border = TD_BORDER_REFLECT;

    td_bilateral_filter_opts smooth{};
    smooth.diameter = 40;
    smooth.sigma_color = smooth.sigma_space = 20;
    smooth.border = TD_BORDER_REFLECT;

    Array image = treadle::call(td_resize, photo, resize);
    image = treadle::call(td_center_crop, image, crop);
    image = treadle::call(td_gaussian, image, blur);
    return treadle::call(td_bilateral_filter, image, smooth);
}

int main()
try {
    const Array photo = draw_card();
    const auto fused = treadle::fuse([&] { return photo_chain(photo); }).to_vector<uint8_t>();
    if (fused != photo_chain(photo).to_vector<uint8_t>()) {
        throw std::runtime_error("the results differ");
    }
    if (fused.size() != 200 * 200 * 3 || fused.front() != 50 || fused.back() != 200) {
        throw std::runtime_error("the result is wrong");
    }
    std::cout << "On " << td_device_alias(photo.device())
              << " the fused chain equals its separate steps.\n";
    return 0;
} catch (const std::exception &error) {
    std::cerr << "photo_chain: " << error.what() << '\n';
    return 1;
}
