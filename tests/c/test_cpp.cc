// treadle.hpp: ownership, which LeakSanitizer watches, and failures. The examples show the rest.
#include <treadle/treadle.hpp>

#include <cstdlib>
#include <iostream>

using treadle::Array;

#define CHECK(condition) ((condition) ? void() : fail(__LINE__, #condition))

[[noreturn]] static void fail(int line, const char *condition)
{
    std::cerr << __FILE__ << ':' << line << ": failed: " << condition << '\n';
    std::_Exit(EXIT_FAILURE);
}

template <class Body>
static bool throws(td_status status, const std::string &text, Body body)
{
    try {
        body();
    } catch (const treadle::Error &error) {
        return error.status() == status &&
               std::string(error.what()).find(text) != std::string::npos;
    }
    return false;
}

static void test_arrays()
{
    const std::vector<int16_t> values{1, -2, 3, 4, 5, 6};
    Array first = Array::from_vector(values, {-1, 3});
    CHECK(first.dtype() == TD_I16 && (first.shape() == std::vector<int64_t>{2, 3}));
    Array second = first;
    CHECK(second.get() == first.get());
    first = Array();
    first = std::move(second);
    second = first;
    first = Array(TD_I16, {2, 3});
    first.copy_from(second);
    CHECK(first.get() != second.get() && first.to_vector<int16_t>() == values);
    CHECK(Array::from_vector<bool>({true, false}).to_vector<bool>() == (std::vector{true, false}));
    CHECK(Array::from_vector<uint64_t>({}).dtype() == TD_U64);

    CHECK(throws(TD_WRONG_TYPE, "holds int16, not float32", [&] { first.to_vector<float>(); }));
    CHECK(throws(TD_INVALID, "", [&] { Array::from_vector(values, {4, 2}); }));
    CHECK(throws(TD_INVALID, "empty", [] { Array().shape(); }));
}

static void test_scopes_end_when_their_bodies_throw()
{
    const Array image = Array::from_vector<uint8_t>({1, 2, 3, 4}, {2, 2});
    td_flip_opts flip{};
    flip.flip_code = 1;
    const auto bad_chain = [&] {
        treadle::call(td_resize, treadle::call(td_flip, image, flip), td_resize_opts{});
    };
    CHECK(throws(TD_INVALID, "resize", [&] { treadle::fuse(bad_chain); }));
    CHECK(td_fuse_end() == TD_INVALID);
    CHECK(
        throws(TD_INVALID, "resize", [&] { treadle::Graph::capture(image.device(), bad_chain); }));
    CHECK(td_capture_device() == nullptr);
    const Array flipped = treadle::fuse([&] { return treadle::call(td_flip, image, flip); });
    CHECK((flipped.to_vector<uint8_t>() == std::vector<uint8_t>{2, 1, 4, 3}));
}

static void test_kernel_arguments()
{
    struct Pair {
        int a;
        float b;
    };
    const treadle::Kernel sum(treadle::Module(R"(
        struct Pair { int a; float b; };
        __global__ void sum(double *out, Pair p, unsigned u, int i, float f, const int *none)
        {
            *out += p.a + p.b + u + i + f + (none == nullptr);
        })"),
                              "sum");
    const Array out = Array::from_vector<double>({0});
    const treadle::Stream stream(out.device());
    const treadle::Event done(out.device());
    sum.launch({1, 1}, out, Pair{100, 0.5F}, 20U, -3, 0.25, nullptr);
    done.record();
    done.wait_on(stream);
    sum.launch({1, 1, stream}, out.get(), Pair{}, 0U, 0, 0, nullptr);
    stream.synchronize();
    CHECK(out.to_vector<double>().at(0) == 119.75);
    CHECK(throws(TD_WRONG_TYPE, "", [&] { sum.launch({1, 1}, out, Pair{}, 0U, 0.5, 0, nullptr); }));
    CHECK(throws(TD_INVALID, "", [] { treadle::Kernel(treadle::Module(), "sum"); }));
}

int main()
try {
    test_arrays();
    test_scopes_end_when_their_bodies_throw();
    test_kernel_arguments();
    return 0;
} catch (const std::exception &error) {
    fail(__LINE__, error.what());
}
