// A wrong value marks the reader as damaged and reads as 0, so that only loops need to check.
#include "capture/bounds.h"
#include "capture/finished.h"
#include "capture/leb128.h"

#include <string.h>

#define MAX_TYPE_BITS (LIMIT_TYPE_BYTES * 8)

struct cursor {
	const uint8_t *next;
	const uint8_t *end;
};

struct reader {
	struct profile *profile;
	struct cursor columns[FINISHED_COLUMNS];
	enum finished_column column; // where get() reads
	GPtrArray *strings;
	GPtrArray *buckets; // of all processes
	uint64_t records_left;
	uint64_t buckets_left;
	bool damaged;
};

static uint64_t reject(struct reader *reader)
{
	reader->damaged = true;
	return 0;
}

static inline uint64_t get_from(struct reader *reader, enum finished_column column)
{
	struct cursor *cursor = &reader->columns[column];
	uint64_t value = 0;
	return leb128_read(&cursor->next, cursor->end, &value) ? value : reject(reader);
}

static uint64_t get(struct reader *reader)
{
	return get_from(reader, reader->column);
}

static uint64_t get_up_to(struct reader *reader, uint64_t limit)
{
	uint64_t value = get(reader);
	return value <= limit ? value : reject(reader);
}

static uint32_t get32(struct reader *reader)
{
	return (uint32_t)get_up_to(reader, UINT32_MAX);
}

// A count of things that each take a byte of the column, and one of the budget.
static guint get_count_of(struct reader *reader, enum finished_column column, uint64_t *budget)
{
	const struct cursor *cursor = &reader->columns[column];
	uint64_t count = get_up_to(reader, *budget);
	if (reader->damaged || count > (uint64_t)(cursor->end - cursor->next))
		return (guint)reject(reader);
	*budget -= count;
	return (guint)count;
}

static guint get_count(struct reader *reader)
{
	return get_count_of(reader, reader->column, &reader->records_left);
}

static void *get_optional(struct reader *reader, const GPtrArray *objects, guint known)
{
	uint64_t number = get_up_to(reader, known);
	return number ? objects->pdata[number - 1] : NULL;
}

static const struct type *get_type(struct reader *reader)
{
	const struct type *type =
	        get_optional(reader, reader->profile->types, reader->profile->types->len);
	reader->damaged |= !type;
	return type;
}

static const char *get_optional_string(struct reader *reader)
{
	uint64_t number = get_up_to(reader, FINISHED_OLD_STRINGS + reader->strings->len - 1);
	if (number != FINISHED_NEW_STRING)
		return number ? reader->strings->pdata[number - FINISHED_OLD_STRINGS] : NULL;
	struct cursor *text = &reader->columns[FINISHED_TEXT];
	const uint8_t *end =
	        memchr(text->next, 0, MIN(text->end - text->next, LIMIT_STRING_BYTES + 1));
	if (!end || !reader->records_left) {
		reject(reader);
		return NULL;
	}
	reader->records_left--;
	const char *string = profile_intern(reader->profile, (const char *)text->next);
	text->next = end + 1;
	g_ptr_array_add(reader->strings, (char *)string);
	return string;
}

static const char *get_string(struct reader *reader)
{
	const char *string = get_optional_string(reader);
	reader->damaged |= !string;
	return string ? string : "";
}

static void read_modules(struct reader *reader)
{
	for (guint left = get_count(reader); left && !reader->damaged; left--) {
		const char *path = get_string(reader);
		const char *build_id = get_optional_string(reader);
		profile_add_module(reader->profile, path, build_id,
		                   get_up_to(reader, SYMBOLS_DEBUG_INFO));
	}
}

static void read_locations(struct reader *reader)
{
	struct profile *profile = reader->profile;
	guint count = get_count_of(reader, FINISHED_FRAMES, &reader->records_left);
	reader->column = FINISHED_FRAMES;
	struct location location = {0};
	while (count-- && !reader->damaged) {
		location.module = get_optional(reader, profile->modules, profile->modules->len);
		location.address += get_from(reader, FINISHED_ADDRESSES);
		location.function_address += get_from(reader, FINISHED_ADDRESSES);
		location.frame_count = get_count(reader);
		reader->damaged |= !location.frame_count;
		struct frame *frames = g_new(struct frame, location.frame_count);
		g_ptr_array_add(profile->memory, frames);
		for (uint32_t i = 0; i < location.frame_count; i++) {
			frames[i].function = get_optional_string(reader);
			frames[i].file = get_optional_string(reader);
			frames[i].line = (uint32_t)get_from(reader, FINISHED_LINES);
		}
		location.frames = frames;
		g_array_append_val(profile->locations, location);
	}
	reader->column = FINISHED_RECORDS;
}

static void read_stacks(struct reader *reader)
{
	uint64_t budget = LIMIT_STACKS;
	guint count = STACK_ROOTS + get_count_of(reader, FINISHED_STACK_CALLS, &budget);
	struct stack *stacks = (void *)g_array_set_size(reader->profile->stacks, count)->data;
	uint32_t caller = STACK_WHOLE;
	for (uint32_t i = STACK_ROOTS; i < count && !reader->damaged; caller = i++) {
		uint64_t rise = get_from(reader, FINISHED_STACK_RISES);
		for (; rise && caller != STACK_CUT; rise--)
			caller = caller == STACK_WHOLE ? STACK_CUT : stacks[caller].caller;
		uint64_t location = get_from(reader, FINISHED_STACK_CALLS);
		reader->damaged |= rise || location >= reader->profile->locations->len;
		stacks[i] = (struct stack){caller, (uint32_t)location};
	}
}

static void read_member(struct reader *reader, struct type *type)
{
	GPtrArray *types = reader->profile->types;
	struct member member = {0};
	member.name = get_optional_string(reader);
	member.declaration = get_string(reader);
	member.role = get_up_to(reader, MEMBER_FLEXIBLE);
	member.offset_bits = get_up_to(reader, MAX_TYPE_BITS);
	member.size_bits = get_up_to(reader, MAX_TYPE_BITS);
	member.unit_bytes = get32(reader);
	member.alignment = get32(reader);
	member.type = get_optional(reader, types, types->len - 1);
	member.elements = get_up_to(reader, MAX_TYPE_BITS);
	g_array_append_val(type->members, member);
}

static void read_types(struct reader *reader)
{
	for (guint left = get_count(reader); left && !reader->damaged; left--) {
		struct type *type = profile_add_type(reader->profile, NULL, TYPE_SCALAR);
		type->name = get_string(reader);
		type->kind = get_up_to(reader, TYPE_OBJC_CLASS);
		type->size = get_up_to(reader, LIMIT_TYPE_BYTES);
		type->alignment = get32(reader);
		type->packed = get_up_to(reader, true);
		type->library = get_up_to(reader, true);
		type->file = get_optional_string(reader);
		type->line = get32(reader);
		for (guint members = get_count(reader); members && !reader->damaged; members--)
			read_member(reader, type);
	}
}

static void read_typings(struct reader *reader)
{
	struct profile *profile = reader->profile;
	for (guint left = get_count(reader); left && !reader->damaged; left--) {
		struct typing typing = {0};
		typing.type = get_optional(reader, profile->types, profile->types->len);
		typing.shape = get_up_to(reader, SHAPE_TAILED);
		typing.offset = get32(reader);
		typing.evidence = get_optional_string(reader);
		guint candidates = get_count(reader);
		typing.candidates = candidates ? g_ptr_array_new() : NULL;
		while (candidates--)
			g_ptr_array_add(typing.candidates, (void *)get_type(reader));
		profile_add_typing(profile, typing);
	}
}

static void read_irregular_amounts(struct reader *reader, struct bucket *bucket)
{
	struct amount amounts[VIEW_COUNT];
	for (struct amount *amount = amounts; amount < amounts + VIEW_COUNT; amount++) {
		amount->blocks = get(reader);
		amount->requested_bytes = get(reader);
		amount->round16_bytes = get(reader);
		amount->usable_bytes = get(reader);
		amount->overhead_bytes = get(reader);
	}
	bucket_set_amounts(bucket, amounts);
}

static void read_regular_amounts(struct reader *reader, struct bucket *bucket, uint64_t slack,
                                 uint64_t overhead)
{
	for (int view = 0; view < VIEW_COUNT; view++)
		bucket->blocks[view] = get(reader);
	bucket->slack_bytes = (uint32_t)slack;
	bucket->overhead_bytes = (uint16_t)overhead;
	if (bucket->slack_bytes == slack && bucket->overhead_bytes == overhead)
		return;
	// The file allows larger figures than a regular bucket holds.
	struct amount amounts[VIEW_COUNT];
	for (int view = 0; view < VIEW_COUNT; view++)
		amounts[view] =
		        bucket_regular_amount(bucket, bucket->blocks[view], slack, overhead);
	bucket_set_amounts(bucket, amounts);
}

static void read_bucket(struct reader *reader, struct bucket *bucket)
{
	reader->column = FINISHED_BUCKET_TRAITS;
	uint64_t traits = get(reader);
	bool regular = !(traits & FINISHED_IRREGULAR);
	bucket->resized = traits & FINISHED_RESIZED;
	bucket->asked = traits & FINISHED_ASKED;
	bucket->taggable = traits & FINISHED_TAGGABLE;
	bucket->alignment = traits & FINISHED_ALIGNED ? get32(reader) : 0;
	reader->damaged |= (bucket->alignment & (bucket->alignment - 1)) != 0;
	bucket->header_bytes = traits & FINISHED_HEADED ? (uint8_t)get_up_to(reader, UINT8_MAX) : 0;
	bucket->typing =
	        get_optional(reader, reader->profile->typings, reader->profile->typings->len);
	uint64_t overhead = regular ? get(reader) : 0;
	bucket->min_requested = get_from(reader, FINISHED_BUCKET_SIZES);
	uint64_t slack_or_span = get_from(reader, FINISHED_BUCKET_SIZES);
	bucket->max_requested = bucket->min_requested + (regular ? 0 : slack_or_span);
	reader->column = FINISHED_BUCKET_BLOCKS;
	if (regular)
		read_regular_amounts(reader, bucket, slack_or_span, overhead);
	else
		read_irregular_amounts(reader, bucket);
	bucket->short_lived_blocks = get(reader);
	reader->column = FINISHED_RECORDS;
}

static void read_buckets(struct reader *reader, struct process *process)
{
	guint count = get_count_of(reader, FINISHED_BUCKET_STACKS, &reader->buckets_left);
	GArray *buckets = g_array_set_size(process_reserve_buckets(process, count), count);
	uint64_t stack = 0;
	for (guint i = 0; i < count; i++) {
		struct bucket *bucket = &g_array_index(buckets, struct bucket, i);
		stack += get_from(reader, FINISHED_BUCKET_STACKS);
		reader->damaged |= stack >= reader->profile->stacks->len;
		*bucket = (struct bucket){.stack = (uint32_t)stack};
		read_bucket(reader, bucket);
		g_ptr_array_add(reader->buckets, bucket);
	}
}

static void read_process_lists(struct reader *reader, struct process *process)
{
	struct timeline_point point = {0};
	for (guint left = get_count(reader); left; left--) {
		point.time_ns += get(reader);
		point.footprint_bytes = get(reader);
		point.requested_bytes = point.footprint_bytes - get(reader);
		g_array_append_val(process->timeline, point);
	}
	for (guint left = get_count(reader); left; left--) {
		struct zone_objects zone = {.type = get_type(reader)};
		zone.allocated = get(reader);
		g_array_append_val(process->zone_objects, zone);
	}
	for (guint left = get_count(reader); left; left--) {
		struct summed_process member = {.pid = get32(reader)};
		member.command = get_string(reader);
		member.peak_footprint_bytes = get_up_to(reader, (uint64_t)LIMIT_WEIGHT);
		g_array_append_val(process->summed, member);
	}
}

static void read_process(struct reader *reader, struct process *process)
{
	process->pid = get32(reader);
	process->parent_pid = get32(reader);
	process->machine = get32(reader);
	process->flags = get32(reader);
	process->program = get_string(reader);
	process->command = get_string(reader);
	process->allocator = get_string(reader);
	process->allocator_version = get_string(reader);
	process->start_unix_ns = get(reader);
	process->duration_ns = get(reader);
	process->sample_bytes = get(reader);
	process->peak_error_bytes = get(reader);
	process->max_rss_bytes = get(reader);
	read_process_lists(reader, process);
	read_buckets(reader, process);
}

static void read_section(struct reader *reader, const struct section *section, struct cursor bytes)
{
	struct profile *profile = reader->profile;
	GPtrArray *objects =
	        finished_subjects(profile, section->subject, profile->types, reader->buckets);
	g_autoptr(GPtrArray) strings = g_ptr_array_new();
	struct codec codec = {.mode = CODEC_READ,
	                      .profile = profile,
	                      .next = bytes.next,
	                      .end = bytes.end,
	                      .read_strings = strings,
	                      .records = LIMIT_RECORDS - reader->records_left};
	for (guint i = 0; i < objects->len && !codec.damaged; i++)
		section->fields(&codec, objects->pdata[i]);
	reader->damaged |= codec.damaged || codec.next != codec.end;
	reader->records_left = LIMIT_RECORDS - codec.records;
}

static void read_sections(struct reader *reader)
{
	struct cursor *rest = &reader->columns[FINISHED_SECTIONS];
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct finished_section_header header;
	while (!reader->damaged && (size_t)(rest->end - rest->next) >= sizeof(header)) {
		memcpy(&header, rest->next, sizeof(header));
		const uint8_t *start = rest->next + sizeof(header);
		if (header.bytes > (size_t)(rest->end - start))
			return;
		rest->next = start + header.bytes;
		for (const struct section *section = sections; section->fields; section++) {
			if (memcmp(section->tag, header.tag, sizeof(header.tag)) != 0)
				continue;
			if (g_hash_table_add(seen, (void *)section))
				read_section(reader, section, (struct cursor){start, rest->next});
			else
				reject(reader);
		}
	}
}

static void read_profile(struct reader *reader)
{
	read_modules(reader);
	read_locations(reader);
	read_stacks(reader);
	read_types(reader);
	read_typings(reader);
	double weight = 0;
	for (guint left = get_count(reader); left && !reader->damaged; left--) {
		struct process *process = profile_add_process(reader->profile);
		read_process(reader, process);
		weight += bounds_weigh(process);
	}
	for (guint left = get_count(reader); left; left--)
		g_ptr_array_add(reader->profile->losses, (char *)get_string(reader));
	read_sections(reader);
	for (guint i = 0; i < reader->profile->processes->len; i++) {
		const struct process *process = reader->profile->processes->pdata[i];
		if (process->lender) {
			weight += process->lender->own_weight;
			reader->damaged |= process->lends || process->summed->len;
		}
	}
	reader->damaged |= weight > LIMIT_WEIGHT;
	for (int i = 0; i < FINISHED_COLUMNS; i++)
		reader->damaged |= reader->columns[i].next != reader->columns[i].end;
}

static bool split_columns(struct reader *reader, const uint8_t *content, size_t bytes)
{
	finished_lengths lengths;
	if (bytes < sizeof(lengths))
		return false;
	memcpy(lengths, content, sizeof(lengths));
	size_t offset = sizeof(lengths);
	for (int i = 0; i < FINISHED_SECTIONS; offset += lengths[i++]) {
		if (lengths[i] > bytes - offset)
			return false;
		reader->columns[i] =
		        (struct cursor){content + offset, content + offset + lengths[i]};
	}
	reader->columns[FINISHED_SECTIONS] = (struct cursor){content + offset, content + bytes};
	return true;
}

struct profile *finished_decode(const uint8_t *content, size_t bytes, GError **error)
{
	g_autoptr(Profile) profile = profile_new();
	g_autoptr(GPtrArray) strings = g_ptr_array_new();
	g_autoptr(GPtrArray) buckets = g_ptr_array_new();
	struct reader reader = {
	        .profile = profile,
	        .column = FINISHED_RECORDS,
	        .strings = strings,
	        .buckets = buckets,
	        .records_left = LIMIT_RECORDS,
	        .buckets_left = LIMIT_BUCKETS,
	};
	if (split_columns(&reader, content, bytes)) {
		read_profile(&reader);
		if (!reader.damaged)
			return g_steal_pointer(&profile);
	}
	fail_damaged(error, "a record is wrong");
	return NULL;
}
