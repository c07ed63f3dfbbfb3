#include "model/profile.h"

#include <signal.h>
#include <string.h>

static void type_free(void *data)
{
	struct type *type = data;
	g_array_unref(type->members);
	g_free(type);
}

static void typing_free(void *data)
{
	struct typing *typing = data;
	g_clear_pointer(&typing->candidates, g_ptr_array_unref);
	g_free(typing);
}

void process_forget_readings(struct process *process)
{
	for (int view = 0; view < READ_VIEWS; view++)
		g_clear_pointer(&process->readings[view], reading_free);
	process->highest_account = (struct account){0};
	word_map_clear(&process->buckets_of_ids);
	g_clear_pointer(&process->mapping_nodes, g_array_unref);
}

void process_free(struct process *process)
{
	process_forget_readings(process);
	g_array_unref(process->buckets);
	g_array_unref(process->mappings);
	g_array_unref(process->timeline);
	g_array_unref(process->timeline_parts);
	g_array_unref(process->zone_objects);
	g_array_unref(process->summed);
	g_free(process->own_models);
	g_array_unref(process->unborrowed_stacks);
	g_free(process);
}

struct profile *profile_new(void)
{
	struct profile *profile = g_new(struct profile, 1);
	*profile = (struct profile){
	        .strings = g_string_chunk_new(65536),
	        .modules = g_ptr_array_new_with_free_func(g_free),
	        .locations = g_array_new(false, true, sizeof(struct location)),
	        .stacks = g_array_new(false, true, sizeof(struct stack)),
	        .types = g_ptr_array_new_with_free_func(type_free),
	        .typings = g_ptr_array_new_with_free_func(typing_free),
	        .processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free),
	        .losses = g_ptr_array_new(),
	        .memory = g_ptr_array_new_with_free_func(g_free),
	};
	g_array_set_size(profile->stacks, STACK_ROOTS);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	g_string_chunk_free(profile->strings);
	g_ptr_array_unref(profile->modules);
	g_array_unref(profile->locations);
	g_array_unref(profile->stacks);
	g_ptr_array_unref(profile->types);
	g_ptr_array_unref(profile->typings);
	g_ptr_array_unref(profile->processes);
	g_ptr_array_unref(profile->losses);
	g_ptr_array_unref(profile->memory);
	g_free(profile);
}

const char *profile_intern(struct profile *profile, const char *text)
{
	return text ? g_string_chunk_insert_const(profile->strings, text) : NULL;
}

struct type *profile_add_type(struct profile *profile, const char *name, enum type_kind kind)
{
	struct type *type = g_new0(struct type, 1);
	type->name = profile_intern(profile, name);
	type->kind = kind;
	type->alignment = 1;
	type->members = g_array_new(false, true, sizeof(struct member));
	g_ptr_array_add(profile->types, type);
	return type;
}

const struct typing *profile_add_typing(struct profile *profile, struct typing typing)
{
	typing.evidence = profile_intern(profile, typing.evidence);
	struct typing *copy = g_memdup2(&typing, sizeof(typing));
	g_ptr_array_add(profile->typings, copy);
	return copy;
}

void location_set_frames(struct profile *profile, struct location *location,
                         const struct frame *frames, uint32_t count)
{
	struct frame *copy = g_memdup2(frames, count * sizeof(*frames));
	for (uint32_t i = 0; i < count; i++) {
		copy[i].function = profile_intern(profile, copy[i].function);
		copy[i].file = profile_intern(profile, copy[i].file);
	}
	g_ptr_array_add(profile->memory, copy);
	location->frames = copy;
	location->frame_count = count;
}

struct process *profile_add_process(struct profile *profile)
{
	struct process *process = g_new0(struct process, 1);
	process_reserve_buckets(process, 0);
	process->timeline = g_array_new(false, true, sizeof(struct timeline_point));
	process->timeline_parts = g_array_new(false, true, sizeof(struct timeline_part));
	process->zone_objects = g_array_new(false, true, sizeof(struct zone_objects));
	process->mappings = g_array_new(false, true, sizeof(struct bucket));
	g_array_set_clear_func(process->mappings, bucket_clear);
	process->summed = g_array_new(false, true, sizeof(struct summed_process));
	process->unborrowed_stacks = g_array_new(false, true, sizeof(uint32_t));
	g_ptr_array_add(profile->processes, process);
	return process;
}

GArray *process_reserve_buckets(struct process *process, guint count)
{
	g_clear_pointer(&process->buckets, g_array_unref);
	process->buckets = g_array_sized_new(false, false, sizeof(struct bucket), count);
	g_array_set_clear_func(process->buckets, bucket_clear);
	return process->buckets;
}

void profile_add_loss(struct profile *profile, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	const char *loss = profile_intern(profile, text);
	if (!g_ptr_array_find(profile->losses, loss, NULL))
		g_ptr_array_add(profile->losses, (char *)loss);
}

uint64_t process_peak_footprint(const struct process *process)
{
	uint64_t footprint = process->borrowed_peak_bytes;
	for (guint i = 0; i < process->buckets->len; i++) {
		struct amount peak = bucket_amount(
		        &g_array_index(process->buckets, struct bucket, i), VIEW_PEAK);
		footprint += peak.usable_bytes + peak.overhead_bytes;
	}
	return footprint;
}

bool signal_is_crash(uint32_t signal)
{
	return signal && signal != SIGINT && signal != SIGTERM && signal != SIGHUP &&
	       signal != SIGPIPE;
}

GArray *process_members(const struct process *process)
{
	GArray *members = g_array_copy(process->summed);
	if (!members->len) {
		struct summed_process self = {process->pid, process->signal, process->command,
		                              process_peak_footprint(process)};
		g_array_append_val(members, self);
	}
	return members;
}

struct module *profile_add_module(struct profile *profile, const char *path, const char *build_id,
                                  enum module_symbols symbols)
{
	const char *slash = strrchr(path, '/');
	struct module *module = g_new0(struct module, 1);
	module->path = profile_intern(profile, path);
	module->name = profile_intern(profile, slash ? slash + 1 : path);
	module->build_id = profile_intern(profile, build_id);
	module->symbols = symbols;
	g_ptr_array_add(profile->modules, module);
	return module;
}
