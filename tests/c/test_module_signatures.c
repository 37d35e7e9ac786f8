/* Reading parameter types from symbols, and kernels' names from text, whatever the input. */
#include "check.h"
#include "emulate.h"
#include "raw/declarations.h"
#include "raw/signature.h"

#define SIGNATURE(types) "_Z13tdi_signatureIFv" types "EEvv"

static const struct {
    const char *symbol;
    const char *types[5];
} samples[] = {
    {SIGNATURE("v"), {NULL}},
    {SIGNATURE("PfPKfS0_S2_"), {"float *", "const float *", "float *", "const float *"}},
    {SIGNATURE("N6pycuda7complexIfEEPNS1_IdEE"),
     {"pycuda::complex<float>", "pycuda::complex<double> *"}},
    {SIGNATURE("PKPiPVK4int4"), {"int *const *", "const int4 *"}},
    {SIGNATURE("3BoxIiLin3EJfdEEPA4_A2_fPFffE"),
     {"Box<int, -3, float, double>", "float[4][2] *", "function *"}},
};

static const char source[] =
    "// __global__ void commented(int a) {}\n"
    "#define MAKE(name) \\\n __global__ void name(int a) {}\n"
    "extern \"C\" { namespace outer {\n"
    "__global__ void __launch_bounds__(64) k(Pair<int, 2> p, unsigned int, "
    "float *const x, int rows[4], int n = 3) { printf(\"/*\"); }\n} }\n"
    "template <class T> __global__ void fill(T *out) {}\n";

static int count_of(size_t sample)
{
    int count = 0;
    while (samples[sample].types[count] != NULL) {
        count++;
    }
    return count;
}

static void test_types_are_named(tdi_arena *arena)
{
    td_parameter found[6];
    for (size_t i = 0; i < TDI_COUNT_OF(samples); i++) {
        CHECK(!tdi_signature_read(samples[i].symbol, arena, found, count_of(i) + 1));
        CHECK(tdi_signature_read(samples[i].symbol, arena, found, count_of(i)));
        for (int j = 0; j < count_of(i); j++) {
            CHECK(strcmp(found[j].type, samples[i].types[j]) == 0);
        }
    }
    CHECK(tdi_signature_read(SIGNATURE("PK6uchar4"), arena, found, 1));
    CHECK(found[0].kind == TD_PARAMETER_POINTER && found[0].points_to_const);
    CHECK(found[0].dtype == TD_U8 && found[0].lanes == 4);
}

static void test_nonsense_is_refused(tdi_arena *arena)
{
    static const char *const symbols[] = {"", SIGNATURE("S5_"), SIGNATURE("99x"),
                                          SIGNATURE("99999999999999999999999x"),
                                          "_Z13tdi_signatureIFvP"};
    td_parameter found;
    for (size_t i = 0; i < TDI_COUNT_OF(symbols); i++) {
        CHECK(!tdi_signature_read(symbols[i], arena, &found, 1));
    }
    static char deep[100000] = "_Z13tdi_signatureIFv";
    memset(deep + strlen(deep), 'P', sizeof deep - strlen(deep) - 1);
    CHECK(!tdi_signature_read(deep, arena, &found, 1));
}

static void test_declarations(tdi_arena *arena)
{
    static const char *const names[] = {"p", "", "x", "rows", "n"};
    tdi_kernel_declaration *first = NULL;
    CHECK_OK(tdi_declarations_read(source, arena, &first));
    const tdi_kernel_declaration *k = tdi_declarations_find(first, "outer::k");
    CHECK(k != NULL && k->parameter_count == 5 && k->next == NULL && first->next == k);
    for (int i = 0; i < 5; i++) {
        CHECK(strcmp(k->parameter_names[i], names[i]) == 0);
    }
    CHECK(tdi_declarations_find(first, "fill<float>") == first && first->is_template);
}

/* A copy with a few characters replaced, in memory of exactly its size. */
static char *damaged(const char *text, const char *alphabet)
{
    char *copy = strndup(text, strlen(text) - random_bits() % 8);
    CHECK(copy != NULL);
    for (uint32_t edits = random_bits() % 4; edits > 0; edits--) {
        copy[random_bits() % strlen(copy)] = alphabet[random_bits() % strlen(alphabet)];
    }
    return copy;
}

static void test_damaged_input(void)
{
    for (size_t round = 0; round < 20000; round++) {
        const size_t sample = round % TDI_COUNT_OF(samples);
        tdi_arena arena = {0};
        td_parameter found[6];
        char *text = damaged(samples[sample].symbol, "PKVRAFNSIJLE_019fivt");
        if (tdi_signature_read(text, &arena, found, count_of(sample)) && sample > 0) {
            CHECK(found[0].type != NULL && found[0].lanes <= 4);
        }
        free(text);
        if (round % 20 == 0) {
            tdi_kernel_declaration *first = NULL;
            text = damaged(source, "(){}[]<>\"'\\/*#,=;\n");
            CHECK_OK(tdi_declarations_read(text, &arena, &first));
            free(text);
        }
        tdi_arena_free(&arena);
    }
}

int main(void)
{
    tdi_arena arena = {0};
    test_types_are_named(&arena);
    test_nonsense_is_refused(&arena);
    test_declarations(&arena);
    tdi_arena_free(&arena);
    test_damaged_input();
    return 0;
}
