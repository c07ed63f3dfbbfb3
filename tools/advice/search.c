#include "advice/search.h"

#include "analysis/short_name.h"
#include "base/word_map.h"

#include <math.h>

#define MAX_EDITED_MEMBERS 4096
#define MIN_NOTABLE_BYTES 128
#define MIN_LARGE_BYTES 1024
// A framework may keep so many times the slots that are needed, whatever capacity is asked for.
#define FRAMEWORK_SLOTS_FACTOR 2
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

void search_propose(struct search *search, struct proposal proposal, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	proposal.finding.text = g_string_chunk_insert_const(search->table->strings, text);
	g_array_append_val(search->proposals, proposal);
}

bool search_has(const struct search *search, const char *kind)
{
	for (guint i = 0; i < search->proposals->len; i++)
		if (g_str_equal(
		            g_array_index(search->proposals, struct proposal, i).finding.kind->name,
		            kind))
			return true;
	return false;
}

bool search_is_notable(const struct search *search, int64_t bytes)
{
	return bytes >= MAX(search->notable_bytes, MIN_NOTABLE_BYTES);
}

bool search_is_large(const struct search *search, int64_t bytes)
{
	return bytes >= MAX(search->large_bytes, MIN_LARGE_BYTES);
}

struct proposal search_observed(const struct search *search, const struct row *row,
                                struct proposal proposal)
{
	const struct proposal *alone = &proposal;
	proposal.finding.certainty = CERTAINTY_OBSERVED;
	proposal.finding.saving_bytes = MAX(search_price(search->table, row, &alone, 1), 0);
	return proposal;
}

const char *search_text(const struct search *search, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return g_string_chunk_insert_const(search->table->strings, text);
}

const char *search_percent(const struct search *search, int64_t part, int64_t whole)
{
	double percent = 100.0 * (double)part / (double)MAX(whole, 1);
	if (part <= 0 || part >= whole || (percent >= 1 && percent <= 99))
		return search_text(search, "%.0f%%", CLAMP(percent, 0, 100));
	return search_text(search, "%.1f%%", CLAMP(percent, 0.1, 99.9));
}

const char *search_short_name(const struct search *search, const char *name)
{
	g_autofree char *text = short_name(search->table->short_names, name, false);
	return g_string_chunk_insert_const(search->table->strings, text);
}

const char *search_when(const struct search *search, const struct process *process,
                        const char *phrase)
{
	return search->table->processes->len > 1
	               ? search_text(search, "in pid %u %s", process->pid, phrase)
	               : phrase;
}

const char *search_holder_of(const struct search *search, const struct row *row)
{
	if (!row->owner || row->owner[0] == '(')
		return NULL;
	// A global keeps its scope, which is all that tells it from others.
	return strchr(row->owner, '.') ? search_short_name(search, row->owner) : row->owner;
}

uint64_t search_holder_saving(struct lot lot, uint64_t member_bytes)
{
	const struct owner *owner = lot.owner;
	uint64_t size = owner->holder->size;
	uint64_t before = layout_member(owner->holder, owner->member)->size_bits / 8;
	uint64_t fewer = MIN(before - MIN(member_bytes, before), size);
	return owner->in_own_block ? block_cost_footprint(lot_cost(lot, size)) -
	                                     block_cost_footprint(lot_cost(lot, size - fewer))
	                           : fewer;
}

struct editing {
	struct layouts *layouts;
	const struct proposal *const *proposals;
	size_t count;
	int budget; // members still to visit: damaged types may nest without measure
};

static uint64_t edited_bytes(struct editing *editing, const struct type *type, int depth)
{
	g_autoptr(GArray) edits = g_array_new(false, false, sizeof(struct member_edit));
	for (size_t i = 0; i < editing->count; i++)
		if (editing->proposals[i]->finding.member_type == type)
			g_array_append_val(edits, editing->proposals[i]->edit);
	const struct member_edit *own = (const void *)edits->data;
	uint64_t inner = 0;
	for (uint32_t i = 0;
	     type->kind != TYPE_UNION && depth < MAX_EDITED_DEPTH && i < layout_member_count(type);
	     i++) {
		const struct member *member = layout_member(type, i);
		bool stays = member->type && member->size_bits && member->role != MEMBER_FLEXIBLE;
		for (guint k = 0; stays && k < edits->len; k++)
			stays = own[k].index != i;
		if (stays && editing->budget-- > 0)
			inner += member->elements * edited_bytes(editing, member->type, depth + 1);
	}
	if (!edits->len && !inner)
		return 0;
	uint64_t best = reorder_best(editing->layouts, type)->size;
	uint64_t edited =
	        edits->len ? reorder_edited_bytes(editing->layouts, type, own, edits->len) : best;
	return best - edited + MIN(inner - inner % MAX(type->alignment, 1), edited);
}

uint64_t search_edited_bytes(const struct table *table, const struct type *type,
                             const struct proposal *const *proposals, size_t count)
{
	return edited_bytes(&(struct editing){table->layouts, proposals, count, MAX_EDITED_MEMBERS},
	                    type, 0);
}

// What is left of the bytes that a block holds, once it asks for less.
static uint64_t shrunk_bytes(struct lot lot, uint64_t kept, uint64_t request)
{
	const struct type *type = lot_edited_type(lot);
	// The members that leave a record may be the very ones that its tail is made of.
	if (type && lot_instances(lot) == 1 && !layout_flexible_member(type))
		return MIN(kept, request);
	return (uint64_t)((double)MIN(kept, lot.requested) * (double)request /
	                  (double)MAX(lot.requested, 1));
}

// What the blocks cost once each is cut down to what it holds.
static double trimmed_bytes(struct lot lot, uint64_t fewer, enum trimming trimming)
{
	bool has_tails = lot.inside.contents->spare == SPARE_TAIL;
	uint64_t request = lot.requested - MIN(fewer, lot.requested);
	double untrimmed = (double)lot.blocks, bytes = 0;
	for (uint32_t i = 0; i < lot.inside.contents->fills.count; i++) {
		struct fill fill = inside_fill(lot.inside, i);
		if (trimming == TRIM_FROM_OUTSIDE && has_tails && fill.kept_bytes)
			continue;
		if (trimming == TRIM_FROM_OUTSIDE && lot.inside.contents->spare == SPARE_SLOTS)
			fill.kept_bytes *= FRAMEWORK_SLOTS_FACTOR;
		double blocks = (double)fill.blocks * lot.inside.scale;
		uint64_t kept = shrunk_bytes(lot, fill.kept_bytes, request);
		untrimmed -= blocks;
		// An empty container needs no block.
		if (kept || has_tails)
			bytes += blocks * (double)block_cost_footprint(lot_cost(lot, kept));
	}
	return bytes + MAX(untrimmed, 0) * (double)block_cost_footprint(lot_cost(lot, request));
}

static int64_t outcome_saving(struct lot lot, const struct outcome *outcome)
{
	struct lot kept = lot;
	struct lot freed = lot;
	kept.blocks = MIN(outcome->blocks, lot.blocks);
	freed.blocks -= kept.blocks;
	uint64_t fewer = outcome->fewer_bytes + lot_retyped_bytes(lot, outcome->type);
	int64_t saving = lot_saving(kept, fewer);
	if (outcome->trimming && kept.blocks && lot.inside.contents &&
	    lot.inside.contents->fills.count)
		saving = MAX(saving, lot_touched_bytes(kept) -
		                             llround(trimmed_bytes(lot, fewer, outcome->trimming) *
		                                     (double)kept.blocks / (double)lot.blocks));
	return saving + lot_touched_bytes(freed) - outcome->cost_bytes;
}

// The members that leave a type share one pointer, and so one block. Those that are used equally
// often are taken to be used together.
static int64_t moved_out_cost(const struct row *row, const struct proposal *const *proposals,
                              size_t count, size_t index)
{
	const struct proposal *moved = proposals[index];
	uint64_t bytes = 0;
	for (size_t at = 0; at < count; at++) {
		const struct finding *other = &proposals[at]->finding;
		if (!proposals[at]->uses || other->member_type != moved->finding.member_type)
			continue;
		if (at < index && proposals[at]->uses == moved->uses)
			return 0;
		bytes += layout_member(other->member_type, other->member_index)->size_bits / 8;
	}
	struct block_cost cost = lot_cost(row_lot(row, 0), bytes);
	return (int64_t)(moved->uses * block_cost_footprint(cost));
}

static int64_t price_lot(const struct table *table, struct lot lot, uint64_t fewer_bytes,
                         const struct proposal *const *proposals, size_t count)
{
	struct outcome outcome = {.type = lot.bucket->typing ? lot.bucket->typing->type : NULL,
	                          .blocks = lot.blocks,
	                          .fewer_bytes = fewer_bytes * lot_instances(lot)};
	for (size_t at = 0; at < count; at++)
		if (proposals[at]->apply)
			proposals[at]->apply(table, proposals[at], lot, &outcome);
	return outcome_saving(lot, &outcome);
}

int64_t search_price(const struct table *table, const struct row *row,
                     const struct proposal *const *proposals, size_t count)
{
	int64_t saving = 0, footprint = 0;
	bool edits = false;
	uint64_t applied = 0; // a hash of the other changes
	for (size_t at = 0; at < count; at++) {
		const struct proposal *proposal = proposals[at];
		saving -= proposal->cost_bytes;
		if (proposal->uses)
			saving -= moved_out_cost(row, proposals, count, at);
		edits |= proposal->finding.member_type != NULL;
		if (proposal->apply)
			applied = ((applied + (uintptr_t)proposal->apply) * HASH_FACTOR +
			           proposal->detail) *
			          HASH_FACTOR;
	}
	g_auto(WordMap) edited = {0}; // 1 + the bytes, by type
	for (guint i = 0; i < row->lots->len; i++) {
		struct lot *lot = &g_array_index(row->lots, struct lot, i);
		const struct type *type = edits ? lot_edited_type(*lot) : NULL;
		uint64_t fewer =
		        !type ? 0
		              : (word_map_get(&edited, (uintptr_t)type)
		                         ?: word_map_intern(&edited, (uintptr_t)type,
		                                            1 + search_edited_bytes(table, type,
		                                                                    proposals,
		                                                                    count))) -
		                        1;
		// Most lots are not touched by the one change in which two sets differ.
		uint64_t changes = applied + fewer;
		if (changes && changes != lot->last_changes) {
			lot->last_saving_bytes = price_lot(table, *lot, fewer, proposals, count);
			lot->last_changes = changes;
		}
		saving += changes ? lot->last_saving_bytes : 0;
		footprint += lot->footprint_bytes;
	}
	// What holders save may count here, but no row saves more than it costs.
	return MIN(saving, footprint);
}
