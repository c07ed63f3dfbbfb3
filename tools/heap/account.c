#include "heap/account.h"

#include "heap/allocator_pages.h"
#include "heap/areas.h"

#define CACHED_PAGES 512
#define GLIBC_HEADER_BYTES 8
#define GLIBC_MAPPED_HEADER_BYTES 16
// The size and the links of a free chunk, which a trim keeps.
#define GLIBC_FREE_HEADER_BYTES 40

// Pages that the allocator can give back only together, and the blocks on them so far.
struct unit {
	uint64_t start, end;
	uint64_t resident_bytes, live_bytes;
	uint32_t first_block, last_block;
};

// Goes through the address space upwards.
struct sweep {
	struct heap *heap;
	const struct memory *memory;
	const struct allocator_pages *allocator;
	const struct area *area, *areas_end; // the first that is not behind
	struct unit unit;
	uint64_t live_end;
	uint64_t
	        *group_bytes; // resident; apart from the groups, which other threads read meanwhile
	gint64 deadline;
	bool is_late;
	uint64_t cached_start, cached_end;
	uint8_t states[CACHED_PAGES];
};

static uint64_t resident_bytes(struct sweep *sweep, uint64_t start, uint64_t end)
{
	uint64_t page_bytes = sweep->memory->page_bytes, bytes = 0;
	int shift = __builtin_ctzll(page_bytes);
	for (uint64_t next; start < end && !sweep->is_late; start = next) {
		if (start < sweep->cached_start || start >= sweep->cached_end) {
			sweep->cached_start = start & -page_bytes;
			sweep->cached_end = sweep->cached_start + CACHED_PAGES * page_bytes;
			sweep->memory->find_pages(sweep->memory, sweep->cached_start, CACHED_PAGES,
			                          sweep->states);
			sweep->is_late = memory_is_late(sweep->memory, sweep->deadline);
		}
		next = MIN((start | (page_bytes - 1)) + 1, end);
		if (sweep->states[(start - sweep->cached_start) >> shift] == PAGE_RESIDENT)
			bytes += next - start;
	}
	return bytes;
}

static void count_in_area(struct sweep *sweep, const struct area *area, uint64_t start,
                          uint64_t end)
{
	static const enum account_part parts[] = {[AREA_FILE] = RESIDENT_FILE,
	                                          [AREA_GLOBALS] = RESIDENT_GLOBAL,
	                                          [AREA_STACK] = RESIDENT_STACK,
	                                          [AREA_MAPPED] = RESIDENT_MAPPED,
	                                          [AREA_ALLOCATOR] = RESIDENT_RELEASABLE,
	                                          [AREA_ARENA_TOP] = RESIDENT_RELEASABLE,
	                                          [AREA_ALLOCATOR_TABLES] = RESIDENT_PINNED,
	                                          [AREA_OTHER] = RESIDENT_OTHER};
	const struct mapping *mapping = area->mapping;
	if (area->use == AREA_AGENT) {
		if (mapping_is_file(mapping) && !mapping->shared)
			sweep->heap->agent_library_bytes += resident_bytes(sweep, start, end);
		return;
	}
	uint64_t bytes = mapping->is_measured && start == mapping->start && end == mapping->end
	                         ? mapping->resident_bytes
	                         : resident_bytes(sweep, start, end);
	struct account *account = &sweep->heap->account;
	bool is_known = account_knows(account, parts[area->use]);
	account->bytes[is_known ? parts[area->use] : RESIDENT_OTHER] += bytes;
	account->top_bytes += is_known && area->use == AREA_ARENA_TOP ? bytes : 0;
	account->table_bytes += is_known && area->use == AREA_ALLOCATOR_TABLES ? bytes : 0;
}

// Counts pages that no block keeps.
static void count_gap(struct sweep *sweep, uint64_t start, uint64_t end)
{
	for (; sweep->area < sweep->areas_end && sweep->area->start < end; sweep->area++) {
		const struct area *area = sweep->area;
		if (area->end > start)
			count_in_area(sweep, area, MAX(area->start, start), MIN(area->end, end));
		if (area->end > end)
			break;
	}
}

static void close_unit(struct sweep *sweep)
{
	struct unit unit = sweep->unit;
	uint64_t free_bytes = unit.resident_bytes - MIN(unit.live_bytes, unit.resident_bytes);
	sweep->heap->account.bytes[RESIDENT_LIVE] += unit.live_bytes;
	sweep->heap->account.bytes[RESIDENT_PINNED] += free_bytes;
	struct pinned_pages pages = {unit.first_block, unit.last_block, (uint32_t)free_bytes};
	if (free_bytes)
		g_array_append_val(sweep->heap->pinned, pages);
}

static void open_unit(struct sweep *sweep, uint64_t start, uint64_t end, uint32_t block)
{
	close_unit(sweep);
	if (sweep->unit.end < start)
		count_gap(sweep, sweep->unit.end, start);
	sweep->unit = (struct unit){start, end, resident_bytes(sweep, start, end), 0, block, block};
}

// The part of a block's footprint that lies in the open unit.
static inline void add_to_unit(struct sweep *sweep, uint32_t block, struct address_range live)
{
	struct unit *unit = &sweep->unit;
	uint64_t start = MAX(live.start, unit->start), end = CLAMP(live.end, start, unit->end);
	uint64_t bytes = unit->resident_bytes == unit->end - unit->start
	                         ? end - start
	                         : resident_bytes(sweep, start, end);
	unit->live_bytes += bytes;
	unit->last_block = block;
	sweep->group_bytes[sweep->heap->groups_of[block]] += bytes;
}

// The allocator's tables are not read. A slab starts at an aligned address, a whole number of
// blocks below; of several such, the nearest is taken. Empty if the block is in no slab.
static struct address_range slab_of(const struct sweep *sweep, uint64_t address,
                                    uint64_t block_bytes)
{
	const struct allocator_pages *allocator = sweep->allocator;
	uint64_t page_bytes = sweep->memory->page_bytes;
	uint64_t bytes = allocator->slab_bytes && block_bytes
	                         ? allocator->slab_bytes(block_bytes, page_bytes)
	                         : 0;
	uint64_t alignment = MAX(allocator->slab_alignment, page_bytes);
	uint64_t nearest = address & -alignment, start = nearest;
	while (address - start < bytes && (address - start) % block_bytes)
		start -= alignment;
	start = address - start < bytes && start >= sweep->unit.end ? start : nearest;
	return (struct address_range){start, start + bytes};
}

static void count_block(struct sweep *sweep, uint32_t block)
{
	uint64_t page_bytes = sweep->memory->page_bytes, address = sweep->heap->starts[block];
	uint64_t footprint = heap_group_of(sweep->heap, block)->footprint;
	struct address_range live = {address, address + footprint};
	uint64_t kept_end = live.end;
	if (sweep->allocator->is_glibc) {
		bool is_mapped =
		        footprint >= page_bytes &&
		        !((address - GLIBC_MAPPED_HEADER_BYTES + footprint) & (page_bytes - 1));
		live.start -= is_mapped ? GLIBC_MAPPED_HEADER_BYTES : GLIBC_HEADER_BYTES;
		live.end = live.start + footprint;
		uint64_t gap = block + 1 < sweep->heap->block_count
		                       ? sweep->heap->starts[block + 1] - (address + footprint)
		                       : UINT64_MAX;
		kept_end = live.end + (is_mapped ? 0 : MIN(gap, GLIBC_FREE_HEADER_BYTES));
	}
	live.start = MAX(live.start, sweep->live_end);
	sweep->live_end = live.end = MAX(live.end, live.start);
	if (live.start < sweep->unit.end)
		add_to_unit(sweep, block, live);
	if (kept_end <= sweep->unit.end)
		return;
	struct address_range slab = slab_of(sweep, address, footprint);
	if (slab.start < slab.end) {
		open_unit(sweep, MAX(slab.start, sweep->unit.end),
		          (MAX(slab.end, live.end) + page_bytes - 1) & -page_bytes, block);
		add_to_unit(sweep, block, live);
	}
	while (kept_end > sweep->unit.end) {
		uint64_t start = MAX(live.start & -page_bytes, sweep->unit.end);
		// The pages that the block fills are one unit.
		uint64_t filled_end = start >= live.start ? live.end & -page_bytes : 0;
		open_unit(sweep, start, MAX(start + page_bytes, filled_end), block);
		add_to_unit(sweep, block, live);
	}
}

void account_take(struct heap *heap, const struct memory *memory, const struct block_index *index,
                  GArray *own_ranges, gint64 deadline)
{
	heap->account = (struct account){.knows_blocks = !heap->lacks_blocks};
	g_autoptr(GArray) areas = areas_find(heap, memory, index, own_ranges);
	const struct area *first = (const void *)areas->data;
	g_autofree uint64_t *group_bytes = g_new0(uint64_t, heap->groups->len + 1);
	struct sweep sweep = {.heap = heap,
	                      .group_bytes = group_bytes,
	                      .memory = memory,
	                      .allocator = allocator_pages_of(heap->allocator),
	                      .area = first,
	                      .areas_end = areas->len ? first + areas->len : first,
	                      .deadline = deadline};
	for (uint32_t block = 0; !heap->lacks_blocks && block < heap->block_count; block++)
		count_block(&sweep, block);
	close_unit(&sweep);
	count_gap(&sweep, sweep.unit.end, HEAP_ADDRESS_LIMIT);
	for (guint i = 0; i < heap->groups->len; i++)
		heap_group(heap, i)->resident_bytes = group_bytes[i];
	if (sweep.is_late)
		heap->account = (struct account){0};
}
