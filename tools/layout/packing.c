#include "layout/packing.h"

#include "base/order.h"
#include "common/allocator_model.h"

#include <string.h>

// Sorting by alignment is already best unless a base, bitfields or alignas leave a gap. Filling
// gaps is bin packing, so that search is bounded.
#define MAX_SEARCHED_MEMBERS 256
#define MAX_SEARCH_STEPS 100000
#define MAX_SEARCHES 32

struct search {
	const struct member *members; // sorted
	uint32_t count;
	uint32_t steps_left;
	bool taken[MAX_SEARCHED_MEMBERS];
	struct member *order;
};

uint64_t packing_offset_bits(const struct member *member, uint64_t end_bits)
{
	if (!member->unit_bytes)
		return round_up(end_bits, (uint64_t)MAX(member->alignment, 1) * 8);
	uint64_t unit = (uint64_t)member->unit_bytes * 8;
	return end_bits % unit + member->size_bits <= unit ? end_bits : round_up(end_bits, unit);
}

uint64_t packing_end_bits(const struct member *members, uint32_t count, uint64_t start_bits)
{
	uint64_t end = start_bits;
	for (uint32_t i = 0; i < count; i++)
		end = packing_offset_bits(&members[i], end) + members[i].size_bits;
	return end;
}

// Bitfields go last, where they share bytes.
static int compare_alignments(gconstpointer left, gconstpointer right, gpointer unused)
{
	(void)unused;
	const struct member *a = left;
	const struct member *b = right;
	uint32_t a_rank = a->unit_bytes ? 0 : a->alignment;
	uint32_t b_rank = b->unit_bytes ? 0 : b->alignment;
	return ORDER(b_rank, a_rank);
}

static bool alike(const struct member *a, const struct member *b)
{
	return a->size_bits == b->size_bits && a->alignment == b->alignment &&
	       a->unit_bytes == b->unit_bytes;
}

// Finds an order for the members not yet placed whose holes add up to at most spare_bits.
static bool place_rest(struct search *search, uint32_t placed, uint64_t end, uint64_t spare_bits)
{
	if (placed == search->count)
		return true;
	const struct member *tried = NULL;
	for (uint32_t i = 0; i < search->count && search->steps_left > 0; i++) {
		const struct member *member = &search->members[i];
		if (search->taken[i] || (tried && alike(tried, member)))
			continue;
		tried = member;
		search->steps_left--;
		uint64_t hole = packing_offset_bits(member, end) - end;
		if (hole > spare_bits)
			continue;
		search->taken[i] = true;
		search->order[placed] = *member;
		if (place_rest(search, placed + 1, end + hole + member->size_bits,
		               spare_bits - hole))
			return true;
		search->taken[i] = false;
	}
	return false;
}

static bool fit(struct member *members, uint32_t count, uint64_t start_bits, uint64_t spare_bits)
{
	g_autofree struct search *search = g_new0(struct search, 1);
	g_autofree struct member *order = g_new(struct member, count);
	search->order = order;
	search->members = members;
	search->count = count;
	search->steps_left = MAX_SEARCH_STEPS;
	if (!place_rest(search, 0, start_bits, spare_bits))
		return false;
	memcpy(members, search->order, count * sizeof *members);
	return true;
}

void packing_tighten(struct member *members, uint32_t count, uint64_t start_bits)
{
	g_qsort_with_data(members, (int)count, sizeof *members, compare_alignments, NULL);
	uint64_t least_end = start_bits;
	for (uint32_t i = 0; i < count; i++)
		least_end += members[i].size_bits;
	uint64_t tight_end = round_up(least_end, 8);
	uint64_t end = round_up(packing_end_bits(members, count, start_bits), 8);
	if (count > MAX_SEARCHED_MEMBERS || end == tight_end ||
	    fit(members, count, start_bits, tight_end - least_end))
		return;
	for (int tries = 0; tries < MAX_SEARCHES && end - 8 > tight_end; tries++) {
		if (!fit(members, count, start_bits, end - 8 - least_end))
			break;
		end = round_up(packing_end_bits(members, count, start_bits), 8);
	}
}
