#include "capture/section_contents.h"

#include "capture/bounds.h"

#define MAX_COUNT (UINT64_C(1) << 48)
#define MAX_BYTES (UINT64_C(1) << 56)

static void require(struct codec *codec, bool holds)
{
	codec->damaged |= codec->mode == CODEC_READ && !holds;
}

static void member_fields(struct codec *codec, const struct type **type, uint32_t *member)
{
	codec_type(codec, type);
	CODEC_NUMBER(codec, *member, UINT32_MAX);
	require(codec, *type && *member < (*type)->members->len);
}

static void owner_fields(struct codec *codec, struct owner *owner, guint index)
{
	codec_string(codec, &owner->name);
	require(codec, owner->name != NULL);
	CODEC_NUMBER(codec, owner->kind, OWNER_MEMBER);
	CODEC_NUMBER(codec, owner->parent, index ? index - 1 : 0);
	if (owner->kind != OWNER_MEMBER)
		return;
	member_fields(codec, &owner->holder, &owner->member);
	CODEC_NUMBER(codec, owner->in_own_block, true);
	CODEC_NUMBER(codec, owner->containers, MAX_COUNT);
	CODEC_NUMBER(codec, owner->nodes, MAX_COUNT);
}

static void use_fields(struct codec *codec, struct member_use *use)
{
	member_fields(codec, &use->type, &use->member);
	CODEC_NUMBER(codec, use->instances, MAX_COUNT);
	CODEC_NUMBER(codec, use->used, use->instances);
	CODEC_NUMBER(codec, use->is_constant, true);
	CODEC_NUMBER(codec, use->needed_bytes, sizeof(uint32_t));
	CODEC_NUMBER(codec, use->is_flag, true);
}

static void node_fields(struct codec *codec, struct node_count *count)
{
	codec_type(codec, &count->type);
	CODEC_NUMBER(codec, count->nodes, MAX_COUNT);
	CODEC_NUMBER(codec, count->containers, count->nodes);
	require(codec, count->type && count->containers);
}

// The items of each entry follow it, so a slice is only its count.
static void *slice_fields(struct codec *codec, struct slice *slice, GArray *items)
{
	slice->count = codec_count(codec, slice->count);
	if (codec->mode == CODEC_READ)
		g_array_set_size(items, (slice->first = items->len) + slice->count);
	return slice->count ? items->data + (size_t)slice->first * g_array_get_element_size(items)
	                    : NULL;
}

static void contents_fields(struct codec *codec, struct reading *reading,
                            struct bucket_contents *contents)
{
	CODEC_NUMBER(codec, contents->blocks, UINT32_MAX);
	CODEC_NUMBER(codec, contents->absent_bytes, MAX_BYTES);
	CODEC_NUMBER(codec, contents->duplicates, contents->blocks);
	CODEC_NUMBER(codec, contents->is_text, true);
	CODEC_NUMBER(codec, contents->spare, SPARE_TAIL);
	codec_type(codec, &contents->words);
	codec_string(codec, &contents->example);
	struct fill *fills = slice_fields(codec, &contents->fills, reading->fills);
	uint64_t left = contents->blocks;
	for (uint32_t i = 0; i < contents->fills.count; i++) {
		CODEC_NUMBER(codec, fills[i].kept_bytes, MAX_BYTES);
		left -= CODEC_NUMBER(codec, fills[i].blocks, left);
	}
	struct holding *holdings = slice_fields(codec, &contents->holdings, reading->holdings);
	for (uint32_t i = 0; i < contents->holdings.count; i++) {
		CODEC_NUMBER(codec, holdings[i].owner, UINT32_MAX);
		CODEC_NUMBER(codec, holdings[i].blocks, contents->blocks);
		CODEC_NUMBER(codec, holdings[i].duplicates, holdings[i].blocks);
		require(codec, holdings[i].owner < reading->owners->len && holdings[i].blocks > 0);
	}
}

static void reading_fields(struct codec *codec, struct reading *reading)
{
	CODEC_NUMBER(codec, reading->footprint_bytes, MAX_BYTES);
	CODEC_NUMBER(codec, reading->read_bytes, reading->footprint_bytes);
	CODEC_NUMBER(codec, reading->moved, true);
	for (guint i = 0, count = codec_list(codec, reading->owners); i < count; i++)
		owner_fields(codec, &g_array_index(reading->owners, struct owner, i), i);
	for (guint i = 0, count = codec_list(codec, reading->member_uses); i < count; i++)
		use_fields(codec, &g_array_index(reading->member_uses, struct member_use, i));
	for (guint i = 0, count = codec_list(codec, reading->contents); i < count; i++)
		contents_fields(codec, reading,
		                &g_array_index(reading->contents, struct bucket_contents, i));
}

void section_readings(struct codec *codec, void *object)
{
	struct process *process = object;
	codec_string(codec, &process->unread_reason);
	for (int view = 0; view < READ_VIEWS; view++) {
		if (!codec_number(codec, process->readings[view] != NULL, true))
			continue;
		process->readings[view] = process->readings[view] ?: reading_new();
		reading_fields(codec, process->readings[view]);
	}
}

static void container_fields(struct codec *codec, struct reading *reading)
{
	for (guint i = 0; i < reading->owners->len; i++) {
		struct owner *owner = &g_array_index(reading->owners, struct owner, i);
		CODEC_NUMBER(codec, owner->duplicates, MAX_COUNT);
		CODEC_NUMBER(codec, owner->has_framework_objects, true);
	}
	for (guint i = 0; i < reading->member_uses->len; i++) {
		struct member_use *use = &g_array_index(reading->member_uses, struct member_use, i);
		CODEC_NUMBER(codec, use->needed_elements, UINT32_MAX);
		CODEC_NUMBER(codec, use->most_entries, UINT8_MAX);
		CODEC_NUMBER(codec, use->is_even, true);
	}
	for (guint i = 0, count = codec_list(codec, reading->node_counts); i < count; i++)
		node_fields(codec, &g_array_index(reading->node_counts, struct node_count, i));
	CODEC_NUMBER(codec, reading->lacks_registers, true);
}

void section_containers(struct codec *codec, void *object)
{
	struct process *process = object;
	for (int view = 0; view < READ_VIEWS; view++)
		if (process->readings[view])
			container_fields(codec, process->readings[view]);
}

void section_bucket_contents(struct codec *codec, void *object)
{
	struct bucket *bucket = object;
	for (int view = 0; view < READ_VIEWS; view++)
		CODEC_NUMBER(codec, bucket->contents[view], UINT32_MAX);
}

void section_type_by_offset(struct codec *codec, void *type)
{
	CODEC_NUMBER(codec, ((struct type *)type)->by_offset, true);
}
