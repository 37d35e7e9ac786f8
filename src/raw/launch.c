/* Checked launches. */
#include "array/array.h"
#include "device/capture.h"
#include "profile/span.h"
#include "raw/arguments.h"

#include <inttypes.h>
#include <stdlib.h>

/* The values and addresses of about 40 parameters fit on the stack. */
enum {
    LOCAL_BYTES = 1024
};

static td_status read_extents(const td_kernel *kernel, const char *what, const int64_t *extents,
                              int64_t lowest_x, const int64_t *limits, uint32_t *out)
{
    for (int axis = 0; axis < 3; axis++) {
        const int64_t lowest = axis == 0 ? lowest_x : 1;
        if (extents[axis] < lowest || extents[axis] > limits[axis]) {
            return tdi_fail(TD_INVALID,
                            "%s: %s.%c must be from %" PRId64 " to %" PRId64 ", got %" PRId64,
                            kernel->name, what, "xyz"[axis], lowest, limits[axis], extents[axis]);
        }
        out[axis] = (uint32_t)extents[axis];
    }
    return TD_OK;
}

static td_status read_shape(const td_kernel *kernel, const td_launch_options *options,
                            tdi_launch_shape *out)
{
    static const int64_t grid_limits[] = {INT32_MAX, 65535, 65535};
    static const int64_t block_limits[] = {1024, 1024, 64};
    if (options->struct_size != sizeof *options) {
        return tdi_fail(TD_INVALID,
                        "td_kernel_launch: struct_size must be sizeof(td_launch_options)");
    }
    TDI_TRY(read_extents(kernel, "grid", options->grid, 0, grid_limits, out->grid));
    TDI_TRY(read_extents(kernel, "block", options->block, 1, block_limits, out->block));
    const int threads = (int)(out->block[0] * out->block[1] * out->block[2]);
    if (threads > kernel->max_threads) {
        return tdi_fail(TD_INVALID, "%s: a block of this kernel may have %d threads, got %d",
                        kernel->name, kernel->max_threads, threads);
    }
    if (options->shared_bytes < 0 || options->shared_bytes > kernel->max_shared_bytes) {
        return tdi_fail(TD_INVALID,
                        "%s: dynamic shared memory must be from 0 to %d bytes, unless the kernel's "
                        "attribute for it is raised, got %" PRId64,
                        kernel->name, (int)kernel->max_shared_bytes, options->shared_bytes);
    }
    out->shared_bytes = (uint32_t)options->shared_bytes;
    return TD_OK;
}

static td_status refuse_count(const td_kernel *kernel, int count)
{
    tdi_text list = {0};
    for (int i = 0; i < kernel->parameter_count; i++) {
        const td_parameter *parameter = &kernel->parameters[i];
        tdi_text_append(&list, "%s%s", i > 0 ? ", " : "",
                        parameter->name[0] != '\0' ? parameter->name : parameter->type);
    }
    tdi_set_message("%s(%s) takes %d argument%s, got %d", kernel->name,
                    list.data != NULL ? list.data : "", kernel->parameter_count,
                    kernel->parameter_count == 1 ? "" : "s", count);
    tdi_text_discard(&list);
    return TD_WRONG_TYPE;
}

static td_status for_each_array(const td_argument *arguments, int count, td_stream *stream,
                                td_status (*visit)(const td_array *, td_stream *))
{
    for (int i = 0; i < count; i++) {
        if (arguments[i].kind == TD_ARGUMENT_ARRAY) {
            TDI_TRY(visit(arguments[i].array, stream));
        }
    }
    return TD_OK;
}

/* Each array counts once, as nothing says whether a kernel reads what it may write. */
static int64_t bytes_of(const td_kernel *kernel, const td_argument *arguments)
{
    int64_t bytes = 0;
    for (int i = 0; i < kernel->parameter_count; i++) {
        if (arguments[i].kind == TD_ARGUMENT_ARRAY) {
            bytes += tdi_array_bytes(arguments[i].array);
        } else if (kernel->parameters[i].kind == TD_PARAMETER_POINTER) {
            return TDI_UNKNOWN_BYTES;
        }
    }
    return bytes;
}

/* `room` takes the values, and then their addresses. */
static td_status pack_and_launch(const td_kernel *kernel, td_stream *stream,
                                 const tdi_launch_shape *shape, const td_argument *arguments,
                                 char *room)
{
    const int count = kernel->parameter_count;
    void **addresses = (void **)(room + kernel->packed_bytes);
    for (int i = 0; i < count; i++) {
        const td_status status =
            tdi_pack_argument(kernel, &kernel->parameters[i], &arguments[i], room);
        if (status != TD_OK) {
            tdi_name_parameter(kernel, i);
            return status;
        }
        addresses[i] = room;
        room += tdi_slot_bytes(&kernel->parameters[i]);
    }
    if (shape->grid[0] == 0) {
        return TD_OK;
    }
    if (tdi_is_capturing(stream)) {
        TDI_TRY(
            tdi_capture_keep(stream, tdi_module_release_owner, td_module_retain(kernel->module)));
    }
    TDI_TRY(for_each_array(arguments, count, stream, tdi_array_begin));
    TDI_TRY(TDI_SPAN(TDI_SPAN_CUDA, kernel->name, stream, bytes_of(kernel, arguments),
                     tdi_launch(kernel->loaded, stream, shape, addresses)));
    return for_each_array(arguments, count, stream, tdi_array_end);
}

td_status td_kernel_launch(const td_kernel *kernel, td_stream *stream,
                           const td_launch_options *options, const td_argument *arguments,
                           int argument_count)
{
    TDI_REQUIRE(kernel);
    TDI_REQUIRE(options);
    if (argument_count != kernel->parameter_count) {
        return refuse_count(kernel, argument_count);
    }
    if (argument_count > 0) {
        TDI_REQUIRE(arguments);
    }
    tdi_launch_shape shape;
    TDI_TRY(read_shape(kernel, options, &shape));
    TDI_TRY(tdi_stream_for(kernel->name, kernel->device, stream, &stream));

    void *local[LOCAL_BYTES / sizeof(void *)];
    const size_t bytes = kernel->packed_bytes + (size_t)argument_count * sizeof(void *);
    char *large = bytes > sizeof local ? malloc(bytes) : NULL;
    if (bytes > sizeof local && large == NULL) {
        return tdi_no_memory();
    }
    const td_status status =
        pack_and_launch(kernel, stream, &shape, arguments, large != NULL ? large : (char *)local);
    free(large);
    return status;
}
