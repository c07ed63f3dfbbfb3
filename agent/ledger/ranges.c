// The ranges lie in one array, which a reader copies. A treap over it finds them by address.
#include "agent/ledger/ranges.h"

#include "agent/system/pages.h"

#include <string.h>

#define FIRST_CAPACITY 128
#define NONE 0 // the first item is never used

struct agent_ranges ranges;

static uint32_t capacity, root, first_unused;
static bool is_changing;

static struct agent_range *item(uint32_t index)
{
	return (struct agent_range *)ranges.items + index;
}

static uint64_t priority(uint32_t index)
{
	uint64_t hash = hash_word(index);
	return hash_word(hash ^ hash >> 32);
}

static uint32_t *child_towards(uint32_t index, uint64_t start)
{
	return &item(index)->children[start > item(index)->start];
}

static void link_range(uint32_t index)
{
	uint64_t start = item(index)->start;
	uint32_t *place = &root;
	while (*place && priority(*place) > priority(index))
		place = child_towards(*place, start);
	uint32_t rest = *place, *ends[] = {&item(index)->children[0], &item(index)->children[1]};
	*place = index;
	while (rest) {
		bool is_higher = item(rest)->start > start;
		*ends[is_higher] = rest;
		ends[is_higher] = child_towards(rest, start);
		rest = *ends[is_higher];
	}
	*ends[0] = *ends[1] = NONE;
}

static void unlink_range(uint32_t index)
{
	uint32_t *place = &root;
	while (*place != index)
		place = child_towards(*place, item(index)->start);
	uint32_t sides[] = {item(index)->children[0], item(index)->children[1]};
	while (sides[0] && sides[1]) {
		bool top = priority(sides[1]) > priority(sides[0]);
		*place = sides[top];
		place = &item(sides[top])->children[!top];
		sides[top] = *place;
	}
	*place = sides[0] ?: sides[1];
}

static void set_aside(uint32_t index)
{
	item(index)->end = 0;
	item(index)->children[0] = first_unused;
	first_unused = index;
}

void ranges_begin_change(void)
{
	if (unlikely(is_changing)) {
		root = first_unused = NONE;
		for (uint32_t index = 1; index < ranges.count; index++)
			(item(index)->end ? link_range : set_aside)(index);
	}
	is_changing = true;
	__atomic_thread_fence(__ATOMIC_RELEASE);
}

void ranges_end_change(void)
{
	store_release(&is_changing, false);
}

struct agent_range *ranges_first_after(uint64_t address)
{
	struct agent_range *found = NULL;
	for (uint32_t index = root; index;) {
		bool is_before = item(index)->end <= address;
		found = is_before ? found : item(index);
		index = item(index)->children[is_before];
	}
	return found;
}

static bool grow(void)
{
	size_t old_bytes = capacity * sizeof(struct agent_range);
	uint32_t grown = capacity ? 2 * capacity : FIRST_CAPACITY;
	void *old = item(0), *items = pages_map_table(grown * sizeof(struct agent_range));
	if (!items)
		return false;
	if (old)
		memcpy(items, old, old_bytes);
	store_release(&ranges.items, (uintptr_t)items);
	store_release(&capacity, grown);
	pages_unmap_table(old, old_bytes);
	return true;
}

bool ranges_add(struct agent_range range)
{
	uint32_t index = first_unused ?: (uint32_t)ranges.count ?: 1;
	if (index >= capacity && !grow())
		return false;
	if (first_unused)
		first_unused = item(index)->children[0];
	else
		store_release(&ranges.count, index + 1);
	ranges.has_programs |= range.node != RANGE_OF_ALLOCATOR;
	// Its end makes it count.
	uint64_t end = range.end;
	range.end = 0;
	*item(index) = range;
	store_release(&item(index)->end, end);
	link_range(index);
	return true;
}

void ranges_remove(struct agent_range *range)
{
	uint32_t index = (uint32_t)(range - item(0));
	unlink_range(index);
	set_aside(index);
}
