/* What the library and a generated kernel agree on. Generated source includes no system header, so
 * this one uses only C's own types. Exported kernels keep a copy: see launch/exported_code.c. */
#ifndef TDI_KERNEL_ABI_H
#define TDI_KERNEL_ABI_H

typedef struct tdk_axis {
    long long stride; /* bytes */
    long long grad_stride;
    int extent;
} tdk_axis;

/* An array among the arguments, or in a struct. It ends after its last axis. None is all zeros. */
typedef struct tdk_array {
    char *data;
    char *grad; /* or NULL */
    tdk_axis axes[4];
} tdk_array;

/* Where the first thread that fails says why, and then stops. For a GPU it is in pinned memory. */
typedef struct tdk_fault {
    int is_claimed;     /* set by compare-and-swap, before the rest */
    int site;           /* an index into the translation's sites */
    const void *origin; /* copied from the launch */
    long long index;
    long long extent;
} tdk_fault;

/* Values that loops log go into chunks of 32-bit words, whose last word is the number of the
 * thread's next chunk. Thread t starts in chunk TDK_FIRST_CHUNK + t. The first word of chunk 0,
 * zero at the launch, counts the further chunks that were asked for, even past the capacity; what
 * does not fit goes to chunk 1. */
enum {
    TDK_CHUNK_WORDS = 16,
    TDK_FIRST_CHUNK = 2,
};

/* For n below 2^31, n / extent is (n * multiplier) >> shift, in 64 bits. */
typedef struct tdk_divider {
    unsigned multiplier;
    unsigned shift;
} tdk_divider;

/* An id is a serial number, then a kind that is not 0, then a slot in its device's table. */
enum {
    TDK_MAX_OBJECTS = 1 << 16,
    TDK_OBJECT_KINDS = 1 << 8,
};

typedef struct tdk_object {
    char descriptor[248];
    unsigned long long id; /* 0 in a free slot */
} tdk_object;

/* The kernel's arguments follow it directly. A GPU kernel takes the two as its one parameter. */
typedef struct tdk_launch {
    int extents[4];          /* the first `rank` count */
    tdk_divider dividers[4]; /* CUDA only, and not for a huge launch */
    /* A brief CUDA kernel: each of the grid's threads runs `turns` of the launch's, that far apart.
     */
    unsigned turns;
    unsigned turn_stride;
    tdk_divider turn_divider;
    long long threads; /* the product of the extents */
    tdk_fault *fault;
    const void *origin;
    const tdk_object *objects; /* if the kernel uses ids */
    unsigned *log;             /* logged_words * threads words */
    unsigned *chunks;          /* if the kernel logs in loops */
    long long spare_chunks;    /* how many follow the threads' first ones */
    int is_parallel;           /* C only: whether other threads run the launch too */
} tdk_launch;

/* CUDA source defines `extern "C" __global__ tdk_kernel`, for a one-dimensional grid with enough
 * threads. C source exports the next function, and perhaps the one
 * after. */

/* "tdk_threads": runs `count` threads from number `first`, in row-major order. */
typedef void (*tdk_threads_fn)(const tdk_launch *launch, long long first, long long count);

/* "tdk_run": runs `count` neighbours along the last axis, from the `rank` coordinates at `first`,
 * in a loop that has no affine index checks and can be vectorised. If its assumptions do not hold
 * at both ends of the run, it does nothing and gives 0. They then fail for any longer run too. */
typedef int (*tdk_run_fn)(const tdk_launch *launch, const int *first, int count);

#endif
