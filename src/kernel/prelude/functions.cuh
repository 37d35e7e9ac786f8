/* Float32 functions for the host's C compiler, which cannot vectorise a call of libm. Each is
 * within 2 ulp for every argument. The polynomials are minimax fits of the relative error. A branch
 * holds only arithmetic, so a vector loop turns it into a selection and gets the same bits. */
#ifdef TDK_HAS_FMA

#define TDK_PART static inline __attribute__((always_inline))

/* Each inlined call takes tens of milliseconds to compile. */
#if TDK_FUNCTION_CALLS <= 8
#define TDK_FUNCTION TDK_PART
#else
#define TDK_FUNCTION static __attribute__((noinline))
#endif

#define TDK_FLOAT(bits) TDK_BITS(unsigned, float, bits)

/* For an argument from -104 to 104. */
TDK_PART float tdk_exp_in_range(float x)
{
    /* x = n ln 2 + r. Adding the shift rounds n into the low bits. */
    const float shift = 0x1.8p23F;
    const float shifted = TDK_FMAf(x, 1.44269502F, shift);
    const float n = shifted - shift;
    const float r = TDK_FMAf(n, 1.90465432e-9F, TDK_FMAf(n, -0.693147182F, x));
    const float r2 = r * r;
    const float high = TDK_FMAf(r2, 0.00138209946F, TDK_FMAf(r, 0.0083686728F, 0.0416682623F));
    const float tail = TDK_FMAf(r2, high, TDK_FMAf(r, 0.166665211F, 0.49999994F));
    /* 2^n in two factors, since it need not be a float itself. */
    const unsigned whole = TDK_BITS(float, unsigned, shifted) + 254;
    const float first = TDK_FLOAT(whole >> 1 << 23);
    const float second = TDK_FLOAT((whole - (whole >> 1)) << 23);
    return TDK_FMAf(TDK_FMAf(r2, tail, r), first, first) * second;
}

TDK_FUNCTION float tdk_expf(float x)
{
    const float beyond = x > 0 ? __builtin_inff() : 0;
    return TDK_UNLIKELY(fabsf(x) > 104) ? beyond : tdk_exp_in_range(x);
}

TDK_FUNCTION float tdk_logf(float x)
{
    /* A subnormal is scaled. For a negative number the bits added are a NaN's. */
    const unsigned given = TDK_BITS(float, unsigned, x);
    const unsigned scaled = TDK_BITS(float, unsigned, x * 0x1p23F) - (23U << 23);
    const unsigned bits = TDK_UNLIKELY(given < 0x00800000U) ? scaled : given;
    const float special = x == 0 ? -__builtin_inff() : x + TDK_FLOAT((int)given >> 31);
    /* x = 2^n (1 + f), with 1 + f within a factor of the root of 2 from 1. */
    const int n = (int)(bits - 0x3f3504f3U) >> 23;
    const float f = TDK_FLOAT(bits - ((unsigned)n << 23)) - 1;
    const float f2 = f * f;
    const float low = TDK_FMAf(f2, TDK_FMAf(f, 0.199621499F, -0.250017822F),
                               TDK_FMAf(f, 0.333339483F, -0.499999911F));
    const float high = TDK_FMAf(f2, TDK_FMAf(f, 0.0873942897F, -0.143094078F),
                                TDK_FMAf(f, 0.14916946F, -0.165701061F));
    const float tail = TDK_FMAf(f2 * f2, high, low);
    const float result = TDK_FMAf((float)n, 0.693147182F, TDK_FMAf(f2, tail, f));
    return TDK_UNLIKELY(given - 1 >= 0x7f7fffffU) ? special : result;
}

/* Picks by the band of a float's bits. Nested conditions would vectorise far less well. */
TDK_PART double tdk_by_band(int size, double from_50, double from_77, double from_102)
{
    const long long first = TDK_BITS(double, long long, from_50);
    const long long second = TDK_BITS(double, long long, from_77);
    const long long third = TDK_BITS(double, long long, from_102);
    const long long is_below_77 = (size - ((127 + 77) << 23)) >> 31;
    const long long is_below_102 = (size - ((127 + 102) << 23)) >> 31;
    return TDK_BITS(long long, double,
                    third ^ (is_below_102 & (third ^ second)) ^ (is_below_77 & (second ^ first)));
}

/* sin(x + pi * phase). */
TDK_PART float tdk_wave(float x, double phase)
{
    /* 1 / pi in two parts. A float from 2^e up is a multiple of 2^(e - 23), so multiples of
     * 2^(24 - e) in the factor only add whole turns. Leaving them out keeps the product small. */
    double high = 0x1.45f306dc9c883p-2;
    double low = -0x1.6b01ec5417056p-56;
    const int size = TDK_BITS(float, int, fabsf(x));
    if (TDK_UNLIKELY(size >= (127 + 50) << 23)) {
        high = tdk_by_band(size, -0x1.1b1bbead603d9p-29, 0x1.4a7f09d5f47d5p-55,
                           -0x1.505c1596447e5p-82);
        low = tdk_by_band(size, 0x1.5f47d4d377037p-83, -0x1.6447e493ad4cep-110,
                          0x1.b14acc9e21c82p-136);
    }
    /* The angle is pi (n + f), and the sign is the last bit of n. */
    const double shift = 0x1.8p52;
    const double shifted = phase == 0 ? TDK_FMA(x, high, shift) : TDK_FMA(x, high, phase) + shift;
    const double n = shifted - shift;
    const double f = TDK_FMA(x, low, TDK_FMA(x, high, phase == 0 ? -n : phase - n));
    const double f2 = f * f;
    const double tail = TDK_FMA(f2, TDK_FMA(f2, 0.0767141764619, -0.597823475688), 2.55000544443);
    const double ratio = TDK_FMA(f2 * f2, tail, TDK_FMA(f2, -5.16770655028, 3.14159261316));
    const unsigned long long sign = TDK_BITS(double, unsigned long long, shifted) << 63;
    return (float)(ratio * (f * TDK_BITS(unsigned long long, double, sign | 0x3ffULL << 52)));
}

/* A scalar loop gets the result of a small angle much sooner without the reduction. */
TDK_FUNCTION float tdk_sinf(float x)
{
    const float x2 = x * x;
    const float tail = TDK_FMAf(x2, TDK_FMAf(x2, -0.000195078464F, 0.00833210628F), -0.166666538F);
    const float small = __builtin_copysignf(TDK_FMAf(x * x2, tail, x), x);
    return fabsf(x) < 0.79F ? small : tdk_wave(x, 0);
}

TDK_FUNCTION float tdk_cosf(float x)
{
    const float x2 = x * x;
    const float tail = TDK_FMAf(x2, TDK_FMAf(x2, -0.00135884294F, 0.0416555256F), -0.499998808F);
    return fabsf(x) < 0.79F ? TDK_FMAf(x2, tail, 1) : tdk_wave(fabsf(x), 0.5);
}

TDK_FUNCTION float tdk_tanhf(float x)
{
    const float size = fabsf(x);
    const float x2 = x * x;
    float tail = TDK_FMAf(x2, -0.00477018254F, 0.0196659155F);
    tail = TDK_FMAf(x2, TDK_FMAf(x2, tail, -0.0533907674F), 0.133265316F);
    const float small = TDK_FMAf(size * x2, TDK_FMAf(x2, tail, -0.333330691F), size);
    const float large = size > 10 ? 1 : 1 - 2 / (tdk_exp_in_range(size + size) + 1);
    return __builtin_copysignf(size < 0.75F ? small : large, x);
}

#else

/* The bounds on the errors need the instruction. */
#define tdk_expf __builtin_expf
#define tdk_logf __builtin_logf
#define tdk_sinf __builtin_sinf
#define tdk_cosf __builtin_cosf
#define tdk_tanhf __builtin_tanhf

#endif
