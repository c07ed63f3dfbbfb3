#include "contents/contents.h"

#include "analysis/sites.h"
#include "base/progress.h"
#include "contents/join.h"
#include "heap/duplicates.h"

#define TEXT_TENTHS 9

static const struct query usual_query;

// For the groups of which a block was read, or else for the others.
static void make_entries(struct join *join, enum view view,
                         const struct word_map *buckets_of_sources, bool of_read)
{
	const struct heap *heap = join->heap;
	GArray *buckets = join->process->buckets;
	g_autofree uint64_t *texts = g_new0(uint64_t, heap->groups->len + 1);
	for (guint i = 0; i < heap->groups->len; i++) {
		const struct group *group = heap_group(heap, i);
		if (!of_read && group->use.blocks)
			continue;
		uint64_t number = (of_read ? group->use.blocks : group->blocks)
		                          ? word_map_get(buckets_of_sources, group->source)
		                          : 0;
		struct bucket *bucket = number && number <= buckets->len
		                                ? &g_array_index(buckets, struct bucket, number - 1)
		                                : NULL;
		if (bucket && !bucket->contents[view]) {
			g_ptr_array_add(join->buckets, bucket);
			bucket->contents[view] =
			        g_array_set_size(join->reading->contents, join->buckets->len)->len;
		}
		uint32_t entry = join->entry_of_group[i] =
		        bucket ? bucket->contents[view] - 1 : NO_BUCKET;
		if (!bucket || !of_read)
			continue;
		struct bucket_contents *contents = join_contents(join, entry);
		contents->blocks += group->use.blocks;
		contents->absent_bytes += group->use.absent_bytes;
		texts[entry] += group->use.text_blocks;
		contents->is_text = 10 * texts[entry] >= TEXT_TENTHS * contents->blocks;
	}
}

// Whether the texts are most of what the blocks' lengths say is in use. An array of numbers may
// well begin with a letter and a NUL.
static bool is_text_in_use(const struct join *join, const struct group *group,
                           const struct bucket_contents *contents)
{
	double used = (double)contents->blocks * (double)group->size;
	for (uint32_t i = 0; i < contents->fills.count; i++) {
		struct fill fill =
		        g_array_index(join->reading->fills, struct fill, contents->fills.first + i);
		used -= (double)fill.blocks *
		        (double)(group->size - MIN(fill.kept_bytes, group->size));
	}
	double text = (double)group->use.text_bytes / (double)MAX(group->use.text_blocks, 1);
	return 2 * (text + WORD_BYTES) >= used / (double)MAX(contents->blocks, 1);
}

// Whether the blocks end in a text and its NUL, as several strings do that are packed in one.
static bool ends_in_text(const struct group *group)
{
	if (!group->use.words || group->period != group->size || group->size < 2)
		return false;
	const struct word_use *last = &group->use.words[(group->size - 1) / WORD_BYTES];
	const struct word_use *before = &group->use.words[(group->size - 2) / WORD_BYTES];
	return !(last->any_bits >> (group->size - 1) % WORD_BYTES * 8) &&
	       (uint8_t)(before->any_bits >> (group->size - 2) % WORD_BYTES * 8) &&
	       10 * (uint64_t)before->nonzero >= TEXT_TENTHS * group->use.blocks;
}

// What follows a NUL is stale only in a block that is known to hold one string.
static bool holds_one_string(const struct join *join, const struct group *group,
                             const struct bucket *bucket, const struct bucket_contents *contents)
{
	const struct typing *typing = bucket->typing;
	if (group->doubt_bytes &&
	    10 * group->use.full_text_blocks >= TEXT_TENTHS * group->use.blocks)
		return contents->is_text;
	if (!contents->is_text || contents->spare == SPARE_CAPACITY)
		return contents->is_text && is_text_in_use(join, group, contents);
	const struct type *element = typing && typing->shape == SHAPE_ARRAY ? typing->type : NULL;
	// Bytes that are no chars may well be a file that begins with a name.
	return element && element->size == 1 && !ends_in_text(group) &&
	       (g_str_equal(element->name, "char") || is_text_in_use(join, group, contents));
}

// Returns the flags that make a block of each entry a duplicate.
static uint8_t *count_duplicates(struct join *join)
{
	uint8_t *flags = g_new0(uint8_t, join->buckets->len + 1);
	for (guint i = 0; i < join->heap->groups->len; i++) {
		const struct group *group = heap_group(join->heap, i);
		uint32_t entry = join->entry_of_group[i];
		if (entry == NO_BUCKET || join->is_pool[entry])
			continue;
		struct bucket_contents *contents = join_contents(join, entry);
		bool as_text = holds_one_string(join, group, join_bucket(join, i), contents);
		flags[entry] = as_text ? BLOCK_DUPLICATE | BLOCK_TEXT_DUPLICATE : BLOCK_DUPLICATE;
		contents->duplicates += as_text ? group->text_duplicates : group->duplicates;
		if (contents->is_text && contents->duplicates && group->use.example &&
		    !contents->example)
			contents->example = profile_intern(join->profile, group->use.example->text);
	}
	return flags;
}

static void *find_duplicates(void *heap)
{
	duplicates_find(heap);
	return NULL;
}

static void join_reading(struct resolver *resolver, struct profile *profile, struct sites *sites,
                         struct process *process, enum view view, struct heap *heap,
                         const struct word_map *buckets_of_sources)
{
	struct reading *reading = process->readings[view] = reading_new();
	reading->footprint_bytes = heap->footprint;
	reading->read_bytes = heap->read_footprint;
	reading->moved = heap->moved;
	reading->lacks_registers = heap->lacks_registers;
	g_autofree uint32_t *entries = g_new(uint32_t, heap->groups->len + 1);
	g_autoptr(GPtrArray) buckets = g_ptr_array_new();
	struct join join = {
	        profile, process, heap,    globals_new(resolver, profile, heap->mappings),
	        sites,   reading, entries, buckets,
	        NULL};
	GThread *finder = g_thread_new("duplicates", find_duplicates, heap);
	make_entries(&join, view, buckets_of_sources, true);
	if (!(process->flags & RAW_WALKED))
		pointer_types_spread(&join);
	g_autofree bool *is_pool = pools_find(&join);
	join.is_pool = is_pool;
	spare_find(&join);
	word_types_find(&join);
	member_uses_find(&join);
	node_counts_find(&join);
	g_autofree uint32_t *owners = heap->is_whole ? owners_find(&join) : NULL;
	g_thread_join(finder);
	g_autofree uint8_t *duplicate_flags = count_duplicates(&join);
	if (owners)
		holdings_count(&join, owners, duplicate_flags);
	// The account has all blocks, also those that there was no time to read.
	if (heap->account.knows_blocks)
		make_entries(&join, view, buckets_of_sources, false);
	residence_find(&join);
	globals_free(join.globals);
}

void contents_join(struct resolver *resolver, struct profile *profile, struct process *process,
                   enum view view, struct heap *heap, const struct word_map *buckets_of_sources)
{
	struct sites *sites = sites_new(profile, &usual_query);
	join_reading(resolver, profile, sites, process, view, heap, buckets_of_sources);
	sites_release(sites);
}

static void join_mappings(struct process *process, enum view view, const struct mapped *mapped)
{
	for (guint i = 0; process->mapping_nodes && i < process->mapping_nodes->len; i++) {
		struct bucket *bucket = &g_array_index(process->mappings, struct bucket, i);
		const struct mapped_sum *sum =
		        g_hash_table_lookup(mapped->sums,
		                            GUINT_TO_POINTER(g_array_index(process->mapping_nodes,
		                                                           uint32_t, i)))
		                ?: &(struct mapped_sum){0};
		struct amount amounts[VIEW_COUNT];
		for (enum view other = 0; other < VIEW_COUNT; other++)
			amounts[other] = bucket_amount(bucket, other);
		amounts[view] = mapping_amount(sum->mappings, sum->bytes, sum->resident_bytes);
		bucket_set_amounts(bucket, amounts);
		bucket->read_views |= 1 << view;
	}
}

// The agent's estimate of its own share has only its tables and its capture.
static void leave_out_agent_libraries(struct process *process, const struct heap *heap)
{
	uint64_t least = heap ? account_rss_bytes(&heap->account) : 0;
	if (least && process->max_rss_bytes > least)
		process->max_rss_bytes -=
		        MIN(heap->agent_library_bytes, process->max_rss_bytes - least);
}

static void join_process(struct resolver *resolver, struct profile *profile, struct sites *sites,
                         struct process *process, struct process_heaps *heaps)
{
	const enum view views[] = {[READING_AT_PEAK] = VIEW_PEAK, [READING_AT_EXIT] = VIEW_EXIT};
	process->highest_account = heaps->highest;
	leave_out_agent_libraries(process,
	                          heaps->heaps[READING_AT_PEAK] ?: heaps->heaps[READING_AT_EXIT]);
	process->unread_reason = profile_intern(profile, heaps->refusal);
	for (size_t moment = 0; moment < G_N_ELEMENTS(views); moment++) {
		// The last reading stands in for a peak that has none.
		const struct mapped *mapped =
		        heaps->mapped[moment] ?: heaps->mapped[READING_AT_EXIT];
		if (mapped)
			join_mappings(process, views[moment], mapped);
		if (heaps->heaps[moment])
			join_reading(resolver, profile, sites, process, views[moment],
			             heaps->heaps[moment], &process->buckets_of_ids);
		g_clear_pointer(&heaps->heaps[moment], heap_free);
	}
}

void contents_join_all(struct resolver *resolver, struct profile *profile, GPtrArray *all_heaps)
{
	if (!all_heaps->len)
		return;
	// Finding the wrappers goes over the whole profile, so it is done once for all processes.
	struct sites *sites = sites_new(profile, &usual_query);
	for (guint i = 0; i < all_heaps->len; i++) {
		struct process_heaps *heaps = all_heaps->pdata[i];
		progress_step("looking inside the blocks", i, all_heaps->len);
		for (guint k = 0; k < profile->processes->len; k++) {
			struct process *process = profile->processes->pdata[k];
			if (process->start_unix_ns == heaps->identity.start_unix_ns &&
			    process->pid == heaps->identity.pid)
				join_process(resolver, profile, sites, process, heaps);
		}
	}
	sites_release(sites);
}
