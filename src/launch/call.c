#include "launch/call.h"

#include "device/device.h"
#include "launch/dispatch.h"
#include "launch/logs.h"

static td_status run(const tdi_packet *packet, const tdi_recording *logs)
{
    if (packet->launch->threads == 0) {
        return TD_OK;
    }
    tdi_compiled *code = NULL;
    TDI_TRY(tdi_packet_prepare(packet, &code));
    return tdi_packet_dispatch(packet, code, logs);
}

td_status tdi_call_run(const tdi_kernel_call *call)
{
    tdi_packet packet;
    td_status status = tdi_packet_fill(&packet, call, TDI_FORWARD);
    if (status == TD_OK) {
        status = run(&packet, NULL);
    }
    tdi_packet_free(&packet);
    return status;
}

static bool needs_logs(const tdi_gradient_plan *plan)
{
    return plan->has_work && (plan->logged_words > 0 || plan->logs_in_loops);
}

static td_status plan(const tdi_packet *packet, tdi_gradient **out)
{
    return tdi_launcher_gradient(packet->call->launcher, &packet->variant, out);
}

static td_status record(const tdi_packet *packet, tdi_recording *recording)
{
    tdi_gradient *gradient = NULL;
    TDI_TRY(plan(packet, &gradient));
    *recording = (tdi_recording){
        .plan = &gradient->plan, .needs = gradient->needs, .flags = gradient->flags};
    if (!needs_logs(&gradient->plan) || packet->launch->threads == 0) {
        return tdi_call_run(packet->call);
    }
    tdi_compiled *code = NULL;
    TDI_TRY(tdi_packet_prepare(packet, &code));
    return tdi_run_with_logs(packet, code, gradient, recording);
}

td_status tdi_call_record(const tdi_kernel_call *call, tdi_recording *out)
{
    tdi_packet packet;
    tdi_recording recording = {0};
    td_status status = tdi_packet_fill(&packet, call, TDI_RECORDING);
    if (status == TD_OK) {
        status = record(&packet, &recording);
    }
    tdi_packet_free(&packet);
    if (status == TD_OK) {
        *out = recording;
    } else {
        tdi_recording_free(&recording);
    }
    return status;
}

void tdi_recording_free(tdi_recording *recording)
{
    td_array_release(recording->log);
    td_array_release(recording->chunks);
    *recording = (tdi_recording){0};
}

static td_status run_unrecorded(const tdi_packet *packet)
{
    tdi_gradient *gradient = NULL;
    TDI_TRY(plan(packet, &gradient));
    if (needs_logs(&gradient->plan)) {
        const char *site = gradient->plan.logged_site;
        return tdi_fail(TD_UNSUPPORTED,
                        "kernel '%s': its gradient needs values that only its forward launch "
                        "sees, so use a Tape and not adjoint=True\n%s",
                        packet->program->name, site != NULL ? site : "");
    }
    return gradient->plan.has_work ? run(packet, NULL) : TD_OK;
}

/* The logs suit only a backward form that makes the same assumptions as the recording one. */
static td_status run_recorded(const tdi_packet *packet, const tdi_recording *recording)
{
    for (int i = 0; i < packet->program->array_count; i++) {
        const uint8_t now = packet->flags[i];
        if ((recording->flags[i] & ~now & TDI_ARRAY_HAS_GRAD) != 0) {
            return tdi_fail(TD_INVALID, "kernel '%s': '%s' has lost its gradient since the launch",
                            packet->program->name, packet->program->arrays[i].name);
        }
        packet->flags[i] = (recording->flags[i] & ~TDI_ARRAY_DENSE) | (now & TDI_ARRAY_DENSE);
    }
    return recording->plan->has_work ? run(packet, recording) : TD_OK;
}

td_status tdi_call_backward(const tdi_kernel_call *call, const tdi_recording *recording)
{
    tdi_packet packet;
    td_status status = tdi_packet_fill(&packet, call, TDI_BACKWARD);
    if (status == TD_OK) {
        status = recording != NULL ? run_recorded(&packet, recording) : run_unrecorded(&packet);
    }
    tdi_packet_free(&packet);
    return status;
}

static td_status load(const tdi_packet *packet)
{
    const tdi_kernel_call *call = packet->call;
    if (packet->variant.direction != TDI_FORWARD) {
        tdi_gradient *gradient = NULL;
        TDI_TRY(plan(packet, &gradient));
        if (packet->variant.direction == TDI_RECORDING && !needs_logs(&gradient->plan)) {
            return tdi_call_load(call, TDI_FORWARD);
        }
    }
    tdi_compiled *code = NULL;
    return tdi_launcher_code(call->launcher, &packet->variant, call->stream->device, &code);
}

td_status tdi_call_load(const tdi_kernel_call *call, tdi_direction direction)
{
    tdi_packet packet;
    td_status status = tdi_packet_fill(&packet, call, direction);
    if (status == TD_OK) {
        status = load(&packet);
    }
    tdi_packet_free(&packet);
    return status;
}
