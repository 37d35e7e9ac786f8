#include "launch/objects.h"

#include "array/array.h"
#include "base/lock.h"
#include "base/status.h"
#include "device/capture.h"
#include "device/memory.h"
#include "kernel/abi.h"

#include <stdlib.h>
#include <string.h>

/* TDI_LOCK_OBJECTS guards objects and registries. Arrays are released outside it, as that may run
 * their owners' code. */
struct tdi_object {
    int references;
    uint64_t id;
    struct tdi_registry *registry;
    tdi_pointer_set arrays;
    tdi_pointer_set captured_arrays;
};

/* It lasts as long as the process. */
typedef struct tdi_registry {
    td_array *table;
    int used; /* no slot from here on has ever been taken */
    int free_count;
    uint16_t free_slots[TDK_MAX_OBJECTS];
    tdi_object *objects[TDK_MAX_OBJECTS];
} tdi_registry;

static td_status new_table(td_device *device, td_array **out)
{
    const int64_t bytes = (int64_t)TDK_MAX_OBJECTS * (int64_t)sizeof(tdk_object);
    /* On the CPU, only the pages that are used come to exist. */
    void *memory = calloc(1, (size_t)bytes);
    const td_buffer zeros = {.struct_size = sizeof zeros,
                             .data = memory,
                             .device = td_cpu(),
                             .dtype = TD_U8,
                             .ndim = 1,
                             .shape = &bytes,
                             .release = free,
                             .owner = memory};
    if (zeros.data == NULL) {
        return tdi_no_memory();
    }
    td_stream *stream = &device->default_stream;
    td_array *table = NULL;
    td_status status = tdi_is_gpu(device) ? tdi_array_new_on(stream, TD_U8, 1, &bytes, &table)
                                          : td_array_wrap(&zeros, &table);
    if (status == TD_OK && tdi_is_gpu(device)) {
        status = tdi_copy_bytes_now(stream, table->data, zeros.data, bytes);
    }
    if (status != TD_OK || tdi_is_gpu(device)) {
        free(zeros.data);
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the CPU's table owns the zeros. */
    return tdi_array_deliver(status, table, out);
}

static td_status registry_of(td_device *device, tdi_registry **out)
{
    if (device->objects == NULL) {
        td_array *table = NULL;
        TDI_TRY(new_table(device, &table));
        tdi_registry *registry = calloc(1, sizeof *registry);
        if (registry == NULL) {
            td_array_release(table);
            return tdi_no_memory();
        }
        registry->table = table;
        if (!atomic_compare_exchange_strong(&device->objects, &(tdi_registry *){NULL}, registry)) {
            td_array_release(table);
            free(registry);
        }
    }
    *out = device->objects;
    return TD_OK;
}

td_status tdi_object_new(td_device *device, uint8_t kind, tdi_object **out)
{
    static uint64_t serial;
    tdi_registry *registry = NULL;
    TDI_TRY(registry_of(device, &registry));
    tdi_object *object = calloc(1, sizeof *object);
    if (object == NULL) {
        return tdi_no_memory();
    }
    tdi_lock(TDI_LOCK_OBJECTS);
    const bool has_room = registry->free_count > 0 || registry->used < TDK_MAX_OBJECTS;
    if (has_room) {
        const int slot = registry->free_count > 0 ? registry->free_slots[--registry->free_count]
                                                  : registry->used++;
        const uint64_t id = (++serial * TDK_OBJECT_KINDS + kind) * TDK_MAX_OBJECTS + (uint64_t)slot;
        *object = (tdi_object){.references = 1, .id = id, .registry = registry};
        registry->objects[slot] = *out = object;
    }
    tdi_unlock(TDI_LOCK_OBJECTS);
    if (!has_room) {
        free(object);
        return tdi_fail(TD_INVALID,
                        "%s can have at most %d meshes, box trees and hash grids at once",
                        device->alias, TDK_MAX_OBJECTS);
    }
    return TD_OK;
}

uint64_t tdi_object_id(const tdi_object *object)
{
    return object->id;
}

static tdk_object *entry_of(const tdi_object *object)
{
    return (tdk_object *)object->registry->table->data + object->id % TDK_MAX_OBJECTS;
}

/* No capture records it. */
static td_status write_entry(const tdi_object *object, td_stream *stream, const tdk_object *entry)
{
    tdi_storage *table = object->registry->table->storage;
    TDI_TRY(tdi_storage_begin(table, stream));
    TDI_TRY(tdi_copy_bytes_now(stream, entry_of(object), entry, sizeof *entry));
    return tdi_storage_end(table, stream);
}

static void release_arrays(tdi_pointer_set *arrays)
{
    for (size_t i = 0; i < arrays->count; i++) {
        td_array_release(arrays->members[i]);
    }
    tdi_pointer_set_free(arrays);
}

void tdi_object_release(tdi_object *object)
{
    if (object == NULL) {
        return;
    }
    tdi_registry *registry = object->registry;
    const uint16_t slot = object->id % TDK_MAX_OBJECTS;
    tdi_lock(TDI_LOCK_OBJECTS);
    const bool is_last = --object->references == 0;
    if (is_last) {
        write_entry(object, &registry->table->device->default_stream, &(tdk_object){0});
        registry->objects[slot] = NULL;
        registry->free_slots[registry->free_count++] = slot;
    }
    tdi_unlock(TDI_LOCK_OBJECTS);
    if (is_last) {
        release_arrays(&object->arrays);
        release_arrays(&object->captured_arrays);
        free(object);
    }
}

static void release_kept(void *object)
{
    tdi_object_release(object);
}

static td_status keep_in_capture(tdi_object *object, td_stream *stream)
{
    tdi_lock(TDI_LOCK_OBJECTS);
    object->references++;
    tdi_unlock(TDI_LOCK_OBJECTS);
    return tdi_capture_keep(stream, release_kept, object);
}

static td_status retain_arrays(tdi_pointer_set *set, void *const *arrays, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!tdi_pointer_set_has(set, arrays[i])) {
            TDI_TRY(tdi_pointer_set_add(set, arrays[i]));
            td_array_retain(arrays[i]);
        }
    }
    return TD_OK;
}

static td_status capture_entry(tdi_object *object, td_stream *stream, const tdk_object *entry)
{
    TDI_TRY(keep_in_capture(object, stream));
    TDI_TRY(tdi_array_begin(object->registry->table, stream));
    void *staged = NULL;
    TDI_TRY(tdi_alloc(stream, sizeof *entry, &staged));
    td_status status = tdi_copy_bytes_now(stream, staged, entry, sizeof *entry);
    if (status == TD_OK) {
        status = tdi_copy_bytes(stream, entry_of(object), staged, sizeof *entry);
    }
    tdi_free(stream, staged, sizeof *entry);
    return status;
}

td_status tdi_object_describe(tdi_object *object, td_stream *stream, const void *descriptor,
                              size_t size, td_array *const *arrays, int array_count)
{
    tdk_object entry = {.id = object->id};
    if (size > sizeof entry.descriptor || stream->device != object->registry->table->device) {
        return tdi_fail(TD_INVALID,
                        "a descriptor is too large, or its stream is of another device");
    }
    memcpy(entry.descriptor, descriptor, size);
    const bool is_captured = tdi_is_capturing(stream);
    tdi_pointer_set others = {0};
    tdi_lock(TDI_LOCK_OBJECTS);
    td_status status = retain_arrays(is_captured ? &object->captured_arrays : &others,
                                     (void *const *)arrays, (size_t)array_count);
    if (status == TD_OK && !is_captured) {
        status = write_entry(object, stream, &entry);
    }
    if (status == TD_OK && !is_captured) {
        const tdi_pointer_set replaced = object->arrays;
        object->arrays = others;
        others = replaced;
    }
    tdi_unlock(TDI_LOCK_OBJECTS);
    release_arrays(&others);
    return status == TD_OK && is_captured ? capture_entry(object, stream, &entry) : status;
}

static td_status add_to_reach(tdi_reach *reach, tdi_object *object)
{
    if (object == NULL || tdi_pointer_set_has(&reach->objects, object)) {
        return TD_OK;
    }
    TDI_TRY(tdi_pointer_set_add(&reach->objects, object));
    object->references++;
    const tdi_pointer_set *captured = &object->captured_arrays;
    TDI_TRY(retain_arrays(&reach->arrays, captured->members, captured->count));
    return retain_arrays(&reach->arrays, object->arrays.members, object->arrays.count);
}

static td_status find_objects(const tdi_kernel_call *call, tdi_registry *registry, tdi_reach *reach)
{
    const tdi_program *program = tdi_launcher_program(call->launcher);
    for (int slot = 0; program->ids == TDI_ANY_IDS && slot < registry->used; slot++) {
        TDI_TRY(add_to_reach(reach, registry->objects[slot]));
    }
    for (int i = 0; i < program->parameters->leaf_count; i++) {
        uint64_t id = 0;
        if (program->parameters->leaves[i].scalar == TD_U64) {
            memcpy(&id, call->arguments + program->parameters->leaves[i].offset, sizeof id);
        }
        tdi_object *object = registry->objects[id % TDK_MAX_OBJECTS];
        TDI_TRY(object != NULL && object->id == id ? add_to_reach(reach, object) : TD_OK);
    }
    return retain_arrays(&reach->arrays, (void *const *)&registry->table, 1);
}

td_status tdi_reach_find(const tdi_kernel_call *call, tdi_reach *reach)
{
    tdi_registry *registry = NULL;
    TDI_TRY(registry_of(call->stream->device, &registry));
    reach->table = registry->table->data;
    tdi_lock(TDI_LOCK_OBJECTS);
    const td_status status = find_objects(call, registry, reach);
    tdi_unlock(TDI_LOCK_OBJECTS);
    return status;
}

td_status tdi_reach_begin(const tdi_reach *reach, td_stream *stream)
{
    for (size_t i = 0; tdi_is_capturing(stream) && i < reach->objects.count; i++) {
        TDI_TRY(keep_in_capture(reach->objects.members[i], stream));
    }
    for (size_t i = 0; i < reach->arrays.count; i++) {
        TDI_TRY(tdi_array_begin(reach->arrays.members[i], stream));
    }
    return TD_OK;
}

td_status tdi_reach_end(const tdi_reach *reach, td_stream *stream)
{
    for (size_t i = 0; i < reach->arrays.count; i++) {
        TDI_TRY(tdi_array_end(reach->arrays.members[i], stream));
    }
    return TD_OK;
}

void tdi_reach_free(tdi_reach *reach)
{
    for (size_t i = 0; i < reach->objects.count; i++) {
        tdi_object_release(reach->objects.members[i]);
    }
    tdi_pointer_set_free(&reach->objects);
    release_arrays(&reach->arrays);
}
