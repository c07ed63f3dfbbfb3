#include "capture/section.h"

#include "capture/bounds.h"
#include "capture/leb128.h"

#include <string.h>

uint64_t codec_number(struct codec *codec, uint64_t value, uint64_t limit)
{
	if (codec->mode == CODEC_WRITE)
		leb128_append(codec->out, value);
	if (codec->mode != CODEC_READ)
		return value;
	codec->damaged |= !leb128_read(&codec->next, codec->end, &value) || value > limit;
	return codec->damaged ? 0 : value;
}

// 0 is no string. The number after those so far is a new one, whose text follows.
static void write_string(struct codec *codec, const char *text)
{
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(codec->written_strings, text));
	if (!text || number) {
		leb128_append(codec->out, number);
		return;
	}
	number = g_hash_table_size(codec->written_strings) + 1;
	g_hash_table_insert(codec->written_strings, (char *)text, GUINT_TO_POINTER(number));
	codec->records++;
	leb128_append(codec->out, number);
	g_string_append_len(codec->out, text, (gssize)strnlen(text, LIMIT_STRING_BYTES));
	g_string_append_c(codec->out, 0);
}

static const char *read_string(struct codec *codec)
{
	GPtrArray *strings = codec->read_strings;
	uint64_t number = codec_number(codec, 0, strings->len + 1);
	if (number <= strings->len)
		return number ? strings->pdata[number - 1] : NULL;
	const uint8_t *end =
	        memchr(codec->next, 0, MIN(codec->end - codec->next, LIMIT_STRING_BYTES + 1));
	if (!end || ++codec->records > LIMIT_RECORDS) {
		codec->damaged = true;
		return NULL;
	}
	const char *text = profile_intern(codec->profile, (const char *)codec->next);
	g_ptr_array_add(strings, (char *)text);
	codec->next = end + 1;
	return text;
}

void codec_string(struct codec *codec, const char **text)
{
	if (codec->mode == CODEC_WRITE)
		write_string(codec, *text);
	else if (codec->mode == CODEC_READ)
		*text = read_string(codec);
	else
		*text = profile_intern(codec->profile, *text);
}

void codec_type(struct codec *codec, const struct type **type)
{
	if (codec->mode == CODEC_WRITE) {
		leb128_append(codec->out,
		              GPOINTER_TO_UINT(g_hash_table_lookup(codec->types, *type)));
	} else if (codec->mode == CODEC_READ) {
		uint64_t number = codec_number(codec, 0, codec->profile->types->len);
		*type = number ? codec->profile->types->pdata[number - 1] : NULL;
	} else {
		*type = g_hash_table_lookup(codec->types, *type);
	}
}

void codec_process(struct codec *codec, struct process **process)
{
	if (codec->mode == CODEC_WRITE) {
		leb128_append(codec->out,
		              GPOINTER_TO_UINT(g_hash_table_lookup(codec->types, *process)));
	} else if (codec->mode == CODEC_READ) {
		uint64_t number = codec_number(codec, 0, codec->profile->processes->len);
		*process = number ? codec->profile->processes->pdata[number - 1] : NULL;
	}
}

void codec_bucket(struct codec *codec, const struct process *process, uint32_t *index)
{
	if (codec->mode == CODEC_WRITE) {
		const uint32_t *places = g_hash_table_lookup(codec->bucket_places, process);
		leb128_append(codec->out, places[*index]);
	} else if (codec->mode == CODEC_READ) {
		codec->damaged |= !process->buckets->len;
		*index = (uint32_t)codec_number(codec, 0, process->buckets->len - 1);
	}
}

void codec_stack(struct codec *codec, uint32_t *stack)
{
	if (codec->mode == CODEC_WRITE)
		leb128_append(codec->out, codec->stacks[*stack]);
	else if (codec->mode == CODEC_READ)
		*stack = (uint32_t)codec_number(codec, 0, codec->profile->stacks->len - 1);
	else
		*stack = codec->stacks[*stack];
}

guint codec_count(struct codec *codec, guint count)
{
	count = (guint)codec_number(codec, count, MIN(codec->end - codec->next, LIMIT_RECORDS));
	codec->records += count;
	codec->damaged |= codec->mode == CODEC_READ && codec->records > LIMIT_RECORDS;
	return codec->damaged ? 0 : count;
}

guint codec_list(struct codec *codec, GArray *items)
{
	guint count = codec_count(codec, items->len);
	return count == items->len ? count : g_array_set_size(items, count)->len;
}
