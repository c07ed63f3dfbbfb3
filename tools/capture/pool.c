#include "capture/pool.h"

#include "base/identity.h"
#include "base/order.h"
#include "capture/bounds.h"

// Early pooling starts above this many buckets, and spares the largest processes of each program.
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

struct pool {
	struct profile *profile;
	enum pooling pooling;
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

struct pool *pool_new(struct profile *profile, enum pooling pooling)
{
	struct pool pool = {
	        profile, pooling, identity_map_new(), g_ptr_array_new_with_free_func(kind_free),
	        0,       0};
	return g_memdup2(&pool, sizeof(pool));
}

static int compare_buckets(const void *left_data, const void *right_data)
{
	const struct bucket *left = left_data;
	const struct bucket *right = right_data;
	return ORDER(left->stack, right->stack) ?: ORDER(left->min_requested, right->min_requested) ?:
	       ORDER(left->max_requested, right->max_requested) ?: ORDER(left->alignment, right->alignment) ?:
	       ORDER(identity_of(left->typing), identity_of(right->typing)) ?: ORDER(left->header_bytes, right->header_bytes) ?:
	       ORDER(left->resized, right->resized) ?: ORDER(left->taggable, right->taggable);
}

static void coalesce(struct pool *pool, struct kind *kind)
{
	GArray *array = kind->sum->buckets;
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
		bucket_add_counts(&buckets[kept - 1], &bucket);
		bucket_clear(&bucket);
	}
	pool->buckets -= array->len - kept;
	kind->coalesced_buckets = g_array_set_size(array, kept)->len;
}

static void add_to_sum(struct pool *pool, struct kind *kind, struct process *process)
{
	g_autoptr(GArray) members = process_members(process);
	struct process *sum = kind->sum;
	if (!sum) {
		kind->sum = process;
		process->pid = process->parent_pid = 0;
		process->command = process->program;
		g_array_set_size(process->timeline, 0);
		g_array_set_size(process->pooled, 0);
		g_array_append_vals(process->pooled, members->data, members->len);
		return;
	}
	sum->flags &= process->flags;
	sum->max_rss_bytes += process->max_rss_bytes;
	sum->peak_error_bytes += process->peak_error_bytes;
	g_array_append_vals(sum->pooled, members->data, members->len);
	g_array_append_vals(sum->zone_objects, process->zone_objects->data,
	                    process->zone_objects->len);
	g_array_append_vals(sum->buckets, process->buckets->data, process->buckets->len);
	g_array_set_clear_func(process->buckets, NULL); // the sum owns them now
	g_ptr_array_remove(pool->profile->processes, process);
	if (sum->buckets->len >= 2 * kind->coalesced_buckets)
		coalesce(pool, kind);
}

static struct kind *kind_of(struct pool *pool, const struct process *process)
{
	uintptr_t *slot = IDENTITY_SLOT(
	        pool->kind_of, identity_of(process->program), identity_of(process->allocator),
	        identity_of(process->allocator_version), process->machine, process->sample_bytes);
	if (!*slot) {
		struct kind *kind = g_new0(struct kind, 1);
		kind->apart = g_array_new(false, false, sizeof(struct candidate));
		g_ptr_array_add(pool->kinds, kind);
		*slot = (uintptr_t)kind;
	}
	return (struct kind *)*slot;
}

static bool must_pool(const struct pool *pool, const struct kind *kind)
{
	bool early = pool->pooling == POOL_EARLY && pool->buckets > EARLY_BUCKETS;
	return kind->apart->len > (early && pool->buckets <= LATE_BUCKETS ? EARLY_KEPT_APART : 1) &&
	       (early || pool->buckets > LATE_BUCKETS);
}

static void take_in(struct pool *pool, struct process *process)
{
	struct kind *kind = kind_of(pool, process);
	pool->buckets += process->buckets->len;
	if (process->pooled->len) {
		add_to_sum(pool, kind, process);
		return;
	}
	struct candidate candidate = {process, process_peak_footprint(process)};
	guint rank = kind->apart->len;
	while (rank && g_array_index(kind->apart, struct candidate, rank - 1).peak_bytes <
	                       candidate.peak_bytes)
		rank--;
	g_array_insert_val(kind->apart, rank, candidate);
	while (must_pool(pool, kind)) {
		guint last = kind->apart->len - 1;
		add_to_sum(pool, kind, g_array_index(kind->apart, struct candidate, last).process);
		g_array_set_size(kind->apart, last);
	}
}

size_t pool_update(struct pool *pool)
{
	GPtrArray *processes = pool->profile->processes;
	g_autoptr(GPtrArray) added = g_ptr_array_new();
	for (guint i = pool->known_processes; i < processes->len; i++)
		g_ptr_array_add(added, processes->pdata[i]);
	for (guint i = 0; i < added->len; i++)
		take_in(pool, added->pdata[i]);
	pool->known_processes = processes->len;
	return pool->buckets;
}

void pool_finish(struct pool *pool)
{
	for (guint i = 0; i < pool->kinds->len; i++) {
		struct kind *kind = pool->kinds->pdata[i];
		if (kind->sum)
			coalesce(pool, kind);
	}
	g_hash_table_unref(pool->kind_of);
	g_ptr_array_unref(pool->kinds);
	g_free(pool);
}
