// Loading bytes at any alignment, a word at a time.
#pragma once

#include "image/gpu/intrinsics.cuh"

// Loads of the aligned words around BYTES bytes. Nothing waits for them until `take`.
template <int BYTES>
struct word_request {
    static constexpr int count = (BYTES + 6) / 4;
    uint32_t words[count];
    uint32_t misalignment;

    // Touches only words that hold one of the bytes from `begin` up to `end`, which is past it.
    INLINE void load(const char *address, int begin, int end)
    {
        misalignment = (uint64_t)address & 3;
        const uint32_t *aligned = (const uint32_t *)((uint64_t)address & ~3UL);
#pragma unroll
        for (int k = 0; k < count; k++) {
            const bool is_wanted = (k == 0 || (int)misalignment + end > 4 * k) &&
                                   (begin == 0 || (int)misalignment < 4 * k + 4 - begin);
            words[k] = is_wanted ? __ldg(aligned + k) : 0;
        }
    }

    INLINE uint32_t take(int k) const
    {
        return __funnelshift_r(words[k], words[min(k + 1, count - 1)], 8 * misalignment);
    }
};
