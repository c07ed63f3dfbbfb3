#include "layout/reorder.h"

#include "base/order.h"
#include "layout/order_rules.h"
#include "layout/order_search.h"

#define POINTER_BYTES 8

// A type that the reorderer made.
struct copy {
	struct type type;
	GArray *steps;
	bool moved; // its own members changed places
};

// What a type is made smaller for.
enum purpose {
	AS_WHOLE,
	AS_BASE, // whose subclass may use whatever it frees
	ALONE,   // without its bases and nested structs
};

static const struct type *compact(struct layouts *layouts, const struct type *type,
                                  enum purpose purpose, int depth);

// Those outside a longest run that is still in its old order. Returns whether there are any.
static bool mark_moved(struct order_step *steps, uint32_t count)
{
	g_autofree uint32_t *starts = g_new(uint32_t, count); // of the best run of each length
	g_autofree uint32_t *next = g_new(uint32_t, count);
	uint32_t longest = 0;
	for (uint32_t i = count; i-- > 0;) {
		uint32_t low = 0;
		for (uint32_t high = longest; low < high;) {
			uint32_t middle = (low + high) / 2;
			if (steps[starts[middle]].was > steps[i].was)
				low = middle + 1;
			else
				high = middle;
		}
		next[i] = low ? starts[low - 1] : count;
		starts[low] = i;
		longest = MAX(longest, low + 1);
		steps[i].moved = true;
	}
	for (uint32_t i = longest ? starts[longest - 1] : count; i < count; i = next[i])
		steps[i].moved = false;
	return longest < count;
}

static int compare_offsets(gconstpointer left, gconstpointer right)
{
	return ORDER(((const struct member *)left)->offset_bits,
	             ((const struct member *)right)->offset_bits);
}

static const struct type *add_copy(struct layouts *layouts, const struct plan *plan,
                                   const uint32_t *order)
{
	g_autofree uint64_t *offsets_bits = g_new(uint64_t, plan->count);
	struct copy *copy = g_new(struct copy, 1);
	*copy = (struct copy){.type = *plan->type,
	                      .steps = g_array_new(FALSE, FALSE, sizeof(struct order_step))};
	copy->type.size = plan_place(plan, order, offsets_bits).size;
	copy->type.members = g_array_new(FALSE, FALSE, sizeof(struct member));
	for (uint32_t i = 0; i < plan->count; i++) {
		const struct piece *piece = &plan->pieces[order[i]];
		struct order_step step = {piece->member, order[i] + copy->steps->len - i,
		                          .has_attribute = piece_has_attribute(piece)};
		step.member.offset_bits = offsets_bits[order[i]];
		step.member.size_bits = piece->whole_bits;
		step.member.position = i;
		g_array_append_val(copy->type.members, step.member);
		if (layout_is_own(&step.member))
			g_array_append_val(copy->steps, step);
	}
	g_array_sort(copy->type.members, compare_offsets);
	copy->moved = mark_moved((struct order_step *)copy->steps->data, copy->steps->len);
	g_hash_table_add(layouts->copies, copy);
	g_ptr_array_add(layouts->copied_members, copy->type.members);
	g_ptr_array_add(layouts->copied_members, copy->steps);
	return &copy->type;
}

// A struct that is less aligned than its members say is packed.
static bool may_shrink(const struct piece *piece)
{
	const struct type *part = piece->member.type;
	if (!part || piece->whole_bits == 0 || piece->member.alignment < part->alignment)
		return false;
	struct piece rebuilt = *piece;
	piece_set_type(&rebuilt, part);
	return rebuilt.member.size_bits == piece->member.size_bits;
}

static bool shrink_parts(struct layouts *layouts, struct plan *plan, int depth)
{
	bool any = false;
	for (struct piece *piece = plan->pieces; piece < plan->pieces + plan->count; piece++) {
		if (!may_shrink(piece))
			continue;
		const struct type *smaller =
		        compact(layouts, piece->member.type,
		                piece->shares_tail ? AS_BASE : AS_WHOLE, depth + 1);
		any |= smaller != piece->member.type;
		if (smaller != piece->member.type)
			piece_set_type(piece, smaller);
	}
	return any;
}

// Nobody should have to edit a type for nothing.
static void restore_needless_parts(struct plan *plan, const struct plan *original,
                                   const uint32_t *order, enum order_goal goal)
{
	size_t bytes = sizeof *plan + plan->count * sizeof(struct piece);
	g_autofree uint64_t *offsets_bits = g_new(uint64_t, plan->count);
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
	struct outcome best = plan_place(plan, order, offsets_bits);
	for (uint32_t i = 0; i < plan->count && g_hash_table_size(tried) < LAYOUT_MAX_DEPTH; i++) {
		const struct type *part = original->pieces[i].member.type;
		if (part == plan->pieces[i].member.type || !g_hash_table_add(tried, (gpointer)part))
			continue;
		g_autofree struct plan *trial = g_memdup2(plan, bytes);
		for (uint32_t k = i; k < plan->count; k++)
			if (original->pieces[k].member.type == part)
				trial->pieces[k] = original->pieces[k];
		if (!outcome_is_better(best, plan_place(trial, order, offsets_bits), goal) &&
		    order_rules_allow(trial, order, offsets_bits))
			memcpy(plan, trial, bytes);
	}
}

// NULL for a type whose layout cannot be worked out again.
static struct plan *faithful_plan(const struct type *type)
{
	if (layout_member_count(type) == 0 || type->kind == TYPE_UNION || type->packed)
		return NULL;
	g_autofree struct plan *plan = plan_new(type);
	return plan_is_faithful(plan) ? g_steal_pointer(&plan) : NULL;
}

static const struct type *find_smaller(struct layouts *layouts, const struct plan *plan,
                                       enum purpose purpose, int depth)
{
	enum order_goal goal =
	        purpose == AS_BASE || layout_flexible_member(plan->type) ? GOAL_END : GOAL_SIZE;
	struct outcome own;
	g_autofree uint32_t *own_order = order_search(plan, goal, &own);
	g_autofree struct plan *deep = plan_new(plan->type);
	if (purpose != ALONE && shrink_parts(layouts, deep, depth)) {
		struct outcome outcome;
		g_autofree uint32_t *order = order_search(deep, goal, &outcome);
		g_autofree uint64_t *offsets_bits = g_new(uint64_t, plan->count);
		plan_place(deep, order, offsets_bits);
		if (outcome_is_better(outcome, own, goal) &&
		    order_rules_allow(deep, order, offsets_bits)) {
			restore_needless_parts(deep, plan, order, goal);
			return add_copy(layouts, deep, order);
		}
	}
	for (uint32_t i = 0; i < plan->count; i++)
		if (own_order[i] != i)
			return add_copy(layouts, plan, own_order);
	return plan->type;
}

static const struct type *compact(struct layouts *layouts, const struct type *type,
                                  enum purpose purpose, int depth)
{
	if (layout_member_count(type) == 0 || depth >= LAYOUT_MAX_DEPTH)
		return type;
	gpointer key = (char *)type + purpose;
	const struct type *result = g_hash_table_lookup(layouts->compacted, key);
	if (result)
		return result;
	g_autofree struct plan *plan = faithful_plan(type);
	result = plan ? find_smaller(layouts, plan, purpose, depth) : type;
	if (purpose != AS_BASE && result->size >= type->size)
		result = type;
	g_hash_table_insert(layouts->compacted, key, (gpointer)result);
	return result;
}

const struct type *reorder_best(struct layouts *layouts, const struct type *type)
{
	return compact(layouts, type, AS_WHOLE, 0);
}

const struct type *reorder_alone(struct layouts *layouts, const struct type *type)
{
	return compact(layouts, type, ALONE, 0);
}

// A type that is both a base and a member gets the tighter of its two orders.
static void add_changed(GPtrArray *changed, const struct type *type)
{
	for (guint i = 0; i < changed->len; i++) {
		const struct type *other = changed->pdata[i];
		if (other->name != type->name || other->line != type->line ||
		    other->file != type->file || g_str_has_prefix(type->name, "{"))
			continue;
		if (layout_data_bytes(type) < layout_data_bytes(other))
			changed->pdata[i] = (gpointer)type;
		return;
	}
	g_ptr_array_add(changed, (gpointer)type);
}

static void collect_changed(const struct layouts *layouts, GHashTable *visited,
                            const struct type *type, GPtrArray *changed)
{
	if (!g_hash_table_contains(layouts->copies, type) ||
	    !g_hash_table_add(visited, (gpointer)type))
		return;
	for (uint32_t i = 0; i < layout_member_count(type); i++)
		collect_changed(layouts, visited, layout_member(type, i)->type, changed);
	if (((const struct copy *)type)->moved)
		add_changed(changed, type);
}

GPtrArray *reorder_changed_types(struct layouts *layouts, const struct type *type)
{
	const struct type *best = reorder_best(layouts, type);
	GPtrArray *changed = g_ptr_array_new();
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
	if (best != type)
		collect_changed(layouts, visited, best, changed);
	return changed;
}

const GArray *reorder_steps(const struct type *reordered)
{
	return ((const struct copy *)reordered)->steps;
}

bool reorder_is_predictable(const struct type *type)
{
	g_autofree struct plan *plan = plan_new(type);
	return plan_is_faithful(plan);
}

static uint32_t strictest_alignment(const struct plan *plan)
{
	uint32_t alignment = 1;
	for (uint32_t i = 0; i < plan->count; i++)
		alignment = MAX(alignment, plan->pieces[i].member.alignment);
	return alignment;
}

static void make_scalar(struct piece *piece, uint32_t bytes, uint32_t alignment)
{
	struct member *member = &piece->member;
	piece->shares_tail = false;
	piece->whole_bits = member->size_bits = (uint64_t)bytes * 8;
	member->alignment = member->has_alignas ? MAX(member->alignment, alignment) : alignment;
	member->type = NULL;
	member->is_undescribed = false;
	member->unit_bytes = 0;
	member->elements = 1;
}

static void apply_edits(struct plan *plan, const struct member_edit *edits, size_t count)
{
	g_autofree const struct member_edit **edit_of =
	        g_new0(const struct member_edit *, plan->count);
	for (size_t i = 0; i < count; i++)
		if (edits[i].index < plan->count)
			edit_of[edits[i].index] = &edits[i];
	bool aligned_by_members = plan->alignment == strictest_alignment(plan);
	bool has_pointer = false;
	uint32_t kept = 0;
	for (uint32_t i = 0; i < plan->count; i++) {
		struct piece piece = plan->pieces[i];
		const struct member_edit *edit =
		        piece.member.role == MEMBER_FIELD ? edit_of[piece.index] : NULL;
		if (edit && edit->kind == EDIT_NARROW) {
			if (edit->bytes && edit->bytes * UINT64_C(8) < piece.member.size_bits)
				make_scalar(
				        &piece, edit->bytes,
				        MIN(edit->bytes & -edit->bytes, piece.member.alignment));
		} else if (edit && edit->kind == EDIT_MOVE_OUT && !has_pointer) {
			make_scalar(&piece, POINTER_BYTES, POINTER_BYTES);
			has_pointer = true;
		} else if (edit) {
			continue;
		}
		plan->pieces[kept++] = piece;
	}
	plan->count = kept;
	if (aligned_by_members && !plan->type->has_alignas)
		plan->alignment = strictest_alignment(plan);
	else if (has_pointer && plan->type->kind != TYPE_OBJC_CLASS)
		plan->alignment = MAX(plan->alignment, POINTER_BYTES);
}

// Without a plan, only whole multiples of the alignment are sure to go.
static uint64_t least_gain_bytes(const struct type *type, const struct member_edit *edits,
                                 size_t count)
{
	uint64_t unit = MAX(type->alignment, 1);
	// rustc packs what is left.
	uint64_t step = type->is_irregular && type->language == LANGUAGE_OTHER ? 1 : unit;
	uint64_t gain = 0;
	for (size_t i = 0; i < count && edits[i].index < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, edits[i].index);
		uint64_t bytes = layout_room_bits(type, edits[i].index) / 8;
		uint64_t left = edits[i].kind == EDIT_NARROW     ? edits[i].bytes
		                : edits[i].kind == EDIT_MOVE_OUT ? POINTER_BYTES
		                                                 : 0;
		if (member->role == MEMBER_FIELD && !member->unit_bytes && !member->is_undescribed)
			gain += (bytes - MIN(bytes, left)) / step * step;
	}
	return MIN(gain / unit * unit, type->size);
}

static uint64_t search_edited(struct layouts *layouts, const struct type *type,
                              const struct member_edit *edits, size_t count)
{
	uint64_t unedited = reorder_best(layouts, type)->size;
	if (type->library || type->kind == TYPE_UNION || count == 0)
		return unedited;
	g_autofree struct plan *plan = faithful_plan(type);
	if (!plan)
		return type->size - least_gain_bytes(type, edits, count);
	shrink_parts(layouts, plan, 0);
	apply_edits(plan, edits, count);
	uint64_t size = order_search_size(plan);
	return MIN(MAX(size, 1), unedited);
}

uint64_t reorder_edited_bytes(struct layouts *layouts, const struct type *type,
                              const struct member_edit *edits, size_t count)
{
	uintptr_t address = (uintptr_t)type;
	GByteArray *both =
	        g_byte_array_append(g_byte_array_new(), (void *)&address, sizeof(address));
	g_autoptr(GBytes) key = g_byte_array_free_to_bytes(
	        g_byte_array_append(both, (const void *)edits, count * sizeof(*edits)));
	void *bytes = NULL;
	if (!g_hash_table_lookup_extended(layouts->edited_sizes, key, NULL, &bytes)) {
		bytes = GSIZE_TO_POINTER(search_edited(layouts, type, edits, count));
		g_hash_table_insert(layouts->edited_sizes, g_bytes_ref(key), bytes);
	}
	return GPOINTER_TO_SIZE(bytes);
}
