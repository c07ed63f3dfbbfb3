// Linked into a copy of the agent, around its entries and its walker. Compares each walk, and the
// stack that each block is counted under, with libgcc's unwinder. Says how many blocks it checked.
#include "agent/ledger/entry.h"
#include "agent/ledger/record.h"
#include "agent/stack/naming.h"

#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

#define MAX_DEPTH 16000
#define MAX_FRAME_ID (1 << 23)

struct truth {
	uintptr_t pcs[MAX_DEPTH]; // innermost first
	uint32_t depth;
};

#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

static long checked;
static PER_THREAD volatile bool may_check;
static PER_THREAD volatile int nesting;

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

// Returns the part of the node that is left after so many frames. Direct recursion is kept once.
static uint32_t compare_in_order(const struct truth *truth, struct walker *walker, uint32_t node,
                                 uint32_t depth)
{
	for (uint32_t index = 0; index < depth && index < truth->depth; index++) {
		uint32_t id = frame_table_find(&walker->frames, truth->pcs[index])->id;
		if (id == FRAME_HIDDEN || (index && truth->pcs[index] == truth->pcs[index - 1]))
			continue;
		const struct raw_node *record = node > RAW_ROOT_CUT ? capture_record(node) : NULL;
		require(record && record->frame == id, "node differs", truth->pcs[index]);
		node = record->parent;
	}
	return node;
}

static void compare_as_sets(const struct truth *truth, struct walker *walker, uint32_t node)
{
	static uint32_t marks[MAX_FRAME_ID], latest_mark;
	uint32_t in_both = add_relaxed(&latest_mark, 2), on_stack = in_both - 1, missing = 0;
	for (uint32_t index = 0; index < truth->depth; index++) {
		uint32_t id = frame_table_find(&walker->frames, truth->pcs[index])->id;
		require(id < MAX_FRAME_ID, "too large for the oracle", id);
		if (id != FRAME_HIDDEN && marks[id] != on_stack) {
			marks[id] = on_stack;
			missing++;
		}
	}
	while (node > RAW_ROOT_CUT) {
		const struct raw_node *record = capture_record(node);
		require(marks[record->frame] >= on_stack, "a frame was added", record->frame);
		missing -= marks[record->frame] == on_stack;
		marks[record->frame] = in_both;
		node = record->parent;
	}
	require(!missing, "frames were lost", missing);
}

static void compare_tree(const struct truth *truth, struct walker *walker, uint32_t node)
{
	if (naming_folds_all(walker) || truth->depth > MAX_EXACT_DEPTH) {
		compare_in_order(truth, walker, node, UNFOLDED_FRAMES);
		compare_as_sets(truth, walker, node);
	} else {
		node = compare_in_order(truth, walker, node, truth->depth);
		require(node <= RAW_ROOT_CUT, "nodes left over", node);
	}
}

static const struct truth *find_truth(uintptr_t pc)
{
	static PER_THREAD struct truth truth;
	truth.depth = 0;
	truth.pcs[0] = pc;
	_Unwind_Backtrace(note_frame, &truth);
	require(truth.depth, "the unwinder missed the caller", pc);
	return &truth;
}

__typeof__(walker_walk) __real_walker_walk;

struct stack_name *__wrap_walker_walk(struct walker *walker, const struct registers *at,
                                      uint64_t variant)
{
	struct stack_name *name = __real_walker_walk(walker, at, variant);
	if (may_check)
		compare_walked(find_truth(at->pc), walker);
	return name;
}

// A signal handler that interrupts a check goes unchecked.
#define CHECKED(call) \
	({ \
		bool could_check = may_check; \
		may_check = !nesting++; \
		call; \
		if (may_check) \
			check_block(address, (uintptr_t)__builtin_return_address(0)); \
		nesting--; \
		may_check = could_check; \
		address; \
	})

static void check_block(const void *address, uintptr_t pc)
{
	const uint32_t *cell = shadow_live_cell(address);
	struct ledger *ledger = cell ? ledger_enter_own() : NULL;
	if (!ledger)
		return;
	compare_tree(find_truth(pc), &ledger->walker,
	             block_describe(address, *cell >> CELL_ID_SHIFT).node);
	ledger_leave_own(ledger);
	add_relaxed(&checked, 1);
}

__typeof__(record_allocation) __real_record_allocation;
__typeof__(record_plain_alone) __real_record_plain_alone, __real_record_plain_among_threads;

void *__wrap_record_allocation(void *address, size_t requested, uint32_t traits)
{
	return CHECKED(__real_record_allocation(address, requested, traits));
}

void *__wrap_record_plain_alone(void *address, size_t requested)
{
	return CHECKED(__real_record_plain_alone(address, requested));
}

void *__wrap_record_plain_among_threads(void *address, size_t requested)
{
	return CHECKED(__real_record_plain_among_threads(address, requested));
}

static __attribute__((destructor)) void report(void)
{
	FILE *file = fopen("stacks-checked", "a");
	fprintf(file, "%ld\n", checked);
	fclose(file);
}
