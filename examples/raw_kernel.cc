// Compiles a CUDA C kernel, and times it on a stream of the current device: a GPU, or else the CPU.
#include <treadle/treadle.hpp>

#include <iostream>

static const char source[] = R"(
__global__ void scale(float *x, float factor, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        x[i] *= factor;
    }
})";

int main()
try {
    const int count = 1000;
    const treadle::Kernel scale(treadle::Module(source), "scale");
    const auto x = treadle::Array::from_vector(std::vector<float>(count, 2));

    const treadle::Stream stream(x.device());
    const treadle::Event start(x.device(), true);
    const treadle::Event end(x.device(), true);
    start.record(stream);
    scale.launch({(count + 255) / 256, 256, stream}, x, 2.5, count);
    end.record(stream);

    if (x.to_vector<float>() != std::vector<float>(count, 5)) {
        throw std::runtime_error("the result is wrong");
    }
    std::cout << "On " << td_device_alias(x.device()) << " it scaled " << count << " numbers in "
              << end.milliseconds_since(start) << " ms.\n";
    return 0;
} catch (const std::exception &error) {
    std::cerr << "raw_kernel: " << error.what() << '\n';
    return 1;
}
