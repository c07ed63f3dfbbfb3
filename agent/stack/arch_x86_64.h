#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define ARCH_MACHINE EM_X86_64
#define ARCH_UNW_PC UNW_X86_64_RIP
#define ARCH_UNW_SP UNW_X86_64_RSP
#define ARCH_UNW_FP UNW_X86_64_RBP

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
static inline bool arch_is_bare_signal_return(uintptr_t pc)
{
	(void)pc;
	return false;
}
