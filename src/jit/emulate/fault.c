#include "jit/emulate/fault.h"

#include "base/lock.h"
#include "base/sanitize.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* The handlers that signals are passed on to run here too. */
    SIGNAL_STACK_BYTES = 256 * 1024,
/* Compilers put a trap where they can prove a fault. */
#ifdef __aarch64__
    TRAP_SIGNAL = SIGTRAP,
#else
    TRAP_SIGNAL = SIGILL,
#endif
};

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE, TRAP_SIGNAL};
static struct sigaction earlier_actions[NSIG];

/* Not _Thread_local: in a library that dlopen loads, a thread's first use of that may allocate,
 * which a handler must not. */
static pthread_key_t own_trap;

__attribute__((constructor)) static void create_key(void)
{
    pthread_key_create(&own_trap, NULL);
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    const struct sigaction earlier = earlier_actions[number];
    const bool was_sent = info->si_code <= 0;
    if (earlier.sa_handler == SIG_IGN && was_sent) {
        return;
    }
    if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
        /* A fault happens again on return, so that a core dump shows its own place. */
        signal(number, SIG_DFL);
        if (was_sent) {
            raise(number);
        }
        return;
    }
    if (earlier.sa_flags & SA_RESETHAND) {
        earlier_actions[number].sa_handler = SIG_DFL;
    }
    if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, info, context);
    } else {
        earlier.sa_handler(number);
    }
}

static void handle(int number, siginfo_t *info, void *context)
{
    tdi_fault_trap *trap = pthread_getspecific(own_trap);
    /* A later handler, such as Python's faulthandler, passes a fault on by raising it. */
    const bool is_fault =
        info->si_code > 0 || (info->si_code == SI_TKILL && info->si_pid == getpid());
    if (trap == NULL || trap->escape == NULL || !is_fault) {
        pass_on(number, info, context);
        return;
    }
    trap->signal = number;
    trap->has_address = info->si_code > 0 && info->si_code != SI_KERNEL;
    trap->address = trap->has_address ? info->si_addr : NULL;
    tdi_fiber_resume_after_signal(trap->escape, context);
    trap->escape = NULL;
}

void tdi_faults_catch(void)
{
    static bool was_installed[NSIG];
    tdi_lock(TDI_LOCK_LOADER);
    for (size_t i = 0; !TDI_SANITIZED && i < TDI_COUNT_OF(fault_signals); i++) {
        const int number = fault_signals[i];
        struct sigaction action;
        sigaction(number, NULL, &action);
        /* To go in front of a later handler, which passes signals back, would make a loop. */
        if (!was_installed[number] || action.sa_handler == SIG_DFL) {
            was_installed[number] = true;
            earlier_actions[number] = action;
            /* The mask stays the one that the earlier handler expects. */
            action.sa_flags =
                (action.sa_flags & (SA_NODEFER | SA_RESTART)) | SA_SIGINFO | SA_ONSTACK;
            action.sa_sigaction = handle;
            sigaction(number, &action, NULL);
        }
    }
    tdi_unlock(TDI_LOCK_LOADER);
}

td_status tdi_fault_trap_open(tdi_fault_trap *trap)
{
    if (TDI_SANITIZED) {
        return TD_OK;
    }
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE)) {
        trap->signal_stack = malloc(SIGNAL_STACK_BYTES);
        stack = (stack_t){.ss_sp = trap->signal_stack, .ss_size = SIGNAL_STACK_BYTES};
        if (trap->signal_stack == NULL || sigaltstack(&stack, NULL) != 0) {
            return tdi_no_memory();
        }
    }
    /* A fault whose signal is blocked ends the process. */
    sigset_t faults;
    sigemptyset(&faults);
    for (size_t i = 0; i < TDI_COUNT_OF(fault_signals); i++) {
        sigaddset(&faults, fault_signals[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    return pthread_setspecific(own_trap, trap) == 0 ? TD_OK : tdi_no_memory();
}

void tdi_fault_trap_close(tdi_fault_trap *trap)
{
    pthread_setspecific(own_trap, NULL);
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp == trap->signal_stack) {
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    }
    free(trap->signal_stack);
}

tdi_phrase tdi_fault_describe(const tdi_fault_trap *trap, const tdi_fiber *fiber)
{
    if (trap->signal == SIGFPE) {
        return (tdi_phrase){"integer division by zero, or of the lowest integer by -1"};
    }
    if (trap->signal == TRAP_SIGNAL) {
        return (tdi_phrase){"illegal operation, such as a null pointer or a division by zero"};
    }
    if (!trap->has_address) {
        return (tdi_phrase){"illegal or misaligned memory access"};
    }
    if (tdi_fiber_guards(fiber, trap->address)) {
        return (tdi_phrase){"stack overflow: recursion is too deep, or local arrays too large"};
    }
    tdi_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "illegal memory access at address 0x%zx",
             (size_t)trap->address);
    return phrase;
}
