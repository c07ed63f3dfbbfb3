#include "infer/request.h"

#include "types/type_search.h"

// A general allocator works with bytes whatever the block will hold.
static bool sees_raw_memory(const struct receiver *receiver)
{
	const struct usage *usage = receiver->usage;
	return usage->handover.kind && (usage->returns_other || usage_passes_size_on(usage));
}

static void add_clues(struct request *request, const struct receiver *receiver, bool is_raw)
{
	if (!receiver)
		return;
	is_raw |= sees_raw_memory(receiver);
	add_clues(request, receiver->inner, is_raw);
	const struct usage *usage = receiver->usage;
	if (usage->has_debug_info && !g_ptr_array_find(request->readers, usage->code->types, NULL))
		g_ptr_array_add(request->readers, usage->code->types);
	for (guint i = 0; i < usage->clues->len; i++) {
		const struct clue *clue = &g_array_index(usage->clues, struct clue, i);
		// Only the pointer that was handed over can be placed without knowing its offset.
		if (receiver->offset_unknown && (clue->offset || clue->offset_unknown))
			continue;
		bool anywhere = receiver->offset_unknown || clue->offset_unknown;
		struct placed_clue placed = {
		        clue, receiver, source_type_element(source_type_complete(clue->type)),
		        anywhere ? OFFSET_UNKNOWN : receiver->offset + clue->offset,
		        receiver->conditional || clue->conditional};
		bool is_wrappers_view = (is_raw && source_type_is_byte(placed.type)) ||
		                        (clue->in_wrapper && !source_type_is_record(placed.type) &&
		                         (clue->level || usage->handover.kind));
		// Rust's allocators deal in u8, and its debug info gives a slice no length.
		bool is_vague =
		        source_type_is_rust(placed.type) &&
		        (placed.type->size != request->requested || placed.offset ||
		         source_type_is_byte(placed.type) || strstr(placed.type->name ?: "", "<["));
		if (!is_vague && placed.type->size && (anywhere || placed.offset >= 0) &&
		    !is_wrappers_view)
			g_array_append_val(request->clues, placed);
	}
}

void request_open(struct request *request)
{
	request->clues = g_array_new(FALSE, FALSE, sizeof(struct placed_clue));
	request->readers = g_ptr_array_new();
	add_clues(request, request->last, false);
}

void request_close(struct request *request)
{
	g_array_unref(request->clues);
	g_ptr_array_unref(request->readers);
}

GPtrArray *request_extensions(const struct request *request, struct source_type *type)
{
	GPtrArray *extensions = g_ptr_array_new();
	for (guint i = 0; i < request->readers->len; i++) {
		struct type_reader *reader = request->readers->pdata[i];
		// An installed library does not extend the types of those who call it.
		if (reader == type->reader || !reader->binary->is_system_library)
			type_search_add_extensions(reader, type, extensions);
	}
	return extensions;
}

bool clue_skips_header(const struct placed_clue *placed)
{
	return placed->clue->kind == CLUE_FIELD && source_type_is_record(placed->type) &&
	       placed->offset > 0 && (uint64_t)placed->offset < placed->type->size;
}
