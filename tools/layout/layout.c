#include "layout/layout.h"

#include "common/allocator_model.h"

// Nested types stay closed beyond this, as sharing lets a few types describe billions of spans.
#define MAX_OPEN_SPANS 20000

struct layouts *layouts_new(void)
{
	struct layouts *layouts = g_new(struct layouts, 1);
	layouts->paddings = g_hash_table_new(NULL, NULL);
	layouts->compacted = g_hash_table_new(NULL, NULL);
	layouts->copies = g_ptr_array_new_with_free_func(g_free);
	layouts->copied_members = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	return layouts;
}

void layouts_free(struct layouts *layouts)
{
	if (!layouts)
		return;
	g_hash_table_unref(layouts->paddings);
	g_hash_table_unref(layouts->compacted);
	g_ptr_array_unref(layouts->copies);
	g_ptr_array_unref(layouts->copied_members);
	g_free(layouts);
}

static uint64_t end_bytes(const struct member *member)
{
	return round_up(member->offset_bits + member->size_bits, 8) / 8;
}

uint64_t layout_data_bytes(const struct type *type)
{
	uint64_t size = type->size;
	uint64_t start = 0;
	uint64_t end = 0;
	for (int depth = 0; type && depth < LAYOUT_MAX_DEPTH; depth++) {
		// Without members it is an empty class, or opaque.
		if (layout_member_count(type) == 0 && type->size > 1)
			end = MAX(end, start + type->size);
		const struct member *last_base = NULL;
		for (uint32_t i = 0; i < layout_member_count(type); i++) {
			const struct member *member = layout_member(type, i);
			if (!layout_is_base(member))
				end = MAX(end, start + end_bytes(member));
			else if (!last_base || end_bytes(member) > end_bytes(last_base))
				last_base = member;
		}
		start += last_base ? last_base->offset_bits / 8 : 0;
		type = last_base ? last_base->type : NULL;
	}
	return MIN(type ? start + type->size : end, size);
}

const struct member *layout_flexible_member(const struct type *type)
{
	const struct type *inner = type;
	for (int depth = 0; inner && layout_member_count(inner) && depth < LAYOUT_MAX_DEPTH;
	     depth++) {
		const struct member *last = layout_member(inner, layout_member_count(inner) - 1);
		if (last->role == MEMBER_FLEXIBLE)
			return layout_member(type, layout_member_count(type) - 1);
		inner = last->elements == 1 ? last->type : NULL;
	}
	return NULL;
}

// What follows a base may use its tail padding, so that counts as a hole of the derived type.
static uint64_t occupied_bits(const struct member *member)
{
	return layout_is_base(member) ? layout_data_bytes(member->type) * 8 : member->size_bits;
}

// A flexible tail fills whatever follows it.
static bool has_tail_padding(const struct type *type)
{
	uint32_t count = layout_member_count(type);
	return count > 0 && layout_member(type, count - 1)->role != MEMBER_FLEXIBLE;
}

static uint64_t tail_padding_bytes(const struct type *type)
{
	return has_tail_padding(type) ? type->size - layout_data_bytes(type) : 0;
}

static uint64_t padding_bytes(struct layouts *layouts, const struct type *type, int depth);

static uint64_t inner_padding_bytes(struct layouts *layouts, const struct member *member, int depth)
{
	if (!member->type || member->size_bits == 0)
		return 0;
	uint64_t each = padding_bytes(layouts, member->type, depth + 1);
	if (layout_is_base(member))
		return each - MIN(each, tail_padding_bytes(member->type));
	return MIN(each * member->elements, member->size_bits / 8);
}

static uint64_t padding_bytes(struct layouts *layouts, const struct type *type, int depth)
{
	gpointer known = NULL;
	if (g_hash_table_lookup_extended(layouts->paddings, type, NULL, &known))
		return GPOINTER_TO_SIZE(known);
	if (depth >= LAYOUT_MAX_DEPTH)
		return 0;

	uint64_t padding = tail_padding_bytes(type);
	uint64_t covered = 0;
	for (uint32_t i = 0; type->kind != TYPE_UNION && i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		uint64_t start = member->offset_bits / 8;
		if (start >= covered)
			padding += start - covered + inner_padding_bytes(layouts, member, depth);
		covered =
		        MAX(covered, round_up(member->offset_bits + occupied_bits(member), 8) / 8);
	}
	padding = MIN(padding, type->size);
	g_hash_table_insert(layouts->paddings, (gpointer)type, GSIZE_TO_POINTER(padding));
	return padding;
}

uint64_t layout_padding_bytes(struct layouts *layouts, const struct type *type)
{
	return layout_member_count(type) ? padding_bytes(layouts, type, 0) : 0;
}

static void add_members(GArray *spans, struct span whole, const struct type *type);

static bool can_open(const GArray *spans, struct span span)
{
	const struct member *member = span.member;
	return member->type && member->type->kind != TYPE_UNION &&
	       layout_member_count(member->type) > 0 && member->elements == 1 &&
	       span.size_bits > 0 && span.size_bits == occupied_bits(member) &&
	       span.depth < LAYOUT_MAX_DEPTH && spans->len < MAX_OPEN_SPANS;
}

// Nobody needs the insides of a std::string.
static bool is_library_detail(const GArray *spans, uint32_t first)
{
	for (uint32_t i = first; i < spans->len; i++) {
		const struct span *span = &g_array_index(spans, struct span, i);
		if (span->kind != SPAN_MEMBER || !span->owner->library ||
		    span->owner->kind == TYPE_OBJC_CLASS)
			return false;
	}
	return true;
}

static void add_member(GArray *spans, struct span span)
{
	uint32_t index = spans->len;
	span.kind = span.member->role == MEMBER_VTABLE ? SPAN_VTABLE : SPAN_MEMBER;
	g_array_append_val(spans, span);
	if (!can_open(spans, span))
		return;
	span.depth++;
	add_members(spans, span, span.member->type);
	if (is_library_detail(spans, index + 1))
		g_array_set_size(spans, index + 1);
	else
		g_array_index(spans, struct span, index).kind = SPAN_GROUP;
}

static struct span part_of(struct span whole, enum span_kind kind, uint64_t start, uint64_t end)
{
	whole.kind = kind;
	whole.offset_bits += start;
	whole.size_bits = end - start;
	return whole;
}

static void add_padding(GArray *spans, struct span span)
{
	span.member = NULL;
	if (span.size_bits > 0)
		g_array_append_val(spans, span);
}

// A member that overlaps those before it, as in a union, gets only the bits that they leave.
static void add_members(GArray *spans, struct span whole, const struct type *type)
{
	uint64_t covered = 0;
	whole.owner = type;
	for (uint32_t i = 0; i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		uint64_t occupied = occupied_bits(member);
		if (layout_is_base(member) && occupied == 0)
			continue;
		uint64_t start = CLAMP(member->offset_bits, covered, whole.size_bits);
		uint64_t end = CLAMP(member->offset_bits + occupied, start, whole.size_bits);
		if (member->role == MEMBER_FLEXIBLE && i + 1 == layout_member_count(type))
			end = whole.size_bits;
		add_padding(spans, part_of(whole, SPAN_HOLE, covered, start));
		whole.member = member;
		add_member(spans, part_of(whole, SPAN_MEMBER, start, end));
		covered = end;
	}
	add_padding(spans, part_of(whole, SPAN_TAIL_PADDING, covered, whole.size_bits));
}

GArray *layout_spans(const struct type *type)
{
	GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct span));
	if (layout_member_count(type) > 0)
		add_members(spans, (struct span){.size_bits = type->size * 8}, type);
	return spans;
}
