/* Which sanitizers the library is built with, and ASan's interface or nothing. */
#ifndef TDI_BASE_SANITIZE_H
#define TDI_BASE_SANITIZE_H

#if defined(__SANITIZE_ADDRESS__)
#define TDI_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TDI_SANITIZED 1
#endif
#endif

#if defined(__SANITIZE_THREAD__)
#define TDI_THREADS_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define TDI_THREADS_SANITIZED 1
#endif
#endif

#ifndef TDI_THREADS_SANITIZED
#define TDI_THREADS_SANITIZED 0
#endif

#ifdef TDI_SANITIZED
#include <sanitizer/asan_interface.h>
#else
#define TDI_SANITIZED 0
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

#endif
