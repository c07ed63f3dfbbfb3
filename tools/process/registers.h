// A thread's registers in the kernel's order, as ptrace and core files give them.
#pragma once

#include "process/memory.h"

#include <elf.h>
#include <string.h>

#define MAX_KERNEL_REGISTERS 34
#define X86_64_REGISTERS 27
#define X86_64_STACK_POINTER 19
#define AARCH64_STACK_POINTER 31

#ifdef __x86_64__
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

// The machine is an ELF e_machine.
static inline struct thread_state thread_from_registers(uint32_t id, uint32_t machine,
                                                        const uint64_t *registers)
{
	bool is_x86 = machine == EM_X86_64;
	struct thread_state thread = {
	        .id = id,
	        .has_all_registers = true,
	        .stack_pointer = registers[is_x86 ? X86_64_STACK_POINTER : AARCH64_STACK_POINTER]};
	memcpy(thread.registers, registers,
	       (is_x86 ? X86_64_REGISTERS : THREAD_REGISTERS) * sizeof(*registers));
	return thread;
}
