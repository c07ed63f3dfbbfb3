// Runs a function's instructions on symbolic values, typed with the help of its DWARF variables.
#pragma once

#include "code/value.h"
#include "code/variables.h"
#include "types/pointer_place.h"

#define MACHINE_CELLS 12

// A word of memory that was written lately.
struct cell {
	struct value address;
	struct value value;
};

struct machine {
	struct body *body;
	uint64_t address; // of the instruction that runs next
	struct value registers[REGISTER_COUNT];
	struct cell cells[MACHINE_CELLS];
	int cell_count;
	int tested;          // the register that the flags compare with zero, or REGISTER_NONE
	bool known_not_zero; // that register held the block
};

// The typed pointer that some memory holds.
struct destination {
	struct pointer_place place;
	const char *variable;      // set if the memory is, or is inside, a variable
	struct scope *scope;       // of a local one
	struct source_type *whole; // the variable's type, if the memory is its start
};

typedef void store_observer(void *context, struct machine *machine, struct value address,
                            struct value value);

void machine_enter(struct machine *machine, struct body *body);
// Does all but the transfer of control. observe may be NULL; to it, less than a word is 0.
void machine_execute(struct machine *machine, const struct instruction *instruction,
                     store_observer *observe, void *context);
// Of a jump or call that has been executed; all zero if it is unknown.
struct pointer machine_target(const struct machine *machine, const struct instruction *instruction);
// What a call that has been executed does to the registers.
void machine_return_from(struct machine *machine, const struct callee *callee, uint64_t clobbers);
// Takes the side of a branch on which the tested register is zero.
void machine_assume_zero(struct machine *machine);
// Widens machine to cover other. Returns whether that changed it.
bool machine_join(struct machine *machine, const struct machine *other);

struct value machine_register(struct machine *machine, int number);
// Which of the function's arguments the value is, give or take an offset; -1 for none.
int machine_argument_number(const struct architecture *architecture, struct value value);
// NULL when nothing is remembered there.
const struct cell *machine_cell(const struct machine *machine, struct value address);
void machine_store(struct machine *machine, struct value address, struct value value, int bytes);
struct destination machine_destination(struct machine *machine, struct value address);
