/* Intrinsics, mathematics and vector types on the CPU, against plain C. */
#include "emulate.h"

#include <limits.h>
#include <math.h>

/* X(CUDA C, plain C), over the unsigned values a, b and c. */
#define INTEGER_CASES(X)                                                                           \
    X(__popc(a), count_bits(a))                                                                    \
    X(__popcll((uint64_t)a << 32 | b), count_bits(a) + count_bits(b))                              \
    X(__clz(a), 32 - bit_length(a))                                                                \
    X(__clzll(a), 64 - bit_length(a))                                                              \
    X(__ffs(a), bit_length(a & -a))                                                                \
    X(__brev(a), reverse_bits(a))                                                                  \
    X(__brevll(a) >> 32, reverse_bits(a))                                                          \
    X(__umulhi(a, b), (uint64_t)a *b / 0x100000000)                                                \
    X(__mulhi(a, b), floorl((long double)(int)a *(int)b / 0x1p32L))                                \
    X(__umul64hi((uint64_t)a << 32, b), (uint64_t)a *b / 0x100000000)                              \
    X(__mul24(a, b), field(a, 0, 24, true) * field(b, 0, 24, true))                                \
    X(__umul24(a, b), field(a, 0, 24, false) * field(b, 0, 24, false))                             \
    X(__rhadd(a, b), ceil(((double)(int)a + (int)b) / 2))                                          \
    X(__sad(a, b, c), llabs((int64_t)(int)a - (int)b) + c)                                         \
    X(__byte_perm(a, b, c), permute(a, b, c))                                                      \
    X(__funnelshift_l(a, b, c), c % 32 ? b << c % 32 | a >> (32 - c % 32) : b)                     \
    X(__funnelshift_r(a, b, c), c % 32 ? a >> c % 32 | b << (32 - c % 32) : a)                     \
    X(__funnelshift_lc(a, b, 40), a)                                                               \
    X(__funnelshift_rc(a, b, 40), b)                                                               \
    X(__dp4a(a, b, c), dot(a, 8, b, false) + c)                                                    \
    X(__dp4a((int)a, (int)b, (int)c), dot(a, 8, b, true) + c)                                      \
    X(__dp4a(make_uchar4(a, a >> 8, 0, 0), make_uchar4(2, 3, 4, 5), c),                            \
      dot(a, 8, 0x302, false) + c)                                                                 \
    X(__dp2a_lo(a, b, c), dot(a, 16, b, false) + c)                                                \
    X(__dp2a_hi((int)a, (int)b, (int)c), dot(a, 16, b >> 16, true) + c)                            \
    X(__vsadu4(a, b), dot(parts(a, b, 8, false, 'd'), 8, 0x01010101, false))                       \
    X(__vabsdiffs2(a, b), parts(a, b, 16, true, 'd'))                                              \
    X(__vminu4(a, b), parts(a, b, 8, false, '<'))                                                  \
    X(__vmaxs2(a, b), parts(a, b, 16, true, '>'))                                                  \
    X(__vaddus4(a, b), parts(a, b, 8, false, '+'))                                                 \
    X(__vaddss2(a, b), parts(a, b, 16, true, '+'))                                                 \
    X(__vavgs4(a, b), parts(a, b, 8, true, 'm'))                                                   \
    X(__vcmpgts4(a, b), parts(a, b, 8, true, 'g'))                                                 \
    X(__vsetgtu2(a, b), parts(a, b, 16, false, 'g') & 0x10001)                                     \
    X(min((int)a, (int)b), fmin((int)a, (int)b))                                                   \
    X(max((int)a, b), fmax(a, b))                                                                  \
    X(__float_as_uint(__int_as_float(a / 4)), a / 4)                                               \
    X(__double2loint(__hiloint2double(a / 4, b)), b)                                               \
    X((int64_t)__uint2float_rz(a) / 2, keep_24_bits(a) / 2)                                        \
    X((int64_t)__ll2float_ru(-(int64_t)a), -(int64_t)keep_24_bits(a))

/* The same, over the floats x and y. */
#define REAL_CASES(X)                                                                              \
    X(__float2int_rn(x), clamp(rint(x), INT_MIN, INT_MAX))                                         \
    X(__float2int_rd(x), clamp(floor(x), INT_MIN, INT_MAX))                                        \
    X(__float2uint_ru(x), clamp(ceil(x), 0, UINT_MAX))                                             \
    X(__float2int_rz(x), clamp(trunc(x), INT_MIN, INT_MAX))                                        \
    X(__saturatef(x), clamp(x, 0, 1))                                                              \
    X(fminf(x, y), fmin(x, y))                                                                     \
    X(max(x, y), fmax(x, y))                                                                       \
    X(abs(x), fabs(x))                                                                             \
    X(std::sqrt(x), sqrt(x))                                                                       \
    X(rsqrtf(x), 1 / sqrt(x))                                                                      \
    X(__expf(-fabs(x)), exp(-fabs(x)))                                                             \
    X(pow(x, 2), (double)x *x)                                                                     \
    X(atan2(x, y), atan2(x, y))                                                                    \
    X(fmaf(x, y, 1), fma(x, y, 1))                                                                 \
    X(__fdividef(x, y), (double)x / y)                                                             \
    X(isnan(x) + 2 * std::isinf(x), (x != x) + 2 * (fabs(x) == INFINITY))                          \
    X(sinpif(x), x == rint(x) ? x - x : sin(M_PI * x))                                             \
    X(cospi(x / 7.0 - trunc(x / 7.0)), cos(M_PI *(x / 7.0 - trunc(x / 7.0))))                      \
    X(erf(erfinv(tanh(x * 0.3))), tanh(x * 0.3))                                                   \
    X(normcdfinv(normcdf(5 * sin(x * 1.0))), 5 * sin(x))                                           \
    X(norm3df(x / 4, 3, 4), hypot(x / 4, 5))

#define STATEMENT(cuda, plain) "*out++ = " #cuda ";\n"
#define TEXT(cuda, plain) #cuda,
#define INTEGER(cuda, plain) (uint32_t)(int64_t)(plain),
#define REAL(cuda, plain) (double)(plain),

/* clang-format off */
static const char kernels[] =
    "__global__ void integers(unsigned *out, unsigned a, unsigned b, unsigned c) {\n"
    INTEGER_CASES(STATEMENT) "}\n"
    "__global__ void reals(double *out, float x, float y) {\n" REAL_CASES(STATEMENT) "}\n"
    CUDA(
    template <class T> constexpr bool laid_out(int size, int alignment)
    {
        return sizeof(T) == size && alignof(T) == alignment;
    }
    static_assert(laid_out<char2>(2, 2) && laid_out<uchar3>(3, 1) && laid_out<uchar4>(4, 4));
    static_assert(laid_out<short4>(8, 8) && laid_out<int2>(8, 8) && laid_out<float3>(12, 4));
    static_assert(laid_out<float4>(16, 16) && laid_out<double2>(16, 16) && laid_out<long4>(32, 16));
    static_assert(sizeof sin(1.0f) == 4 && sizeof sqrt(2) == 8 && sizeof pow(2.0f, 3) == 4);

    __device__ float3 min(float3 a, float3 b) { return make_float3(min(a.x, b.x), 0, 0); }

    __global__ void vectors(float4 *out, const float4 *in)
    {
        const float4 v = __ldg(in), w = __ldcs(in + 1);
        __stcs(out, make_float4(v.w, w.z, min(float3{v.y}, float3{w.y}).x, dim3(7).y));
    }
);
/* clang-format on */

static int64_t field(uint32_t word, int shift, int bits, bool is_signed)
{
    const int64_t range = (int64_t)1 << bits;
    const int64_t value = (word >> shift) % range;
    return is_signed && value >= range / 2 ? value - range : value;
}

static int count_bits(uint32_t word)
{
    return word == 0 ? 0 : (int)(word % 2) + count_bits(word / 2);
}

static int bit_length(uint32_t word)
{
    return word == 0 ? 0 : 1 + bit_length(word / 2);
}

static uint32_t reverse_bits(uint32_t word)
{
    uint32_t reversed = 0;
    for (int bit = 0; bit < 32; bit++) {
        reversed = reversed * 2 + (word >> bit) % 2;
    }
    return reversed;
}

static uint32_t keep_24_bits(uint32_t word)
{
    const int dropped = bit_length(word >> 24);
    return word >> dropped << dropped;
}

static uint32_t permute(uint32_t low, uint32_t high, uint32_t selectors)
{
    uint32_t result = 0;
    for (int i = 0; i < 4; i++) {
        const int byte = (int)field(selectors, 4 * i, 3, false);
        result |= (uint32_t)field(byte < 4 ? low : high, byte % 4 * 8, 8, false) << 8 * i;
    }
    return result;
}

static int64_t dot(uint32_t word, int bits, uint32_t bytes, bool is_signed)
{
    int64_t sum = 0;
    for (int i = 0; i < 32 / bits; i++) {
        sum += field(word, i * bits, bits, is_signed) * field(bytes, i * 8, 8, is_signed);
    }
    return sum;
}

static double clamp(double value, double low, double high)
{
    return isnan(value) ? 0 : fmin(fmax(value, low), high);
}

static uint32_t parts(uint32_t a, uint32_t b, int bits, bool is_signed, char operation)
{
    const double range = 1 << bits;
    const double low = is_signed ? -range / 2 : 0;
    uint32_t packed = 0;
    for (int shift = 0; shift < 32; shift += bits) {
        const double x = (double)field(a, shift, bits, is_signed);
        const double y = (double)field(b, shift, bits, is_signed);
        const char operations[] = "d<>+mg";
        const double results[] = {fabs(x - y),        fmin(x, y),
                                  fmax(x, y),         clamp(x + y, low, low + range - 1),
                                  round((x + y) / 2), x > y ? -1 : 0};
        const int32_t result = (int32_t)results[strchr(operations, operation) - operations];
        packed |= (uint32_t)field((uint32_t)result, 0, bits, false) << shift;
    }
    return packed;
}

static void test_integers(const tdi_module *module, uint32_t a, uint32_t b, uint32_t c)
{
    static const char *const names[] = {INTEGER_CASES(TEXT)};
    const uint32_t expected[] = {INTEGER_CASES(INTEGER)};
    uint32_t out[TDI_COUNT_OF(names)];
    CHECK_OK(launch(module, "integers", line_of(1, 1), ARGUMENTS(POINTER(out), &a, &b, &c)));
    for (size_t i = 0; i < TDI_COUNT_OF(names); i++) {
        tdi_set_message("%s is %#x for %#x, %#x, %#x", names[i], out[i], a, b, c);
        CHECK(out[i] == expected[i]);
    }
}

static void test_reals(const tdi_module *module, float first, float second)
{
    static const char *const names[] = {REAL_CASES(TEXT)};
    const double x = first;
    const double y = second;
    const double expected[] = {REAL_CASES(REAL)};
    double out[TDI_COUNT_OF(names)];
    CHECK_OK(launch(module, "reals", line_of(1, 1), ARGUMENTS(POINTER(out), &first, &second)));
    for (size_t i = 0; i < TDI_COUNT_OF(names); i++) {
        tdi_set_message("%s is %.9g, not %.9g, for %g, %g", names[i], out[i], expected[i], x, y);
        CHECK(out[i] == expected[i] || (isnan(out[i]) && isnan(expected[i])) ||
              fabs(out[i] - expected[i]) <= 2e-7 * fabs(expected[i]) + 1e-14);
    }
}

static void test_vectors(const tdi_module *module)
{
    _Alignas(16) const float in[] = {1, 2, 3, 4, 5, 6, 7, 8};
    _Alignas(16) float out[4];
    CHECK_OK(launch(module, "vectors", line_of(1, 1), ARGUMENTS(POINTER(out), POINTER(in))));
    CHECK(out[0] == 4 && out[1] == 7 && out[2] == 2 && out[3] == 1);
}

int main(void)
{
    static const uint32_t words[] = {0, 1, 32, 0x7fffffff, 0x80000000, 0x80808080, 0xffffffff};
    static const float reals[] = {0, 0.5F, -0.5F, 2.5F, 3.5F,     -1.3F, 1e-5F,
                                  7, 3e9F, -3e9F, 5e9F, INFINITY, NAN};
    tdi_module module = build(kernels);
    for (size_t i = 0; i < TDI_COUNT_OF(words); i++) {
        for (size_t j = 0; j < TDI_COUNT_OF(words); j++) {
            test_integers(&module, words[i], words[j], words[(i + j) % TDI_COUNT_OF(words)]);
        }
    }
    for (int i = 0; i < 2000; i++) {
        test_integers(&module, random_bits(), random_bits(), random_bits());
    }
    for (size_t i = 0; i < TDI_COUNT_OF(reals); i++) {
        for (size_t j = 0; j < TDI_COUNT_OF(reals); j++) {
            test_reals(&module, reals[i], reals[j]);
        }
    }
    test_vectors(&module);
    tdi_module_free(&module);
    return 0;
}
