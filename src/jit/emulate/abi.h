/* What the library and a module built for the CPU know about each other. Both compile this file. */
#ifndef TDI_JIT_EMULATE_ABI_H
#define TDI_JIT_EMULATE_ABI_H

/* How a kernel's threads are looped over. All but the first are meant to be vectorised. */
typedef enum tdi_thread_order {
    TDI_ORDER_PLAIN,
    TDI_ORDER_COUNTED, /* a block at a time, with a second loop for those that are in bounds */
    TDI_ORDER_ROWS,    /* a row of the grid at a time, through many blocks */
    TDI_ORDER_ROUNDS,  /* the same, for each round of a grid-stride loop */
} tdi_thread_order;

typedef enum tdi_wait_kind {
    TDI_WAIT_BLOCK,    /* gives the sum of the block's values */
    TDI_WAIT_CONVERGE, /* gives the lanes that stopped at the same place; lowest value first */
    TDI_WAIT_PAUSE,    /* lets the other threads run first */
    TDI_WAIT_WARP,
    TDI_WAIT_SHUFFLE, /* gives the value of `source_lane` */
    TDI_WAIT_MATCH,   /* gives the lanes with the same value */
    TDI_WAIT_ADD,     /* this and the rest combine the values of the lanes in `mask` */
    TDI_WAIT_MIN,
    TDI_WAIT_MAX,
    TDI_WAIT_AND,
    TDI_WAIT_OR,
    TDI_WAIT_XOR,
} tdi_wait_kind;

/* A call that needs other threads. */
typedef struct tdi_wait {
    tdi_wait_kind kind;
    unsigned block_x;
    unsigned thread; /* counted through the block, x fastest */
    unsigned mask;
    unsigned source_lane;
    int line;
    const char *file;
    long long value; /* replaced by the result */
} tdi_wait;

/* A request to run threads one after another, from `thread_index` of `block_index` to the end of
 * the block before `block_x_end`. The run stops early, after the first thread that waited. */
typedef struct tdi_run {
    void **arguments;
    void *shared; /* the same for all runs on one system thread */
    unsigned grid[3];
    unsigned block[3];
    unsigned block_index[3];
    unsigned block_x_end;
    unsigned thread_index[3];
    /* The range along x of the blocks that have threads under way, for a fault's message. */
    volatile unsigned running_x[2];
    void (*wait)(struct tdi_run *run, tdi_wait *wait);
    /* Ends the launch, and does not return. */
    void (*fail)(struct tdi_run *run, const tdi_wait *place, const char *reason);
} tdi_run;

typedef struct tdi_parameter_layout {
    unsigned size;
    unsigned alignment;
    unsigned is_enum;
} tdi_parameter_layout;

typedef struct tdi_emulated_kernel {
    const char *name;
    void (*entry)(tdi_run *run);
    void (*signature)(void); /* an exported function whose name spells the kernel's type */
    const tdi_parameter_layout *parameters;
    int parameter_count;
    unsigned max_threads;
    unsigned max_shared_bytes; /* dynamic; the library may raise it */
} tdi_emulated_kernel;

typedef struct tdi_emulated_global {
    const char *name;
    const volatile void *address;
    unsigned long size;
    int is_const;
} tdi_emulated_global;

/* A module exports this as `tdi_exports`. Each list ends with NULL. */
typedef struct tdi_emulated_exports {
    tdi_emulated_kernel *const *kernels;
    const tdi_emulated_global *const *globals;
} tdi_emulated_exports;

#endif
