// Each thread has its own nodes and frames; the catalog has each stack once.
#include "capture/bounds.h"
#include "capture/raw_reader.h"

#define UNRESOLVED 0
#define ON_PATH UINT32_MAX

_Static_assert(RAW_ROOT_WHOLE == STACK_WHOLE && RAW_ROOT_CUT == STACK_CUT,
               "roots keep their number");

static bool location_of(struct raw_reader *reader, uint32_t id, uint32_t *index)
{
	uint32_t *resolved = NULL;
	const struct raw_frame *frame =
	        raw_file_record(reader->file, id, RAW_CHUNK_FRAMES, sizeof(*frame), &resolved);
	if (!frame)
		return false;
	if (*resolved == UNRESOLVED) {
		struct location location = {
		        .module = raw_reader_module(reader, frame->module),
		        .address = frame->address,
		};
		if (frame->module && !location.module)
			return false;
		*resolved = catalog_location(reader->catalog, &location) + 1;
	}
	*index = *resolved - 1;
	return true;
}

static const struct raw_node *node_at(const struct raw_reader *reader, uint32_t id,
                                      uint32_t **resolved)
{
	return raw_file_record(reader->file, id, RAW_CHUNK_NODES, sizeof(struct raw_node),
	                       resolved);
}

bool raw_stack_of(struct raw_reader *reader, uint32_t node, uint32_t *stack, GError **error)
{
	const struct profile *profile = reader->catalog->profile;
	GArray *path = g_array_set_size(reader->path, 0);
	uint32_t *resolved = NULL;
	for (*stack = node; node >= STACK_ROOTS; *stack = node) {
		const struct raw_node *record = node_at(reader, node, &resolved);
		if (!record || *resolved == ON_PATH)
			return fail_damaged(error, "a stack does not end");
		if (*resolved != UNRESOLVED) {
			*stack = *resolved;
			break;
		}
		*resolved = ON_PATH;
		g_array_append_val(path, node);
		node = record->parent;
	}
	for (guint i = path->len; i--;) {
		const struct raw_node *record =
		        node_at(reader, g_array_index(path, uint32_t, i), &resolved);
		uint32_t location = 0;
		if (!location_of(reader, record->frame, &location))
			return fail_damaged(error, "a stack names no frame");
		*stack = *resolved = catalog_stack(reader->catalog, *stack, location);
		if (profile->stacks->len > LIMIT_STACKS || profile->locations->len > LIMIT_RECORDS)
			return fail_too_large(error);
	}
	return true;
}
