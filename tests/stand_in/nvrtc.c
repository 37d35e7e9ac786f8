/* A stand-in for NVRTC. Its output names the target and counts this process's compilations. */
#include "device/nvrtc.h"
#include "stand_in.h"

#include <stdio.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot be put in parentheses. */
#define DECLARE(name, parameters) STAND_IN_EXPORT int name parameters;
TDI_NVRTC_FUNCTIONS(DECLARE)

enum {
    COMPILATION_FAILED = 6
};

struct tdi_nvrtc_program {
    bool has_error;
    char output[64];
};

static const int archs[] = {NVRTC_MAJOR == 12 ? 70 : 75, 80, 86, 90};
static const char error_log[] = "#error directive";
static int compilations;

STAND_IN_EXPORT const char *nvrtcGetErrorString(int result)
{
    return result == 0 ? "NVRTC_SUCCESS" : "NVRTC_ERROR_COMPILATION";
}

int nvrtcVersion(int *major, int *minor)
{
    *major = NVRTC_MAJOR;
    *minor = 0;
    return stand_in_setting("STAND_IN_NVRTC", 1) == 0;
}

int nvrtcGetNumSupportedArchs(int *count)
{
    *count = sizeof archs / sizeof *archs;
    return 0;
}

int nvrtcGetSupportedArchs(int *out)
{
    memcpy(out, archs, sizeof archs);
    return 0;
}

int nvrtcCreateProgram(tdi_nvrtc_program *program, const char *source, const char *name,
                       int header_count, const char *const *texts, const char *const *names)
{
    *program = calloc(1, sizeof **program);
    if (*program == NULL || name == NULL || (header_count > 0 && (!texts || !names))) {
        return 1;
    }
    (*program)->has_error = strstr(source, "#error") != NULL;
    return 0;
}

int nvrtcDestroyProgram(tdi_nvrtc_program *program)
{
    free(*program);
    *program = NULL;
    return 0;
}

/* It reads no source, so it knows no names. */
int nvrtcAddNameExpression(tdi_nvrtc_program program, const char *expression)
{
    (void)program, (void)expression;
    return COMPILATION_FAILED;
}

int nvrtcGetLoweredName(tdi_nvrtc_program program, const char *expression, const char **symbol)
{
    (void)program, (void)expression, (void)symbol;
    return COMPILATION_FAILED;
}

int nvrtcCompileProgram(tdi_nvrtc_program program, int option_count, const char *const *options)
{
    static const char prefix[] = "--gpu-architecture=";
    compilations++;
    for (int i = 0; i < option_count; i++) {
        if (strncmp(options[i], prefix, strlen(prefix)) == 0) {
            snprintf(program->output, sizeof program->output, "%s, compilation %d",
                     options[i] + strlen(prefix), compilations);
        }
    }
    return program->has_error ? COMPILATION_FAILED : 0;
}

int nvrtcGetProgramLogSize(tdi_nvrtc_program program, size_t *size)
{
    *size = program->has_error ? sizeof error_log : 1;
    return 0;
}

int nvrtcGetProgramLog(tdi_nvrtc_program program, char *log)
{
    snprintf(log, sizeof error_log, "%s", program->has_error ? error_log : "");
    return 0;
}

int nvrtcGetPTXSize(tdi_nvrtc_program program, size_t *size)
{
    *size = sizeof program->output;
    return 0;
}

int nvrtcGetPTX(tdi_nvrtc_program program, char *ptx)
{
    memcpy(ptx, program->output, sizeof program->output);
    return 0;
}

/* As in NVRTC, a virtual architecture gives no machine code. */
int nvrtcGetCUBINSize(tdi_nvrtc_program program, size_t *size)
{
    *size = program->output[0] == 's' ? sizeof program->output : 0;
    return 0;
}

int nvrtcGetCUBIN(tdi_nvrtc_program program, char *cubin)
{
    return program->output[0] == 's' ? nvrtcGetPTX(program, cubin) : 0;
}
