#include "base/key_sort.h"
#include "base/order.h"
#include "capture/bounds.h"
#include "capture/capture.h"
#include "capture/finished.h"
#include "capture/leb128.h"
#include "capture/section.h"

#include <string.h>

struct writer {
	GHashTable *bucket_places; // as in struct codec
	const struct profile *profile;
	GString *columns[FINISHED_COLUMNS];
	enum finished_column column; // where put() writes
	GHashTable *strings;         // to 1 + the index
	GHashTable *numbers;         // modules, types, typings and processes to 1 + their index
	uint32_t *locations;         // the file's index for each of the profile's
	uint32_t *stacks;            // likewise
	GPtrArray *types;            // in the file's order
	GPtrArray *buckets;          // likewise
	size_t records;
};

static inline void put_in(struct writer *writer, enum finished_column column, uint64_t value)
{
	leb128_append(writer->columns[column], value);
}

static void put(struct writer *writer, uint64_t value)
{
	put_in(writer, writer->column, value);
}

static void put_count(struct writer *writer, size_t count)
{
	writer->records += count;
	put(writer, count);
}

static void put_string(struct writer *writer, const char *text)
{
	uint32_t number = text ? GPOINTER_TO_UINT(g_hash_table_lookup(writer->strings, text)) : 0;
	if (!text || number) {
		put(writer, text ? FINISHED_OLD_STRINGS + number - 1 : FINISHED_NULL_STRING);
		return;
	}
	put(writer, FINISHED_NEW_STRING);
	writer->records++;
	g_hash_table_insert(writer->strings, (char *)text,
	                    GUINT_TO_POINTER(g_hash_table_size(writer->strings) + 1));
	g_string_append_len(writer->columns[FINISHED_TEXT], text,
	                    (gssize)strnlen(text, LIMIT_STRING_BYTES));
	put_in(writer, FINISHED_TEXT, 0);
}

static uint32_t number_of(const struct writer *writer, const void *object)
{
	return object ? GPOINTER_TO_UINT(g_hash_table_lookup(writer->numbers, object)) : 0;
}

static void set_number(struct writer *writer, const void *object, guint index)
{
	g_hash_table_insert(writer->numbers, (void *)object, GUINT_TO_POINTER(index + 1));
}

static int compare_words(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void write_modules(struct writer *writer)
{
	GPtrArray *modules = writer->profile->modules;
	put_count(writer, modules->len);
	for (guint i = 0; i < modules->len; i++) {
		const struct module *module = modules->pdata[i];
		set_number(writer, module, i);
		put_string(writer, module->path);
		put_string(writer, module->build_id);
		put(writer, module->symbols);
	}
}

static int compare_locations(const void *left_data, const void *right_data, void *writer)
{
	const struct location *left = *(const struct location *const *)left_data;
	const struct location *right = *(const struct location *const *)right_data;
	if (left->module != right->module)
		return ORDER(number_of(writer, left->module), number_of(writer, right->module));
	return ORDER(left->address, right->address);
}

static void write_locations(struct writer *writer)
{
	GArray *locations = writer->profile->locations;
	const struct location *first = (const void *)locations->data;
	g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(locations->len);
	for (guint i = 0; i < locations->len; i++)
		g_ptr_array_add(sorted, (void *)&first[i]);
	g_ptr_array_sort_with_data(sorted, compare_locations, writer);
	put_count(writer, sorted->len);
	writer->column = FINISHED_FRAMES;
	struct location previous = {0};
	for (guint i = 0; i < sorted->len; i++) {
		const struct location *location = sorted->pdata[i];
		writer->locations[location - first] = i;
		put(writer, number_of(writer, location->module));
		put_in(writer, FINISHED_ADDRESSES, location->address - previous.address);
		put_in(writer, FINISHED_ADDRESSES,
		       location->function_address - previous.function_address);
		put_count(writer, location->frame_count);
		for (uint32_t depth = 0; depth < location->frame_count; depth++) {
			put_string(writer, location->frames[depth].function);
			put_string(writer, location->frames[depth].file);
			put_in(writer, FINISHED_LINES, location->frames[depth].line);
		}
		previous = *location;
	}
	writer->column = FINISHED_RECORDS;
}

// Each stack's callees in one array, as (location << 32 | stack), from starts[s] to starts[s + 1].
static uint64_t *list_callees(const struct writer *writer, uint32_t *starts)
{
	const struct stack *stacks = (const void *)writer->profile->stacks->data;
	uint32_t count = writer->profile->stacks->len;
	uint64_t *callees = g_new(uint64_t, count);
	for (uint32_t i = STACK_ROOTS; i < count; i++)
		starts[stacks[i].caller]++;
	for (uint32_t i = 1; i <= count; i++)
		starts[i] += starts[i - 1];
	for (uint32_t i = STACK_ROOTS; i < count; i++)
		callees[--starts[stacks[i].caller]] =
		        (uint64_t)writer->locations[stacks[i].location] << 32 | i;
	for (uint32_t i = 0; i < count; i++)
		if (starts[i + 1] - starts[i] > 1)
			qsort(&callees[starts[i]], starts[i + 1] - starts[i], sizeof(*callees),
			      compare_words);
	return callees;
}

// Depth first and by location, so that equal subtrees are equal bytes.
static void write_stacks(struct writer *writer)
{
	const struct stack *stacks = (const void *)writer->profile->stacks->data;
	uint32_t count = writer->profile->stacks->len;
	g_autofree uint32_t *starts = g_new0(uint32_t, count + 1);
	g_autofree uint64_t *callees = list_callees(writer, starts);
	g_autofree uint32_t *next = g_memdup2(starts, count * sizeof(*starts));
	uint32_t written = STACK_ROOTS;
	uint32_t rise = 0;
	put(writer, count - STACK_ROOTS);
	// The root of cut stacks counts as the caller of the root of whole ones.
	for (uint32_t stack = STACK_WHOLE;;) {
		if (next[stack] < starts[stack + 1]) {
			uint64_t callee = callees[next[stack]++];
			stack = (uint32_t)callee;
			writer->stacks[stack] = written++;
			put_in(writer, FINISHED_STACK_RISES, rise);
			put_in(writer, FINISHED_STACK_CALLS, callee >> 32);
			rise = 0;
		} else if (stack == STACK_CUT) {
			break;
		} else {
			stack = stack == STACK_WHOLE ? STACK_CUT : stacks[stack].caller;
			rise++;
		}
	}
	writer->stacks[STACK_WHOLE] = STACK_WHOLE;
	writer->stacks[STACK_CUT] = STACK_CUT;
}

static void order_type(struct writer *writer, const struct type *type, GPtrArray *ordered)
{
	if (!type || g_hash_table_contains(writer->numbers, type))
		return;
	g_hash_table_insert(writer->numbers, (void *)type, NULL);
	for (guint i = 0; i < type->members->len; i++)
		order_type(writer, g_array_index(type->members, struct member, i).type, ordered);
	set_number(writer, type, ordered->len);
	g_ptr_array_add(ordered, (void *)type);
}

static void write_member(struct writer *writer, const struct member *member)
{
	put_string(writer, member->name);
	put_string(writer, member->declaration);
	put(writer, member->role);
	put(writer, member->offset_bits);
	put(writer, member->size_bits);
	put(writer, member->unit_bytes);
	put(writer, member->alignment);
	put(writer, number_of(writer, member->type));
	put(writer, member->elements);
}

static void write_types(struct writer *writer)
{
	GPtrArray *ordered = writer->types;
	for (guint i = 0; i < writer->profile->types->len; i++)
		order_type(writer, writer->profile->types->pdata[i], ordered);
	put_count(writer, ordered->len);
	for (guint i = 0; i < ordered->len; i++) {
		const struct type *type = ordered->pdata[i];
		put_string(writer, type->name);
		put(writer, type->kind);
		put(writer, type->size);
		put(writer, type->alignment);
		put(writer, type->packed);
		put(writer, type->library);
		put_string(writer, type->file);
		put(writer, type->line);
		put_count(writer, type->members->len);
		for (guint member = 0; member < type->members->len; member++)
			write_member(writer, &g_array_index(type->members, struct member, member));
	}
}

static void write_typings(struct writer *writer)
{
	GPtrArray *typings = writer->profile->typings;
	put_count(writer, typings->len);
	for (guint i = 0; i < typings->len; i++) {
		const struct typing *typing = typings->pdata[i];
		guint candidates = typing->candidates ? typing->candidates->len : 0;
		set_number(writer, typing, i);
		put(writer, number_of(writer, typing->type));
		put(writer, typing->shape);
		put(writer, typing->offset);
		put_string(writer, typing->evidence);
		put_count(writer, candidates);
		for (guint candidate = 0; candidate < candidates; candidate++)
			put(writer, number_of(writer, typing->candidates->pdata[candidate]));
	}
}

static void write_bucket(struct writer *writer, const struct bucket *bucket)
{
	bool regular = !bucket->irregular;
	writer->column = FINISHED_BUCKET_TRAITS;
	put(writer, bucket->resized * FINISHED_RESIZED | bucket->asked * FINISHED_ASKED |
	                    bucket->taggable * FINISHED_TAGGABLE | !regular * FINISHED_IRREGULAR |
	                    (bucket->alignment ? FINISHED_ALIGNED : 0) |
	                    (bucket->header_bytes ? FINISHED_HEADED : 0));
	if (bucket->alignment)
		put(writer, bucket->alignment);
	if (bucket->header_bytes)
		put(writer, bucket->header_bytes);
	put(writer, number_of(writer, bucket->typing));
	if (regular)
		put(writer, bucket->overhead_bytes);
	put_in(writer, FINISHED_BUCKET_SIZES, bucket->min_requested);
	put_in(writer, FINISHED_BUCKET_SIZES,
	       regular ? bucket->slack_bytes : bucket->max_requested - bucket->min_requested);
	writer->column = FINISHED_BUCKET_BLOCKS;
	for (int view = 0; view < VIEW_COUNT; view++) {
		put(writer, bucket->blocks[view]);
		if (regular)
			continue;
		const struct amount *amount = &bucket->irregular[view];
		put(writer, amount->requested_bytes);
		put(writer, amount->round16_bytes);
		put(writer, amount->usable_bytes);
		put(writer, amount->overhead_bytes);
	}
	put(writer, bucket->short_lived_blocks);
	writer->column = FINISHED_RECORDS;
}

static void write_buckets(struct writer *writer, const struct process *process)
{
	const GArray *buckets = process->buckets;
	uint32_t *places = g_new(uint32_t, buckets->len);
	g_hash_table_insert(writer->bucket_places, (void *)process, places);
	g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(uint64_t), buckets->len);
	for (guint i = 0; i < buckets->len; i++) {
		uint64_t key =
		        (uint64_t)writer->stacks[g_array_index(buckets, struct bucket, i).stack]
		                << 32 |
		        i;
		g_array_append_val(order, key);
	}
	key_sort(order, NULL);
	put(writer, buckets->len);
	uint64_t previous = 0;
	for (guint i = 0; i < order->len; i++) {
		uint64_t key = g_array_index(order, uint64_t, i);
		uint64_t later =
		        g_array_index(order, uint64_t, MIN(i + BUCKETS_AHEAD, order->len - 1));
		bucket_prefetch(&g_array_index(buckets, struct bucket, (uint32_t)later));
		put_in(writer, FINISHED_BUCKET_STACKS, (key >> 32) - previous);
		previous = key >> 32;
		struct bucket *bucket = &g_array_index(buckets, struct bucket, (uint32_t)key);
		places[(uint32_t)key] = i;
		write_bucket(writer, bucket);
		g_ptr_array_add(writer->buckets, bucket);
	}
}

static void write_process_lists(struct writer *writer, const struct process *process)
{
	put_count(writer, process->timeline->len);
	uint64_t previous_ns = 0;
	for (guint i = 0; i < process->timeline->len; i++) {
		struct timeline_point point =
		        g_array_index(process->timeline, struct timeline_point, i);
		put(writer, point.time_ns - previous_ns);
		put(writer, point.footprint_bytes);
		put(writer, point.footprint_bytes - point.requested_bytes);
		previous_ns = point.time_ns;
	}
	put_count(writer, process->zone_objects->len);
	for (guint i = 0; i < process->zone_objects->len; i++) {
		struct zone_objects zone =
		        g_array_index(process->zone_objects, struct zone_objects, i);
		put(writer, number_of(writer, zone.type));
		put(writer, zone.allocated);
	}
	put_count(writer, process->summed->len);
	for (guint i = 0; i < process->summed->len; i++) {
		struct summed_process member =
		        g_array_index(process->summed, struct summed_process, i);
		put(writer, member.pid);
		put_string(writer, member.command);
		put(writer, member.peak_footprint_bytes);
	}
}

static void write_process(struct writer *writer, const struct process *process)
{
	put(writer, process->pid);
	put(writer, process->parent_pid);
	put(writer, process->machine);
	put(writer, process->flags);
	put_string(writer, process->program);
	put_string(writer, process->command);
	put_string(writer, process->allocator);
	put_string(writer, process->allocator_version);
	put(writer, process->start_unix_ns);
	put(writer, process->duration_ns);
	put(writer, process->sample_bytes);
	put(writer, process->peak_error_bytes);
	put(writer, process->max_rss_bytes);
	write_process_lists(writer, process);
	write_buckets(writer, process);
}

static void write_section(struct writer *writer, const struct section *section)
{
	const struct profile *profile = writer->profile;
	GPtrArray *objects =
	        finished_subjects(profile, section->subject, writer->types, writer->buckets);
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
	struct codec codec = {.mode = CODEC_WRITE,
	                      .types = writer->numbers,
	                      .stacks = writer->stacks,
	                      .bucket_places = writer->bucket_places,
	                      .out = out,
	                      .written_strings = strings};
	for (guint i = 0; i < objects->len; i++)
		section->fields(&codec, objects->pdata[i]);
	// Nothing but zeros is what a missing section means.
	if (!out->str[0] && memcmp(out->str, out->str + 1, out->len) == 0)
		return;
	struct finished_section_header header = {.bytes = (uint32_t)out->len};
	memcpy(header.tag, section->tag, sizeof(header.tag));
	g_string_append_len(writer->columns[FINISHED_SECTIONS], (char *)&header, sizeof(header));
	g_string_append_len(writer->columns[FINISHED_SECTIONS], out->str, (gssize)out->len);
	writer->records += codec.records;
}

static void write_profile(struct writer *writer)
{
	for (guint i = 0; i < writer->profile->processes->len; i++)
		g_hash_table_insert(writer->numbers, writer->profile->processes->pdata[i],
		                    GUINT_TO_POINTER(i + 1));
	const struct profile *profile = writer->profile;
	write_modules(writer);
	write_locations(writer);
	write_stacks(writer);
	write_types(writer);
	write_typings(writer);
	put_count(writer, profile->processes->len);
	for (guint i = 0; i < profile->processes->len; i++)
		write_process(writer, profile->processes->pdata[i]);
	put_count(writer, profile->losses->len);
	for (guint i = 0; i < profile->losses->len; i++)
		put_string(writer, profile->losses->pdata[i]);
	for (const struct section *section = sections; section->fields; section++)
		write_section(writer, section);
}

bool capture_write(const struct profile *profile, FILE *out, GError **error)
{
	g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	g_autofree uint32_t *locations = g_new(uint32_t, profile->locations->len);
	g_autofree uint32_t *stacks = g_new(uint32_t, profile->stacks->len);
	g_autoptr(GPtrArray) types = g_ptr_array_new();
	g_autoptr(GPtrArray) buckets = g_ptr_array_new();
	g_autoptr(GHashTable) places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct writer writer = {places,    profile, {0},   FINISHED_RECORDS, strings, numbers,
	                        locations, stacks,  types, buckets,          0};
	for (int i = 0; i < FINISHED_COLUMNS; i++)
		writer.columns[i] = g_string_new(NULL);
	write_profile(&writer);
	bool written = writer.records <= LIMIT_RECORDS ? finished_pack(writer.columns, out, error)
	                                               : fail_too_large(error);
	for (int i = 0; i < FINISHED_COLUMNS; i++)
		g_string_free(writer.columns[i], true);
	return written;
}
