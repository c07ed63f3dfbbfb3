#include "types/unstated.h"

#include "base/order.h"
#include "common/allocator_model.h"
#include "layout/layout.h"
#include "types/alignment.h"

// Empty classes inside one another are at most about as large as they are many.
#define MAX_EMPTY_BYTES 64

static struct member *member_at(const struct type *type, uint32_t index)
{
	return &g_array_index(type->members, struct member, index);
}

// It may still take a byte, depending on attributes that DWARF omits.
static bool holds_no_data(const struct member *member)
{
	const struct type *type = member->type;
	if (!type || !type->size || member->elements != 1 || type->size > MAX_EMPTY_BYTES ||
	    (type->members->len == 0 && type->size > type->alignment))
		return false;
	for (uint32_t i = 0; i < type->members->len; i++)
		if (member_at(type, i)->size_bits && !holds_no_data(member_at(type, i)))
			return false;
	return true;
}

// No class that the standard library keeps to itself asks for more than a word.
static void align_undescribed(const struct type *owner, struct member *member, uint64_t most_bytes)
{
	if (g_str_has_prefix(member->declaration, "std::"))
		most_bytes = MIN(most_bytes, WORD_BYTES);
	uint32_t limit = 1U << (g_bit_storage(CLAMP(most_bytes, 1, MAX_ALIGNMENT)) - 1);
	uint32_t alignment = alignment_of(member->offset_bits / 8 | owner->size, limit);
	member->alignment = MAX(alignment, member->has_alignas ? member->alignment : 1);
}

// A compiler leaves out the definition of a class that another library describes. Such a member
// is taken to reach the next one.
static void size_undescribed(struct type *type, uint32_t index, bool is_polymorphic)
{
	struct member *member = member_at(type, index);
	uint64_t end = 8 * type->size;
	for (uint32_t i = 0; i < type->members->len; i++) {
		const struct member *other = member_at(type, i);
		bool follows = holds_no_data(other)
		                       ? i > index && other->offset_bits > member->offset_bits
		                       : other->offset_bits >=
		                                 member->offset_bits +
		                                         (i <= index && other->is_undescribed);
		if (follows)
			end = MIN(end, other->offset_bits / 8 * 8);
	}
	member->size_bits = end - MIN(end, member->offset_bits);
	// What would ask for more than a word comes after the vtable pointer, and takes room.
	bool leads_with_vtable =
	        is_polymorphic && member->role == MEMBER_BASE && !member->offset_bits;
	uint64_t most =
	        member->size_bits / 8 - (leads_with_vtable && member->size_bits > 8 * WORD_BYTES);
	align_undescribed(type, member, most);
}

// An ordinary member overlaps no data, and lies after the members that are declared before it.
static bool takes_no_room(const struct type *type, uint32_t index)
{
	const struct member *member = member_at(type, index);
	if (member->role == MEMBER_BASE && layout_data_bytes(member->type) == 0)
		return true;
	for (uint32_t i = 0; type->kind != TYPE_UNION && i < type->members->len; i++) {
		const struct member *other = member_at(type, i);
		uint64_t bits = other->type && other->elements == 1
		                        ? 8 * layout_data_bytes(other->type)
		                        : other->size_bits;
		bool is_before = i < index && member->role != MEMBER_BASE;
		if (other->size_bits && !holds_no_data(other) &&
		    other->offset_bits + bits > member->offset_bits &&
		    (is_before || other->offset_bits < member->offset_bits + member->size_bits))
			return true;
	}
	return false;
}

// Bases are placed before the type's own members, and not always in the order of declaration.
static int compare_turns(const void *left, const void *right)
{
	const struct member *a = left;
	const struct member *b = right;
	if (layout_is_own(a) || layout_is_own(b))
		return ORDER(layout_is_own(a), layout_is_own(b));
	return ORDER(a->offset_bits, b->offset_bits) ?: ORDER(a->size_bits > 0, b->size_bits > 0);
}

static int compare_offsets(const void *left, const void *right)
{
	return ORDER(((const struct member *)left)->offset_bits,
	             ((const struct member *)right)->offset_bits);
}

void unstated_sizes(struct type *type, bool is_polymorphic)
{
	for (uint32_t i = 0; i < type->members->len; i++)
		if (member_at(type, i)->is_undescribed)
			size_undescribed(type, i, is_polymorphic);
	for (uint32_t i = 0; i < type->members->len; i++)
		if (holds_no_data(member_at(type, i)) && takes_no_room(type, i))
			member_at(type, i)->size_bits = 0;
	g_array_sort(type->members, compare_turns);
	for (uint32_t i = 0; i < type->members->len; i++)
		member_at(type, i)->position = i + 1;
	g_array_sort(type->members, compare_offsets);
}

static bool suits_packing(const struct type *type, uint32_t limit)
{
	for (guint i = 0; i < type->members->len; i++) {
		const struct member *member = member_at(type, i);
		uint64_t alignment_bits = UINT64_C(8) * MAX(MIN(member->alignment, limit), 1);
		uint64_t unit_bits = UINT64_C(8) * member->unit_bytes;
		bool misplaced =
		        unit_bits ? limit >= type->alignment &&
		                            member->offset_bits % unit_bits + member->size_bits >
		                                    unit_bits
		                  : member->offset_bits % alignment_bits;
		if (misplaced || 8 * type->size % alignment_bits)
			return false;
	}
	return true;
}

// DWARF does not say that a type is packed, so this takes the loosest packing that explains it.
void unstated_packing(struct type *type)
{
	type->alignment = 1;
	for (guint i = 0; i < type->members->len; i++)
		type->alignment = MAX(type->alignment, member_at(type, i)->alignment);
	uint32_t limit = type->alignment;
	while (limit > 1 && !suits_packing(type, limit))
		limit /= 2;
	type->packed = limit < type->alignment;
	type->alignment = limit;
	for (guint i = 0; i < type->members->len; i++)
		member_at(type, i)->alignment = MIN(member_at(type, i)->alignment, limit);
}

static bool starts_with_vtable(const struct type *type)
{
	for (uint32_t i = 0; i < type->members->len && !member_at(type, i)->offset_bits; i++)
		if (member_at(type, i)->size_bits)
			return true;
	return false;
}

void unstated_vtable(struct profile *profile, struct type *type)
{
	struct member vtable = {.declaration = profile_intern(profile, "vtable pointer"),
	                        .role = MEMBER_VTABLE,
	                        .size_bits = 8 * WORD_BYTES,
	                        .alignment = WORD_BYTES,
	                        .elements = 1};
	if (!starts_with_vtable(type))
		g_array_prepend_val(type->members, vtable);
}

// A base that is only a vtable pointer may share that of a class which derives from it.
static bool is_only_vtable(const struct member *base)
{
	if (base->role != MEMBER_BASE || !base->type)
		return base->role == MEMBER_VTABLE;
	for (uint32_t i = 0; i < base->type->members->len; i++)
		if (member_at(base->type, i)->size_bits)
			return layout_data_bytes(base->type) == WORD_BYTES &&
			       is_only_vtable(member_at(base->type, i));
	return false;
}

// DWARF finds virtual bases through the vtable, so they are placed as the ABI would. Returns the
// end, or 0 if that cannot be told.
static uint64_t append_bases(struct type *type, GArray *bases, uint64_t end, bool shares_vtable)
{
	uint32_t shared = 0;
	for (guint i = 0; i < bases->len; i++) {
		struct member base = g_array_index(bases, struct member, i);
		if (!base.type)
			return 0;
		if (shares_vtable && is_only_vtable(&base)) {
			shared++;
			continue;
		}
		base.position = type->members->len + 1;
		base.offset_bits = 8 * round_up(end, base.alignment);
		if (layout_data_bytes(base.type) == 0)
			base.offset_bits = base.size_bits = 0;
		else
			end = base.offset_bits / 8 + (layout_lends_tail(base.type)
			                                      ? layout_reserved_bytes(base.type)
			                                      : base.type->size);
		g_array_append_val(type->members, base);
	}
	return shared == shares_vtable ? end : 0;
}

// Where they do not add up to the class's size, one opaque member stands for them all.
void unstated_virtual_bases(struct profile *profile, struct type *type, GArray *bases,
                            bool may_have_more)
{
	guint own_count = type->members->len;
	bool ends_in_own = own_count && layout_is_own(member_at(type, own_count - 1));
	uint64_t own_bytes = ends_in_own ? layout_data_bytes(type) : layout_reserved_bytes(type);
	for (guint i = 0; i < bases->len; i++) {
		struct member *base = &g_array_index(bases, struct member, i);
		if (base->is_undescribed)
			align_undescribed(type, base, type->size - own_bytes);
		type->alignment = MAX(type->alignment, base->alignment);
	}
	// A whole word of what looks like tail padding may be one of those.
	uint32_t unit = may_have_more ? MIN(type->alignment, WORD_BYTES) : type->alignment;
	for (int shares_vtable = 0; shares_vtable < 2; shares_vtable++) {
		uint64_t end = append_bases(type, bases, own_bytes, shares_vtable);
		if (round_up(end, unit) == type->size) {
			g_array_sort(type->members, compare_offsets);
			return;
		}
		g_array_set_size(type->members, own_count);
	}
	struct member rest = {.declaration = profile_intern(profile, "virtual bases"),
	                      .role = MEMBER_BASE,
	                      .offset_bits = 8 * own_bytes,
	                      .size_bits = 8 * (type->size - own_bytes),
	                      .alignment = 1,
	                      .elements = 1,
	                      .position = own_count + 1};
	if (own_bytes < type->size)
		g_array_append_val(type->members, rest);
}
