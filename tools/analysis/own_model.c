#include "analysis/own_model.h"

#include "base/order.h"

#include <math.h>
#include <stdlib.h>

struct own_models {
	struct allocator_model measured; // first: its cost function finds the rest through it
	uint64_t wrong_from[ALLOCATOR_VERSION_COUNT]; // the smallest request that each gets wrong
	bool has_slack;
	size_t class_count;
	uint64_t classes[]; // rising
};

// The footprint of each block; 0 if that says nothing about what malloc does with the request.
static uint64_t measured_footprint(const struct bucket *bucket)
{
	if (bucket->resized || bucket->alignment || bucket->min_requested != bucket->max_requested)
		return 0;
	if (!bucket->irregular)
		return bucket->min_requested + bucket->slack_bytes + bucket->overhead_bytes;
	for (int view = 0; view < VIEW_COUNT; view++) {
		struct amount amount = bucket->irregular[view];
		if (!amount.requested_bytes)
			continue;
		// Sampling scales bytes more exactly than blocks.
		double each = (double)(amount.usable_bytes + amount.overhead_bytes) /
		              (double)amount.requested_bytes * (double)bucket->min_requested;
		uint64_t footprint = (uint64_t)MIN(round(each), 0x1p60);
		return footprint % 8 ? 0 : footprint;
	}
	return 0;
}

static bool is_glibc(const struct allocator_model *model)
{
	return g_str_equal(model->name, "glibc");
}

static bool agrees(const struct allocator_model *model, const struct bucket *bucket)
{
	return measured_footprint(bucket) ==
	       block_cost_footprint(allocator_model_cost(model, bucket->min_requested, 0));
}

// The allocator may have smaller classes that no block showed, so a saving is never overstated.
static struct block_cost measured_cost(const struct allocator_model *model, uint64_t requested,
                                       uint64_t alignment)
{
	(void)alignment;
	const struct own_models *own = (const struct own_models *)model;
	size_t low = 0;
	for (size_t high = own->class_count; low < high;) {
		size_t middle = (low + high) / 2;
		if (own->classes[middle] < requested)
			low = middle + 1;
		else
			high = middle;
	}
	return (struct block_cost){low < own->class_count ? own->classes[low] : requested, 0};
}

static int compare_classes(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void judge_versions(struct own_models *own, const struct process *process,
                           const struct bucket *bucket)
{
	const struct allocator_model *versions = allocator_versions(process->page_bytes);
	for (size_t i = 0; i < ALLOCATOR_VERSION_COUNT; i++)
		if (bucket->min_requested < own->wrong_from[i] && !agrees(&versions[i], bucket))
			own->wrong_from[i] = bucket->min_requested;
}

static struct own_models *own_models_new(const struct process *process)
{
	const struct allocator_model *versions = allocator_versions(process->page_bytes);
	struct own_models *own = g_malloc0(sizeof(*own) + process->buckets->len * sizeof(uint64_t));
	own->measured = (struct allocator_model){"measured", "the measured classes", false,
	                                         measured_cost, .page_bytes = versions->page_bytes};
	for (size_t i = 0; i < ALLOCATOR_VERSION_COUNT; i++)
		own->wrong_from[i] =
		        g_strcmp0(versions[i].name, process->allocator) ? 0 : UINT64_MAX;
	for (guint i = 0; i < process->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(process->buckets, struct bucket, i);
		uint64_t footprint = measured_footprint(bucket);
		if (!footprint || bucket->overhead_bytes)
			continue;
		own->has_slack |= footprint != bucket->min_requested;
		own->classes[own->class_count++] = footprint;
		judge_versions(own, process, bucket);
	}
	qsort(own->classes, own->class_count, sizeof(uint64_t), compare_classes);
	return own;
}

// An allocator with headers is known by its name. What glibc gives also depends on what came
// before, so one block of it says nothing against another.
static const struct allocator_model *model_with_headers(const struct process *process,
                                                        const struct bucket *bucket)
{
	const struct allocator_model *first =
	        allocator_version_find(process->allocator, process->page_bytes);
	bool on_heap = first && is_glibc(first) && bucket->min_requested >= first->large_bytes &&
	               bucket->overhead_bytes == sizeof(uint64_t);
	return on_heap ? first + 1 : first;
}

const struct allocator_model *own_model_of(const struct process *process,
                                           const struct bucket *bucket)
{
	if (bucket->overhead_bytes)
		return model_with_headers(process, bucket);
	if (!process->own_models)
		((struct process *)process)->own_models = own_models_new(process);
	const struct own_models *own = process->own_models;
	const struct allocator_model *versions = allocator_versions(process->page_bytes);
	for (size_t i = 0; i < ALLOCATOR_VERSION_COUNT; i++)
		if (bucket->max_requested < own->wrong_from[i] && !is_glibc(&versions[i]) &&
		    (!measured_footprint(bucket) || agrees(&versions[i], bucket)))
			return &versions[i];
	return own->has_slack ? &own->measured : NULL;
}
