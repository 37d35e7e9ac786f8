#include "jit/emulate/fiber.h"

#include "base/sanitize.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    /* A GPU thread may have 512 KiB of local memory. Only the pages that are touched cost any. */
    STACK_BYTES = 640 * 1024,
    GUARD_BYTES = 64 * 1024,
    MAPPING_BYTES = GUARD_BYTES + STACK_BYTES,
    /* MADV_GUARD_INSTALL, from Linux 6.13. */
    INSTALL_GUARD = 102,
    /* Before that a guard costs two of the 65,530 mappings that a process may have. */
    MAX_SPLIT_MAPPINGS = 16384,
};

static atomic_int split_mappings;

/* Pushes the registers that a callee preserves, stores the stack pointer in `from`, and pops them
 * from the stack at `to`. */
void tdi_swap_stacks(void **from, void *to);

/* The second half of that, which pops. */
void tdi_pop_registers(void);

/* Where a new stack first returns to. It calls one popped register with another as the argument. */
void tdi_first_return(void);

#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define FUNCTION(name) ".type " #name ", %function\n.p2align 4\n" LABEL(name)

#if defined(__x86_64__)
enum {
    FRAME_WORDS = 7,
    FUNCTION_WORD = 3, /* r12 */
    ARGUMENT_WORD = 4, /* rbx */
    RETURN_WORD = 6
};
/* clang-format off */
__asm__(".pushsection .text\n"
        FUNCTION(tdi_swap_stacks)
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        LABEL(tdi_pop_registers)
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        FUNCTION(tdi_first_return)
        ".cfi_startproc\n"
        ".cfi_undefined rip\n"
        "mov %rbx, %rdi\n"
        "call *%r12\n"
        "ud2\n"
        ".cfi_endproc\n"
        ".popsection\n");
/* clang-format on */
#elif defined(__aarch64__)
enum {
    FRAME_WORDS = 20,
    FUNCTION_WORD = 0, /* x19 */
    ARGUMENT_WORD = 1, /* x20 */
    RETURN_WORD = 11   /* x30 */
};
/* clang-format off */
__asm__(".pushsection .text\n"
        FUNCTION(tdi_swap_stacks)
        "stp x19, x20, [sp, #-160]!\n"
        "stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]; stp x25, x26, [sp, #48]\n"
        "stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]; stp d8, d9, [sp, #96]\n"
        "stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]\n"
        "mov x2, sp\n"
        "str x2, [x0]\n"
        "mov sp, x1\n"
        LABEL(tdi_pop_registers)
        "ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]; ldp x25, x26, [sp, #48]\n"
        "ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]; ldp d8, d9, [sp, #96]\n"
        "ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]\n"
        "ldp x19, x20, [sp], #160\n"
        "ret\n"
        FUNCTION(tdi_first_return)
        ".cfi_startproc\n"
        ".cfi_undefined x30\n"
        "mov x0, x20\n"
        "blr x19\n"
        "brk #0\n"
        ".cfi_endproc\n"
        ".popsection\n");
/* clang-format on */
#else
#error "Fibers are written for x86-64 and AArch64"
#endif

/* Tells ASan of the new stack, and learns from it where the old one is. */
static void arrive(tdi_fiber *fiber, void *fake_stack)
{
#if TDI_SANITIZED
    __sanitizer_finish_switch_fiber(fake_stack, &fiber->resumer->stack,
                                    &fiber->resumer->stack_size);
#else
    (void)fiber, (void)fake_stack;
#endif
}

static void start(tdi_fiber *fiber)
{
    arrive(fiber, NULL);
    fiber->body(fiber->context);
}

void tdi_fiber_switch(tdi_fiber *from, tdi_fiber *to)
{
    void *fake_stack = NULL;
#if TDI_SANITIZED
    to->resumer = from;
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_size);
#endif
    tdi_swap_stacks(&from->stack_pointer, to->stack_pointer);
    arrive(from, fake_stack);
}

void tdi_fiber_resume_after_signal(const tdi_fiber *to, void *context)
{
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    machine->gregs[REG_RSP] = (greg_t)to->stack_pointer;
    machine->gregs[REG_RIP] = (greg_t)tdi_pop_registers;
#else
    machine->sp = (uintptr_t)to->stack_pointer;
    machine->pc = (uintptr_t)tdi_pop_registers;
#endif
}

bool tdi_fiber_guards(const tdi_fiber *fiber, const void *address)
{
    return (uintptr_t)fiber->stack - 1 - (uintptr_t)address < GUARD_BYTES;
}

/* qemu reports success for any advice, even one that does not exist. */
static bool heeds_advice(void *page)
{
    return madvise(page, 0, -1) != 0;
}

/* Whether the guard took a mapping. When none can be spared, the stack goes without. */
static bool install_guard(void *guard)
{
    if (madvise(guard, GUARD_BYTES, INSTALL_GUARD) == 0 && heeds_advice(guard)) {
        return false;
    }
    if (split_mappings++ < MAX_SPLIT_MAPPINGS && mprotect(guard, GUARD_BYTES, PROT_NONE) == 0) {
        return true;
    }
    split_mappings--;
    return false;
}

td_status tdi_fiber_init(tdi_fiber *fiber, int number, void (*body)(void *), void *context)
{
    char *mapping = mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED) {
        return tdi_no_memory();
    }
    madvise(mapping, MAPPING_BYTES, MADV_NOHUGEPAGE);
    /* Tops at one offset in their pages would all compete for the same few lines of the cache. */
    const int stagger = number * 448 % 32768;
    uintptr_t *frame = (uintptr_t *)(mapping + MAPPING_BYTES - stagger) - FRAME_WORDS;
    frame[FUNCTION_WORD] = (uintptr_t)start;
    frame[ARGUMENT_WORD] = (uintptr_t)fiber;
    frame[RETURN_WORD] = (uintptr_t)tdi_first_return;
    *fiber = (tdi_fiber){.stack_pointer = frame,
                         .stack = mapping + GUARD_BYTES,
                         .stack_size = STACK_BYTES,
                         .body = body,
                         .context = context,
                         .splits_mapping = install_guard(mapping)};
    return TD_OK;
}

void tdi_fiber_destroy(tdi_fiber *fiber)
{
    char *stack = (char *)fiber->stack;
    char *used = fiber->stack_pointer;
    ASAN_UNPOISON_MEMORY_REGION(used, (size_t)(stack + STACK_BYTES - used));
    munmap(stack - GUARD_BYTES, MAPPING_BYTES);
    split_mappings -= fiber->splits_mapping;
}
