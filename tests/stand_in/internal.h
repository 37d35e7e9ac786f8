/* What the stand-in driver's files share. Threads take turns in it. */
#ifndef TREADLE_TESTS_STAND_IN_INTERNAL_H
#define TREADLE_TESTS_STAND_IN_INTERNAL_H

#include "device/driver.h"
#include "stand_in.h"

/* Each function gets the signature and the versioned name that Treadle looks for. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot be put in parentheses. */
#define DECLARE(name, parameters, suffix) STAND_IN_EXPORT int name parameters __asm__(#name suffix);
TDI_DRIVER_FUNCTIONS(DECLARE)

enum {
    MAX_GPUS = 4,
    MAX_STREAMS = 64
};
enum {
    INVALID_VALUE = 1,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700
};

/* Keeps other threads out of the driver until the end of the block. */
#define TAKE_TURN() __attribute__((cleanup(end_turn), unused)) const int turn = begin_turn()
int begin_turn(void);
void end_turn(const int *turn);

/* Takes a turn, and returns from a driver function that has no context, or a spoilt one. */
#define REQUIRE_CONTEXT()                                                                          \
    TAKE_TURN();                                                                                   \
    do {                                                                                           \
        if (current_gpu() < 0 || stand_in.sticky_error != 0) {                                     \
            return current_gpu() < 0 ? INVALID_CONTEXT : stand_in.sticky_error;                    \
        }                                                                                          \
    } while (0)

/* One piece of queued work: the `number`th of a stream. Zeros are no work. */
typedef struct work {
    int stream;
    int64_t number;
} work;

STAND_IN_EXPORT extern stand_in_state stand_in;

/* The GPU whose context is current, or -1. */
int current_gpu(void);

int64_t memory_per_gpu(void);

/* A CUmemorytype, or 0 for memory that the driver does not know. */
int memory_type_of(const void *address);

int check_launch(const tdi_cu_kernel_node *launch);

work queue_work(void *stream);

/* Whether the latest work on the stream of `later` is known to start after `earlier` has ended. */
bool is_ordered(work earlier, work later);

bool stream_follows(void *stream, void *other);

#endif
