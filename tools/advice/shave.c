// Blocks that are just over the edge of a size class. Something must go, and only the programmer
// knows whether it can: the saving is always an upper bound.
#include "advice/kinds.h"
#include "analysis/sites.h"
#include "base/number_text.h"

#include <inttypes.h>

// Nearly every block could drop a class by giving up something. It is advice only if the bytes to
// give up are few, and the fall is twice those bytes and a fair part of the block.
#define SHAVE_ALLOWANCE_BYTES 3
#define MAX_SHAVE_PART 12
#define MIN_GAIN_FACTOR 2
#define MIN_FALL_PART 10
#define MIN_POWER_OF_TWO 128
#define WORD_BYTES 8
#define MIN_RECORD_WORDS 3

static const struct finding_kind kind = {
        "shave",
        "The size is just over the edge of a class. Narrow or drop a member, or let a buffer's "
        "header count towards its round size.",
        PROOF_SMALLER_BLOCKS};

struct shave {
	uint64_t bytes;      // off each request; 0 when nothing is worth shaving
	uint64_t data_bytes; // of those, what is not tail padding
	uint64_t size;       // of the heaviest blocks, without a hidden header
	bool several;        // other sizes gain too
	int64_t saving_here_bytes;
	int64_t saving_bytes;
};

// How many bytes to take off the lot's blocks; or 0.
typedef uint64_t shave_rule(struct lot lot);

static uint64_t footprint_at(struct lot lot, uint64_t requested)
{
	return block_cost_footprint(lot_cost(lot, requested));
}

// An array loses whole elements, and a struct whole units of its alignment. A library's type is
// not the user's to trim, and 0 says so.
static uint64_t step_bytes(const struct bucket *bucket)
{
	const struct typing *typing = bucket->typing;
	if (bucket_may_use_rounding(bucket))
		return 0;
	if (!typing || !typing->type)
		return 1;
	const struct type *type = typing->type;
	if (typing->shape == SHAPE_ARRAY)
		return type->size;
	if (type->library || type->kind == TYPE_SCALAR)
		return 0;
	if (typing->shape == SHAPE_SINGLE)
		return MAX(type->alignment, 1);
	const struct member *tail = layout_flexible_member(type);
	return tail ? MAX(tail->type ? tail->type->size : tail->alignment, 1) : 1;
}

// A record's tail padding goes by itself once the members before it do.
static uint64_t free_bytes(const struct bucket *bucket)
{
	const struct typing *typing = bucket->typing;
	if (!typing || !typing->type || typing->shape != SHAPE_SINGLE)
		return 0;
	return typing->type->size - layout_data_bytes(typing->type);
}

static uint64_t payload_bytes(struct lot lot)
{
	return lot.requested - MIN(lot.model->apple ? 0 : lot.bucket->header_bytes, lot.requested);
}

static uint64_t most_bytes(struct lot lot)
{
	uint64_t payload = payload_bytes(lot);
	return MIN(payload / MAX_SHAVE_PART + SHAVE_ALLOWANCE_BYTES + free_bytes(lot.bucket),
	           payload / 2);
}

static uint64_t if_worthwhile(struct lot lot, uint64_t bytes)
{
	uint64_t step = step_bytes(lot.bucket);
	if (step == 0 || lot.bucket->min_requested != lot.bucket->max_requested)
		return 0;
	bytes = round_up(bytes, step);
	if (bytes > most_bytes(lot))
		return 0;
	uint64_t before = footprint_at(lot, lot.requested);
	uint64_t fall = before - MIN(before, footprint_at(lot, lot.requested - bytes));
	return fall >= MIN_GAIN_FACTOR * bytes && fall >= before / MIN_FALL_PART ? bytes : 0;
}

static uint64_t over_class(struct lot lot)
{
	uint64_t footprint = footprint_at(lot, lot.requested);
	// Most blocks fail this, which spares them the search.
	if (footprint_at(lot, lot.requested - most_bytes(lot)) >
	    footprint - footprint / MIN_FALL_PART)
		return 0;
	uint64_t below =
	        allocator_model_class_below(lot.model, lot.requested, lot.bucket->alignment);
	return if_worthwhile(lot, lot.requested - below);
}

static uint64_t over_power_of_two(struct lot lot)
{
	if (lot.requested <= MIN_POWER_OF_TWO)
		return 0;
	uint64_t power = UINT64_C(1) << (63 - __builtin_clzll(lot.requested));
	return if_worthwhile(lot, lot.requested - power);
}

// A whole word off the user's own struct or class, however much of it that is.
static uint64_t one_word(struct lot lot)
{
	const struct typing *typing = lot.bucket->typing;
	uint64_t step = step_bytes(lot.bucket);
	if (step == 0 || step > WORD_BYTES || !typing || !typing->type ||
	    typing->shape != SHAPE_SINGLE || payload_bytes(lot) < MIN_RECORD_WORDS * WORD_BYTES)
		return 0;
	return lot_saving(lot, WORD_BYTES) > 0 ? WORD_BYTES : 0;
}

// A majority vote, weighted by bytes. If there is no majority, the result is arbitrary.
static uint64_t commonest_bytes(const struct table *table, const struct row *row,
                                const struct allocator_model *model, shave_rule *rule)
{
	uint64_t leader = 0;
	uint64_t lead = 0;
	for (guint i = 0; i < row->lots->len; i++) {
		struct lot lot = lot_under(table, row_lot(row, i), model);
		uint64_t bytes = rule(lot);
		uint64_t weight = lot.requested * lot.blocks;
		if (bytes == leader) {
			lead += weight;
		} else if (weight <= lead) {
			lead -= weight;
		} else {
			leader = bytes;
			lead = weight - lead;
		}
	}
	return leader;
}

// Sizes that follow the program's input land just over a class now and then, by chance. Only what
// most of a row has in common is something that the code decides.
static struct shave shave_by(const struct table *table, const struct row *row,
                             const struct allocator_model *model, shave_rule *rule)
{
	struct shave shave = {.bytes = commonest_bytes(table, row, model, rule)};
	uint64_t all_bytes = 0;
	uint64_t shaved_bytes = 0;
	uint64_t heaviest = 0;
	for (guint i = 0; shave.bytes && i < row->lots->len; i++) {
		struct lot lot = lot_under(table, row_lot(row, i), model);
		all_bytes += lot.requested * lot.blocks;
		if (rule(lot) != shave.bytes)
			continue;
		shave.several |= shaved_bytes && shave.size != payload_bytes(lot);
		if (lot.requested * lot.blocks >= heaviest) {
			heaviest = lot.requested * lot.blocks;
			shave.size = payload_bytes(lot);
			shave.data_bytes =
			        shave.bytes - MIN(free_bytes(lot.bucket), shave.bytes - 1);
		}
		shave.saving_here_bytes += lot_saving(row_lot(row, i), shave.bytes);
		shave.saving_bytes += lot_saving(lot, shave.bytes);
		shaved_bytes += lot.requested * lot.blocks;
	}
	return shaved_bytes > all_bytes / 2 ? shave : (struct shave){0};
}

static bool is_container_call(const struct call_site *site)
{
	const char *name = site->name;
	return site->role == CALL_KNOWN_WRAPPER && (strstr(name, "::") || strchr(name, '<'));
}

// What realloc or a container of C++ or Rust has sized is an array.
static bool is_array(const struct table *table, const struct bucket *bucket,
                     struct bucket_stack from)
{
	struct call site = from.site;
	for (struct call call = {from.stack, 0};
	     !call_is_root(call) && (call.stack != site.stack || call.depth != site.depth);
	     call = call_caller(table->profile, call))
		if (is_container_call(sites_at(table->sites, call)))
			return true;
	return bucket->resized;
}

// Without a type, any number of bytes may be part of an element.
static bool has_unknown_elements(const struct table *table, const struct row *row)
{
	uint64_t balance[2] = {0};
	for (uint32_t i = 0; !row_type(row) && i < row->share_count; i++) {
		struct share share = row_share(row, i);
		uint64_t bytes = bucket_amount(share.bucket, table->query.view).requested_bytes;
		for (uint32_t k = 0; k < share.bucket_count; k++)
			balance[is_array(table, share.bucket, share.stacks[k])] += bytes;
	}
	return balance[true] > balance[false];
}

static struct proposal proposal_of(int64_t saving_bytes)
{
	return (struct proposal){.finding = {.kind = &kind,
	                                     .certainty = CERTAINTY_AT_MOST,
	                                     .saving_bytes = saving_bytes}};
}

// A power of two plus a small header costs most on jemalloc.
static void find_shave_elsewhere(struct search *search, const struct row *row)
{
	const struct allocator_model *model = allocator_model_find("jemalloc");
	struct shave shave = shave_by(search->table, row, model, over_power_of_two);
	if (!search_is_large(search, shave.saving_bytes - shave.saving_here_bytes) ||
	    has_unknown_elements(search->table, row))
		return;
	g_autofree char *amount = bytes_text(shave.saving_bytes);
	search_propose(search, proposal_of(0), "%" PRIu64 " B less saves %s here, %s on %s",
	               shave.data_bytes, shave.saving_here_bytes ? "little" : "nothing", amount,
	               model->name);
}

// A member whose removal alone drops a size class, by this run's data; or NULL.
static const char *spare_member(const struct search *search)
{
	for (guint i = 0; i < search->proposals->len; i++) {
		const struct proposal *proposal =
		        &g_array_index(search->proposals, struct proposal, i);
		if (proposal->finding.member_type && proposal->finding.saving_bytes > 0)
			return proposal->finding.member;
	}
	return NULL;
}

void find_shave(struct search *search, const struct row *row)
{
	struct shave shave = shave_by(search->table, row, NULL, over_class);
	if (!search_is_notable(search, shave.saving_bytes)) {
		shave = shave_by(search->table, row, NULL, one_word);
		if (!search_is_large(search, shave.saving_bytes)) {
			find_shave_elsewhere(search, row);
			return;
		}
	}
	struct proposal proposal = proposal_of(shave.saving_bytes);
	const char *member = proposal.finding.member = spare_member(search);
	if (!has_unknown_elements(search->table, row))
		search_propose(search, proposal,
		               "shave %" PRIu64 " B: %" PRIu64 " -> %" PRIu64 "%s%s",
		               shave.data_bytes, shave.size, shave.size - shave.bytes,
		               shave.several ? ", and other sizes" : "",
		               member ? search_text(search, ", from %s", member)
		               : typing_is_record(row->typing) ? ", if a member can go"
		                                               : "");
}
