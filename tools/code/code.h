// A binary's machine code, decoded on demand and remembered.
#pragma once

#include "code/disassembly.h"
#include "types/source_type.h"

struct code {
	struct binary *binary;
	struct type_reader *types;
	const struct architecture *architecture; // NULL when the code cannot be read
	struct disassembly *disassembly;         // the instructions that have been decoded
	GHashTable *bodies;                      // entry -> struct body
	GHashTable *callees;                     // address or import's name -> struct callee
	GPtrArray *variables;                    // owns those of the bodies; NULL until needed
	GHashTable *globals;                     // unit entry -> struct globals; NULL until needed
	GHashTable *signatures; // routine's entry -> int, for routine_has_lookalike
	GHashTable *lost_types; // unit entry -> GArray, for routine_has_lookalike
	GHashTable *usages;     // for usages_intern; NULL until needed
};

// One function.
struct body {
	struct code *code;
	const struct function *function; // NULL without debug info
	uint64_t entry;
	bool is_folded; // it also stands for other functions, whose types may differ
	GArray *extents;
	struct variables *variables; // NULL until needed
	GPtrArray *unplaced;         // for variable_has_lookalike; NULL until needed
	GPtrArray *uncalled;  // types of the inlined allocators without a call; NULL until needed
	GHashTable *surveyed; // return address -> struct machine; NULL until surveyed
	guint surveyed_calls; // how many of the binary's calls were named by then
};

// What is known of the target of a call.
struct callee {
	uint64_t address; // 0 for another module's function, and for an unknown one
	const char *name; // as the linker knows it; empty when unknown
	const struct function *function;
	struct source_type *result; // what the pointer that it returns points at, or NULL
	bool examined;              // whether the fields below have been set
	bool never_returns;
	uint64_t clobbers;
};

struct code *code_new(struct binary *binary);
void code_free(struct code *code);

static inline const struct instruction *code_instruction(struct code *code, uint64_t address)
{
	return disassembly_at(code->disassembly, address);
}

// The call that returns to address, or NULL.
const struct instruction *code_call_before(struct code *code, uint64_t address);
// NULL where no function is known.
struct body *code_body(struct code *code, uint64_t address);
uint64_t body_bytes(const struct body *body);
// Whether its code also stands for other functions. symbol is the one at its entry, or NULL.
bool function_is_folded(const struct function *function, const struct symbol *symbol);
