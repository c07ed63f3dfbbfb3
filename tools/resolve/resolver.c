#include "resolve/resolver.h"

#include "binary/binary.h"
#include "infer/infer.h"

#define MAX_THREADS 4

static void open_in_thread(void *binary, void *options)
{
	binary_open(binary, options);
}

// A build may make a program long after its own start, and then run it.
static uint64_t first_use(const struct profile *profile, const struct module *module)
{
	// A caller's stack comes before those of its callees.
	g_autofree bool *is_on_stack = g_new0(bool, profile->stacks->len);
	for (guint i = STACK_ROOTS; i < profile->stacks->len; i++) {
		const struct stack *stack = &g_array_index(profile->stacks, struct stack, i);
		is_on_stack[i] = is_on_stack[stack->caller] ||
		                 g_array_index(profile->locations, struct location, stack->location)
		                                 .module == module;
	}
	uint64_t first = UINT64_MAX;
	for (guint i = 0; i < profile->processes->len; i++) {
		const struct process *process = profile->processes->pdata[i];
		for (guint k = 0; process->start_unix_ns < first && k < process->buckets->len; k++)
			if (is_on_stack[g_array_index(process->buckets, struct bucket, k).stack])
				first = process->start_unix_ns;
	}
	return first;
}

// Modules are opened side by side: the time goes into expanding debug sections and sorting symbols.
static GHashTable *open_binaries(const struct profile *profile,
                                 const struct locate_options *options)
{
	GHashTable *binaries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)binary_free);

	GThreadPool *pool =
	        g_thread_pool_new(open_in_thread, (void *)options,
	                          (int)MIN(g_get_num_processors(), MAX_THREADS), TRUE, NULL);
	for (guint i = 0; i < profile->locations->len; i++) {
		const struct location *location =
		        &g_array_index(profile->locations, struct location, i);
		if (location->frame_count || !location->module ||
		    g_hash_table_contains(binaries, location->module))
			continue;
		struct binary *binary = binary_new(
		        location->module,
		        location->module->build_id ? 0 : first_use(profile, location->module));
		g_hash_table_insert(binaries, location->module, binary);
		g_thread_pool_push(pool, binary, NULL);
	}
	g_thread_pool_free(pool, FALSE, TRUE);
	return binaries;
}

void debuginfo_resolve(struct profile *profile, const struct locate_options *options)
{
	g_autoptr(GHashTable) binaries = open_binaries(profile, options);
	for (guint i = 0; i < profile->locations->len; i++) {
		struct location *location = &g_array_index(profile->locations, struct location, i);
		if (location->frame_count)
			continue;
		if (location->module)
			binary_name_location(g_hash_table_lookup(binaries, location->module),
			                     profile, location);
		else
			location_set_frames(profile, location, &(struct frame){0}, 1);
	}
	if (!options->names_only)
		infer_typings(profile, binaries);
}
