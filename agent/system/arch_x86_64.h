#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/platform/x86.h>

#define ARCH_MACHINE EM_X86_64
#define ARCH_UNW_PC UNW_X86_64_RIP
#define ARCH_UNW_SP UNW_X86_64_RSP
#define ARCH_UNW_FP UNW_X86_64_RBP
#define ARCH_SIGNS_RETURNS false

// The body of void call_on_stack(void *argument, void (*function)(void *), void *stack_top).
#define ARCH_CALL_ON_STACK \
	"push %rbp\n" \
	"mov %rsp, %rbp\n" \
	"mov %rdx, %rsp\n" \
	"call *%rsi\n" \
	"leave\n" \
	"ret\n"

static inline uintptr_t arch_return_address(uintptr_t saved)
{
	return saved;
}

// glibc's signal trampoline has an unwind table, so none has to be told by its code.
#define arch_is_bare_signal_return(pc) false
#define arch_follows_bare_signal(pc) false
#define ARCH_SIGNAL_REGISTERS_OFFSET 0

static inline long arch_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
	                 : "rcx", "r11", "memory");
	return number;
}

// The loader calls malloc for thread-local data without saving the vector registers, in which code
// with TLS descriptors keeps values. The agent is compiled not to use them, and saves them around
// the library calls of a locked section.
struct arch_vector_state {
	_Alignas(64) char bytes[2688]; // up to AVX-512
};

#define ARCH_VECTOR_COMPONENTS 0xe6

static inline void arch_save_vectors(struct arch_vector_state *state)
{
	if (CPU_FEATURE_ACTIVE(XSAVE))
		__asm__ volatile("xsave %0" : "+m"(*state) : "a"(ARCH_VECTOR_COMPONENTS), "d"(0));
	else
		__asm__ volatile("fxsave %0" : "=m"(*state));
}

static inline void arch_restore_vectors(const struct arch_vector_state *state)
{
	if (CPU_FEATURE_ACTIVE(XSAVE))
		__asm__ volatile("xrstor %0" : : "m"(*state), "a"(ARCH_VECTOR_COMPONENTS), "d"(0));
	else
		__asm__ volatile("fxrstor %0" : : "m"(*state));
}
