// Owners for the C interface's objects, in C++17. A failure throws treadle::Error.
//
// `get()` lends the C pointer, for any function of treadle.h. A constructor from such a pointer
// takes over the caller's reference. Copies of an Array, a Stream or a Module share one object.
#ifndef TREADLE_TREADLE_HPP
#define TREADLE_TREADLE_HPP

#include "treadle/treadle.h"

#include <array>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace treadle {

class Error : public std::runtime_error {
public:
    Error(td_status status, const std::string &message) : runtime_error(message), status_(status) {}

    td_status status() const noexcept
    {
        return status_;
    }

private:
    td_status status_;
};

// Throws if a C function has failed.
inline void check(td_status status)
{
    if (status != TD_OK) {
        throw Error(status, td_last_error());
    }
}

namespace detail {

template <class T, auto release>
class Owner {
public:
    Owner() = default;
    explicit Owner(T *owned) noexcept : pointer_(owned) {}

    T *get() const noexcept
    {
        return pointer_.get();
    }

    explicit operator bool() const noexcept
    {
        return get() != nullptr;
    }

protected:
    // The C getters do not check for NULL.
    T *held() const
    {
        return get() != nullptr ? get() : throw Error(TD_INVALID, "the object is empty");
    }

private:
    struct Release {
        void operator()(T *owned) const noexcept
        {
            release(owned);
        }
    };
    std::unique_ptr<T, Release> pointer_;
};

template <class T, auto retain, auto release>
class Shared : public Owner<T, release> {
public:
    using Owner<T, release>::Owner;
    Shared() = default;
    Shared(Shared &&) noexcept = default;
    Shared(const Shared &other) noexcept : Owner<T, release>(other ? retain(other.get()) : nullptr)
    {
    }

    Shared &operator=(Shared other) noexcept
    {
        Owner<T, release>::operator=(std::move(other));
        return *this;
    }
};

// What a C function gives through its last parameter.
template <class T, class Function, class... Arguments>
T result(Function function, Arguments... arguments)
{
    T out{};
    check(function(arguments..., &out));
    return out;
}

template <class T>
constexpr td_dtype dtype_of()
{
    if constexpr (std::is_same_v<T, bool>) {
        return TD_BOOL;
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return std::is_same_v<T, float> ? TD_F32 : TD_F64;
    } else {
        static_assert(std::is_integral_v<T> && sizeof(T) <= 8, "the type has no td_dtype");
        constexpr int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
        return static_cast<td_dtype>(TD_U8 + 2 * width + (std::is_signed_v<T> ? 1 : 0));
    }
}

} // namespace detail

// Where this thread's new arrays go.
inline td_device *current_device()
{
    return detail::result<td_device *>(td_get_device);
}

// As an argument, an empty Stream is the default stream of the data's device.
class Stream : public detail::Shared<td_stream, td_stream_retain, td_stream_release> {
public:
    using Shared::Shared;
    Stream() = default;
    explicit Stream(td_device *device) : Shared(detail::result<td_stream *>(td_stream_new, device))
    {
    }

    void synchronize() const
    {
        check(td_stream_synchronize(held()));
    }
};

class Event : public detail::Owner<td_event, td_event_free> {
public:
    using Owner::Owner;
    explicit Event(td_device *device, bool timed = false)
        : Owner(detail::result<td_event *>(td_event_new, device, timed))
    {
    }

    void record(const Stream &stream = {}) const
    {
        check(td_event_record(held(), stream.get()));
    }

    // Makes later work on `stream` wait for the latest recording.
    void wait_on(const Stream &stream) const
    {
        check(td_stream_wait_event(stream.get(), held()));
    }

    void synchronize() const
    {
        check(td_event_synchronize(held()));
    }

    // Waits for both events, which must be timed.
    double milliseconds_since(const Event &start) const
    {
        return detail::result<double>(td_event_elapsed, start.held(), held());
    }
};

// A null device is the current one.
class Array : public detail::Shared<td_array, td_array_retain, td_array_release> {
public:
    using Shared::Shared;
    Array() = default;

    // Its contents are undefined.
    Array(td_dtype dtype, const std::vector<int64_t> &shape, td_device *device = nullptr)
        : Shared(detail::result<td_array *>(td_array_new, device, dtype,
                                            static_cast<int>(shape.size()), shape.data()))
    {
    }

    // A copy of `values`, in row-major order. One extent may be -1.
    template <class T>
    static Array from_vector(const std::vector<T> &values, const std::vector<int64_t> &shape = {-1},
                             td_device *device = nullptr)
    {
        const Array host(detail::dtype_of<T>(), {static_cast<int64_t>(values.size())}, td_cpu());
        T *next = host.data<T>();
        for (const T value : values) {
            *next++ = value;
        }
        const Array shaped(detail::result<td_array *>(
            td_array_reshape, host.get(), static_cast<int>(shape.size()), shape.data()));
        td_device *target = device != nullptr ? device : current_device();
        return target == td_cpu() ? shaped : shaped.clone(target);
    }

    // Waits for the elements, and copies them in row-major order. T must be their type.
    template <class T>
    std::vector<T> to_vector() const
    {
        const Array host = clone(td_cpu());
        const T *first = host.data<T>();
        return std::vector<T>(first, first + host.size());
    }

    // A dense copy.
    Array clone(td_device *device, const Stream &stream = {}) const
    {
        return Array(detail::result<td_array *>(td_array_clone, stream.get(), device, held()));
    }

    void copy_from(const Array &source, const Stream &stream = {}) const
    {
        check(td_array_copy(stream.get(), held(), source.held()));
    }

    // As td_array_data. T must be the type of the elements.
    template <class T>
    T *data() const
    {
        constexpr td_dtype wanted = detail::dtype_of<std::remove_const_t<T>>();
        if (dtype() != wanted) {
            throw Error(TD_WRONG_TYPE, std::string("the array holds ") + td_dtype_name(dtype()) +
                                           ", not " + td_dtype_name(wanted));
        }
        return static_cast<T *>(detail::result<void *>(td_array_data, held()));
    }

    td_device *device() const
    {
        return td_array_device(held());
    }

    td_dtype dtype() const
    {
        return td_array_dtype(held());
    }

    std::vector<int64_t> shape() const
    {
        const int64_t *first = td_array_shape(held());
        return std::vector<int64_t>(first, first + td_array_ndim(get()));
    }

    // The number of elements.
    int64_t size() const
    {
        const int64_t *extents = td_array_shape(held());
        int64_t count = 1;
        for (int axis = td_array_ndim(get()); axis > 0; axis--) {
            count *= extents[axis - 1];
        }
        return count;
    }
};

// Runs an operator of image.h into a new array, and fills in the size of its options.
template <class Options>
Array call(td_status (*op)(td_stream *, td_array **, const td_array *, const Options *),
           const Array &source, Options options, const Stream &stream = {})
{
    if (options.count > 1) {
        throw Error(TD_INVALID, "call takes one set of options; for more, use the C function");
    }
    options.struct_size = sizeof options;
    td_array *out = nullptr;
    check(op(stream.get(), &out, source.get(), &options));
    return Array(out);
}

// Calls `body` between td_fuse_begin and td_fuse_end, and gives what it returns. Its own arrays are
// gone by the end, so they are never stored.
template <class Body>
auto fuse(Body &&body)
{
    struct Scope {
        bool is_open = true;
        void end()
        {
            is_open = false;
            check(td_fuse_end());
        }
        ~Scope()
        {
            if (is_open) {
                td_fuse_end();
            }
        }
    } scope;
    td_fuse_begin();
    if constexpr (std::is_void_v<decltype(body())>) {
        body();
        scope.end();
    } else {
        auto result = body();
        scope.end();
        return result;
    }
}

class Graph : public detail::Owner<td_graph, td_graph_free> {
public:
    using Owner::Owner;

    // Records the work that `body` queues on the device. None of it runs.
    template <class Body>
    static Graph capture(td_device *device, Body &&body)
    {
        check(td_capture_begin(device));
        try {
            body();
        } catch (...) {
            td_capture_cancel();
            throw;
        }
        return Graph(detail::result<td_graph *>(td_capture_end));
    }

    void launch(const Stream &stream = {}) const
    {
        check(td_graph_launch(held(), stream.get()));
    }
};

// Extents along x, y and z.
struct Dim3 {
    Dim3(int64_t along_x, int64_t along_y = 1, int64_t along_z = 1)
        : x(along_x), y(along_y), z(along_z)
    {
    }
    int64_t x, y, z;
};

struct LaunchOptions {
    LaunchOptions(Dim3 blocks, Dim3 threads, Stream on = {}, int64_t dynamic_shared_bytes = 0)
        : grid(blocks), block(threads), stream(std::move(on)), shared_bytes(dynamic_shared_bytes)
    {
    }
    Dim3 grid;
    Dim3 block;
    Stream stream;
    int64_t shared_bytes;
};

namespace detail {

template <class T>
td_argument argument_of(const T &value)
{
    td_argument made{};
    if constexpr (std::is_same_v<T, Array>) {
        made.kind = TD_ARGUMENT_ARRAY;
        made.array = value.get();
    } else if constexpr (std::is_same_v<T, td_array *> || std::is_same_v<T, const td_array *>) {
        made.kind = TD_ARGUMENT_ARRAY;
        made.array = value;
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        made.kind = TD_ARGUMENT_ADDRESS;
        made.address = value;
    } else if constexpr (std::is_floating_point_v<T>) {
        made.kind = TD_ARGUMENT_REAL;
        made.real = static_cast<double>(value);
    } else if constexpr (std::is_unsigned_v<T>) {
        made.kind = TD_ARGUMENT_UNSIGNED;
        made.unsigned_integer = value;
    } else if constexpr (std::is_integral_v<T>) {
        made.kind = TD_ARGUMENT_INTEGER;
        made.integer = value;
    } else {
        static_assert(std::is_trivially_copyable_v<T>, "pass an Array, a number or a plain struct");
        made.kind = TD_ARGUMENT_BYTES;
        made.size = sizeof value;
        made.data = &value;
    }
    return made;
}

} // namespace detail

// CUDA C, compiled for one device.
class Module : public detail::Shared<td_module, td_module_retain, td_module_release> {
public:
    using Shared::Shared;
    Module() = default;

    explicit Module(const std::string &source, td_device *device = nullptr,
                    const td_compile_options *options = nullptr)
        : Shared(detail::result<td_module *>(td_module_compile, device, source.c_str(), options))
    {
    }
};

// A __global__ function. It keeps its module.
class Kernel {
public:
    Kernel(Module owner, const std::string &name)
        : module_(std::move(owner)),
          kernel_(detail::result<td_kernel *>(td_module_kernel, module_.get(), name.c_str()))
    {
    }

    // The arguments are Arrays, numbers, device addresses or plain structs.
    template <class... Arguments>
    void launch(const LaunchOptions &options, const Arguments &...arguments) const
    {
        td_launch_options shape{};
        shape.struct_size = sizeof shape;
        shape.grid[0] = options.grid.x;
        shape.grid[1] = options.grid.y;
        shape.grid[2] = options.grid.z;
        shape.block[0] = options.block.x;
        shape.block[1] = options.block.y;
        shape.block[2] = options.block.z;
        shape.shared_bytes = options.shared_bytes;
        const std::array<td_argument, sizeof...(arguments)> list{detail::argument_of(arguments)...};
        check(td_kernel_launch(get(), options.stream.get(), &shape, list.data(),
                               static_cast<int>(list.size())));
    }

    td_kernel *get() const noexcept
    {
        return module_ ? kernel_ : nullptr;
    }

private:
    Module module_;
    td_kernel *kernel_;
};

} // namespace treadle

#endif
