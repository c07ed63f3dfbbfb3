#include "classes/audit.h"

#include "base/failure.h"
#include "base/number_text.h"
#include "capture/bounds.h"
#include "classes/class_files.h"
#include "classes/counts.h"
#include "common/allocator_model.h"

#define WORD_BYTES 8
#define CLASS_STEP_BYTES 16

struct builder {
	struct profile *profile;
	struct process *process;
	const struct allocator_model *model;
	GHashTable *modules; // by path
	GString *caveats;
};

// Groupings and flame graphs go by stacks, so each class is a stack of one frame.
static uint32_t add_stack(struct builder *builder, const char *name, const char *path)
{
	struct profile *profile = builder->profile;
	struct location location = {.module = g_hash_table_lookup(builder->modules, path),
	                            .address = profile->locations->len + 1};
	if (path && !location.module) {
		location.module = profile_add_module(profile, path, NULL, SYMBOLS_NAMES_ONLY);
		g_hash_table_insert(builder->modules, (char *)path, location.module);
	}
	location_set_frames(profile, &location, &(struct frame){.function = name}, 1);
	g_array_append_vals(profile->stacks, &(struct stack){STACK_WHOLE, profile->locations->len},
	                    1);
	g_array_append_val(profile->locations, location);
	return profile->stacks->len - 1;
}

static void add_bucket(struct builder *builder, struct bucket bucket, struct amount amount)
{
	bucket_set_amounts(&bucket, (struct amount[VIEW_COUNT]){amount, amount, amount});
	g_array_append_val(builder->process->buckets, bucket);
}

static void add_priced(struct builder *builder, struct bucket bucket, uint64_t payload,
                       uint64_t blocks)
{
	uint64_t request = bucket.min_requested = bucket.max_requested =
	        payload + bucket.header_bytes;
	struct block_cost cost = allocator_model_cost(builder->model, request, 0);
	add_bucket(builder, bucket,
	           bucket_regular_amount(&bucket, blocks, cost.usable_bytes - request,
	                                 cost.overhead_bytes));
}

static void add_lot(struct builder *builder, struct bucket bucket, struct count count)
{
	if (!count.blocks)
		return;
	uint64_t bytes = count.bytes;
	bucket.header_bytes = 0;
	bucket.min_requested = bytes / count.blocks;
	bucket.max_requested = round_up(bytes, count.blocks) / count.blocks;
	add_bucket(builder, bucket, (struct amount){count.blocks, bytes, bytes, bytes, 0});
}

// heap gives only an average. As blocks of the two sizes around it, they have the same total under
// a model too.
static void add_as_measured(struct builder *builder, struct bucket bucket, struct count count)
{
	uint64_t smaller = count.bytes / count.blocks / CLASS_STEP_BYTES * CLASS_STEP_BYTES;
	uint64_t larger = smaller + CLASS_STEP_BYTES;
	uint64_t more = (count.bytes - smaller * count.blocks) / CLASS_STEP_BYTES;
	add_lot(builder, bucket, (struct count){count.blocks - more, count.bytes - more * larger});
	add_lot(builder, bucket, (struct count){more, more * larger});
}

// Returns whether heap saw blocks of another size than the file implies.
static bool add_class(struct builder *builder, const struct laid_out_class *class,
                      const struct count *count)
{
	const struct type *type = class->type;
	bool is_hidden = type->size_source == SIZE_HIDDEN;
	bool as_measured = is_hidden && count && count->blocks;
	struct typing typing = {
	        .type = type,
	        .shape = as_measured ? SHAPE_TAILED : SHAPE_SINGLE,
	        .evidence = as_measured ? "its binary's class list, at the size that heap saw"
	                                : "its binary's class list",
	};
	struct bucket bucket = {.stack = add_stack(builder, type->name, class->listed->path),
	                        .typing = profile_add_typing(builder->profile, typing),
	                        .header_bytes = class->header_bytes};
	// What is hidden has no rounding that could be known.
	uint64_t payload = round_up(type->size, is_hidden ? CLASS_STEP_BYTES : WORD_BYTES);
	if (as_measured)
		add_as_measured(builder, bucket, *count);
	else
		add_priced(builder, bucket, payload, count ? count->blocks : 1);
	return count && !is_hidden &&
	       count->bytes !=
	               count->blocks *
	                       allocator_model_cost(builder->model, payload, 0).usable_bytes;
}

G_GNUC_PRINTF(2, 3) static void add_caveat(struct builder *builder, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_string_append(builder->caveats, builder->caveats->len ? "; " : "");
	g_string_append_vprintf(builder->caveats, format, arguments);
	va_end(arguments);
}

static void add_counted(struct builder *builder, const GArray *classes,
                        const struct heap_text *text)
{
	g_autofree struct count *counts = counts_match(classes, text);
	struct count others = counts[classes->len];
	uint64_t blocks = others.blocks;
	guint differing = 0;
	const char *example = NULL;
	for (guint i = 0; i < classes->len; i++) {
		const struct laid_out_class *class =
		        &g_array_index(classes, struct laid_out_class, i);
		if (add_class(builder, class, &counts[i]) && !differing++)
			example = class->type->name;
		blocks += counts[i].blocks;
	}
	if (others.blocks)
		add_as_measured(
		        builder,
		        (struct bucket){.stack = add_stack(builder, "(other blocks)", NULL)},
		        others);
	if (blocks == others.blocks)
		add_caveat(builder, "no line of heap's table names a class of these files");
	if (differing)
		add_caveat(builder,
		           "heap saw other block sizes for %u of the classes, such as %s: it ran "
		           "another build, or another allocator (try --allocator apple-xzone)",
		           differing, example);
	g_autofree char *listed = count_text((int64_t)blocks);
	g_autofree char *stated = count_text((int64_t)text->stated_blocks);
	if (blocks < text->stated_blocks)
		add_caveat(builder, "heap's table is cut short: it lists %s of %s blocks", listed,
		           stated);
}

static struct process *add_process(struct profile *profile, const char *const *paths,
                                   const char *allocator)
{
	g_autofree char *name = g_path_get_basename(paths[0]);
	struct process *process = profile_add_process(profile);
	process->program = process->command = profile_intern(profile, name);
	process->allocator = profile_intern(profile, allocator);
	process->allocator_version = profile_intern(profile, "");
	process->flags = RAW_EXITED;
	process->end_known = true;
	return process;
}

static bool read_files(struct class_list *list, const char *const *paths, const char *architecture,
                       GPtrArray *skipped, GError **error)
{
	for (const char *const *path = paths; *path; path++)
		if (!class_files_read(list, *path, architecture, skipped, error))
			return false;
	if (!list->classes->len)
		return fail(error, "%s%s: no Objective-C class is defined there", paths[0],
		            paths[1] ? " and the other files" : "");
	const struct listed_class *first = list->classes->pdata[0];
	for (guint i = 1; i < list->classes->len; i++) {
		const struct listed_class *class = list->classes->pdata[i];
		if (class->placement != first->placement)
			return fail(error,
			            "%s and %s are for different runtimes; give them separately",
			            first->path, class->path);
	}
	return true;
}

struct profile *audit_files(const char *const *paths, struct audit_options options, GError **error)
{
	g_autoptr(ClassList) list = class_list_new();
	g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
	if (!read_files(list, paths, options.architecture, skipped, error))
		return NULL;
	g_autoptr(Profile) profile = profile_new();
	g_autoptr(GArray) classes = hierarchy_lay_out(profile, list, error);
	if (!classes)
		return NULL;
	g_autoptr(GHashTable) modules = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) caveats = g_string_new(NULL);
	struct builder builder = {profile, add_process(profile, paths, list->allocator),
	                          allocator_model_find(list->allocator), modules, caveats};
	builder.process->audit = options.counts ? AUDIT_COUNTED : AUDIT_ONE_EACH;
	if (options.counts)
		add_counted(&builder, classes, options.counts);
	for (guint i = 0; !options.counts && i < classes->len; i++)
		add_class(&builder, &g_array_index(classes, struct laid_out_class, i), NULL);
	if (skipped->len)
		add_caveat(&builder, "left out for lack of %s code: %s%s",
		           options.architecture ?: "64-bit", (char *)skipped->pdata[0],
		           skipped->len > 1 ? " and others" : "");
	builder.process->audit_caveats =
	        profile_intern(profile, caveats->len ? caveats->str : NULL);
	if (bounds_weigh(builder.process) <= LIMIT_WEIGHT)
		return g_steal_pointer(&profile);
	fail(error, "%s: the counts and sizes come to more than any memory holds", paths[0]);
	return NULL;
}
