/* Threads that share arrays and streams on a GPU. */
#include "driver.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum {
    THREADS = 8,
    ROUNDS = 300
};

static td_array *shared;
static td_stream *common_stream;
static atomic_int releases;

static void count_release(void *owner)
{
    (void)owner;
    releases++;
}

static td_array *new_like_shared(void)
{
    td_array *array = NULL;
    CHECK_OK(td_array_new(gpu(0), TD_U8, SHAPE(4, 6), &array));
    return array;
}

static void read_borrowed(td_stream *stream, td_array *dst, void *memory)
{
    const td_buffer buffer = {.struct_size = sizeof buffer,
                              .device = gpu(0),
                              .data = memory,
                              .ndim = 2,
                              .shape = LIST(4, 6),
                              .release = count_release};
    td_array *borrowed = NULL;
    CHECK_OK(td_array_wrap(&buffer, &borrowed));
    CHECK_OK(flip_into(stream, dst, borrowed));
    td_array_release(borrowed);
}

static void *use_shared(void *memory)
{
    td_stream *own_stream = new_stream(gpu(0));
    td_array *own = new_like_shared();
    td_graph *graph = NULL;
    CHECK_OK(td_capture_begin(gpu(0)));
    CHECK_OK(td_array_copy(own_stream, own, shared));
    CHECK_OK(td_capture_end(&graph));
    for (int round = 0; round < ROUNDS; round++) {
        td_stream *stream = round % 3 == 0 ? common_stream : own_stream;
        td_array *resized = NULL;
        CHECK_OK(
            td_resize(stream, &resized, shared, TD_OPTS(td_resize_opts, .size = {round + 1, 3})));
        td_array_release(resized);
        read_borrowed(stream, own, memory);
        CHECK_OK(round % 2 ? td_graph_launch(graph, stream) : td_array_copy(stream, own, shared));
        CHECK(round % 50 != 0 || are_equal(own, shared));
    }
    td_graph_free(graph);
    td_array_release(own);
    td_stream_release(own_stream);
    return NULL;
}

static void test_threads_share_an_array_and_a_stream(void)
{
    td_array *lent = new_like_shared();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, use_shared, bytes_of(lent)) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    td_array_release(shared);
    CHECK_OK(td_device_synchronize(gpu(0)));
    td_array_release(lent);
    CHECK(releases == THREADS * ROUNDS);
}

static td_array *readers_copy;
static pthread_t reader;

static void *read_on_common_stream(void *unused)
{
    CHECK_OK(td_array_copy(common_stream, readers_copy, shared));
    return unused;
}

/* The reader may rightly be kept waiting, so it is given time, and not joined. */
static void start_reader(void)
{
    driver()->after_wait = NULL;
    CHECK(pthread_create(&reader, NULL, read_on_common_stream, NULL) == 0);
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}

/* A stream is handed the array just as the one before it reads again. The free must follow both. */
static void read_during_handover(bool in_graph)
{
    td_stream *stream = new_stream(gpu(0));
    td_array *copy = new_like_shared();
    td_graph *graph = NULL;
    CHECK_OK(td_capture_begin(gpu(0)));
    CHECK_OK(td_array_copy(stream, copy, shared));
    CHECK_OK(td_capture_end(&graph));
    CHECK_OK(td_array_fill(in_graph ? common_stream : stream, copy, "x"));
    readers_copy = new_like_shared();
    read_on_common_stream(NULL);

    driver()->after_wait = start_reader;
    CHECK_OK(in_graph ? td_graph_launch(graph, stream) : td_array_copy(stream, copy, shared));
    pthread_join(reader, NULL);
    td_graph_free(graph);
    RELEASE(shared, copy, readers_copy);
    td_stream_release(stream);
}

static void test_read_during_a_copy(void)
{
    read_during_handover(false);
}

static void test_read_during_a_replay(void)
{
    read_during_handover(true);
}

int main(void)
{
    void (*const tests[])(void) = {test_read_during_a_copy, test_read_during_a_replay,
                                   test_threads_share_an_array_and_a_stream};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        shared = ramp(gpu(0), SHAPE(4, 6));
        common_stream = new_stream(gpu(0));
        tests[i]();
        td_stream_release(common_stream);
        CHECK_OK(td_device_synchronize(gpu(0)));
        CHECK(driver()->races == 0);
        CHECK(driver()->allocations == 0 && driver()->streams == 0 && driver()->graphs == 0);
    }
    return 0;
}
