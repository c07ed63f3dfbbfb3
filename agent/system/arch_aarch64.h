#pragma once

#include "agent/system/kernel.h"

#include <elf.h>
#include <signal.h>
#include <string.h>

#define ARCH_MACHINE EM_AARCH64
#define ARCH_UNW_PC UNW_AARCH64_PC
#define ARCH_UNW_SP UNW_AARCH64_SP
#define ARCH_UNW_FP UNW_AARCH64_X29
#define ARCH_SIGNS_RETURNS true
// From the trampoline's SP. They are in the order of libunwind's numbers.
#define ARCH_SIGNAL_REGISTERS_OFFSET (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs))

// The body of void call_on_stack(void *argument, void (*function)(void *), void *stack_top).
#define ARCH_CALL_ON_STACK \
	"stp x29, x30, [sp, -16]!\n" \
	"mov x29, sp\n" \
	"mov sp, x2\n" \
	"blr x1\n" \
	"mov sp, x29\n" \
	"ldp x29, x30, [sp], 16\n" \
	"ret\n"

// Drops the signature of pointer authentication.
static inline uintptr_t arch_return_address(uintptr_t saved)
{
	return saved & ((UINT64_C(1) << 48) - 1);
}

// The kernel's signal trampoline has no unwind table, and is known by its code.
static inline bool arch_is_bare_signal_return(uintptr_t pc)
{
	static const uint32_t sigreturn[] = {0xd2801168 /* mov x8, 139 */, 0xd4000001 /* svc 0 */};
	return kernel_can_read(pc) && memcmp((const void *)pc, sigreturn, sizeof sigreturn) == 0;
}

// A walk adds one to the address of an interrupted instruction.
static inline bool arch_follows_bare_signal(uintptr_t pc)
{
	return pc % 4 == 1;
}

static inline long arch_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;
	__asm__ volatile("svc 0"
	                 : "+r"(x0)
	                 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
	                 : "memory");
	return x0;
}

// The loader saves the vector registers itself, before it calls malloc for thread-local data.
struct arch_vector_state {
	char unused;
};

#define arch_save_vectors(state) (void)(state)
#define arch_restore_vectors(state) (void)(state)
