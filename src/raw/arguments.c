#include "raw/arguments.h"

#include "array/array.h"

#include <inttypes.h>
#include <stdio.h>

/* Nothing is mapped this low, so such a number is a size or an index in the wrong place. */
enum {
    LOWEST_ADDRESS = 1 << 16
};

static td_status refuse(const char *expected, const td_argument *argument)
{
    switch (argument->kind) {
    case TD_ARGUMENT_ARRAY:
        return tdi_fail(TD_WRONG_TYPE, "must be %s, got an array of %s", expected,
                        td_dtype_name(argument->array->dtype));
    case TD_ARGUMENT_TYPED:
        return tdi_fail(TD_WRONG_TYPE, "must be %s, got %" PRId64 " bytes of %s", expected,
                        argument->size, td_dtype_name(argument->dtype));
    case TD_ARGUMENT_BYTES:
        return tdi_fail(TD_WRONG_TYPE, "must be %s, got %" PRId64 " bytes", expected,
                        argument->size);
    default:
        return tdi_fail(TD_WRONG_TYPE, "must be %s, got %s", expected,
                        argument->kind == TD_ARGUMENT_ADDRESS ? "an address" : "a number");
    }
}

/* Whether numbers of `given` mean something to a kernel that reads them as the parameter says. */
static bool suits(const td_parameter *parameter, td_dtype given)
{
    const td_dtype wanted = parameter->dtype;
    if (parameter->lanes == 0 || tdi_part_of(given) == tdi_part_of(wanted)) {
        return true;
    }
    const int size = td_dtype_size(given);
    if (tdi_is_integer(given) && tdi_is_integer(wanted)) {
        return size == td_dtype_size(wanted) || size == parameter->lanes * td_dtype_size(wanted);
    }
    /* Half precision often travels as its bits. */
    return size == 2 && td_dtype_size(wanted) == 2 &&
           (tdi_is_integer(given) || tdi_is_integer(wanted));
}

/* As when a kernel reads an RGBA image with one unsigned int for each pixel. */
static bool holds_packed_pixels(const td_parameter *parameter, const td_array *array)
{
    return tdi_is_integer(parameter->dtype) && array->dtype == TD_U8 && array->ndim > 1 &&
           array->shape[array->ndim - 1] == td_dtype_size(parameter->dtype);
}

static int pointee_alignment(const td_parameter *parameter)
{
    const int size = td_dtype_size(tdi_part_of(parameter->dtype));
    const int whole = parameter->lanes == 3 ? size : parameter->lanes * size;
    return whole == 0 ? 1 : whole < 16 ? whole : 16;
}

static td_status store_address(const td_parameter *parameter, uint64_t address, void *out)
{
    const int alignment = pointee_alignment(parameter);
    if ((address & (uint64_t)(alignment - 1)) != 0) {
        return tdi_fail(TD_INVALID, "must be aligned to %d bytes, got the address %#" PRIx64,
                        alignment, address);
    }
    memcpy(out, &address, sizeof address);
    return TD_OK;
}

static td_status pack_array(const td_kernel *kernel, const td_parameter *parameter,
                            const td_array *array, void *out)
{
    if (array->images != NULL) {
        return tdi_fail(TD_WRONG_TYPE, "must be one array, got a ragged batch");
    }
    if (!suits(parameter, array->dtype) && !holds_packed_pixels(parameter, array)) {
        return tdi_fail(TD_WRONG_TYPE, "must be an array of %s, got %s",
                        td_dtype_name(parameter->dtype), td_dtype_name(array->dtype));
    }
    if (array->device != kernel->device && !td_array_is_pinned(array)) {
        return tdi_fail(TD_INVALID, "must be on %s, as the kernel is, got an array on %s",
                        kernel->device->alias, array->device->alias);
    }
    if (array->read_only && !parameter->points_to_const) {
        return tdi_fail(TD_INVALID, "must point to const, since the array is read-only");
    }
    TDI_TRY(parameter->points_to_const ? tdi_array_resolve(array)
                                       : tdi_array_prepare_write("is written", array));
    return store_address(parameter, (uintptr_t)array->data, out);
}

static td_status pack_pointer(const td_kernel *kernel, const td_parameter *parameter,
                              const td_argument *argument, void *out)
{
    const char *expected = "an array or an address";
    uint64_t address = 0;
    switch (argument->kind) {
    case TD_ARGUMENT_ARRAY:
        return pack_array(kernel, parameter, argument->array, out);
    case TD_ARGUMENT_ADDRESS:
        return store_address(parameter, (uintptr_t)argument->address, out);
    case TD_ARGUMENT_INTEGER:
    case TD_ARGUMENT_UNSIGNED:
        address = argument->unsigned_integer;
        break;
    case TD_ARGUMENT_TYPED:
        if (!tdi_is_number(argument) || !tdi_is_integer(argument->dtype)) {
            return refuse(expected, argument);
        }
        memcpy(&address, argument->data, (size_t)argument->size);
        if (address != 0 && argument->size != sizeof address) {
            return refuse(expected, argument);
        }
        break;
    default:
        return refuse(expected, argument);
    }
    if (address != 0 && (int64_t)address < LOWEST_ADDRESS) {
        return tdi_fail(TD_WRONG_TYPE, "must be %s, got the number %" PRId64, expected,
                        (int64_t)address);
    }
    return store_address(parameter, address, out);
}

/* A 64-bit integer, or a struct that may be just a pointer. */
static bool can_hold_address(const td_parameter *parameter)
{
    return parameter->size == sizeof(void *) && parameter->alignment == sizeof(void *) &&
           (parameter->lanes == 0 || (parameter->lanes == 1 && tdi_is_integer(parameter->dtype)));
}

static td_status pack_struct(const td_parameter *parameter, const td_argument *argument, void *out)
{
    const bool is_typed = argument->kind == TD_ARGUMENT_TYPED;
    const bool is_pair =
        parameter->lanes == 2 && (parameter->dtype == TD_F32 || parameter->dtype == TD_F64);
    if (is_pair && is_typed && tdi_is_number(argument) &&
        tdi_part_of(argument->dtype) != argument->dtype) {
        return tdi_pack_number(parameter->dtype == TD_F32 ? TD_C64 : TD_C128, argument, out);
    }
    if (is_typed && argument->size == parameter->size && suits(parameter, argument->dtype)) {
        memcpy(out, argument->data, (size_t)parameter->size);
        return TD_OK;
    }
    char expected[64];
    if (parameter->lanes > 0) {
        snprintf(expected, sizeof expected, "%d numbers of %s (%d bytes)", parameter->lanes,
                 td_dtype_name(parameter->dtype), parameter->size);
    } else {
        snprintf(expected, sizeof expected, "%d bytes, laid out with an alignment of %d",
                 parameter->size, parameter->alignment);
    }
    return refuse(expected, argument);
}

static td_status check_fields(const td_argument *argument)
{
    const bool has_data =
        argument->kind == TD_ARGUMENT_TYPED || argument->kind == TD_ARGUMENT_BYTES;
    if ((unsigned)argument->kind > TD_ARGUMENT_BYTES ||
        (argument->kind == TD_ARGUMENT_TYPED && td_dtype_size(argument->dtype) == 0)) {
        return tdi_fail(TD_INVALID, "has an unknown kind or dtype");
    }
    if ((argument->kind == TD_ARGUMENT_ARRAY && argument->array == NULL) ||
        (has_data && argument->data == NULL)) {
        return tdi_fail(TD_INVALID, "is NULL");
    }
    return TD_OK;
}

td_status tdi_pack_argument(const td_kernel *kernel, const td_parameter *parameter,
                            const td_argument *argument, void *out)
{
    TDI_TRY(check_fields(argument));
    if (argument->kind == TD_ARGUMENT_BYTES && argument->size == parameter->size) {
        memcpy(out, argument->data, (size_t)parameter->size);
        return TD_OK;
    }
    const bool is_address = argument->kind == TD_ARGUMENT_ADDRESS ||
                            (argument->kind == TD_ARGUMENT_ARRAY && parameter->lanes == 0);
    if (parameter->kind == TD_PARAMETER_POINTER || (is_address && can_hold_address(parameter))) {
        return pack_pointer(kernel, parameter, argument, out);
    }
    if (parameter->kind == TD_PARAMETER_STRUCT) {
        return pack_struct(parameter, argument, out);
    }
    return tdi_is_number(argument) ? tdi_pack_number(parameter->dtype, argument, out)
                                   : refuse("a number", argument);
}

void tdi_name_parameter(const td_kernel *kernel, int index)
{
    const td_parameter *parameter = &kernel->parameters[index];
    const bool is_spaced =
        parameter->name[0] != '\0' && parameter->type[strlen(parameter->type) - 1] != '*';
    tdi_set_message("%s: argument %d (%s%s%s) %s", kernel->name, index + 1, parameter->type,
                    is_spaced ? " " : "", parameter->name, td_last_error());
}
