#include "capture/section_timeline.h"

#define MAX_RSS_BYTES (UINT64_C(1) << 56)

static void part_fields(struct codec *codec, struct process *process, struct timeline_part *part)
{
	codec_bucket(codec, process, &part->bucket);
	uint64_t word = codec_number(codec, sketch_size(part->bytes) * 2 + (part->bytes < 0),
	                             2 * TIMELINE_MAX_PART_BYTES);
	if (codec->mode == CODEC_READ)
		part->bytes = word % 2 ? -(int64_t)(word / 2) : (int64_t)(word / 2);
}

void section_timeline(struct codec *codec, void *object)
{
	struct process *process = object;
	GArray *parts = process->timeline_parts;
	for (guint i = 0, count = codec_list(codec, parts); i < count; i++)
		part_fields(codec, process, &g_array_index(parts, struct timeline_part, i));
	for (guint i = 0; i < process->timeline->len; i++) {
		struct timeline_point *point =
		        &g_array_index(process->timeline, struct timeline_point, i);
		CODEC_NUMBER(codec, point->kind, i < TIMELINE_MAX_POINTS ? POINT_END : POINT_TOTAL);
		CODEC_NUMBER(codec, point->rss_bytes, MAX_RSS_BYTES);
		CODEC_NUMBER(codec, point->max_rss_bytes, MAX_RSS_BYTES);
		CODEC_NUMBER(codec, point->first_part, parts->len);
		CODEC_NUMBER(codec, point->part_count,
		             MIN(parts->len - point->first_part, TIMELINE_MAX_PARTS));
	}
}
