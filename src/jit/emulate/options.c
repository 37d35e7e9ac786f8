#include "jit/emulate/options.h"

typedef struct reader {
    const tdi_source *source;
    int index;
} reader;

static bool is_flag(const reader *from, const char *brief, const char *full)
{
    const char *option = from->source->options[from->index];
    return strcmp(option, brief) == 0 || strcmp(option, full) == 0;
}

/* The value in "-Xvalue", "--name=value" or "--name value", or NULL for another option. */
static const char *value_of(reader *from, const char *brief, const char *full)
{
    const char *option = from->source->options[from->index];
    const char *name = option[0] == '-' && option[1] == '-' ? full : brief;
    if (strncmp(option, name, strlen(name)) != 0) {
        return NULL;
    }
    const char *value = option + strlen(name);
    if (*value == '\0' && from->index + 1 < from->source->option_count) {
        value = from->source->options[++from->index];
    }
    return value + strspn(value, "= ");
}

static td_status add_directive(tdi_text *out, const char *directive, const char *value)
{
    const size_t length = strlen(value);
    const bool is_include = strcmp(directive, "include") == 0;
    if (length == 0 || value[length - 1] == '\\' ||
        strpbrk(value, is_include ? "\r\n\"" : "\r\n")) {
        return tdi_fail(TD_INVALID, "an option cannot %s '%s'", directive, value);
    }
    const int name_length = (int)strcspn(value, "=");
    if (is_include) {
        tdi_text_append(out, "#include \"%s\"\n", value);
    } else if (strcmp(directive, "undef") == 0) {
        tdi_text_append(out, "#undef %s\n", value);
    } else {
        tdi_text_append(out, "#define %.*s %s\n", name_length, value,
                        value[name_length] == '=' ? value + name_length + 1 : "1");
    }
    return TD_OK;
}

static td_status read_option(reader *from, tdi_host_options *out)
{
    static const char *const directives[][3] = {
        {"-D", "--define-macro", "define"},
        {"-U", "--undefine-macro", "undef"},
        {"-include", "--pre-include", "include"},
    };
    for (size_t i = 0; i < TDI_COUNT_OF(directives); i++) {
        const char *value = value_of(from, directives[i][0], directives[i][1]);
        if (value != NULL) {
            return add_directive(&out->directives, directives[i][2], value);
        }
    }
    const char *value = value_of(from, "-I", "--include-path");
    if (value != NULL) {
        /* Compilers give a meaning to a leading -, @ or =. */
        tdi_command_add(&out->include_flags, value[0] == '/' ? "-I" : "-I./", value);
        return TD_OK;
    }
    value = value_of(from, "-std", "--std");
    if (value != NULL) {
        /* The prelude needs C++17, which accepts what the older standards did. */
        out->standard = strcmp(value, "c++20") == 0 ? "-std=c++20" : "-std=c++17";
        return TD_OK;
    }
    value = value_of(from, "-fmad", "--fmad");
    if (value != NULL) {
        out->contracts = strcmp(value, "true") == 0;
        return TD_OK;
    }
    out->debugs |= is_flag(from, "-G", "--device-debug");
    out->is_quiet |= is_flag(from, "-w", "--disable-warnings");
    return TD_OK;
}

td_status tdi_host_options_read(const tdi_source *source, tdi_host_options *out)
{
    *out = (tdi_host_options){.standard = "-std=c++17", .contracts = true};
    tdi_text_append(&out->directives, "#line 1 \"<options>\"\n");
    for (reader from = {source, 0}; from.index < source->option_count; from.index++) {
        TDI_TRY(read_option(&from, out));
    }
    return out->directives.failed || out->include_flags.words.failed ? tdi_no_memory() : TD_OK;
}

void tdi_host_options_free(tdi_host_options *options)
{
    tdi_text_discard(&options->directives);
    tdi_text_discard(&options->include_flags.words);
}
