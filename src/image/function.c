#include "image/function.h"

#include "base/lock.h"
#include "jit/native.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    MAX_FUNCTIONS = 4096 /* further ones run as kernels of their own */
};

/* Entries are only ever added. */
static tdi_pixel_function *functions[MAX_FUNCTIONS];
static uint32_t function_count;

const tdi_pixel_function *tdi_pixel_function_at(uint32_t number)
{
    return functions[number / 2];
}

void tdi_write_pixel_function(tdi_text *source, uint32_t number)
{
    const tdi_pixel_function *function = tdi_pixel_function_at(number);
    tdi_text_append(source,
                    "#ifndef FUNCTION_%1$u\n#define FUNCTION_%1$u\n"
                    "#include \"image/gpu/function_start.cuh\"\nPIXEL_FUNCTION(%1$u)\n{\n",
                    number);
    for (int k = 1; k < function->source_count; k++) {
        const tdi_format format = function->formats[k];
        tdi_text_append(source, "    other_pixel<%d, %d> other_%d(args.others[%d], image, x, y);\n",
                        td_dtype_size(format.dtype), format.channels, k, k - 1);
    }
    tdi_text_append(source, "    char *const elements[] = {given, ");
    for (int k = 1; k < function->source_count; k++) {
        tdi_text_append(source, "(char *)other_%d.channels, ", k);
    }
    tdi_text_append(source,
                    "results};\n    const char *const arguments = (const char *)args.words;\n");
    tdi_text_append(source, "%s}\n#endif\n", function->statements);
}

static bool find_format(const tdi_array_slot *slot, tdi_format *out)
{
    const tdi_type *pixel = slot->type->element;
    *out = (tdi_format){(td_dtype)pixel->scalar, pixel->leaf_count};
    return pixel->scalar != TDI_NOTHING && (TDI_NUMBER_DTYPES & TDI_DTYPE(pixel->scalar)) != 0 &&
           pixel->leaf_count <= TDI_MAX_CHANNELS && slot->type->rank == 1;
}

static bool are_equal(const tdi_pixel_function *a, const tdi_pixel_function *b)
{
    return a->program->parameters == b->program->parameters &&
           strcmp(a->statements, b->statements) == 0;
}

/* A closure that is made again and again is one function. */
static tdi_pixel_function *find_or_add(tdi_pixel_function *made)
{
    tdi_lock(TDI_LOCK_KERNELS);
    uint32_t number = 0;
    while (number < function_count && !are_equal(functions[number], made)) {
        number++;
    }
    if (number == function_count && number < MAX_FUNCTIONS) {
        made->number = 2 * function_count++ + (made->source_count > 1);
        functions[number] = made;
        tdi_program_retain(made->program);
    }
    tdi_pixel_function *found = number < MAX_FUNCTIONS ? functions[number] : NULL;
    tdi_unlock(TDI_LOCK_KERNELS);
    return found;
}

td_status tdi_pixel_function_of(tdi_program *program, tdi_pixel_function **out)
{
    *out = NULL;
    tdi_pixel_function *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return tdi_no_memory();
    }
    made->program = program;
    made->source_count = program->array_count - 1;
    bool fits = made->source_count >= 1 && made->source_count <= 1 + TDI_MAX_OTHER_IMAGES &&
                program->arrays[0].offset <= (int32_t)offsetof(tdi_function_args, others);
    for (int k = 0; fits && k < program->array_count; k++) {
        fits = find_format(&program->arrays[k], &made->formats[k]);
    }
    const td_status status = fits ? tdi_program_inline(program, &made->statements) : TD_OK;
    if (made->statements != NULL) {
        *out = find_or_add(made);
    }
    if (*out != made) {
        free(made->statements);
        free(made);
    }
    return status;
}

td_status tdi_pixel_function_prepare(tdi_pixel_function *function)
{
    if (function->threads != NULL) {
        return TD_OK;
    }
    uint8_t flags[TDI_COUNT_OF(function->formats)];
    memset(flags, TDI_ARRAY_DENSE, sizeof flags);
    const tdi_kernel_variant variant = {.direction = TDI_FORWARD, .rank = 1, .arrays = flags};
    tdi_translation translation;
    tdi_library library;
    TDI_TRY(tdi_program_translate(function->program, &variant, &translation));
    const td_status status =
        tdi_native_build(translation.source, translation.has_run, "tdk_threads", &library);
    tdi_translation_free(&translation);
    TDI_TRY(status);
    function->run = (tdk_run_fn)dlsym(library.handle, "tdk_run");
    function->threads = (tdk_threads_fn)library.entry;
    return TD_OK;
}
