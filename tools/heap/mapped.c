#include "heap/mapped.h"

#include "base/order.h"

#define BATCH_PAGES 4096

struct count {
	const struct memory *memory;
	gint64 deadline;
	bool is_late;
	guint next_mapping;
	// The latest batch, which may serve many small ranges.
	uint64_t batch_start, batch_end;
	uint8_t states[BATCH_PAGES];
};

static uint64_t resident_in(struct count *count, const struct mapping *mapping, uint64_t start,
                            uint64_t end)
{
	uint64_t page_bytes = count->memory->page_bytes, bytes = 0;
	for (uint64_t next; start < end && !count->is_late; start = next) {
		uint64_t page = start & -page_bytes;
		if (page >= count->batch_end) {
			size_t pages = MIN((mapping->end - page) / page_bytes, BATCH_PAGES);
			count->memory->find_pages(count->memory, page, pages, count->states);
			count->batch_start = page;
			count->batch_end = page + pages * page_bytes;
			count->is_late = memory_is_late(count->memory, count->deadline);
		}
		next = MIN(page + page_bytes, end);
		if (count->states[(page - count->batch_start) / page_bytes] == PAGE_RESIDENT)
			bytes += next - start;
	}
	return bytes;
}

// Ranges must come by rising address.
static uint64_t resident_bytes(struct count *count, const struct agent_range *range)
{
	const GArray *mappings = count->memory->mappings;
	uint64_t bytes = 0;
	for (guint i = count->next_mapping; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (mapping->start >= range->end)
			break;
		count->next_mapping = i;
		bool is_whole = mapping->is_measured && range->start <= mapping->start &&
		                mapping->end <= range->end;
		if (is_whole)
			bytes += mapping->resident_bytes;
		else if (!mapping->is_measured || mapping->resident_bytes)
			bytes += resident_in(count, mapping, MAX(range->start, mapping->start),
			                     MIN(range->end, mapping->end));
	}
	return bytes;
}

static void add_range(struct mapped *mapped, const struct agent_range *range, uint64_t resident)
{
	struct mapped_sum *sum = g_hash_table_lookup(mapped->sums, GUINT_TO_POINTER(range->node));
	if (!sum)
		g_hash_table_insert(mapped->sums, GUINT_TO_POINTER(range->node),
		                    sum = g_new0(struct mapped_sum, 1));
	struct mapped_sum *sums[] = {sum, &mapped->total};
	for (size_t i = 0; i < G_N_ELEMENTS(sums); i++) {
		sums[i]->mappings++;
		sums[i]->bytes += range->end - range->start;
		sums[i]->resident_bytes += resident;
	}
}

struct mapped *mapped_read(const struct agent *agent, gint64 deadline)
{
	struct agent_ranges list;
	if (memory_peek(agent->pid, agent->directory.ranges, &list, sizeof(list)) != sizeof(list))
		return NULL;
	g_autoptr(Memory) memory = list.has_programs ? memory_of_process(agent->pid, NULL) : NULL;
	if (!memory)
		return NULL;
	struct mapped *mapped = g_atomic_rc_box_new0(struct mapped);
	mapped->sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) ranges = agent_mapped_ranges(agent, memory);
	struct count count = {.memory = memory, .deadline = deadline};
	for (guint i = 0; i < ranges->len; i++) {
		const struct agent_range *range = &g_array_index(ranges, struct agent_range, i);
		if (range->node != RANGE_OF_ALLOCATOR)
			add_range(mapped, range, resident_bytes(&count, range));
	}
	// The pages of a process that has gone seem to be resident.
	if (count.is_late || !memory_read(memory, agent->directory.ranges, &list, sizeof(list)))
		g_clear_pointer(&mapped, mapped_unref);
	return mapped;
}

static void replace(struct mapped **kept, struct mapped *mapped)
{
	mapped_unref(*kept);
	*kept = g_atomic_rc_box_acquire(mapped);
}

void mapped_keep(struct mapped *kept[2], struct mapped *mapped, bool is_last)
{
	const struct mapped *peak = kept[READING_AT_PEAK];
	if (!peak || (ORDER(mapped->total.resident_bytes, peak->total.resident_bytes)
	                      ?: ORDER(mapped->total.bytes, peak->total.bytes)) > 0)
		replace(&kept[READING_AT_PEAK], mapped);
	if (is_last)
		replace(&kept[READING_AT_EXIT], mapped);
}

static void mapped_clear(void *mapped)
{
	g_hash_table_unref(((struct mapped *)mapped)->sums);
}

void mapped_unref(struct mapped *mapped)
{
	if (mapped)
		g_atomic_rc_box_release_full(mapped, mapped_clear);
}
