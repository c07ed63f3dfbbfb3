// Linked into a copy of the agent, around its entry. Compares each stack that is recalled or
// walked, and the tree's record of it, with that of libgcc's unwinder. Says how many it checked.
#include "agent/ledger/record.h"
#include "agent/stack/naming.h"

#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

#define MAX_DEPTH 2000

struct truth {
	uintptr_t pcs[MAX_DEPTH]; // innermost first
	bool interrupted[MAX_DEPTH];
	uint32_t depth;
};

static long checked;

static void require(bool condition, const char *what, uintptr_t pc)
{
	if (condition)
		return;
	fprintf(stderr, "stack %ld: %s at %lx\n", checked, what, pc);
	abort();
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *argument)
{
	struct truth *truth = argument;
	int interrupted = 0;
	uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
	if (pc && (truth->depth || pc == truth->pcs[0])) {
		require(truth->depth < MAX_DEPTH, "too deep for the oracle", pc);
		truth->interrupted[truth->depth] = interrupted;
		truth->pcs[truth->depth++] = pc + interrupted;
	}
	return _URC_NO_REASON;
}

static void compare_walked(const struct truth *truth, const struct walker *walker)
{
	uint32_t depth = walker->depth;
	for (uint32_t index = 0; index < truth->depth; index++)
		require(depth && walker->kept[depth--].known->pc == truth->pcs[index],
		        "walked frame differs", truth->pcs[index]);
	require(!depth || !walker->kept[depth].known->pc, "walked too far", depth);
}

// Its checks are the return addresses, with saved frame pointers between them.
static void compare_recalled(const struct truth *truth, const struct known_stack *stack)
{
	uint32_t index = 1;
	for (uint32_t check = stack->check_count; check-- && index < truth->depth;)
		index +=
		        stack->checks[check].value + truth->interrupted[index] == truth->pcs[index];
	require(index == truth->depth, "recalled frame differs", index);
}

// The tree leaves out direct recursion and, once it is large, whole cycles.
static void compare_tree(const struct truth *truth, struct walker *walker, uint32_t node)
{
	uint32_t last_id = FRAME_HIDDEN;
	for (uint32_t index = 0; index < truth->depth; index++) {
		uint32_t id = frame_table_find(&walker->frames, truth->pcs[index])->id;
		const struct raw_node *record = node > RAW_ROOT_CUT ? capture_record(node) : NULL;
		if (record && record->frame == id)
			node = record->parent;
		else if (id != FRAME_HIDDEN && id != last_id)
			require(index >= UNFOLDED_FRAMES && tree_folds_cycles(&walker->tree),
			        "node differs", truth->pcs[index]);
		last_id = id ?: last_id;
	}
	require(node <= RAW_ROOT_CUT, "nodes left over", node);
}

__typeof__(record_allocation) __real_record_allocation;

void *__wrap_record_allocation(void *address, size_t requested, uint32_t traits, uintptr_t pc,
                               uintptr_t sp, uintptr_t fp)
{
	static __thread struct truth truth __attribute__((tls_model("initial-exec")));
	struct ledger *ledger = ledger_enter(true);
	if (!ledger)
		return __real_record_allocation(address, requested, traits, pc, sp, fp);
	const struct known_stack *recalled =
	        recall_find(&ledger->walker.recall, (struct registers){pc, sp, fp});
	ledger_leave(ledger);
	__real_record_allocation(address, requested, traits, pc, sp, fp);
	if (ledger != this_thread.ledger)
		return address;

	truth.depth = 0;
	truth.pcs[0] = pc;
	_Unwind_Backtrace(note_frame, &truth);
	require(truth.depth, "the unwinder missed the caller", pc);
	if (recalled)
		compare_recalled(&truth, recalled);
	else
		compare_walked(&truth, &ledger->walker);
	compare_tree(&truth, &ledger->walker,
	             block_describe(address, *shadow_find(address) >> CELL_ID_SHIFT).node);
	add_relaxed(&checked, 1);
	return address;
}

static __attribute__((destructor)) void report(void)
{
	FILE *file = fopen("stacks-checked", "a");
	fprintf(file, "%ld\n", checked);
	fclose(file);
}
