/* What generated CUDA computes values with, in a kernel of its own or inside an image kernel. */
#ifndef TDK_BITS
#define TDI_INLINE static __device__ __forceinline__
#define TDK_BITS(From, To, value) tdk_bits<To, From>(value)
#define TDK_BLOCK_SIZE (int)blockDim.x
#define TDK_FMAf fmaf
#define TDK_FMA fma
#define TDK_MIN fmin
#define TDK_MAX fmax

template <class To, class From>
TDI_INLINE To tdk_bits(From from)
{
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

#endif
