#include "capture/catalog.h"

#include "base/identity.h"
#include "capture/section.h"

struct import {
	struct catalog *catalog;
	struct profile *source;
	GHashTable *copies; // the source's modules, types and typings to the catalog's
	uint32_t *stacks;
};

static void *copy_of(const struct import *import, const void *original)
{
	return original ? g_hash_table_lookup(import->copies, original) : NULL;
}

static void intern(const struct import *import, const char **text)
{
	*text = profile_intern(import->catalog->profile, *text);
}

static void import_sections(const struct import *import, enum section_subject subject, void *object)
{
	struct codec codec = {.mode = CODEC_IMPORT,
	                      .profile = import->catalog->profile,
	                      .types = import->copies,
	                      .stacks = import->stacks};
	for (const struct section *section = sections; section->fields; section++)
		if (section->subject == subject)
			section->fields(&codec, object);
}

static void import_stacks(struct import *import)
{
	struct profile *source = import->source;
	for (guint i = 0; i < source->modules->len; i++) {
		struct module *module = source->modules->pdata[i];
		struct module *copy = catalog_module(import->catalog, module->path,
		                                     module->build_id, module->symbols);
		import_sections(import, SECTION_OF_MODULE, module);
		module->path = copy->path;
		module->name = copy->name;
		module->build_id = copy->build_id;
		*copy = *module;
		g_hash_table_insert(import->copies, module, copy);
	}
	g_autofree uint32_t *locations = g_new(uint32_t, source->locations->len);
	for (guint i = 0; i < source->locations->len; i++) {
		struct location location = g_array_index(source->locations, struct location, i);
		location.module = copy_of(import, location.module);
		locations[i] = catalog_location(import->catalog, &location);
	}
	for (uint32_t i = 0; i < source->stacks->len; i++) {
		struct stack stack = g_array_index(source->stacks, struct stack, i);
		import->stacks[i] = i < STACK_ROOTS ? i
		        : catalog_stack(import->catalog, import->stacks[stack.caller], locations[stack.location]);
	}
}

// A finished capture lists a type after those of its members.
static const struct type *import_type(const struct import *import, struct type *type)
{
	struct catalog *catalog = import->catalog;
	intern(import, &type->name);
	intern(import, &type->file);
	import_sections(import, SECTION_OF_TYPE, type);
	IDENTITY_APPEND(catalog->key, identity_of(type->name), type->kind, type->size,
	                type->alignment, type->packed, type->library, identity_of(type->file),
	                type->line, type->size_source, type->slid_start);
	for (guint i = 0; i < type->members->len; i++) {
		struct member *member = &g_array_index(type->members, struct member, i);
		intern(import, &member->name);
		intern(import, &member->declaration);
		member->type = copy_of(import, member->type);
		IDENTITY_APPEND(catalog->key, identity_of(member->name),
		                identity_of(member->declaration), member->role, member->offset_bits,
		                member->size_bits, identity_of(member->type));
	}
	uintptr_t *slot = catalog_slot(catalog, catalog->types);
	if (!*slot) {
		struct type *copy = profile_add_type(catalog->profile, NULL, type->kind);
		g_array_unref(copy->members);
		*copy = *type;
		g_array_ref(copy->members);
		*slot = (uintptr_t)copy;
	}
	return (const struct type *)*slot;
}

static const struct typing *import_typing(const struct import *import, struct typing *original)
{
	import_sections(import, SECTION_OF_TYPING, original);
	struct typing typing = *original;
	original->candidates = NULL;
	typing.type = copy_of(import, typing.type);
	for (guint i = 0; typing.candidates && i < typing.candidates->len; i++)
		typing.candidates->pdata[i] = copy_of(import, typing.candidates->pdata[i]);
	return catalog_typing(import->catalog, typing);
}

static void import_process(const struct import *import, struct process *process)
{
	intern(import, &process->program);
	intern(import, &process->command);
	intern(import, &process->allocator);
	intern(import, &process->allocator_version);
	for (guint i = 0; i < process->buckets->len; i++) {
		struct bucket *bucket = &g_array_index(process->buckets, struct bucket, i);
		bucket->stack = import->stacks[bucket->stack];
		bucket->typing = copy_of(import, bucket->typing);
		import_sections(import, SECTION_OF_BUCKET, bucket);
	}
	import_sections(import, SECTION_OF_PROCESS, process);
	for (guint i = 0; i < process->zone_objects->len; i++) {
		struct zone_objects *zone =
		        &g_array_index(process->zone_objects, struct zone_objects, i);
		zone->type = copy_of(import, zone->type);
	}
	for (guint i = 0; i < process->summed->len; i++)
		intern(import, &g_array_index(process->summed, struct summed_process, i).command);
	g_ptr_array_add(import->catalog->profile->processes, process);
}

void catalog_import(struct catalog *catalog, struct profile *source)
{
	g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
	g_autofree uint32_t *stacks = g_new(uint32_t, source->stacks->len);
	struct import import = {catalog, source, copies, stacks};
	import_stacks(&import);
	for (guint i = 0; i < source->types->len; i++) {
		struct type *type = source->types->pdata[i];
		g_hash_table_insert(copies, type, (void *)import_type(&import, type));
	}
	for (guint i = 0; i < source->typings->len; i++) {
		struct typing *typing = source->typings->pdata[i];
		g_hash_table_insert(copies, typing, (void *)import_typing(&import, typing));
	}
	for (guint i = 0; i < source->processes->len; i++)
		import_process(&import, source->processes->pdata[i]);
	g_ptr_array_set_free_func(source->processes, NULL);
	for (guint i = 0; i < source->losses->len; i++)
		profile_add_loss(catalog->profile, "%s", (char *)source->losses->pdata[i]);
	profile_free(source);
}
