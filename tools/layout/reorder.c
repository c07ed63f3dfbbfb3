#include "layout/reorder.h"

#include "common/allocator_model.h"
#include "layout/packing.h"

// A type that the reorderer made.
struct copy {
	struct type type;
	bool moved; // its own members changed places
};

// A type with other members, or the same ones in another order.
struct draft {
	const struct type *original;
	GArray *members;
	bool moved;
	uint64_t size;
	uint64_t end_bits;
};

static const struct type *compact(struct layouts *layouts, const struct type *type, int depth);

static struct member *draft_member(const struct draft *draft, uint32_t index)
{
	return &g_array_index(draft->members, struct member, index);
}

// A C++ base lends its tail padding unless it is plain old data. Debug info does not say which,
// but a vtable, a base of its own, or a member found in that padding does.
static bool lends_tail(const struct type *type, uint32_t index)
{
	const struct member *member = layout_member(type, index);
	const struct type *base = member->type;
	if (base->kind == TYPE_OBJC_CLASS || layout_member_count(base) == 0 ||
	    layout_member(base, 0)->role != MEMBER_FIELD)
		return true;
	return index + 1 < layout_member_count(type) &&
	       layout_member(type, index + 1)->offset_bits < member->offset_bits + base->size * 8;
}

// Places the first members, and returns their end. Bases keep their index in every draft.
static uint64_t place(struct draft *draft, uint32_t count)
{
	uint64_t end = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct member *member = draft_member(draft, i);
		uint64_t bits = member->size_bits;
		if (layout_is_base(member)) {
			uint64_t data_bits = layout_data_bytes(member->type) * 8;
			if (data_bits == 0)
				continue;
			bits = lends_tail(draft->original, i) ? data_bits : member->type->size * 8;
		}
		member->offset_bits = packing_offset_bits(member, end);
		end = member->offset_bits + bits;
	}
	return end;
}

static void place_all(struct draft *draft)
{
	draft->end_bits = round_up(place(draft, draft->members->len), 8);
	draft->size = round_up(draft->end_bits / 8, MAX(draft->original->alignment, 1));
}

static struct draft draft_new(const struct type *type)
{
	struct draft draft = {.original = type, .members = g_array_copy(type->members)};
	place_all(&draft);
	return draft;
}

// Unnamed bitfields, virtual bases and attributes that debug info omits all show up here. What
// cannot be reproduced cannot be predicted either.
static bool reproduces_original(const struct draft *draft)
{
	for (uint32_t i = 0; i < draft->members->len; i++)
		if (draft_member(draft, i)->offset_bits !=
		    layout_member(draft->original, i)->offset_bits)
			return false;
	return draft->size == draft->original->size;
}

static bool is_smaller(const struct draft *a, const struct draft *b)
{
	return a->size < b->size || (a->size == b->size && a->end_bits < b->end_bits);
}

static void keep_smaller(struct draft *best, struct draft other)
{
	if (is_smaller(&other, best)) {
		g_array_unref(best->members);
		*best = other;
	} else {
		g_array_unref(other.members);
	}
}

// A flexible tail and virtual bases come after the members that may move.
static uint32_t movable_end(const struct type *type)
{
	uint32_t end = layout_member_count(type) - (layout_flexible_member(type) ? 1 : 0);
	while (end > 0 && layout_is_base(layout_member(type, end - 1)))
		end--;
	return end;
}

// C inherits by putting the parent first, so a leading struct stays, like a base.
static uint32_t movable_start(const struct type *type, uint32_t end)
{
	uint32_t start = layout_member(type, 0)->type && layout_member(type, 0)->elements == 1;
	for (uint32_t i = 0; i < end; i++)
		if (layout_member(type, i)->role != MEMBER_FIELD)
			start = i + 1;
	return start;
}

static struct draft with_best_order(const struct draft *from)
{
	const struct type *type = from->original;
	struct draft draft = {
	        .original = type, .members = g_array_copy(from->members), .moved = true};
	uint32_t end = movable_end(type);
	uint32_t first = movable_start(type, end);
	if (first < end && !type->library)
		packing_tighten(draft_member(&draft, first), end - first, place(&draft, first),
		                type->alignment);
	place_all(&draft);
	return draft;
}

static struct draft with_compact_parts(struct layouts *layouts, const struct type *type, int depth)
{
	struct draft draft = {.original = type, .members = g_array_copy(type->members)};
	for (uint32_t i = 0; i < draft.members->len; i++) {
		struct member *member = draft_member(&draft, i);
		const struct type *part = member->type;
		bool base = member->role == MEMBER_BASE;
		if (!part || (!base && member->size_bits != part->size * 8 * member->elements))
			continue;
		const struct type *smaller = compact(layouts, part, depth + 1);
		// An anonymous member is declared inside its owner's text, which is not rewritten.
		if (smaller == part || (!base && (smaller->size == part->size || !member->name)))
			continue;
		member->type = smaller;
		member->size_bits = smaller->size * 8 * member->elements;
	}
	place_all(&draft);
	return draft;
}

// Of drafts with the same size, the one that changes fewer declarations wins.
static void improve(struct layouts *layouts, struct draft *best, int depth)
{
	struct draft parts = with_compact_parts(layouts, best->original, depth);
	struct draft both = with_best_order(&parts);
	keep_smaller(best, with_best_order(best));
	keep_smaller(best, parts);
	keep_smaller(best, both);
}

static const struct type *add_copy(struct layouts *layouts, const struct draft *draft)
{
	struct copy *copy = g_new(struct copy, 1);
	*copy = (struct copy){*draft->original, draft->moved};
	copy->type.size = draft->size;
	copy->type.members = g_array_ref(draft->members);
	g_ptr_array_add(layouts->copies, copy);
	g_ptr_array_add(layouts->copied_members, copy->type.members);
	return &copy->type;
}

// Also takes an order that only ends earlier, since a subclass may use the room.
static const struct type *compact(struct layouts *layouts, const struct type *type, int depth)
{
	if (layout_member_count(type) == 0 || type->kind == TYPE_UNION || type->packed ||
	    depth >= LAYOUT_MAX_DEPTH)
		return type;
	const struct type *result = g_hash_table_lookup(layouts->compacted, type);
	if (result)
		return result;

	struct draft best = draft_new(type);
	struct draft before = best;
	if (reproduces_original(&best))
		improve(layouts, &best, depth);
	result = is_smaller(&best, &before) ? add_copy(layouts, &best) : type;
	g_array_unref(best.members);
	g_hash_table_insert(layouts->compacted, (gpointer)type, (gpointer)result);
	return result;
}

const struct type *reorder_best(struct layouts *layouts, const struct type *type)
{
	const struct type *best = compact(layouts, type, 0);
	return best->size < type->size ? best : type;
}

static void collect_changed(GHashTable *unvisited, const struct type *type, GPtrArray *changed)
{
	if (!g_hash_table_remove(unvisited, type))
		return;
	for (uint32_t i = 0; i < layout_member_count(type); i++)
		collect_changed(unvisited, layout_member(type, i)->type, changed);
	if (((const struct copy *)type)->moved)
		g_ptr_array_add(changed, (gpointer)type);
}

GPtrArray *reorder_changed_types(struct layouts *layouts, const struct type *type)
{
	const struct type *best = reorder_best(layouts, type);
	GPtrArray *changed = g_ptr_array_new();
	g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
	for (uint32_t i = 0; best != type && i < layouts->copies->len; i++)
		g_hash_table_add(copies, layouts->copies->pdata[i]);
	collect_changed(copies, best, changed);
	return changed;
}

bool reorder_is_predictable(const struct type *type)
{
	struct draft draft = draft_new(type);
	bool predictable = reproduces_original(&draft);
	g_array_unref(draft.members);
	return predictable;
}
