/* nvcc's flags as NVRTC's. What is not listed here is left for NVRTC to judge. */
#include "raw/source.h"

typedef struct valued_flag {
    const char *brief;
    const char *full;
    const char *option; /* NULL for one that is ignored */
} valued_flag;

static const valued_flag valued_flags[] = {
    {"-I", "--include-path", TDI_INCLUDE_OPTION},
    {"-isystem", "--system-include", TDI_INCLUDE_OPTION},
    {"-include", "--pre-include", TDI_PRE_INCLUDE_OPTION},
    {"-D", "--define-macro", "--define-macro="},
    {"-U", "--undefine-macro", "--undefine-macro="},
    {"-std", "--std", "--std="},
    {"-fmad", "--fmad", "--fmad="},
    {"-ftz", "--ftz", "--ftz="},
    {"-prec-div", "--prec-div", "--prec-div="},
    {"-prec-sqrt", "--prec-sqrt", "--prec-sqrt="},
    {"-maxrregcount", "--maxrregcount", "--maxrregcount="},
    {"-diag-suppress", "--diag-suppress", "--diag-suppress="},
    {"-Xptxas", "--ptxas-options", "--ptxas-options="},
    /* The code is always for the module's own device, and is never linked. */
    {"-arch", "--gpu-architecture", NULL},
    {"-code", "--gpu-code", NULL},
    {"-gencode", "--generate-code", NULL},
    {"-rdc", "--relocatable-device-code", NULL},
    /* These are about host code. */
    {"-O", "--optimize", NULL},
    {"-Xcompiler", "--compiler-options", NULL},
    {"-Xlinker", "--linker-options", NULL},
    {"-Xcudafe", "--cudafe-options", NULL},
    {"-ccbin", "--compiler-bindir", NULL},
    {"-default-stream", "--default-stream", NULL},
    {"-L", "--library-path", NULL},
};

static const char *const ignored_flags[] = {
    "m64",
    "g",
    "debug",
    "cubin",
    "keep",
    "v",
    "verbose",
    "expt-relaxed-constexpr",
    "expt-extended-lambda",
    "extended-lambda",
    "Wno-deprecated-gpu-targets",
    "Wno-deprecated-declarations",
    "allow-unsupported-compiler",
    "lcudart",
    "lcuda",
    "lm",
};

static bool is_ignored(const char *flag)
{
    for (size_t i = 0; i < TDI_COUNT_OF(ignored_flags); i++) {
        if (strcmp(flag + strspn(flag, "-"), ignored_flags[i]) == 0) {
            return true;
        }
    }
    return flag[0] == '\0';
}

/* What follows `name` in "-Xvalue", "-name=value" or "-name value"; NULL for another flag. */
static const char *after_name(const char *flag, const char *name)
{
    const size_t length = strlen(name);
    if (strncmp(flag, name, length) != 0) {
        return NULL;
    }
    const size_t gap = strspn(flag + length, "= ");
    return length == 2 || gap > 0 || flag[length] == '\0' ? flag + length + gap : NULL;
}

static const valued_flag *find_valued(const char *flag, const char **value)
{
    for (size_t i = 0; i < TDI_COUNT_OF(valued_flags); i++) {
        *value = after_name(flag, flag[1] == '-' ? valued_flags[i].full : valued_flags[i].brief);
        if (*value != NULL) {
            return &valued_flags[i];
        }
    }
    return NULL;
}

/* The preludes need C++17, which accepts what the older standards did. */
static bool is_wanted(const valued_flag *flag, const char *value)
{
    return flag->option != NULL &&
           (strcmp(flag->brief, "-std") != 0 || strncmp(value, "c++2", strlen("c++2")) == 0);
}

td_status tdi_flags_translate(const char *const *flags, int count, tdi_arena *arena,
                              const char **out, int *out_count)
{
    for (int i = 0; i < count; i++) {
        if (is_ignored(flags[i])) {
            continue;
        }
        const char *value = NULL;
        const valued_flag *valued = find_valued(flags[i], &value);
        if (valued != NULL && *value == '\0') {
            if (i + 1 == count) {
                return tdi_fail(TD_INVALID, "the flag %s needs a value", flags[i]);
            }
            value = flags[++i];
        }
        if (valued == NULL || is_wanted(valued, value)) {
            const char *option = valued != NULL
                                     ? tdi_keep_format(arena, "%s%s", valued->option, value)
                                     : tdi_keep_format(arena, "%s", flags[i]);
            if (option == NULL) {
                return tdi_no_memory();
            }
            out[(*out_count)++] = option;
        }
    }
    return TD_OK;
}
