/* Stands in for libFuzzer in the ordinary tests: feeds a target the same random inputs each time.
 */
#include "input.h"

enum {
    INPUTS = 1000,
    MAX_BYTES = 400
};

int main(void)
{
    uint64_t state = 1;
    for (size_t round = 0; round < INPUTS; round++) {
        uint8_t bytes[MAX_BYTES];
        for (size_t i = 0; i < MAX_BYTES; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            /* Small bytes are plain choices, which get past more of the checks. */
            bytes[i] = (uint8_t)(state >> 56) >> (round % 3);
        }
        LLVMFuzzerTestOneInput(bytes, (round * 37) % MAX_BYTES);
    }
    return 0;
}
