// Follows the block into the functions that it is passed to.
#include "infer/walk.h"

#define MAX_CALL_DEPTH 2

// Returns what the callee leaves in the result register, if that is the block.
static struct value enter_callee(struct walk *walk, const struct callee *callee, int argument,
                                 struct value pointer)
{
	const struct trail *inner =
	        trails_in_callee(walk->trails, callee->address, argument, walk->depth + 1);
	for (guint i = 0; i < inner->clues->len; i++) {
		struct clue clue = g_array_index(inner->clues, struct clue, i);
		clue.level = 0;
		if (!clue.offset && !clue.offset_unknown)
			clues_add(&walk->observer, clue, pointer);
	}
	walk_note_reach(walk, value_add(pointer, value_constant(inner->reach), 1, 0));
	if (inner->class.name && !inner->class_in_doubt && !argument && !pointer.offset &&
	    !pointer.stride) {
		walk_note_class(walk, &inner->class);
		walk->class_is_callees = true;
		walk->observer.trail->class_may_be_member = inner->class_may_be_member;
	}
	if (inner->handover.kind != HANDOVER_RESULT || inner->handover.conditional)
		return value_constant(0);
	struct value moved = {.offset = inner->handover.offset,
	                      .stride = inner->handover.offset_unknown};
	return value_add(pointer, moved, 1, 0);
}

static bool is_worth_entering(const struct walk *walk, const struct callee *callee, int argument,
                              struct value pointer)
{
	if (!callee->address || walk->depth == MAX_CALL_DEPTH || pointer.stride)
		return false;
	// Without debug info only a constructor can tell anything.
	return callee->function || (!argument && !pointer.offset && !walk->escaped);
}

bool walk_pass_call(struct walk *walk, struct machine *machine, struct callee *callee)
{
	static const char *const releasers[] = {"free", "_Zd?Pv*", NULL};
	static const char *const returners[] = {"memset",  "memcpy", "memmove",      "strcpy",
	                                        "strncpy", "strcat", "__mem???_chk", NULL};
	const struct architecture *architecture = walk->observer.trail->code->architecture;
	struct value first = machine->registers[architecture->arguments[0]];
	callee_examine(walk->observer.trail->code, callee);
	if (callee->never_returns ||
	    (first.base == BASE_BLOCK && symbol_matches(callee->name, releasers)))
		return false;
	clues_in_arguments(&walk->observer, machine, callee);
	if (first.base == BASE_BLOCK)
		walk_note_reach(walk, first);
	bool returns_first = first.base == BASE_BLOCK && symbol_matches(callee->name, returners);
	struct value result = returns_first ? first : value_constant(0);
	for (int i = 0; i < architecture->argument_count && !returns_first; i++) {
		struct value pointer = machine->registers[architecture->arguments[i]];
		if (pointer.base != BASE_BLOCK || !is_worth_entering(walk, callee, i, pointer))
			continue;
		struct value returned = enter_callee(walk, callee, i, pointer);
		if (returned.base == BASE_BLOCK)
			result = returned;
	}
	machine_return_from(machine, callee, callee->clobbers);
	if (result.base == BASE_BLOCK)
		machine->registers[architecture->result] = result;
	return true;
}
