#include "capture/process_summer.h"

#include "base/identity.h"
#include "base/order.h"
#include "capture/bounds.h"
#include "model/borrowing.h"

// Early summing starts above this many buckets, and spares the largest processes of each program.
#define EARLY_BUCKETS 100000
#define EARLY_KEPT_APART 16
#define LATE_BUCKETS (LIMIT_BUCKETS / 2)

struct candidate {
	struct process *process;
	uint64_t peak_bytes;
};

// Processes that may be added up.
struct kind {
	GArray *apart; // struct candidate, by falling peak
	struct process *sum;
	guint coalesced_buckets; // how many the sum had when they were last made distinct
};

struct process_summer {
	struct profile *profile;
	enum summing summing;
	GHashTable *kind_of;
	GPtrArray *kinds;
	guint known_processes;
	size_t buckets;
};

static void kind_free(void *data)
{
	g_array_unref(((struct kind *)data)->apart);
	g_free(data);
}

struct process_summer *process_summer_new(struct profile *profile, enum summing summing)
{
	struct process_summer summer = {
	        profile, summing, identity_map_new(), g_ptr_array_new_with_free_func(kind_free),
	        0,       0};
	return g_memdup2(&summer, sizeof(summer));
}

static int compare_buckets(const void *left_data, const void *right_data)
{
	const struct bucket *left = left_data;
	const struct bucket *right = right_data;
	return ORDER(left->stack, right->stack) ?: ORDER(left->min_requested, right->min_requested) ?:
	       ORDER(left->max_requested, right->max_requested) ?: ORDER(left->alignment, right->alignment) ?:
	       ORDER(identity_of(left->typing), identity_of(right->typing)) ?: ORDER(left->header_bytes, right->header_bytes) ?:
	       ORDER(left->resized, right->resized) ?: ORDER(left->taggable, right->taggable) ?: ORDER(left->read_views, right->read_views);
}

// Returns how many are left.
static guint add_up_like_buckets(GArray *array)
{
	g_array_sort(array, compare_buckets);
	struct bucket *buckets = (void *)array->data;
	guint kept = 0;
	for (guint i = 0; i < array->len; i++) {
		struct bucket bucket = buckets[i];
		buckets[i].irregular = NULL;
		if (!kept || compare_buckets(&buckets[kept - 1], &bucket) != 0) {
			buckets[kept++] = bucket;
			continue;
		}
		buckets[kept - 1].asked |= bucket.asked;
		buckets[kept - 1].unsized |= bucket.unsized;
		bucket_add_counts(&buckets[kept - 1], &bucket);
		bucket_clear(&bucket);
	}
	return g_array_set_size(array, kept)->len;
}

static void coalesce(struct process_summer *summer, struct kind *kind)
{
	guint count = kind->sum->buckets->len;
	kind->coalesced_buckets = add_up_like_buckets(kind->sum->buckets);
	summer->buckets -= count - kind->coalesced_buckets;
	add_up_like_buckets(kind->sum->mappings);
}

static void add_to_sum(struct process_summer *summer, struct kind *kind, struct process *process)
{
	g_autoptr(GArray) members = process_members(process);
	struct process *sum = kind->sum;
	if (!sum) {
		kind->sum = process;
		process_forget_readings(process);
		process->pid = process->parent_pid = 0;
		process->command = process->program;
		g_array_set_size(process->timeline, 0);
		g_array_set_size(process->timeline_parts, 0);
		g_array_set_size(process->summed, 0);
		g_array_append_vals(process->summed, members->data, members->len);
		return;
	}
	sum->flags &= process->flags;
	sum->end_known &= process->end_known;
	if (!signal_is_crash(sum->signal) && process->signal)
		sum->signal = process->signal;
	sum->private_bytes += process->private_bytes;
	sum->max_rss_bytes += process->max_rss_bytes;
	sum->peak_error_bytes += process->peak_error_bytes;
	g_array_append_vals(sum->summed, members->data, members->len);
	g_array_append_vals(sum->zone_objects, process->zone_objects->data,
	                    process->zone_objects->len);
	g_array_append_vals(sum->buckets, process->buckets->data, process->buckets->len);
	g_array_append_vals(sum->mappings, process->mappings->data, process->mappings->len);
	// The sum owns them now.
	g_array_set_clear_func(process->buckets, NULL);
	g_array_set_clear_func(process->mappings, NULL);
	g_ptr_array_remove(summer->profile->processes, process);
	if (sum->buckets->len >= 2 * kind->coalesced_buckets)
		coalesce(summer, kind);
}

static struct kind *kind_of(struct process_summer *summer, const struct process *process)
{
	uintptr_t *slot = IDENTITY_SLOT(
	        summer->kind_of, identity_of(process->program), identity_of(process->allocator),
	        identity_of(process->allocator_version), process->machine, process->sample_bytes);
	if (!*slot) {
		struct kind *kind = g_new0(struct kind, 1);
		kind->apart = g_array_new(false, false, sizeof(struct candidate));
		g_ptr_array_add(summer->kinds, kind);
		*slot = (uintptr_t)kind;
	}
	return (struct kind *)*slot;
}

static bool must_sum(const struct process_summer *summer, const struct kind *kind)
{
	bool early = summer->summing == SUM_EARLY && summer->buckets > EARLY_BUCKETS;
	return kind->apart->len >
	               (early && summer->buckets <= LATE_BUCKETS ? EARLY_KEPT_APART : 1) &&
	       (early || summer->buckets > LATE_BUCKETS);
}

static void take_in(struct process_summer *summer, struct process *process)
{
	struct kind *kind = kind_of(summer, process);
	summer->buckets += process->buckets->len;
	// What a process borrows costs nothing for as long as it stays apart.
	if (process->lends || (process->lender && summer->buckets <= LATE_BUCKETS))
		return;
	summer->buckets -= process->buckets->len;
	process_stop_borrowing(process);
	summer->buckets += process->buckets->len;
	if (process->summed->len) {
		add_to_sum(summer, kind, process);
		return;
	}
	struct candidate candidate = {process, process_peak_footprint(process)};
	guint rank = kind->apart->len;
	while (rank && g_array_index(kind->apart, struct candidate, rank - 1).peak_bytes <
	                       candidate.peak_bytes)
		rank--;
	g_array_insert_val(kind->apart, rank, candidate);
	while (must_sum(summer, kind)) {
		guint last = kind->apart->len - 1;
		add_to_sum(summer, kind,
		           g_array_index(kind->apart, struct candidate, last).process);
		g_array_set_size(kind->apart, last);
	}
}

size_t process_summer_update(struct process_summer *summer)
{
	GPtrArray *processes = summer->profile->processes;
	g_autoptr(GPtrArray) added = g_ptr_array_new();
	for (guint i = summer->known_processes; i < processes->len; i++)
		g_ptr_array_add(added, processes->pdata[i]);
	for (guint i = 0; i < added->len; i++)
		take_in(summer, added->pdata[i]);
	summer->known_processes = processes->len;
	return summer->buckets;
}

void process_summer_finish(struct process_summer *summer)
{
	for (guint i = 0; i < summer->kinds->len; i++) {
		struct kind *kind = summer->kinds->pdata[i];
		if (kind->sum)
			coalesce(summer, kind);
	}
	g_hash_table_unref(summer->kind_of);
	g_ptr_array_unref(summer->kinds);
	g_free(summer);
}
