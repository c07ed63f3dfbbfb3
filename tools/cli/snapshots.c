#include "cli/snapshots.h"

#include "base/identity.h"
#include "base/word_map.h"
#include "cli/load.h"

#include <sys/mman.h>

#define REST_PER_RESOLVE 15

void snapshots_clear(struct snapshots *snapshots)
{
	if (snapshots->resolved)
		fclose(g_steal_pointer(&snapshots->resolved));
}

// Keeps a profile from load_profile(), which took from that time until now.
static void remember(struct snapshots *snapshots, const struct profile *profile, gint64 start)
{
	gint64 now = g_get_monotonic_time();
	snapshots_clear(snapshots);
	snapshots->outgrown = false;
	snapshots->resolve_due = now + (now - start) * REST_PER_RESOLVE;
	FILE *file = snapshots->resolved = fdopen(memfd_create("snapshot", MFD_CLOEXEC), "w+");
	if (file && (!capture_write(profile, file, NULL) || fflush(file) != 0))
		snapshots_clear(snapshots);
}

// For each location, the first one at its address. All of a file's locations get its first module.
static uint32_t *first_locations_of(struct profile *profile)
{
	g_autoptr(GHashTable) modules = identity_map_new();
	g_autoptr(GHashTable) addresses = identity_map_new();
	uint32_t *firsts = g_new(uint32_t, profile->locations->len);
	for (uint32_t i = 0; i < profile->locations->len; i++) {
		struct location *location = &g_array_index(profile->locations, struct location, i);
		if (location->module) {
			uintptr_t *module =
			        IDENTITY_SLOT(modules, identity_of(location->module->path),
			                      identity_of(location->module->build_id));
			*module = *module ?: (uintptr_t)location->module;
			location->module = (struct module *)*module;
		}
		uintptr_t *first =
		        IDENTITY_SLOT(addresses, identity_of(location->module), location->address);
		*first = *first ?: i + 1;
		firsts[i] = *first - 1;
		*location = g_array_index(profile->locations, struct location, firsts[i]);
	}
	return firsts;
}

// Leaves one stack for each chain of addresses, made of the locations that have names.
static void join_stacks(struct profile *profile)
{
	g_autofree uint32_t *locations = first_locations_of(profile);
	g_auto(WordMap) edges = {0};
	g_autofree uint32_t *places = g_new(uint32_t, profile->stacks->len);
	struct stack *stacks = (struct stack *)profile->stacks->data;
	uint32_t count = STACK_ROOTS;
	places[STACK_WHOLE] = STACK_WHOLE;
	places[STACK_CUT] = STACK_CUT;
	for (uint32_t i = STACK_ROOTS; i < profile->stacks->len; i++) {
		struct stack stack = {places[stacks[i].caller], locations[stacks[i].location]};
		places[i] = word_map_intern_pair(&edges, stack.caller, stack.location, count);
		if (places[i] == count)
			stacks[count++] = stack;
	}
	g_array_set_size(profile->stacks, count);
	for (guint i = 0; i < profile->processes->len; i++) {
		const GArray *buckets = ((struct process *)profile->processes->pdata[i])->buckets;
		for (guint j = 0; j < buckets->len; j++) {
			struct bucket *bucket = &g_array_index(buckets, struct bucket, j);
			bucket->stack = places[bucket->stack];
		}
	}
}

static uintptr_t *slot_of(GHashTable *map, const struct bucket *bucket)
{
	return IDENTITY_SLOT(map, bucket->stack, bucket->min_requested, bucket->max_requested);
}

// The agent itself tells the class of an object.
static bool holds_objects(const struct bucket *bucket)
{
	return bucket->typing && bucket->typing->type &&
	       bucket->typing->type->kind == TYPE_OBJC_CLASS;
}

// False if a bucket is new.
static bool copy_typings(const struct process *earlier, struct process *later)
{
	g_autoptr(GHashTable) known = identity_map_new();
	for (guint i = 0; i < earlier->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(earlier->buckets, struct bucket, i);
		if (!holds_objects(bucket))
			*slot_of(known, bucket) = (uintptr_t)bucket;
	}
	bool all = true;
	for (guint i = 0; i < later->buckets->len; i++) {
		struct bucket *bucket = &g_array_index(later->buckets, struct bucket, i);
		if (holds_objects(bucket))
			continue;
		const struct bucket *same = (const struct bucket *)*slot_of(known, bucket);
		bucket->typing = same ? same->typing : NULL;
		all &= same != NULL;
	}
	return all;
}

// Gathered into one profile, the two can share frames and types. NULL unless both are of one image.
static struct profile *read_beside_resolved(struct snapshots *snapshots, const char *path)
{
	struct capture_merger *merger = capture_merger_new(SUM_AT_LIMIT);
	rewind(snapshots->resolved);
	bool read = capture_merger_read(merger, fileno(snapshots->resolved), NULL) &&
	            capture_merger_add(merger, path, NULL);
	g_autoptr(Profile) profile = capture_merger_finish(merger);
	struct process **both = (struct process **)profile->processes->pdata;
	if (!read || profile->processes->len != 2 ||
	    both[0]->start_unix_ns != both[1]->start_unix_ns)
		return NULL;
	join_stacks(profile);
	snapshots->outgrown = !copy_typings(both[0], both[1]);
	g_ptr_array_remove_index(profile->processes, 0);
	struct locate_options symbols = snapshots->options->symbols;
	symbols.names_only = true;
	debuginfo_resolve(profile, &symbols);
	return g_steal_pointer(&profile);
}

struct profile *snapshots_read(struct snapshots *snapshots, const char *path, GError **error)
{
	gint64 start = g_get_monotonic_time();
	bool resolve =
	        !snapshots->resolved || (snapshots->outgrown && start >= snapshots->resolve_due);
	struct profile *profile = resolve ? NULL : read_beside_resolved(snapshots, path);
	if (!profile && (profile = load_profile(snapshots->options, path, error)))
		remember(snapshots, profile, start);
	return profile;
}
