// A row also falls when the program does less work. So advice is judged by what one block costs.
#include "analysis/credit.h"

#include "base/number_text.h"
#include "layout/layout.h"

#include <math.h>
#include <stdlib.h>

// Less than this part of a prediction, or of a row's blocks, is noise between runs.
#define NOISE_PART 10

static bool is_array(const struct row *row)
{
	return row_type(row) && row->typing->shape == SHAPE_ARRAY && row->instance_bytes;
}

static bool has_smaller_type(const struct row *change)
{
	return row_type(change->before) && row_type(change->after) &&
	       change->after->instance_bytes < change->before->instance_bytes;
}

// Arrays of a type that shrank are compared by the element, as their lengths may have changed too.
static double units_of(const struct row *change, const struct row *side)
{
	if (is_array(change->before) && is_array(change->after) && has_smaller_type(change))
		return (double)side->figures.requested_bytes / (double)side->instance_bytes;
	return (double)side->figures.blocks;
}

// The fall in a figure, had the later run made as many units as the earlier.
static int64_t scaled_fall(const struct row *change, int64_t before, int64_t after)
{
	double scale = units_of(change, change->before) / MAX(units_of(change, change->after), 1);
	return before - llround(MIN((double)after * scale, 0x1p60));
}

#define FALL(change, figure) \
	scaled_fall(change, (change)->before->figures.figure, (change)->after->figures.figure)

// A mean also falls when the run makes fewer of a row's larger blocks.
static bool has_smaller_blocks(const struct row *change)
{
	if (typing_is_record(change->before->typing) && row_type(change->after))
		return has_smaller_type(change);
	// In a row of several types, their mix may be all that changed.
	if (change->before->figures.typed_bytes && !row_type(change->before) &&
	    change->figures.blocks)
		return false;
	const struct row *before = change->before;
	const struct row *after = change->after;
	bool smaller = after->max_requested < before->max_requested &&
	               after->min_requested < before->min_requested;
	return has_smaller_type(change) ||
	       (FALL(change, requested_bytes) > 0 && (smaller || !change->figures.blocks));
}

static bool has_less_padding(const struct row *change)
{
	if (!change->after->figures.typed_bytes)
		return has_smaller_blocks(change);
	if (row_type(change->before) ? !has_smaller_type(change) : change->figures.blocks != 0)
		return false;
	return FALL(change, padding_bytes) > 0;
}

static int64_t distinct_bytes(const struct row *side)
{
	return side->figures.footprint_bytes - side->figures.duplicate_bytes;
}

// A run that does less work also has fewer copies, so few may be left beside the distinct blocks.
static int64_t shared_bytes(const struct row *change)
{
	if (!change->after)
		return 0;
	const struct figures *before = &change->before->figures, *after = &change->after->figures;
	int64_t distinct = distinct_bytes(change->after);
	bool few_remain =
	        after->duplicate_bytes <=
	        MAX(distinct / NOISE_PART, MIN(distinct, before->duplicate_bytes / NOISE_PART));
	return after->read_bytes && few_remain
	               ? MAX(before->duplicate_bytes - after->duplicate_bytes, 0)
	               : 0;
}

// A type may also shrink for another reason than the one that was advised.
static bool keeps_member(const struct row *change, const struct finding *finding)
{
	const struct type *type = row_type(change->after);
	if (!type || !finding->member_type || finding->member_type != row_type(change->before))
		return false;
	const struct member *old = layout_member(finding->member_type, finding->member_index);
	for (uint32_t i = 0; old->name && i < layout_member_count(type); i++)
		if (g_strcmp0(layout_member(type, i)->name, old->name) == 0)
			return layout_member(type, i)->size_bits >= old->size_bits;
	return false;
}

static bool shares_copies(const struct row *change)
{
	return change->followed && change->followed->kind->proof == PROOF_FEWER_COPIES;
}

static bool shows_proof(const struct row *change, enum proof proof)
{
	switch (proof) {
	case PROOF_LESS_PADDING:
		return has_less_padding(change);
	case PROOF_SMALLER_BLOCKS:
		return has_smaller_blocks(change);
	case PROOF_LESS_ROUNDING:
		return FALL(change, slack_bytes) > change->before->figures.slack_bytes / 2 &&
		       (change->after->asked || !change->figures.blocks);
	default:
		return false;
	}
}

// Of a row that has lost nearly all its blocks, what they held; else 0.
static int64_t departed_bytes(const struct row *change)
{
	const struct figures *before = &change->before->figures;
	bool left = before->blocks + change->figures.blocks <= before->blocks / NOISE_PART;
	return left ? before->requested_bytes : 0;
}

static bool moved_entries(const struct row *change)
{
	return change->followed && change->followed->kind->proof == PROOF_ENTRIES_MOVED;
}

static int64_t moved_bytes(const struct row *change)
{
	bool pooled = change->followed && change->followed->kind->proof == PROOF_BLOCKS_MOVED;
	return pooled ? departed_bytes(change) : 0;
}

static int64_t predicted_bytes(const struct row *change, const struct finding *finding)
{
	return !finding || finding->advised ? advice_phase_saving_bytes(&change->before->advice)
	                                    : finding->saving_bytes;
}

int64_t credit_predicted_bytes(const struct row *change)
{
	return predicted_bytes(change, change->followed);
}

const char *credit_followed_text(const struct row *change)
{
	if (!change->followed)
		return NULL;
	return change->followed->advised ? change->before->advice.text : change->followed->text;
}

int64_t credit_obtained_bytes(const struct row *change)
{
	if (!change->followed)
		return 0;
	if (moved_entries(change))
		return change->obtained_bytes;
	if (moved_bytes(change))
		return change->before->figures.footprint_bytes - moved_bytes(change);
	if (shares_copies(change))
		return shared_bytes(change);
	return FALL(change, footprint_bytes);
}

static void note_block_counts(struct table *changes)
{
	int64_t rows = 0;
	int64_t before = 0;
	int64_t after = 0;
	for (uint32_t i = 0; i < changes->rows->len; i++) {
		const struct row *row = &g_array_index(changes->rows, struct row, i);
		if (!row->before || !row->after ||
		    !advice_phase_saving_bytes(&row->before->advice) || moved_bytes(row) ||
		    moved_entries(row) || shares_copies(row) ||
		    llabs(row->figures.blocks) <=
		            row->before->figures.blocks / NOISE_PART / NOISE_PART)
			continue;
		rows++;
		before += row->before->figures.blocks;
		after += row->after->figures.blocks;
	}
	g_autofree char *row_count = count_text(rows);
	g_autofree char *befores = count_text(before);
	g_autofree char *afters = count_text(after);
	if (rows)
		table_add_note(
		        changes, NOTE_WARNING, "block_count_changed",
		        "the number of blocks changed from %s to %s in %s row%s with advice; "
		        "only smaller blocks count as a saving obtained",
		        befores, afters, row_count, rows == 1 ? "" : "s");
}

// Bytes that went into a pool or into their owners show in the rows that grew, or stay in their
// own row as a few large blocks.
static int64_t arrived_bytes(const struct row *change)
{
	if (change->before && change->after && departed_bytes(change) &&
	    change->after->max_requested > change->before->max_requested)
		return change->after->figures.requested_bytes;
	return MAX(change->figures.requested_bytes, 0);
}

static bool was_followed(const struct row *change, const struct finding *finding,
                         int64_t unclaimed_bytes, int64_t node_bytes, int64_t fewer_blocks)
{
	int64_t predicted = predicted_bytes(change, finding);
	if (predicted <= 0)
		return false;
	if (finding->kind->proof == PROOF_BLOCKS_MOVED) {
		int64_t departed = departed_bytes(change);
		// Blocks that have only gone to another row are as many as before.
		return departed && unclaimed_bytes >= departed - departed / NOISE_PART &&
		       fewer_blocks > change->before->figures.blocks / 2;
	}
	if (finding->kind->proof == PROOF_ENTRIES_MOVED)
		return departed_bytes(change) &&
		       unclaimed_bytes - node_bytes >
		               finding->moved_bytes - finding->moved_bytes / NOISE_PART;
	if (finding->kind->proof == PROOF_FEWER_COPIES)
		return shared_bytes(change) > predicted / NOISE_PART;
	return change->after && !keeps_member(change, finding) &&
	       shows_proof(change, finding->kind->proof) &&
	       FALL(change, footprint_bytes) > predicted / NOISE_PART;
}

// A holder that has shrunk with its container has followed no advice of its own.
static void withdraw_from_holders(struct table *changes, const char *member)
{
	for (uint32_t i = 0; member && i < changes->rows->len; i++) {
		struct row *row = &g_array_index(changes->rows, struct row, i);
		const struct type *type = row->followed ? row_type(row->before) : NULL;
		if (type && row->followed->certainty == CERTAINTY_AT_MOST &&
		    g_str_has_prefix(member, type->name) && member[strlen(type->name)] == '.')
			row->followed = NULL;
	}
}

// Entries move to rows of their own, and their holders shrink. So those who moved them share the
// fall of the heap that no other advice accounts for.
static void credit_moved_entries(struct table *changes)
{
	struct row *rows = (struct row *)changes->rows->data;
	for (uint32_t i = 0; i < changes->rows->len; i++)
		if (moved_entries(&rows[i]))
			withdraw_from_holders(changes, rows[i].followed->member);
	int64_t fall = 0, predicted = 0;
	for (uint32_t i = 0; i < changes->rows->len; i++) {
		fall -= rows[i].figures.footprint_bytes;
		if (moved_entries(&rows[i]))
			predicted += credit_predicted_bytes(&rows[i]);
		else
			fall -= credit_obtained_bytes(&rows[i]);
	}
	for (uint32_t i = 0; predicted && i < changes->rows->len; i++)
		if (moved_entries(&rows[i]))
			rows[i].obtained_bytes = MIN(
			        llround((double)fall * (double)credit_predicted_bytes(&rows[i]) /
			                (double)predicted),
			        rows[i].before->figures.footprint_bytes);
}

void credit_fill(struct table *changes)
{
	struct row *rows = (struct row *)changes->rows->data;
	int64_t unclaimed_bytes = 0, node_bytes = 0, fewer_blocks = 0;
	for (uint32_t i = 0; i < changes->rows->len; i++) {
		unclaimed_bytes += arrived_bytes(&rows[i]);
		fewer_blocks -= rows[i].figures.blocks;
		// Nodes whose entries have another type are gone and new, and still no vector.
		if (rows[i].after && advice_finding(&rows[i].after->advice, "small_container"))
			node_bytes += arrived_bytes(&rows[i]);
	}
	for (uint32_t at = 0; at < changes->rows->len; at++) {
		struct row *row = &rows[at];
		struct findings findings = row->advice.findings;
		for (uint32_t i = 0; !row->followed && i < findings.count; i++)
			if (was_followed(row, &findings.list[i], unclaimed_bytes, node_bytes,
			                 fewer_blocks))
				row->followed = &findings.list[i];
		unclaimed_bytes -= moved_bytes(row);
	}
	credit_moved_entries(changes);
	note_block_counts(changes);
}

struct savings credit_savings(const struct table *changes)
{
	struct savings savings = {0};
	for (uint32_t i = 0; i < changes->rows->len; i++) {
		const struct row *row = &g_array_index(changes->rows, struct row, i);
		if (!row->followed)
			continue;
		savings.rows++;
		savings.predicted_bytes += credit_predicted_bytes(row);
		savings.obtained_bytes += credit_obtained_bytes(row);
		savings.moved_bytes += moved_bytes(row);
		savings.upper_bound |= row->followed->certainty == CERTAINTY_AT_MOST;
	}
	return savings;
}
