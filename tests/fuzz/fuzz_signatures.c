/* What is read of a user's CUDA C: mangled parameter types, kernels' declarations, and flags. */
#include "input.h"
#include "raw/declarations.h"
#include "raw/signature.h"
#include "raw/source.h"

enum {
    MAX_PARAMETERS = 6,
    MAX_FLAGS = 16
};

static void read_symbol(input *in, tdi_arena *arena)
{
    static const char *const words[] = {
        "P",           "K",        "PK", "f", "i",  "E",  "S_",      "S0_",   "St",
        "A4_",         "I",        "Li", "N", "Fv", "Ds", "6__half", "4int4", "4dim3",
        "7complexIfE", "N6pycuda", "J",  "R", "rV", "e",  "EEvv"};
    const char *start = one_in(in, 16) ? "" : "_Z13tdi_signatureIFv";
    const int count = take_between(in, 0, MAX_PARAMETERS);
    char *symbol = take_text(in, start, words, TDI_COUNT_OF(words));
    td_parameter found[MAX_PARAMETERS];
    const bool is_read = tdi_signature_read(symbol, arena, found, count);
    free(symbol);
    for (int i = 0; is_read && i < count; i++) {
        CHECK(strlen(found[i].type) < 96 && found[i].lanes >= 0 && found[i].lanes <= 4);
        CHECK(td_dtype_size(found[i].dtype) > 0);
    }
}

static void read_declarations(input *in, tdi_arena *arena)
{
    static const char *const words[] = {"__global__ void k(",
                                        ") {}",
                                        "__global__ ",
                                        "__device__ ",
                                        "void ",
                                        "int ",
                                        "float *",
                                        "x",
                                        "const ",
                                        "struct ",
                                        "namespace n {",
                                        "extern \"C\" {",
                                        "template <class T> ",
                                        "}",
                                        "(",
                                        ")",
                                        "__launch_bounds__(64) ",
                                        "__attribute__((a)) ",
                                        "__restrict__ ",
                                        "operator",
                                        "using ",
                                        ", ",
                                        "typedef ",
                                        "inline ",
                                        "static ",
                                        "__constant__ ",
                                        "::",
                                        "/*",
                                        "*/",
                                        "//",
                                        "\\\n",
                                        "\n#",
                                        "R\"(",
                                        "<<<",
                                        ">>",
                                        "= 1",
                                        "[4]",
                                        ";",
                                        "enum ",
                                        "decltype(x) ",
                                        "\xc3\xa9"};
    char *source = take_text(in, "", words, TDI_COUNT_OF(words));
    tdi_kernel_declaration *first = NULL;
    const bool is_read = succeeds(tdi_declarations_read(source, arena, &first));
    free(source);
    for (const tdi_kernel_declaration *d = first; is_read && d != NULL; d = d->next) {
        CHECK(tdi_declarations_find(first, d->name) != NULL);
        for (int i = 0; i < d->parameter_count; i++) {
            CHECK(strchr(d->parameter_names[i], ',') == NULL);
        }
    }
}

static void read_flags(input *in, tdi_arena *arena)
{
    static const char *const words[] = {"\n",           "\n-",
                                        "\n--",         "=",
                                        "\n-D",         "\n-I",
                                        "\n-O3",        "\n-arch",
                                        "\n-std",       "\n-Xptxas",
                                        "\n-Xcompiler", "\n--use_fast_math",
                                        "\n-include",   "\n-maxrregcount",
                                        "sm_90",        "c++17"};
    char *text = take_text(in, "", words, TDI_COUNT_OF(words));
    const char *flags[MAX_FLAGS];
    int count = 0;
    for (char *rest = text; rest != NULL && count < MAX_FLAGS;) {
        flags[count++] = strsep(&rest, "\n");
    }
    const char *options[MAX_FLAGS];
    int option_count = 0;
    if (succeeds(tdi_flags_translate(flags, count, arena, options, &option_count))) {
        CHECK(option_count <= count);
        for (int i = 0; i < option_count; i++) {
            CHECK(options[i][0] != '\0');
        }
    }
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const readers[])(input *, tdi_arena *) = {read_symbol, read_declarations,
                                                            read_flags};
    input in = {data, size};
    tdi_arena arena = {0};
    TAKE_FROM(&in, readers)(&in, &arena);
    tdi_arena_free(&arena);
    return 0;
}
