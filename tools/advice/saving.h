// What a change saves once the allocator has rounded again.
#pragma once

#include "analysis/inside.h"
#include "analysis/pricing.h"

// Blocks of a table's view that fare alike under any change, taken to have one size.
struct lot {
	const struct process *process;
	const struct bucket *bucket; // the first of those that were added up
	uint64_t blocks;
	uint64_t requested; // of each, as the model's allocator would be asked
	const struct allocator_model *model;
	struct inside inside;
	const struct owner *owner; // of most of the blocks; or NULL
	// At the other moment that was read, the type that stands for the words; or NULL.
	const struct type *other_words;
	uint64_t viewed_blocks; // also those that the model does not price
	// As in the table's figures.
	int64_t footprint_bytes, slack_bytes, overhead_bytes, spare_bytes;
	// What search_price() last found, and a hash of the changes that it priced.
	uint64_t last_changes;
	int64_t last_saving_bytes;
};

// struct lot. A row may have a share for each number of blocks, and is priced hundreds of times,
// so advice goes over the lots. Each is priced by the table's model, or else by that of the
// allocator which served the process. If its classes are unknown, the lot has no blocks.
GArray *lots_gather(const struct table *table, const struct row *row);

// While advice is sought for the row.
static inline struct lot row_lot(const struct row *row, guint index)
{
	return g_array_index(row->lots, struct lot, index);
}

// The same blocks under another model. NULL leaves them as they are.
struct lot lot_under(const struct table *table, struct lot lot,
                     const struct allocator_model *model);

// Of one block, were it asked for with that many bytes.
struct block_cost lot_cost(struct lot lot, uint64_t requested);

// Whole pages at the end of the lot's blocks, which the program never touches.
int64_t lot_untouched_bytes(struct lot lot);

// The share of the requested bytes that are in RAM; all, unless the heap was read.
double lot_resident_share(struct lot lot);

// The slack, as far as it is in RAM.
int64_t lot_paid_slack_bytes(struct lot lot);

// What asking for fewer bytes each would save. Untouched pages were never paid for, and do not
// count.
int64_t lot_saving(struct lot lot, uint64_t fewer_bytes);

// The footprint, less those pages and any others that are not in RAM.
int64_t lot_touched_bytes(struct lot lot);

// The type whose members were judged: the lot's own, or one of its words. May be NULL.
const struct type *lot_edited_type(struct lot lot);
// How many of it each block holds.
uint64_t lot_instances(struct lot lot);

// How many fewer bytes each block would need if its type became that one.
uint64_t lot_retyped_bytes(struct lot lot, const struct type *smaller);

// How many fewer bytes each block would need with its type in the best order.
uint64_t lot_reordered_bytes(const struct table *table, struct lot lot);
// The part of that which is in the structs after a header. The lot must have a type.
uint64_t lot_reordered_tail_bytes(const struct table *table, struct lot lot);

// What the best order saves in the lots. The model is as for lot_under().
int64_t saving_by_reordering(const struct table *table, const GArray *lots,
                             const struct allocator_model *model);
