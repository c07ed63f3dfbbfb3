#include "capture/catalog.h"

#include "base/identity.h"

struct catalog catalog_new(void)
{
	return (struct catalog){
	        .profile = profile_new(),
	        .modules = identity_map_new(),
	        .locations = identity_map_new(),
	        .types = identity_map_new(),
	        .classes = identity_map_new(),
	        .typings = identity_map_new(),
	        .origins = g_ptr_array_new(),
	        .latest_origins = identity_map_new(),
	        .key = g_array_new(false, false, sizeof(uint64_t)),
	};
}

void catalog_clear(struct catalog *catalog)
{
	g_hash_table_unref(catalog->modules);
	g_hash_table_unref(catalog->locations);
	word_map_clear(&catalog->stacks);
	g_hash_table_unref(catalog->types);
	g_hash_table_unref(catalog->classes);
	g_hash_table_unref(catalog->typings);
	g_ptr_array_unref(catalog->origins);
	g_hash_table_unref(catalog->latest_origins);
	g_array_unref(catalog->key);
}

void catalog_drop_processes(struct catalog *catalog, guint first)
{
	GPtrArray *processes = catalog->profile->processes;
	// An origin remembers the child that lends to the others.
	for (guint i = first; i < processes->len; i++)
		if (((struct process *)processes->pdata[i])->lends)
			g_hash_table_remove_all(catalog->latest_origins);
	g_ptr_array_set_size(processes, (int)first);
}

uintptr_t *catalog_slot(struct catalog *catalog, GHashTable *table)
{
	uintptr_t *slot = identity_slot(table, (void *)catalog->key->data, catalog->key->len);
	g_array_set_size(catalog->key, 0);
	return slot;
}

struct module *catalog_module(struct catalog *catalog, const char *path, const char *build_id,
                              enum module_symbols symbols)
{
	path = profile_intern(catalog->profile, path);
	build_id = profile_intern(catalog->profile, build_id);
	uintptr_t *slot =
	        IDENTITY_SLOT(catalog->modules, identity_of(path), identity_of(build_id), symbols);
	if (!*slot)
		*slot = (uintptr_t)profile_add_module(catalog->profile, path, build_id, symbols);
	return (struct module *)*slot;
}

// The frames are part of the key: without a build id, they alone tell two builds apart.
uint32_t catalog_location(struct catalog *catalog, const struct location *location)
{
	struct profile *profile = catalog->profile;
	IDENTITY_APPEND(catalog->key, identity_of(location->module), location->address);
	for (uint32_t i = 0; i < location->frame_count; i++) {
		const struct frame *frame = &location->frames[i];
		const char *function = profile_intern(profile, frame->function);
		IDENTITY_APPEND(catalog->key, identity_of(function), frame->line);
	}
	uintptr_t *slot = catalog_slot(catalog, catalog->locations);
	if (!*slot) {
		struct location copy = *location;
		if (copy.frame_count)
			location_set_frames(profile, &copy, location->frames,
			                    location->frame_count);
		*slot = g_array_append_val(profile->locations, copy)->len;
	}
	return (uint32_t)*slot - 1;
}

uint32_t catalog_stack(struct catalog *catalog, uint32_t caller, uint32_t location)
{
	GArray *stacks = catalog->profile->stacks;
	// Most stacks are added straight after their caller, and are found there without the map.
	uint32_t index = caller + 1;
	const struct stack *next = &g_array_index(stacks, struct stack, index);
	if (index < STACK_ROOTS ||
	    (index < stacks->len && (next->caller != caller || next->location != location)))
		index = word_map_intern_pair(&catalog->stacks, caller, location, stacks->len);
	if (index == stacks->len)
		g_array_append_vals(stacks, &(struct stack){caller, location}, 1);
	return index;
}

const struct typing *catalog_typing(struct catalog *catalog, struct typing typing)
{
	const char *evidence = profile_intern(catalog->profile, typing.evidence);
	IDENTITY_APPEND(catalog->key, identity_of(typing.type), typing.shape, typing.offset,
	                identity_of(evidence));
	for (guint i = 0; typing.candidates && i < typing.candidates->len; i++)
		IDENTITY_APPEND(catalog->key, identity_of(typing.candidates->pdata[i]));
	uintptr_t *slot = catalog_slot(catalog, catalog->typings);
	if (!*slot)
		*slot = (uintptr_t)profile_add_typing(catalog->profile, typing);
	else if (typing.candidates)
		g_ptr_array_unref(typing.candidates);
	return (const struct typing *)*slot;
}
