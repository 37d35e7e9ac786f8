/* <assert.h>. It has no guard: each inclusion looks at NDEBUG again. */
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)                                                                                \
    ((__VA_ARGS__) ? (void)0 : __tdi::fail({__FILE__, __LINE__}, "assertion failed: " #__VA_ARGS__))
#endif
