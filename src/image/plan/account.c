#include "image/plan/account.h"

#include <inttypes.h>
#include <stdio.h>

static void describe_side(tdi_text *text, const tdi_pass *pass, bool is_source)
{
    int32_t width = 0;
    int32_t height = 0;
    bool sizes_differ = false;
    for (int64_t i = 0; i < pass->job_count; i++) {
        const tdi_view *dst = pass->frames != NULL ? &pass->frames[i].dst : &pass->jobs[i].dst;
        const tdi_view *view = is_source ? &pass->jobs[i].src : dst;
        sizes_differ |= i > 0 && (view->width != width || view->height != height);
        width = tdi_max(width, view->width);
        height = tdi_max(height, view->height);
    }
    const tdi_format format = is_source ? pass->src : pass->dst;
    tdi_text_append(text, "%s%dx%dx%d %s", sizes_differ ? "up to " : "", width, height,
                    format.channels, td_dtype_name(format.dtype));
}

const char *tdi_segment_name(const tdi_segment *segment, tdi_text *text)
{
    const char *name = "copy";
    if (segment->stage_count == 0) {
        tdi_text_append(text, "%s", name);
    }
    for (int i = 0; i < segment->stage_count; i++) {
        name = segment->stages[i]->name;
        /* The stages of one call lie side by side, and it is named once. */
        if (i == 0 || segment->stages[i] != segment->stages[i - 1] + 1) {
            tdi_text_append(text, "%s%s", i > 0 ? " -> " : "", name);
        }
    }
    return name;
}

void tdi_account_add(tdi_account *account, const tdi_segment *segment, const td_device *device,
                     const char *reason)
{
    tdi_text *text = &account->text;
    if (account->kernel_count > 0) {
        tdi_text_append(text, "  cut: %s\n", account->cut.text);
    }
    tdi_text_append(text, "kernel %d: ", ++account->kernel_count);
    const char *name = tdi_segment_name(segment, text);
    const int64_t count = segment->pass.image_count;
    tdi_text_append(text, "\n  %" PRId64 " image%s on %s, from ", count, count == 1 ? "" : "s",
                    td_device_alias(device));
    describe_side(text, &segment->pass, true);
    tdi_text_append(text, " to ");
    describe_side(text, &segment->pass, false);
    tdi_text_append(text, "\n");
    if (segment->cut != NULL) {
        snprintf(account->cut.text, sizeof account->cut.text, "%s", segment->cut);
    } else {
        snprintf(account->cut.text, sizeof account->cut.text, "the result of %s %s", name, reason);
    }
}

void tdi_account_add_opaque(tdi_account *account, const char *name, const td_device *device)
{
    tdi_text *text = &account->text;
    snprintf(account->cut.text, sizeof account->cut.text, "%s has a kernel of its own", name);
    if (account->kernel_count > 0) {
        tdi_text_append(text, "  cut: %s\n", account->cut.text);
    }
    tdi_text_append(text, "kernel %d: %s\n  on %s\n", ++account->kernel_count, name,
                    td_device_alias(device));
}

td_status tdi_account_finish(tdi_account *account, char **text)
{
    if (account->kernel_count == 0) {
        tdi_text_append(&account->text, "no image operator ran\n");
    }
    return tdi_text_finish(&account->text, text);
}
