#include "advice/shave.h"

// Nearly every block could drop a class by giving up something. It is advice only if the bytes to
// give up are few, and the fall is twice those bytes and a fair part of the block.
#define SHAVE_ALLOWANCE_BYTES 3
#define MAX_SHAVE_PART 12
#define MIN_GAIN_FACTOR 2
#define MIN_FALL_PART 10
#define MIN_POWER_OF_TWO 128
#define WORD_BYTES 8
#define MIN_RECORD_WORDS 3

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
	if (bucket->asked)
		return 0;
	if (!typing || !typing->type)
		return 1;
	const struct type *type = typing->type;
	if (typing->shape == SHAPE_ARRAY)
		return type->size;
	if (type->library || type->kind == TYPE_SCALAR)
		return 0;
	return typing->shape == SHAPE_TAILED ? 1 : MAX(type->alignment, 1);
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
	for (uint32_t i = 0; i < row->share_count; i++) {
		struct lot lot = lot_of(table, row->shares[i], model);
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
	for (uint32_t i = 0; shave.bytes && i < row->share_count; i++) {
		struct lot lot = lot_of(table, row->shares[i], model);
		all_bytes += lot.requested * lot.blocks;
		if (rule(lot) != shave.bytes)
			continue;
		shave.several |= shave.model && shave.size != payload_bytes(lot);
		if (lot.requested * lot.blocks >= heaviest) {
			heaviest = lot.requested * lot.blocks;
			shave.size = payload_bytes(lot);
			shave.data_bytes =
			        shave.bytes - MIN(free_bytes(lot.bucket), shave.bytes - 1);
		}
		shave.saving_here_bytes +=
		        lot_saving(lot_of(table, row->shares[i], NULL), shave.bytes);
		shave.model = lot.model;
		shave.saving_bytes += lot_saving(lot, shave.bytes);
		shaved_bytes += lot.requested * lot.blocks;
	}
	return shaved_bytes > all_bytes / 2 ? shave : (struct shave){0};
}

struct shave shave_here(const struct table *table, const struct row *row)
{
	return shave_by(table, row, NULL, over_class);
}

struct shave shave_elsewhere(const struct table *table, const struct row *row)
{
	return shave_by(table, row, allocator_model_find("jemalloc"), over_power_of_two);
}

struct shave shave_word(const struct table *table, const struct row *row)
{
	return shave_by(table, row, NULL, one_word);
}
