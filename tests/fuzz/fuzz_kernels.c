/* The kernel builder, gradient plans, and translations to C and CUDA. No compiler runs.
 * One allocation may fail: code grows by doubling, so only many programs meet that everywhere. */
#include "program.h"

enum {
    MAX_SLOTS = 2 * MAX_LISTED
};

/* For a call that has no other reason to fail. */
static bool had_memory(td_status status)
{
    CHECK(status == TD_OK || (status == TD_NO_MEMORY && heap.refused > 0));
    return status == TD_OK;
}

static void translate(const tdi_program *program, const tdi_kernel_variant *variant)
{
    tdi_translation translation = {0};
    if (had_memory(tdi_program_translate(program, variant, &translation))) {
        CHECK(strstr(translation.source, variant->is_cuda ? "tdk_kernel" : "tdk_threads") != NULL);
    }
    tdi_translation_free(&translation);
}

static void describe(const tdi_program *program, bool is_inlined)
{
    char *text = NULL;
    had_memory((is_inlined ? tdi_program_inline : tdi_program_dump)(program, &text));
    free(text);
}

static void build_and_translate(input in)
{
    const int form = take_byte(&in);
    uint8_t flags[MAX_SLOTS];
    for (int i = 0; i < MAX_SLOTS; i++) {
        flags[i] = i < MAX_LISTED ? take_byte(&in) % 8 ^ (TDI_ARRAY_HAS_GRAD | TDI_ARRAY_DENSE) : 0;
    }
    tdi_program *program = take_program(&in);
    if (program == NULL) {
        return;
    }
    CHECK(program->array_count <= MAX_SLOTS);
    tdi_kernel_variant variant = {.is_cuda = form & 1,
                                  .is_huge = (form & 3) == 3,
                                  .checks = !(form & 4),
                                  .rank = form & 8 ? TDI_MAX_RANK : program->rank,
                                  .arrays = flags};
    tdi_gradient_plan plan;
    uint8_t needs[MAX_SLOTS];
    if (form >> 4 == 15) {
        describe(program, form & 1);
    } else if (form & 16) {
        for (int i = 0; i < MAX_SLOTS; i++) {
            flags[i] &= ~TDI_ARRAY_HAS_GRAD;
        }
        translate(program, &variant);
    } else if (succeeds(tdi_program_plan(program, &variant, &plan, needs))) {
        variant.direction = form & 32 ? TDI_RECORDING : TDI_BACKWARD;
        translate(program, &variant);
    }
    tdi_program_release(program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The last byte, which the program seldom reaches, picks the allocation. */
    const int last = size > 0 ? data[size - 1] : 0;
    heap.granted = last >= 64 ? last - 64 : -1;
    heap.refused = 0;
    build_and_translate((input){data, size});
    heap.is_armed = false;
    return 0;
}
