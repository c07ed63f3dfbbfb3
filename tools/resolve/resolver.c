#include "resolve/resolver.h"

#include "binary/frames.h"
#include "infer/infer.h"
#include "resolve/objc_types.h"

#define MAX_THREADS 4

struct resolver {
	struct locate_options options;
	GHashTable *binaries; // build id and path -> struct binary
};

struct resolver *resolver_new(const struct locate_options *options)
{
	struct resolver resolver = {*options, g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                                                            (GDestroyNotify)binary_free)};
	return g_memdup2(&resolver, sizeof(resolver));
}

struct resolver *resolver_new_lasting(const struct locate_options *options)
{
	struct resolver *resolver = resolver_new(options);
	resolver->options.copy_files = true;
	return resolver;
}

void resolver_free(struct resolver *resolver)
{
	g_hash_table_unref(resolver->binaries);
	g_free(resolver);
}

static struct location *location_at(const struct profile *profile, guint index)
{
	return &g_array_index(profile->locations, struct location, index);
}

// A build may make a program long after its own start, and then run it.
static uint64_t first_use(const struct profile *profile, const struct module *module)
{
	// A caller's stack comes before those of its callees.
	g_autofree bool *is_on_stack = g_new0(bool, profile->stacks->len);
	for (guint i = STACK_ROOTS; i < profile->stacks->len; i++) {
		const struct stack *stack = &g_array_index(profile->stacks, struct stack, i);
		is_on_stack[i] = is_on_stack[stack->caller] ||
		                 location_at(profile, stack->location)->module == module;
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

// A new one is not open yet.
static struct binary *binary_of(struct resolver *resolver, const struct profile *profile,
                                const struct module *module)
{
	g_autofree char *key = g_strconcat(module->build_id ?: "", " ", module->path, NULL);
	struct binary *binary = g_hash_table_lookup(resolver->binaries, key);
	if (!binary) {
		binary = binary_new(module, module->build_id ? 0 : first_use(profile, module),
		                    &resolver->options);
		g_hash_table_insert(resolver->binaries, g_steal_pointer(&key), binary);
	}
	return binary;
}

static void open_once(void *binary, void *unused)
{
	(void)unused;
	if (((struct binary *)binary)->quality == SYMBOLS_UNREAD)
		binary_open(binary);
}

struct binary *resolver_binary(struct resolver *resolver, const struct profile *profile,
                               const struct module *module)
{
	struct binary *binary = binary_of(resolver, profile, module);
	open_once(binary, NULL);
	return binary;
}

static gboolean is_outdated(void *key, void *binary, void *unused)
{
	(void)key;
	(void)unused;
	return binary_is_outdated(binary);
}

// Maps the module of each unnamed location, or of all, to its binary. They are opened side by side:
// the time goes into expanding debug sections and sorting symbols.
static GHashTable *open_binaries(struct resolver *resolver, const struct profile *profile, bool all)
{
	g_hash_table_foreach_remove(resolver->binaries, is_outdated, NULL);
	GHashTable *binaries = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) queued = g_hash_table_new(NULL, NULL);
	GThreadPool *pool = NULL;
	for (guint i = 0; i < profile->locations->len; i++) {
		const struct location *location = location_at(profile, i);
		if ((location->frame_count && !all) || !location->module ||
		    g_hash_table_contains(binaries, location->module))
			continue;
		struct binary *binary = binary_of(resolver, profile, location->module);
		g_hash_table_insert(binaries, location->module, binary);
		if (!g_hash_table_add(queued, binary) || binary->quality != SYMBOLS_UNREAD)
			continue;
		pool = pool
		               ?: g_thread_pool_new(open_once, NULL,
		                                    (int)MIN(g_get_num_processors(), MAX_THREADS),
		                                    TRUE, NULL);
		g_thread_pool_push(pool, binary, NULL);
	}
	if (pool)
		g_thread_pool_free(pool, FALSE, TRUE);
	return binaries;
}

static bool is_incomplete(const struct module *module)
{
	return module->symbols != SYMBOLS_UNREAD &&
	       (module->symbols < SYMBOLS_DEBUG_INFO || module->warning);
}

static bool is_no_worse(const struct binary *binary, const struct module *module)
{
	return module->symbols == SYMBOLS_UNREAD ||
	       (is_incomplete(module) && binary->quality >= module->symbols);
}

// Names that a finished capture has are replaced only by fuller ones.
static void name_location(struct profile *profile, struct location *location, struct binary *binary)
{
	const struct call_frames *call = binary_frames(binary, location->address);
	if (location->frame_count &&
	    (!is_no_worse(binary, location->module) || call->count < location->frame_count ||
	     !call->frames[call->count - 1].function))
		return;
	location->function_address = call->function_address;
	location_set_frames(profile, location, call->frames, call->count);
}

static void name_locations(struct profile *profile, GHashTable *binaries)
{
	for (guint i = 0; i < profile->locations->len; i++) {
		struct location *location = location_at(profile, i);
		struct binary *binary = g_hash_table_lookup(binaries, location->module);
		if (location->module && binary)
			name_location(profile, location, binary);
		else if (!location->frame_count)
			location_set_frames(profile, location, &(struct frame){0}, 1);
	}
}

// Last, because a missing part of split debug info shows only when it is needed.
static void describe_modules(struct profile *profile, GHashTable *binaries)
{
	for (guint i = 0; i < profile->modules->len; i++) {
		struct module *module = profile->modules->pdata[i];
		const struct binary *binary = g_hash_table_lookup(binaries, module);
		if (binary && is_no_worse(binary, module)) {
			module->symbols = binary->quality;
			module->warning = profile_intern(profile, binary->search.warning);
		}
	}
}

void resolver_name(struct resolver *resolver, struct profile *profile)
{
	g_autoptr(GHashTable) binaries = open_binaries(resolver, profile, false);
	name_locations(profile, binaries);
	describe_modules(profile, binaries);
}

static bool may_complete(const struct resolver *resolver, const struct profile *profile)
{
	const struct locate_options *options = &resolver->options;
	bool has_places = options->sysroot || options->debug_folders || options->debuginfod;
	for (guint i = 0; has_places && i < profile->modules->len; i++)
		if (is_incomplete(profile->modules->pdata[i]))
			return true;
	return false;
}

struct earlier_typing {
	struct bucket *bucket;
	const struct typing *typing;
};

// All buckets are judged again, because their sizes are evidence together. The agent itself tells
// the class of an object, and a layout that was found once is kept.
static void infer_again(struct profile *profile, GHashTable *binaries)
{
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct earlier_typing));
	for (guint i = 0; i < profile->processes->len; i++) {
		GArray *buckets = ((struct process *)profile->processes->pdata[i])->buckets;
		for (guint k = 0; k < buckets->len; k++) {
			struct bucket *bucket = &g_array_index(buckets, struct bucket, k);
			const struct typing *typing = bucket->typing;
			if (!typing || (typing->type && typing->type->kind == TYPE_OBJC_CLASS))
				continue;
			g_array_append_vals(all, &(struct earlier_typing){bucket, typing}, 1);
			bucket->typing = NULL;
		}
	}
	infer_typings(profile, binaries, NULL);
	for (guint i = 0; i < all->len; i++) {
		struct earlier_typing earlier = g_array_index(all, struct earlier_typing, i);
		const struct typing *later = earlier.bucket->typing;
		const struct type *type = earlier.typing->type;
		if (!later || (type && (!later->type || type->members->len)))
			earlier.bucket->typing = earlier.typing;
	}
}

void resolver_resolve(struct resolver *resolver, struct profile *profile)
{
	bool completes = may_complete(resolver, profile);
	g_autoptr(GHashTable) binaries = open_binaries(resolver, profile, completes);
	name_locations(profile, binaries);
	objc_types_complete(profile, binaries);
	if (completes)
		infer_again(profile, binaries);
	else if (g_hash_table_size(binaries))
		infer_typings(profile, binaries, NULL);
	describe_modules(profile, binaries);
}

void resolver_prepare(struct resolver *resolver, struct profile *profile, const gint *stop)
{
	g_hash_table_foreach_remove(resolver->binaries, is_outdated, NULL);
	g_autoptr(GHashTable) binaries = g_hash_table_new(NULL, NULL);
	// All are opened before any is read: the program may be about to delete one.
	for (guint i = 0; i < profile->locations->len && !g_atomic_int_get(stop); i++) {
		struct module *module = location_at(profile, i)->module;
		if (module && !g_hash_table_contains(binaries, module))
			g_hash_table_insert(binaries, module,
			                    resolver_binary(resolver, profile, module));
	}
	bool has_grown = false;
	for (guint i = 0; i < profile->locations->len && !g_atomic_int_get(stop); i++) {
		const struct location *location = location_at(profile, i);
		struct binary *binary = g_hash_table_lookup(binaries, location->module);
		if (!binary || g_hash_table_contains(binary->return_addresses,
		                                     GSIZE_TO_POINTER(location->address)))
			continue;
		binary_frames(binary, location->address);
		has_grown |= binary->quality != SYMBOLS_FILE_MISSING;
	}
	if (!has_grown || g_atomic_int_get(stop))
		return;
	name_locations(profile, binaries);
	infer_typings(profile, binaries, stop);
}

bool resolver_has_used(const struct resolver *resolver, const char *folder)
{
	g_autofree char *prefix = g_build_filename(folder, "/", NULL);
	GHashTableIter binaries;
	g_hash_table_iter_init(&binaries, resolver->binaries);
	for (struct binary *binary; g_hash_table_iter_next(&binaries, NULL, (void **)&binary);)
		for (guint i = 0; i < binary->search.used_paths->len; i++)
			if (g_str_has_prefix(binary->search.used_paths->pdata[i], prefix))
				return true;
	return false;
}
