#include "agent/ledger/mapping_sites.h"

#include "agent/ledger/ranges.h"
#include "agent/system/capture.h"
#include "agent/system/id_index.h"
#include "agent/system/lock.h"

struct mapped_totals mapped_totals;

static struct id_index sites;
static struct appender appender = {.kind = RAW_CHUNK_MAPPING_SITES};
static uint64_t epoch; // changes at each new peak

static uint64_t hash_of_site(uint32_t id)
{
	return hash_word(((const struct raw_mapping_site *)capture_record(id))->node);
}

static bool has_node(uint32_t id, const void *node)
{
	return ((const struct raw_mapping_site *)capture_record(id))->node ==
	       *(const uint32_t *)node;
}

// NULL once recording has stopped.
static struct raw_mapping_site *site_of(uint32_t node)
{
	if (!capture.recording || (!sites.slots && !id_index_grow(&sites, hash_of_site)))
		return NULL;
	uint32_t *slot = id_index_find(&sites, hash_word(node), has_node, &node);
	if (*slot)
		return capture_record(id_index_id(slot));
	struct raw_mapping_site site = {.node = node, .epoch = epoch, .min_bytes = UINT64_MAX};
	if (!capture_has_room(&appender, sizeof site) && !capture_add_chunk(&appender))
		return NULL;
	uint32_t id = capture_append(&appender, &site, sizeof site);
	id_index_add(&sites, slot, hash_word(node), id, hash_of_site);
	return capture_record(id);
}

static void begin_epoch(struct raw_mapping_site *site)
{
	site->at_peak = site->live;
	signal_fence();
	site->epoch = epoch;
	signal_fence();
}

static struct raw_mapping_site *count_live(uint32_t node, int64_t mappings, int64_t bytes)
{
	struct raw_mapping_site *site = node == RANGE_OF_ALLOCATOR ? NULL : site_of(node);
	if (!site)
		return NULL;
	if (site->epoch != epoch)
		begin_epoch(site);
	if (bytes > 0 && (uint64_t)bytes < site->min_bytes)
		site->min_bytes = bytes;
	if (bytes > 0 && (uint64_t)bytes > site->max_bytes)
		site->max_bytes = bytes;
	site->live.mappings += mappings;
	site->live.bytes += bytes;
	mapped_totals.bytes += bytes;
	if (mapped_totals.bytes > mapped_totals.peak_bytes) {
		mapped_totals.peak_bytes = mapped_totals.bytes;
		epoch++;
		begin_epoch(site);
	}
	return site;
}

// A forked child has no counts until it inherits them.
static struct raw_mapping_site *count(uint32_t node, int64_t mappings, int64_t bytes)
{
	return fork_wiped->generation ? count_live(node, mappings, bytes) : NULL;
}

static void cut_range(struct agent_range *range, uint64_t start, uint64_t end)
{
	struct agent_range tail = *range;
	bool keeps_head = range->start<start, keeps_tail = range->end> end;
	count(range->node, keeps_head + keeps_tail - 1,
	      (int64_t)((keeps_head ? start : range->start) - (keeps_tail ? end : range->end)));
	tail.start = end;
	if (keeps_head)
		range->end = start;
	else if (keeps_tail)
		range->start = end;
	else
		ranges_remove(range);
	if (keeps_head && keeps_tail)
		ranges_add(tail);
}

// Spares what other threads have mapped there since that serial.
static void cut(uint64_t start, uint64_t end, uint32_t first_later_serial)
{
	for (struct agent_range *range;
	     start < end && (range = ranges_first_after(start)) && range->start < end;) {
		uint64_t next = range->end;
		if (range->serial - first_later_serial >= mapped_totals.serial - first_later_serial)
			cut_range(range, start, end);
		start = next;
	}
}

static void add(const struct mapping_change *change)
{
	uint64_t bytes = change->end - change->start;
	cut(change->start, change->end, mapped_totals.serial);
	struct agent_range *before = change->joins ? ranges_first_after(change->start - 1) : NULL;
	bool joins = before && before->end == change->start && before->node == change->node;
	if (joins) {
		before->end = change->end;
		before->serial = mapped_totals.serial;
	} else if (!ranges_add((struct agent_range){.start = change->start,
	                                            .end = change->end,
	                                            .node = change->node,
	                                            .serial = mapped_totals.serial})) {
		return;
	}
	add_relaxed(&mapped_totals.serial, 1);
	struct raw_mapping_site *site = count(change->node, !joins, (int64_t)bytes);
	if (site) {
		site->made.mappings++;
		site->made.bytes += bytes;
	}
}

void mapping_sites_record(const struct mapping_change *change)
{
	// An allocator maps under its own locks, for which a fork may be waiting.
	struct locked_section section = lock_enter_during_fork();
	if (!section.is_nested) {
		ranges_begin_change();
		cut(change->unmapped_start, change->unmapped_end, change->first_later_serial);
		if (change->start < change->end)
			add(change);
		ranges_end_change();
	}
	lock_leave(&section);
}

void mapping_sites_inherit(void)
{
	sites = (struct id_index){0};
	mapped_totals.bytes = mapped_totals.peak_bytes = 0;
	const struct agent_range *items = (const void *)ranges.items;
	for (uint64_t index = 0; index < ranges.count; index++)
		if (items[index].end)
			count_live(items[index].node, 1,
			           (int64_t)(items[index].end - items[index].start));
}
