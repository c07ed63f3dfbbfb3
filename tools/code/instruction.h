// Machine instructions, reduced to what following a pointer needs. Each architecture has a decoder.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Depending on how Capstone was built, pkg-config names its folder of headers or the one above.
#if __has_include(<capstone.h>)
#include <capstone.h>
#else
#include <capstone/capstone.h>
#endif

// General registers have their DWARF numbers. An architecture may use the rest as it likes.
enum {
	REGISTER_SCRATCH =
	        32, // holds a value within one instruction, and a jump's or call's target
	REGISTER_COUNT,
	REGISTER_NONE = -1,
	MAX_STEPS = 8,
	MAX_ARGUMENTS = 8,
};

// Where x86-64's thread pointer is taken to be, clear of the binary's own addresses.
#define THREAD_POINTER (INT64_C(1) << 46)

// base + index * scale + displacement
struct sum {
	int8_t base;
	int8_t index;
	int32_t scale;
	int64_t displacement;
};

enum step_kind {
	STEP_SET,    // target = sum
	STEP_LOAD,   // target = *sum
	STEP_STORE,  // *sum = target, which is REGISTER_NONE for a value that is not followed
	STEP_FORGET, // the registers in the mask sum.displacement get unknown values
	STEP_ALIGN,  // target = sum, rounded down
	STEP_TEST,   // the flags now say whether target is zero; REGISTER_NONE: something else
	STEP_SELECT, // target = sum if the instruction's condition holds
};

struct step {
	uint8_t kind;
	int8_t target;
	uint8_t bytes;
	struct sum sum;
};

enum flow {
	FLOW_NEXT,
	FLOW_PADDING,
	FLOW_JUMP,
	FLOW_BRANCH,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_TRAP, // also what cannot be decoded
};

enum condition {
	CONDITION_OTHER,
	CONDITION_ZERO,
	CONDITION_NOT_ZERO,
};

struct instruction {
	uint64_t address;
	uint64_t target; // of a direct jump, branch or call; 0 if it is in REGISTER_SCRATCH
	uint8_t length;
	uint8_t flow;
	uint8_t condition;
	bool is_movable; // the same bytes have the same steps anywhere, and a target equally far
	uint8_t step_count;
	struct step steps[]; // room for MAX_STEPS while decoding
};

struct architecture {
	uint32_t machine; // ELF e_machine
	cs_arch capstone_architecture;
	cs_mode capstone_mode;
	int general_count;
	int stack_pointer;
	int frame_pointer;
	int result;
	int second_result; // holds the second word of a record
	int arguments[MAX_ARGUMENTS];
	int argument_count;
	int return_address_bytes; // that a call pushes
	uint64_t call_clobbers;   // a mask of registers
	// The lengths that a call instruction may have, likeliest first; ends with 0.
	const uint8_t *call_lengths;
	void (*decode)(csh capstone, const cs_insn *source, struct instruction *instruction);
};

extern const struct architecture architecture_x86_64;
extern const struct architecture architecture_aarch64;

static inline struct sum sum_of(int base, int64_t displacement)
{
	return (struct sum){(int8_t)base, REGISTER_NONE, 0, displacement};
}

static inline void instruction_add(struct instruction *instruction, enum step_kind kind, int target,
                                   int bytes, struct sum sum)
{
	if (instruction->step_count < MAX_STEPS && (target != REGISTER_NONE || kind == STEP_STORE ||
	                                            kind == STEP_TEST || kind == STEP_FORGET))
		instruction->steps[instruction->step_count++] =
		        (struct step){kind, (int8_t)target, (uint8_t)bytes, sum};
}

static inline void instruction_forget(struct instruction *instruction, uint64_t registers)
{
	if (registers)
		instruction_add(instruction, STEP_FORGET, REGISTER_NONE, 0,
		                sum_of(REGISTER_NONE, (int64_t)registers));
}

static inline uint64_t register_mask(int number)
{
	return number < 0 ? 0 : UINT64_C(1) << number;
}
