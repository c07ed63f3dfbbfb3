#include "layout/layout.h"

#include "common/allocator_model.h"

// Nested types stay closed beyond this, as sharing lets a few types describe billions of spans.
#define MAX_OPEN_SPANS 20000

struct layouts *layouts_new(void)
{
	struct layouts *layouts = g_new(struct layouts, 1);
	layouts->paddings = g_hash_table_new(NULL, NULL);
	layouts->edited_sizes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
	                                              (GDestroyNotify)g_bytes_unref, NULL);
	layouts->compacted = g_hash_table_new(NULL, NULL);
	layouts->copies = g_hash_table_new_full(NULL, NULL, g_free, NULL);
	layouts->copied_members = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	return layouts;
}

void layouts_share_searches(struct layouts *layouts, const struct layouts *other)
{
	g_hash_table_unref(layouts->edited_sizes);
	layouts->edited_sizes = g_hash_table_ref(other->edited_sizes);
}

void layouts_free(struct layouts *layouts)
{
	if (!layouts)
		return;
	g_hash_table_unref(layouts->paddings);
	g_hash_table_unref(layouts->edited_sizes);
	g_hash_table_unref(layouts->compacted);
	g_hash_table_unref(layouts->copies);
	g_ptr_array_unref(layouts->copied_members);
	g_free(layouts);
}

static uint64_t end_bytes(const struct member *member)
{
	return round_up(member->offset_bits + member->size_bits, 8) / 8;
}

bool layout_lends_tail(const struct type *type)
{
	if (type->lends_tail || type->kind == TYPE_OBJC_CLASS)
		return true;
	for (uint32_t i = 0; i < layout_member_count(type); i++)
		if (!layout_is_own(layout_member(type, i)))
			return true;
	return false;
}

// Only the last base can reach past the members.
static uint64_t last_byte(const struct type *type, bool reserved)
{
	uint64_t size = type->size;
	uint64_t start = 0;
	uint64_t end = 0;
	for (int depth = 0; type && depth < LAYOUT_MAX_DEPTH; depth++) {
		bool is_opaque = layout_member_count(type) == 0 && type->size > 1;
		if (is_opaque || (reserved && depth > 0 && !layout_lends_tail(type)))
			break;
		const struct member *last_base = NULL;
		for (uint32_t i = 0; i < layout_member_count(type); i++) {
			const struct member *member = layout_member(type, i);
			if (layout_is_empty(member))
				end = MAX(end, reserved * (start + end_bytes(member) +
				                           member->type->size));
			else if (layout_is_base(member))
				last_base = member;
			else if (reserved || layout_room_bits(type, i) == member->size_bits)
				end = MAX(end, start + end_bytes(member));
		}
		start += last_base ? last_base->offset_bits / 8 : 0;
		type = last_base ? last_base->type : NULL;
	}
	return MIN(MAX(end, type ? start + type->size : 0), size);
}

uint64_t layout_data_bytes(const struct type *type)
{
	return last_byte(type, false);
}

uint64_t layout_reserved_bytes(const struct type *type)
{
	return last_byte(type, true);
}

const struct member *layout_tail_of(const struct member *member)
{
	for (int depth = 0; member && depth < LAYOUT_MAX_DEPTH; depth++) {
		const struct type *inner = member->elements == 1 ? member->type : NULL;
		if (!inner || layout_member_count(inner) == 0)
			break;
		const struct member *last = layout_member(inner, layout_member_count(inner) - 1);
		for (uint32_t i = 0; inner->kind == TYPE_UNION && i < inner->members->len; i++)
			if (layout_member(inner, i)->role == MEMBER_FLEXIBLE)
				last = layout_member(inner, i);
		if (member->role == MEMBER_FLEXIBLE && last->role != MEMBER_FLEXIBLE)
			break;
		member = last;
	}
	return member && member->role == MEMBER_FLEXIBLE ? member : NULL;
}

const struct member *layout_flexible_member(const struct type *type)
{
	uint32_t count = layout_member_count(type);
	const struct member *last = count ? layout_member(type, count - 1) : NULL;
	return layout_tail_of(last) ? last : NULL;
}

uint64_t layout_room_bits(const struct type *type, uint32_t index)
{
	const struct member *member = layout_member(type, index);
	if (!member->type || member->size_bits == 0 || type->kind == TYPE_UNION)
		return member->size_bits;
	for (uint32_t i = index + 1; i < layout_member_count(type); i++) {
		const struct member *next = layout_member(type, i);
		if (!layout_is_empty(next) && next->offset_bits > member->offset_bits)
			return MIN(member->size_bits,
			           (next->offset_bits - member->offset_bits) / 8 * 8);
	}
	return member->size_bits;
}

// Tail padding that other members may use counts as a hole of their owner.
static uint64_t occupied_bits(const struct type *type, uint32_t index)
{
	const struct member *member = layout_member(type, index);
	uint64_t room = layout_room_bits(type, index);
	bool shares_tail = layout_is_base(member) || room < member->size_bits;
	return shares_tail ? MIN(room, layout_data_bytes(member->type) * 8) : room;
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

static uint64_t inner_padding_bytes(struct layouts *layouts, const struct member *member,
                                    uint64_t occupied, int depth)
{
	if (!member->type || member->size_bits == 0)
		return 0;
	uint64_t each = padding_bytes(layouts, member->type, depth + 1);
	if (layout_is_base(member) || occupied < member->size_bits)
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
		uint64_t occupied = occupied_bits(type, i);
		if (layout_is_empty(member))
			continue;
		if (start >= covered)
			padding += start - covered +
			           inner_padding_bytes(layouts, member, occupied, depth);
		covered = MAX(covered, round_up(member->offset_bits + occupied, 8) / 8);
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
	       span.size_bits > 0 && span.size_bits >= layout_data_bytes(member->type) * 8 &&
	       span.depth < LAYOUT_MAX_DEPTH && spans->len < MAX_OPEN_SPANS;
}

static void add_member(GArray *spans, struct span span)
{
	bool opens = can_open(spans, span);
	span.kind = opens                                ? SPAN_GROUP
	            : span.member->role == MEMBER_VTABLE ? SPAN_VTABLE
	                                                 : SPAN_MEMBER;
	g_array_append_val(spans, span);
	span.depth++;
	if (opens)
		add_members(spans, span, span.member->type);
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
		uint64_t occupied = occupied_bits(type, i);
		if (layout_is_empty(member))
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

static bool is_library(const struct type *type)
{
	return type->library && type->kind != TYPE_OBJC_CLASS;
}

static bool is_of_the_program(const struct span *span)
{
	const struct type *type = span->member ? span->member->type : NULL;
	return !is_library(span->owner) || (type && !is_library(type));
}

// Where the spans inside the group end, unless any of them is the program's.
static uint32_t library_group_end(const GArray *spans, uint32_t group)
{
	uint32_t depth = g_array_index(spans, struct span, group).depth;
	uint32_t end = group + 1;
	for (; end < spans->len && g_array_index(spans, struct span, end).depth > depth; end++)
		if (is_of_the_program(&g_array_index(spans, struct span, end)))
			return 0;
	return end;
}

GArray *layout_outline(const struct type *type)
{
	g_autoptr(GArray) spans = layout_spans(type);
	GArray *outline = g_array_new(FALSE, FALSE, sizeof(struct span));
	uint32_t depths[LAYOUT_MAX_DEPTH + 2] = {0}; // in the outline, for each depth of the spans
	for (uint32_t i = 0; i < spans->len; i++) {
		struct span span = g_array_index(spans, struct span, i);
		uint32_t end = span.kind == SPAN_GROUP ? library_group_end(spans, i) : 0;
		if (end) {
			span.kind = SPAN_MEMBER;
			i = end - 1;
		}
		bool is_wrapper = span.kind == SPAN_GROUP && is_library(span.owner) &&
		                  !is_of_the_program(&span);
		depths[span.depth + 1] = depths[span.depth] + !is_wrapper;
		span.depth = depths[span.depth];
		if (!is_wrapper)
			g_array_append_val(outline, span);
	}
	return outline;
}
