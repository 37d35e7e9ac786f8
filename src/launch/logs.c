#include "launch/logs.h"

#include "array/array.h"
#include "device/capture.h"
#include "launch/dispatch.h"

#include <math.h>
#include <stdlib.h>

/* An array of chunks, and a view of the count in its first word, which starts at zero. */
static td_status make_chunks(const tdi_packet *packet, double spare, td_array **chunks,
                             td_array **counter)
{
    const double count = TDK_FIRST_CHUNK + (double)packet->launch->threads + ceil(spare);
    if (count >= UINT32_MAX) {
        return tdi_fail(TD_NO_MEMORY, "kernel '%s': the gradient of its loops needs %.0f GB",
                        packet->program->name, count * TDK_CHUNK_WORDS * 4e-9);
    }
    const int64_t shape[] = {(int64_t)count, TDK_CHUNK_WORDS};
    TDI_TRY(tdi_array_new_on(packet->call->stream, TD_U32, 2, shape, chunks));
    TDI_TRY(td_array_view(*chunks, TD_U32, 1, (const int64_t[]){1}, NULL, 0, counter));
    return td_array_fill(packet->call->stream, *counter, &(const uint32_t){0});
}

static td_status read_counter(td_stream *stream, const td_array *counter, uint32_t *out)
{
    td_array *host = NULL;
    TDI_TRY(td_array_new(td_cpu(), TD_U32, 1, counter->shape, &host));
    const td_status status = td_array_copy(stream, host, counter);
    if (status == TD_OK) {
        memcpy(out, host->data, sizeof *out);
    }
    td_array_release(host);
    return status;
}

/* Says how many spare chunks the threads asked for, unless `asked` is NULL. */
static td_status attempt(const tdi_packet *packet, tdi_compiled *code, double spare,
                         tdi_recording *recording, uint32_t *asked)
{
    td_array *counter = NULL;
    td_array_release(recording->chunks);
    recording->chunks = NULL;
    td_status status = make_chunks(packet, spare, &recording->chunks, &counter);
    if (status == TD_OK) {
        status = tdi_packet_dispatch(packet, code, recording);
    }
    if (status == TD_OK && asked != NULL) {
        status = read_counter(packet->call->stream, counter, asked);
    }
    td_array_release(counter);
    return status;
}

/* Enough for any launch seen so far; neither bound alone suits both small launches and large. */
static double expected_chunks(const tdi_gradient *gradient, double threads)
{
    return fmin(gradient->most_chunks, gradient->most_chunks_a_thread * threads);
}

static void remember(tdi_gradient *gradient, double asked, double threads)
{
    gradient->most_chunks = fmax(gradient->most_chunks, asked);
    gradient->most_chunks_a_thread = fmax(gradient->most_chunks_a_thread, asked / threads);
}

static td_status back_up(const tdi_packet *packet, td_array **copies)
{
    td_stream *stream = packet->call->stream;
    for (int i = 0; i < packet->program->array_count; i++) {
        const td_array *array = packet->call->arrays[i].data;
        if (array != NULL && packet->program->arrays[i].is_written) {
            TDI_TRY(td_array_clone(stream, stream->device, array, &copies[i]));
        }
    }
    return TD_OK;
}

static td_status restore(const tdi_packet *packet, td_array *const *copies)
{
    for (int i = 0; i < packet->program->array_count; i++) {
        if (copies[i] != NULL) {
            TDI_TRY(td_array_copy(packet->call->stream, packet->call->arrays[i].data, copies[i]));
        }
    }
    return TD_OK;
}

static td_status repeat_until_it_fits(const tdi_packet *packet, tdi_compiled *code,
                                      tdi_gradient *gradient, tdi_recording *recording,
                                      td_array **copies)
{
    const double threads = (double)packet->launch->threads;
    TDI_TRY(back_up(packet, copies));
    for (double expected = expected_chunks(gradient, threads);;) {
        const double spare = expected * 1.125 + 64;
        uint32_t asked = 0;
        TDI_TRY(attempt(packet, code, spare, recording, &asked));
        remember(gradient, asked, threads);
        if (asked <= spare) {
            return TD_OK;
        }
        TDI_TRY(restore(packet, copies));
        expected = asked;
    }
}

td_status tdi_run_with_logs(const tdi_packet *packet, tdi_compiled *code, tdi_gradient *gradient,
                            tdi_recording *recording)
{
    td_stream *stream = packet->call->stream;
    if (gradient->plan.logged_words > 0) {
        const int64_t shape[] = {gradient->plan.logged_words, packet->launch->threads};
        TDI_TRY(tdi_array_new_on(stream, TD_U32, 2, shape, &recording->log));
    }
    if (!gradient->plan.logs_in_loops) {
        return tdi_packet_dispatch(packet, code, recording);
    }
    if (tdi_is_capturing(stream)) {
        const double threads = (double)packet->launch->threads;
        const double margin = fmin(8 * threads + 1024, 1 << 18);
        return attempt(packet, code, 2 * expected_chunks(gradient, threads) + margin, recording,
                       NULL);
    }
    const int slots = packet->program->array_count;
    td_array **copies = (td_array **)calloc((size_t)slots + 1, sizeof *copies);
    if (copies == NULL) {
        return tdi_no_memory();
    }
    const td_status status = repeat_until_it_fits(packet, code, gradient, recording, copies);
    for (int i = 0; i < slots; i++) {
        td_array_release(copies[i]);
    }
    free((void *)copies);
    return status;
}
