#include "image/function.h"

#include "image/cpu/row_chain.h"

void tdi_function_step(const tdi_step *step, void *out, const void *in, int64_t pixels,
                       const tdi_place *place)
{
    (void)place;
    const tdi_pixel_function *function = tdi_pixel_function_at(step->point->variant);
    struct {
        tdk_launch launch;
        char arguments[sizeof(tdi_function_args) + 2 * sizeof(tdk_array)];
    } block = {.launch = {.extents = {(int)pixels}, .threads = pixels}};
    memcpy(block.arguments, &step->point->args->function, sizeof(tdi_function_args));
    for (int i = 0; i < 2; i++) {
        const tdi_array_slot *slot = &function->program->arrays[i];
        const tdk_array row = {.data = i == 0 ? (char *)in : out,
                               .axes = {{.extent = (int)pixels}}};
        memcpy(block.arguments + slot->offset, &row, (size_t)slot->type->size);
    }
    const tdk_run_fn run = function->run;
    if (run == NULL || !run(&block.launch, (const int[]){0}, (int)pixels)) {
        function->threads(&block.launch, 0, pixels);
    }
}
