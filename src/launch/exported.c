/* Launches of kernels that `treadle export` wrote. Past their arguments they are like any other. */
#include "array/array.h"
#include "base/text.h"
#include "device/device.h"
#include "launch/launcher.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    FORMAT = 1,
    BLOCK_SIZE = 256,
};

static td_status type_of(const td_exported_parameter *parameter, const tdi_type **out)
{
    const tdi_kind kind = parameter->element_rank == 0   ? TDI_KIND_SCALAR
                          : parameter->element_rank == 1 ? TDI_KIND_VECTOR
                                                         : TDI_KIND_MATRIX;
    const int32_t *shape = parameter->element_shape;
    TDI_TRY(tdi_numeric_type(kind, parameter->dtype, shape[0], shape[1], out));
    return parameter->array_rank > 0 ? tdi_array_type(*out, parameter->array_rank, out) : TD_OK;
}

/* `fields` and `uses` have room for each parameter. */
static td_status declare(const td_exported_kernel *kernel, tdi_field *fields, tdi_array_slot *uses,
                         tdi_program **out)
{
    for (int i = 0, slot = 0; i < kernel->parameter_count; i++) {
        const td_exported_parameter *parameter = &kernel->parameters[i];
        fields[i].name = parameter->name;
        TDI_TRY(type_of(parameter, &fields[i].type));
        if (parameter->array_rank > 0) {
            uses[slot++] = (tdi_array_slot){.is_read = parameter->is_read,
                                            .is_written = parameter->is_written};
        }
    }
    const tdi_type *parameters = NULL;
    TDI_TRY(tdi_struct_type(kernel->name, fields, kernel->parameter_count, &parameters));
    return tdi_program_declare(kernel->name, parameters, kernel->rank, kernel->prints, uses, out);
}

static td_status new_launcher(const td_exported_kernel *kernel, tdi_launcher **out)
{
    tdi_field *fields = calloc((size_t)kernel->parameter_count + 1, sizeof *fields);
    tdi_array_slot *uses = calloc((size_t)kernel->parameter_count + 1, sizeof *uses);
    tdi_program *program = NULL;
    td_status status =
        fields != NULL && uses != NULL ? declare(kernel, fields, uses, &program) : tdi_no_memory();
    if (status == TD_OK) {
        status = tdi_launcher_new_exported(program, kernel, out);
    }
    tdi_program_release(program);
    free(fields);
    free(uses);
    return status;
}

/* The first launch makes it, and the kernel keeps it. */
static td_status find_launcher(const td_exported_kernel *kernel, tdi_launcher **out)
{
    void *known = __atomic_load_n(kernel->state, __ATOMIC_ACQUIRE);
    if (known == NULL) {
        TDI_TRY(new_launcher(kernel, out));
        if (__atomic_compare_exchange_n(kernel->state, &known, *out, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
            return TD_OK;
        }
        tdi_launcher_release(*out);
    }
    *out = known;
    return TD_OK;
}

static bool has_layout(const td_array *array, const tdi_type *type)
{
    const tdi_type *element = type->element;
    bool matches = array->dtype == element->scalar && array->ndim == type->rank + element->rank;
    for (int axis = 0; matches && axis < element->rank; axis++) {
        matches = array->shape[type->rank + axis] == element->shape[axis];
    }
    return matches;
}

static td_status bind(const tdi_program *program, const void *const *arguments,
                      tdi_bound_array *arrays, char *values)
{
    for (int i = 0; i < program->parameters->field_count; i++) {
        const tdi_field *field = &program->parameters->fields[i];
        if (field->type->kind == TDI_KIND_ARRAY) {
            const td_array *array = arguments[i];
            if (array != NULL && !has_layout(array, field->type)) {
                return tdi_fail(
                    TD_WRONG_TYPE, "kernel '%s': argument '%s': %s is needed, got %s of shape %s",
                    program->name, field->name, field->type->name, td_dtype_name(array->dtype),
                    tdi_tuple_phrase(array->shape, array->ndim).text);
            }
            *arrays++ = (tdi_bound_array){.data = (td_array *)array};
        } else if (arguments[i] != NULL) {
            memcpy(values + field->offset, arguments[i], (size_t)field->type->size);
        } else {
            return tdi_fail(TD_INVALID, "kernel '%s': argument '%s' is NULL", program->name,
                            field->name);
        }
    }
    return TD_OK;
}

static td_status read_extents(const tdi_program *program, const int64_t *extents,
                              tdi_kernel_call *call)
{
    call->rank = program->rank;
    for (int axis = 0; axis < call->rank; axis++) {
        if (extents[axis] < 0 || extents[axis] > INT32_MAX) {
            return tdi_fail(TD_INVALID,
                            "kernel '%s': an extent must be from 0 to 2**31 - 1, got %" PRId64,
                            program->name, extents[axis]);
        }
        call->extents[axis] = (int32_t)extents[axis];
    }
    return TD_OK;
}

/* Where the first array is, or else on the current device. */
static td_status default_stream(const tdi_bound_array *arrays, int count, td_stream **out)
{
    td_device *device = NULL;
    for (int i = 0; device == NULL && i < count; i++) {
        device = arrays[i].data != NULL ? arrays[i].data->device : NULL;
    }
    TDI_TRY(device == NULL ? td_get_device(&device) : TD_OK);
    *out = td_default_stream(device);
    return TD_OK;
}

/* `memory` has room for the arrays, and then the values. */
static td_status run(tdi_kernel_call *call, const void *const *arguments, void *memory)
{
    const tdi_program *program = tdi_launcher_program(call->launcher);
    tdi_bound_array *arrays = memory;
    char *values = (char *)(arrays + program->array_count);
    TDI_TRY(bind(program, arguments, arrays, values));
    if (call->stream == NULL) {
        TDI_TRY(default_stream(arrays, program->array_count, &call->stream));
    }
    call->arrays = arrays;
    call->arguments = values;
    return tdi_call_run(call);
}

td_status td_exported_launch(const td_exported_kernel *kernel, td_stream *stream,
                             const int64_t *extents, const void *const *arguments)
{
    TDI_REQUIRE(kernel);
    TDI_REQUIRE(extents);
    TDI_REQUIRE(arguments);
    if (kernel->format != FORMAT) {
        return tdi_fail(TD_UNSUPPORTED,
                        "the kernel was exported in format %" PRIu32 ", which is newer than "
                        "Treadle " TD_VERSION "; update the library, or export it again",
                        kernel->format);
    }
    tdi_kernel_call call = {.stream = stream, .block_size = BLOCK_SIZE, .checks = true};
    TDI_TRY(find_launcher(kernel, &call.launcher));
    const tdi_program *program = tdi_launcher_program(call.launcher);
    TDI_TRY(read_extents(program, extents, &call));

    alignas(tdi_bound_array) char local[1024];
    const size_t size =
        (size_t)program->array_count * sizeof(tdi_bound_array) + (size_t)program->parameters->size;
    void *heap = size > sizeof local ? malloc(size) : NULL;
    if (size > sizeof local && heap == NULL) {
        return tdi_no_memory();
    }
    const td_status status = run(&call, arguments, memset(heap != NULL ? heap : local, 0, size));
    free(heap);
    return status;
}
