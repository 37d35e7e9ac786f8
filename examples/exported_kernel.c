/* Runs a kernel of exported_kernel.py with no Python, on a GPU or else the CPU. */
#include "kernels.h"

#include <treadle/treadle.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 100000
};

static void require(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "exported_kernel: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static void check(td_status status)
{
    require(status == TD_OK, td_last_error());
}

int main(void)
{
    td_array *host = NULL;
    void *data = NULL;
    check(td_array_new(td_cpu(), TD_F32, 1, (int64_t[]){COUNT}, &host));
    check(td_array_data(host, &data));
    float *values = data;
    for (int i = 0; i < COUNT; i++) {
        values[i] = (float)i;
    }
    td_array *x = NULL;
    td_array *y = NULL;
    check(td_array_clone(NULL, NULL, host, &x));
    check(td_array_clone(NULL, NULL, host, &y));

    check(saxpy_launch(NULL, COUNT, 2.0F, x, y));
    check(td_array_copy(NULL, host, y));
    for (int i = 0; i < COUNT; i++) {
        require(values[i] == 3.0F * (float)i, "the result is wrong");
    }
    printf("On %s saxpy gave 2x + y.\n", td_device_alias(td_array_device(y)));

    /* The CPU reports a fault at once, and a GPU at the next wait. */
    td_status status = saxpy_launch(NULL, COUNT + 1, 2.0F, x, y);
    if (status == TD_OK) {
        status = td_device_synchronize(td_array_device(y));
    }
    require(status == TD_BAD_INDEX, "a bad index went unnoticed");
    printf("With one thread too many: %s\n", td_last_error());

    td_array_release(host);
    td_array_release(x);
    td_array_release(y);
    return 0;
}
