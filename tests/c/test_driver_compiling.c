/* The choice of compiler and target, and the disk cache. */
#include "driver.h"
#include "jit/module.h"

#include <glob.h>
#include <sys/stat.h>

static char folder[] = "cache-XXXXXX";
static const char *target;

/* What the driver was given: the target, and which of the process's compilations made it. */
static bool loads_as(const char *text, const char *wanted)
{
    tdi_module module = {0};
    CHECK_OK(tdi_module_build(gpu(0), &(tdi_source){.main = {"test.cu", text}}, &module));
    tdi_module_free(&module);
    return strstr(driver()->image, wanted) != NULL;
}

static void expect_target(void)
{
    CHECK(loads_as("// any", target));
}

static void check_target(char *setting, const char *wanted)
{
    target = wanted;
    in_child(expect_target, setting);
}

static glob_t entries(void)
{
    char pattern[sizeof folder + 2];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    return found;
}

static void empty_cache(void)
{
    glob_t found = entries();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        CHECK(unlink(found.gl_pathv[i]) == 0);
    }
    globfree(&found);
    CHECK(rmdir(folder) == 0);
}

static void test_damaged_entries_are_rebuilt(void)
{
    CHECK(loads_as("// one", "compilation 1") && loads_as("// one", "compilation 1"));
    glob_t found = entries();
    struct stat facts;
    CHECK(found.gl_pathc == 1 && stat(folder, &facts) == 0 && (facts.st_mode & 077) == 0);
    const char *entry = found.gl_pathv[0];

    CHECK(truncate(entry, 40) == 0 && loads_as("// one", "compilation 2"));
    CHECK(truncate(entry, 0) == 0 && loads_as("// one", "compilation 3"));
    FILE *file = fopen(entry, "r+b");
    CHECK(file != NULL && fputc('!', file) == '!' && fclose(file) == 0);
    CHECK(loads_as("// one", "compilation 4"));
    CHECK(chmod(entry, 0666) == 0 && loads_as("// one", "compilation 5"));
    CHECK(loads_as("// two", "compilation 6") && loads_as("// one", "compilation 5"));
    globfree(&found);
}

static void test_cache_outlives_the_process(void)
{
    CHECK(loads_as("// two", "compilation 6"));
}

static void test_unwritable_cache(void)
{
    CHECK(loads_as("// one", "compilation 1") && loads_as("// one", "compilation 2"));
}

static void test_failure_gives_the_log(void)
{
    tdi_module module = {0};
    CHECK_FAILS(tdi_module_build(gpu(0), &(tdi_source){.main = {"bad.cu", "#error"}}, &module),
                TD_COMPILE_FAILED, "#error directive");
}

static void test_new_sizes_and_values_compile_nothing(void)
{
    char first[sizeof driver()->image] = "";
    for (int side = 200; side < 260; side += 7) {
        td_array *src = ramp(gpu(0), SHAPE(side, side + 3, 3));
        td_array *dst = NULL;
        CHECK_OK(td_gaussian(NULL, &dst, src,
                             TD_OPTS(td_gaussian_opts, .kernel_size = {5, 5},
                                     .sigma = {side / 200.0, 0}, .border = side % 3)));
        if (first[0] == '\0') {
            memcpy(first, driver()->image, sizeof first);
        }
        CHECK(strcmp(first, driver()->image) == 0);
        RELEASE(src, dst);
    }
}

int main(void)
{
    CHECK(mkdtemp(folder) != NULL && rmdir(folder) == 0);
    setenv("TREADLE_CACHE_DIR", folder, 1);
    in_child(test_damaged_entries_are_rebuilt, NULL);
    in_child(test_cache_outlives_the_process, NULL);
    in_child(test_unwritable_cache, "TREADLE_CACHE_DIR=/dev/null/cache");
    in_child(test_failure_gives_the_log, NULL);
    in_child(test_new_sizes_and_values_compile_nothing, NULL);
    check_target("STAND_IN_ARCH=90", "sm_90");
    check_target("STAND_IN_ARCH=89", "sm_86");
    check_target("STAND_IN_ARCH=120", "compute_90");
    check_target("STAND_IN_ARCH=70", "sm_70");
    check_target("STAND_IN_VERSION=12020", "sm_90");
    empty_cache();
    return 0;
}
