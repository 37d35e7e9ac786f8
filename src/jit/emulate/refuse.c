#include "jit/emulate/translate.h"

/* An empty one is only a barrier to the optimiser, and means the same to the host compiler. */
static bool is_inline_ptx(const tdi_tokens *tokens, int index)
{
    if (!tdi_token_in(tokens, index, "asm __asm __asm__")) {
        return false;
    }
    const int bracket = tdi_tokens_find(tokens, index, tokens->count, "(");
    return !tdi_tokens_match(tokens, bracket, "( \"\" :") &&
           !tdi_tokens_match(tokens, bracket, "( \"\" ::") &&
           !tdi_tokens_match(tokens, bracket, "( \"\" )");
}

static bool is_texture(const tdi_tokens *tokens, int index)
{
    return tdi_token_in(tokens, index, "cudaTextureObject_t cudaSurfaceObject_t") ||
           (tdi_token_in(tokens, index + 1, "( <") &&
            tdi_token_in(tokens, index,
                         "tex1D tex1Dfetch tex2D tex3D tex1DLayered tex2DLayered texCubemap "
                         "surf1Dread surf2Dread surf3Dread surf1Dwrite surf2Dwrite surf3Dwrite")) ||
           (tdi_token_in(tokens, index, "texture surface") &&
            tdi_token_in(tokens, index + 1, "<") &&
            (tdi_token_in(tokens, index - 1, "; { } static " TDI_PRELUDE_END)));
}

static const char *gpu_feature(const tdi_tokens *tokens, int index)
{
    if (!tokens->items[index].is_word) {
        const bool is_launch = tdi_tokens_match(tokens, index, "< < <") &&
                               !tdi_token_in(tokens, index - 1, "operator");
        return is_launch ? "a launch from a kernel" : NULL;
    }
    if (is_inline_ptx(tokens, index)) {
        return "inline PTX";
    }
    return is_texture(tokens, index) ? "a texture or surface" : NULL;
}

td_status tdi_refuse_gpu_features(const tdi_translation *translation)
{
    const tdi_tokens *tokens = translation->tokens;
    for (int i = translation->source_begin; i < tokens->count; i++) {
        const char *feature = gpu_feature(tokens, i);
        if (feature != NULL) {
            return tdi_fail(TD_UNSUPPORTED,
                            "%s: %s needs a GPU. Code for the CPU can go under "
                            "#ifdef __TREADLE_CPU__",
                            tdi_token_place(&tokens->items[i]).text, feature);
        }
    }
    return TD_OK;
}
