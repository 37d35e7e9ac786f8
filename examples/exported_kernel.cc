// Records a kernel of exported_kernel.py in a graph and replays it, on a GPU or else the CPU.
#include "kernels.h"

#include <treadle/treadle.hpp>

#include <iostream>

int main()
try {
    const auto points = treadle::Array::from_vector<float>({1, 0, 0, 0, 2, 0}, {2, 3});
    const float quarter_turn[] = {0, -1, 0, 1, 0, 0, 0, 0, 1};
    const float rise[] = {0, 0, 0.5F};
    const auto step = treadle::Graph::capture(points.device(), [&] {
        treadle::check(move_points_launch(nullptr, 2, quarter_turn, rise, points.get()));
    });
    step.launch();
    step.launch();

    if (points.to_vector<float>() != std::vector<float>{-1, 0, 1, 0, -2, 1}) {
        throw std::runtime_error("the result is wrong");
    }
    std::cout << "On " << td_device_alias(points.device()) << " the points made half a turn.\n";
    return 0;
} catch (const std::exception &error) {
    std::cerr << "exported_kernel: " << error.what() << '\n';
    return 1;
}
