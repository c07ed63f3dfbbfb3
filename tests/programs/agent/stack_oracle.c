// Linked into a copy of the agent, around its walk. Compares each stack with that of libgcc's
// unwinder, and the tree's record of it with both. Says how many it checked as the program ends.
#include "agent/stack/walk.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <unwind.h>

struct comparison {
	const struct walker *walker;
	uintptr_t first_pc;
	uint32_t depth; // of the next frame to compare
	bool started;
};

static long checked;

static void fail(const char *what, uintptr_t expected, uintptr_t actual)
{
	fprintf(stderr, "stack %ld: %s: expected %lx, got %lx\n", checked, what, expected, actual);
	abort();
}

static _Unwind_Reason_Code compare_frame(struct _Unwind_Context *context, void *argument)
{
	struct comparison *comparison = argument;
	int interrupted = 0;
	uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
	comparison->started |= pc == comparison->first_pc;
	if (!comparison->started || !pc)
		return _URC_NO_REASON;
	uintptr_t kept_pc = comparison->depth ? comparison->walker->kept[comparison->depth--].at.known->pc : 0;
	if (kept_pc != pc + interrupted)
		fail("frame", pc + interrupted, kept_pc);
	return _URC_NO_REASON;
}

// The tree leaves out direct recursion and, once it is large, whole cycles.
static void compare_tree(const struct walker *walker, uint32_t node)
{
	uint32_t last_id = FRAME_HIDDEN;
	for (uint32_t depth = walker->depth; depth; depth--) {
		uint32_t id = walker->kept[depth].at.known->id;
		const struct raw_node *record = node > RAW_ROOT_CUT ? capture_record(node) : NULL;
		if (id == FRAME_HIDDEN || (id == last_id && (!record || record->frame != id)))
			continue;
		if (record && record->frame == id)
			node = record->parent;
		else if (!last_id || !tree_folds_cycles(&walker->tree))
			fail("node", id, record ? record->frame : 0);
		last_id = id;
	}
	if (node > RAW_ROOT_CUT)
		fail("root", RAW_ROOT_WHOLE, node);
}

uint32_t __real_walker_walk(struct walker *walker, uintptr_t pc, uintptr_t sp, uintptr_t fp);

uint32_t __wrap_walker_walk(struct walker *walker, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	uint32_t node = __real_walker_walk(walker, pc, sp, fp);
	struct comparison comparison = {walker, pc, walker->depth, false};
	_Unwind_Backtrace(compare_frame, &comparison);
	if (comparison.depth && walker->kept[comparison.depth].at.known->pc)
		fail("frames left over", 0, comparison.depth);
	compare_tree(walker, node);
	add_relaxed(&checked, 1);
	return node;
}

static __attribute__((destructor)) void report(void)
{
	FILE *file = fopen("stacks-checked", "a");
	fprintf(file, "%ld\n", checked);
	fclose(file);
}
