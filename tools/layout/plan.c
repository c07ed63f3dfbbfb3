#include "layout/plan.h"

#include "base/order.h"
#include "common/allocator_model.h"
#include "layout/packing.h"

// Sharing lets a few types describe billions of members. Past this many, an order is given up.
#define MAX_CLASH_STEPS 4096
#define REFERENCE_COUNT_BYTES 8

static int compare_positions(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer unused)
{
	const struct piece *a = left;
	const struct piece *b = right;
	return ORDER(a->member.position, b->member.position);
}

void piece_set_type(struct piece *piece, const struct type *type)
{
	piece->member.type = type;
	piece->whole_bits = type->size * 8 * piece->member.elements;
	piece->member.size_bits =
	        piece->shares_tail ? layout_reserved_bytes(type) * 8 : piece->whole_bits;
}

static struct piece piece_of(const struct type *type, uint32_t index)
{
	const struct member *member = layout_member(type, index);
	struct piece piece = {*member, member->size_bits, index, false};
	if (type->slid_start && layout_is_base(member)) {
		piece.member.size_bits = piece.whole_bits = type->slid_start * 8;
		return piece;
	}
	uint64_t room = layout_room_bits(type, index);
	piece.shares_tail = room < member->size_bits ||
	                    (room && layout_is_base(member) && layout_lends_tail(member->type));
	if (piece.shares_tail)
		piece.member.size_bits = MIN(room, layout_reserved_bytes(member->type) * 8);
	return piece;
}

struct plan *plan_new(const struct type *type)
{
	uint32_t count = layout_member_count(type);
	struct plan *plan = g_malloc(sizeof *plan + count * sizeof(struct piece));
	*plan = (struct plan){type, MAX(type->alignment, 1), count};
	for (uint32_t i = 0; i < count; i++)
		plan->pieces[i] = piece_of(type, i);
	g_qsort_with_data(plan->pieces, (int)count, sizeof(struct piece), compare_positions, NULL);
	return plan;
}

uint32_t *plan_present_order(const struct plan *plan)
{
	uint32_t *order = g_new(uint32_t, plan->count);
	for (uint32_t i = 0; i < plan->count; i++)
		order[i] = i;
	return order;
}

// Whether an object of the empty class lies at that offset in the member.
static bool holds(const struct member *member, int64_t offset, const struct type *empty, int *steps)
{
	const struct type *type = member->type;
	if (--*steps < 0)
		return true;
	if (!type || !type->size || offset < 0 || offset / type->size >= member->elements)
		return false;
	offset %= (int64_t)type->size;
	if (offset == 0 && g_strcmp0(type->name, empty->name) == 0)
		return true;
	for (uint32_t i = 0; i < layout_member_count(type); i++) {
		const struct member *inner = layout_member(type, i);
		if (holds(inner, offset - (int64_t)inner->offset_bits / 8, empty, steps))
			return true;
	}
	return false;
}

// The same for the empty class or any that it is made of.
static bool holds_part(const struct member *member, int64_t offset, const struct type *empty,
                       int *steps)
{
	if (holds(member, offset, empty, steps))
		return true;
	for (uint32_t i = 0; i < layout_member_count(empty); i++) {
		const struct member *part = layout_member(empty, i);
		if (part->type &&
		    holds_part(member, offset + (int64_t)part->offset_bits / 8, part->type, steps))
			return true;
	}
	return false;
}

// Two objects of one type cannot share an address, even if they are empty.
static bool clash(const struct member *empty, uint64_t empty_bits, const struct member *other,
                  uint64_t other_bits, int *steps)
{
	if (!layout_is_empty(empty))
		return false;
	if (other->is_undescribed)
		return empty_bits == other_bits && empty->offset_bits != other->offset_bits;
	return holds_part(other, (int64_t)(empty_bits / 8) - (int64_t)(other_bits / 8), empty->type,
	                  steps);
}

struct placing {
	const struct plan *plan;
	const uint32_t *order;
	const uint64_t *offsets_bits;
	uint32_t placed;
	uint64_t data_end_bits;
	uint64_t empties_end_bits;
	int steps;
};

static bool clashes(struct placing *placing, const struct member *member, uint64_t offset_bits)
{
	if (!layout_is_empty(member) && offset_bits >= placing->empties_end_bits)
		return false;
	for (uint32_t i = 0; i < placing->placed && placing->steps > 0; i++) {
		const struct member *other = &placing->plan->pieces[placing->order[i]].member;
		uint64_t other_bits = placing->offsets_bits[placing->order[i]];
		placing->steps--;
		if (clash(member, offset_bits, other, other_bits, &placing->steps) ||
		    clash(other, other_bits, member, offset_bits, &placing->steps))
			return true;
	}
	return false;
}

static uint64_t find_offset_bits(struct placing *placing, const struct member *member)
{
	if (layout_is_empty(member) && !clashes(placing, member, 0))
		return 0;
	uint64_t offset = packing_offset_bits(member, placing->data_end_bits);
	while (!member->unit_bytes && clashes(placing, member, offset))
		offset += (uint64_t)MAX(member->alignment, 1) * 8;
	return offset;
}

// libobjc2 places the ivars again as it loads a class. It aligns their addresses, which lie after
// the reference count. Bitfields that the compiler began in one byte share a unit, and every other
// gets a whole one. See objc_compute_ivar_offsets in its ivar.c.
static struct outcome place_as_libobjc2(const struct plan *plan, const uint32_t *order,
                                        uint64_t *offsets_bits)
{
	uint64_t end = 0, start = 0, compiled_bits = 0, compiled_end_bits = 0;
	bool after_bits = false;
	for (uint32_t i = 0; i < plan->count; i++) {
		const struct member *member = &plan->pieces[order[i]].member;
		if (member->is_undescribed && compiled_end_bits % 8 == 0)
			compiled_end_bits =
			        round_up(compiled_end_bits, MAX(member->unit_bytes, 1) * 8);
		uint64_t previous_byte = compiled_bits / 8;
		compiled_bits = packing_offset_bits(member, compiled_end_bits);
		compiled_end_bits = compiled_bits + member->size_bits;
		if (layout_is_base(member)) {
			end = member->type->size;
		} else if (!after_bits || compiled_bits / 8 != previous_byte) {
			start = round_up(end + REFERENCE_COUNT_BYTES, MAX(member->alignment, 1)) -
			        REFERENCE_COUNT_BYTES;
			end = start + (member->unit_bytes ?: member->size_bits / 8);
		}
		offsets_bits[order[i]] = start * 8 + compiled_bits % 8;
		after_bits = member->unit_bytes;
	}
	// clang adds a char after a last bitfield.
	end += after_bits;
	return (struct outcome){end, end * 8};
}

struct outcome plan_place(const struct plan *plan, const uint32_t *order, uint64_t *offsets_bits)
{
	if (plan->type->language == LANGUAGE_GNUSTEP2)
		return place_as_libobjc2(plan, order, offsets_bits);
	struct placing placing = {plan, order, offsets_bits, .steps = MAX_CLASH_STEPS};
	for (; placing.placed < plan->count; placing.placed++) {
		const struct member *member = &plan->pieces[order[placing.placed]].member;
		uint64_t offset = find_offset_bits(&placing, member);
		offsets_bits[order[placing.placed]] = offset;
		if (layout_is_empty(member))
			placing.empties_end_bits =
			        MAX(placing.empties_end_bits, offset + member->type->size * 8);
		else
			placing.data_end_bits = offset + member->size_bits;
	}
	if (placing.steps <= 0)
		return (struct outcome){UINT64_MAX, UINT64_MAX};
	uint64_t end_bits = MAX(placing.data_end_bits, placing.empties_end_bits);
	return (struct outcome){round_up(end_bits, (uint64_t)plan->alignment * 8) / 8, end_bits};
}

bool plan_is_faithful(const struct plan *plan)
{
	g_autofree uint32_t *order = plan_present_order(plan);
	g_autofree uint64_t *offsets_bits = g_new(uint64_t, plan->count);
	if (plan->type->is_irregular ||
	    plan_place(plan, order, offsets_bits).size != plan->type->size)
		return false;
	for (uint32_t i = 0; i < plan->count; i++)
		if (offsets_bits[i] != plan->pieces[i].member.offset_bits)
			return false;
	return true;
}
