"""The CUDA C that the tests of raw kernels share, and ways to run it."""

import functools
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import treadle as td
from treadle.cuda.compiler import SourceModule

STAND_IN = Path(__file__).parents[2] / "build/stand_in/cuda"

ALGORITHMS = """
#define TILE 16
__constant__ float weights[3];
__device__ int launches;

__global__ void multiply(float *c, const float *a, const float *b, int rows, int inner, int columns)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < inner; start += TILE) {
        left[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
        right[y][x] = column < columns && start + y < inner ? b[(start + y) * columns + column] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row < rows && column < columns) c[row * columns + column] = sum;
}

__global__ void block_sums(long long *sums, const int *x, int n)
{
    extern __shared__ long long partial[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    partial[threadIdx.x] = i < n ? x[i] : 0;
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__global__ void scan_rows(int *x)
{
    __shared__ int totals[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, value = x[i];
    for (int step = 1; step < 32; step *= 2) {
        int lower = __shfl_up_sync(0xffffffff, value, step);
        if (lane >= step) value += lower;
    }
    if (lane == 31) totals[threadIdx.x / 32] = value;
    __syncthreads();
    for (int warp = 0; warp < threadIdx.x / 32; warp++) value += totals[warp];
    x[i] = value;
}

__global__ void histogram(unsigned *counts, const unsigned char *pixels, size_t n)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&counts[pixels[i]], 1);
}

__global__ void invert(unsigned char *pixels)
{
    pixels[blockIdx.x * blockDim.x + threadIdx.x] ^= 255;
}

__global__ void weigh(float *x)
{
    x[threadIdx.x] *= weights[threadIdx.x];
    if (threadIdx.x == 0) launches++;
}

__global__ void __launch_bounds__(128) saxpy(float *y, const float *x, float a)
{
    y[threadIdx.x] += a * x[threadIdx.x];
}
"""

# Each `put_` kernel stores its second argument. Each `take_` kernel only has a pointer checked.
SIGNATURES = """
#include <pycuda-complex.hpp>
struct Body { char tag; double mass; };
enum Mode { SLOW, FAST };
__global__ void put_int(int *out, int value) { *out = value; }
__global__ void put_unsigned(unsigned *out, unsigned value) { *out = value; }
__global__ void put_size(size_t *out, size_t value) { *out = value; }
__global__ void put_bool(bool *out, bool value) { *out = value; }
__global__ void put_float(float *out, float value) { *out = value; }
__global__ void put_double(double *out, double value) { *out = value; }
__global__ void put_complex(pycuda::complex<float> *out, pycuda::complex<float> value)
{ *out = value; }
__global__ void put_pair(float2 *out, float2 value) { *out = value; }
__global__ void put_mode(int *out, Mode value) { *out = value; }
__global__ void put_body(Body *out, Body value) { *out = value; }
__global__ void put_pointer(size_t *out, const float *value) { *out = (size_t)value; }
__global__ void put_int4(float *out, int4 v)
{ out[0] = v.x; out[1] = v.y; out[2] = v.z; out[3] = v.w; }
__global__ void take_float(float *data) {}
__global__ void take_const(const float *__restrict__ data) {}
__global__ void take_char(char *data) {}
__global__ void take_unsigned(unsigned *data) {}
__global__ void take_float4(float4 *data) {}
__global__ void take_uchar4(uchar4 *data) {}
__global__ void take_body(Body *data) {}
__global__ void take_void(void *data) {}
__global__ void take_nothing() {}
#define TEN(p) int p##0, int p##1, int p##2, int p##3, int p##4, \\
               int p##5, int p##6, int p##7, int p##8, int p##9
__global__ void many(int *out, TEN(a), TEN(b), TEN(c), TEN(d), TEN(e)) { *out = a0 + c5 + e9; }
#define DEFINE(name) __global__ void name(short *out, short value) { *out = value; }
DEFINE(put_short)
"""

ORDINARY = """
#include <stdio.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <float.h>
#include <limits.h>
#include <assert.h>
#include <cstdio>
#include <cmath>
#include <cstdint>
#include <limits>
#include <cuda_runtime.h>
#include <pycuda-complex.hpp>
__constant__ float unreached = INFINITY;
__global__ void constants(double *out)
{
    uint two = TWO;
    assert(two == 2);
    const double values[] = {M_PI, unreached, NAN, INT_MAX, FLT_MAX, DBL_EPSILON, UINT8_MAX,
        std::sqrt(2.25f), (double)(int32_t)two, std::numeric_limits<float>::lowest(),
        pow(1.5f, 2), sqrt((double)(uint64_t)16), fabs(-1.0f)};
    memcpy(out, values, sizeof values);
}
__global__ void complex_functions(pycuda::complex<double> *out, pycuda::complex<double> z)
{
    const pycuda::complex<double> values[] = {z * z + 1, 2 / z, z / conj(z), exp(z), log(z),
        sqrt(z), sin(z), cos(z), tan(z), sinh(z), tanh(z), pow(z, 3), pow(z, z), abs(z), arg(z)};
    for (int i = 0; i < 15; i++) out[i] = values[i];
}
"""
NVCC_FLAGS = ["-O3", "-arch", "sm_52", "-Xcompiler", "-fPIC", "-m64", "-std=c++11", "-D", "TWO=2"]

CPLUSPLUS = """
template <class T> __global__ void fill(T *out, T value) { *out = value; }
template __global__ void fill<float>(float *, float);
namespace space { __global__ void one(int *out) { *out = 1; } }
extern "C" __global__ void two(int *out) { *out = 2; }
__global__ void twice(int *) {}
__global__ void twice(float *) {}
#if 0
__global__ void absent() {}
#endif
"""


@functools.cache
def _compiled(source, device):
    return SourceModule(source, options=NVCC_FLAGS, no_extern_c=source is CPLUSPLUS)


def module(source):
    return _compiled(source, td.get_device())


def kernel(name, source=ALGORITHMS):
    return module(source).get_function(name)


def run_program(text, folder=None, **variables):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **variables}
    command = [sys.executable, "-c", textwrap.dedent(text)]
    result = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result
