#include "agent/stack/recall.h"

#include "agent/system/pages.h"
#include "agent/system/words.h"

// Starts small, as there is one for each thread.
#define FIRST_BYTES (16 << 10)
#define MAX_BYTES (256 << 10)
#define BYTES_PER_EDGE 64
#define MAX_CHECKS 256
// Learning a stack costs about what this many hits save.
#define LEARNING_COST 3
#define MAX_CREDIT 20000
#define FIRST_REST_WALKS 64
#define REST_WALKS 100000

void recall_clear(struct recall *recall)
{
	if (recall->used_bytes)
		words_clear(recall->edges, (recall->mask + 1) * sizeof *recall->edges);
	recall->used_bytes = recall->edge_count = 0;
}

void recall_adopt(struct recall *recall)
{
	recall_clear(recall);
	recall->resting = true;
	recall->rest_walks = FIRST_REST_WALKS;
	recall->credit = MAX_CREDIT;
}

static size_t edge_bytes(size_t memory_bytes)
{
	return memory_bytes / BYTES_PER_EDGE * sizeof(struct recall_edge);
}

// Starts afresh, with more room while there may be more.
static COLD bool make_room(struct recall *recall)
{
	size_t old_bytes = recall->memory_bytes, bytes = old_bytes ? 4 * old_bytes : FIRST_BYTES;
	if (bytes > MAX_BYTES) {
		recall_clear(recall);
		return true;
	}
	char *memory = pages_map_table(bytes + edge_bytes(bytes));
	if (!memory)
		return false;
	pages_unmap_table(recall->memory, old_bytes + edge_bytes(old_bytes));
	recall->memory = memory;
	recall->memory_bytes = bytes;
	recall->edges = (struct recall_edge *)(memory + bytes);
	recall->mask = edge_bytes(bytes) / sizeof *recall->edges - 1;
	recall->shift = __builtin_clzll(recall->mask);
	recall->used_bytes = recall->edge_count = 0;
	return true;
}

static void *take(struct recall *recall, size_t bytes)
{
	recall->used_bytes += bytes;
	return recall->memory + recall->used_bytes - bytes;
}

static void add_edge(struct recall *recall, uint64_t hash, const uintptr_t *deciding_slot,
                     void *target)
{
	*recall_edge(recall, hash) = (struct recall_edge){hash, deciding_slot, target};
	recall->edge_count++;
}

// A branch goes where the current stack first differs from the ones below that point, so that
// every stack which reaches a branch has a return address or a saved FP in its slot.
static void insert(struct recall *recall, struct known_stack *stack)
{
	uint64_t hash = recall_hash(stack->start.sp, stack->start.pc);
	for (struct recall_edge *edge; (edge = recall_edge(recall, hash))->target;) {
		struct recall_branch *branch = edge->target;
		const struct known_stack *example =
		        edge->deciding_slot ? branch->example : edge->target;
		const struct check *end =
		        checks_confirm(example->checks, example->checks + example->check_count);
		if (end == example->checks || !recall_starts_at(example, stack->start)) {
			*edge = (struct recall_edge){hash, NULL, stack};
			return;
		}
		size_t differing = end - 1 - example->checks;
		if (!edge->deciding_slot || differing > branch->deciding_check) {
			branch = take(recall, sizeof *branch);
			*branch = (struct recall_branch){example, differing};
			add_edge(recall, recall_hash((uintptr_t)branch, end[-1].value),
			         edge->deciding_slot, edge->target);
			edge->deciding_slot = end[-1].slot;
			edge->target = branch;
		}
		hash = recall_hash((uintptr_t)branch, *edge->deciding_slot);
	}
	add_edge(recall, hash, NULL, stack);
}

static bool is_worth_learning(struct recall *recall)
{
	if (recall->resting)
		return --recall->rest_walks == 0;
	if (recall->credit > MAX_CREDIT)
		recall->credit = MAX_CREDIT;
	if ((recall->credit -= LEARNING_COST) > 0)
		return true;
	recall->resting = true;
	recall->rest_walks = REST_WALKS;
	recall->credit = MAX_CREDIT / 8;
	return false;
}

void recall_learn(struct recall *recall, const struct registers *start, const struct check *checks,
                  uint32_t check_count, struct stack_name name)
{
	if (!is_worth_learning(recall))
		return;
	size_t bytes = sizeof(struct known_stack) + sizeof(struct recall_branch) +
	               check_count * sizeof *checks;
	if (check_count > MAX_CHECKS)
		bytes = 0;
	if (recall->used_bytes + bytes >= recall->memory_bytes ||
	    recall->edge_count > recall->mask / 2)
		if (!make_room(recall))
			return;
	recall->resting = false;
	if (!bytes)
		return;
	struct window own = window_of_own_stack();
	for (uint32_t index = 0; index < check_count; index++)
		if (!window_holds(own, (uintptr_t)checks[index].slot))
			return;
	struct known_stack *stack = take(recall, sizeof *stack + check_count * sizeof *checks);
	*stack = (struct known_stack){.start = *start, .name = name, .check_count = check_count};
	words_copy(stack->checks, checks, check_count * sizeof *checks);
	insert(recall, stack);
}
