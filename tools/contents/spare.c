// Decides which guess at the part of a bucket's blocks that is in use to believe.
#include "base/key_sort.h"
#include "base/order.h"
#include "contents/spare_names.h"
#include "layout/layout.h"

// The last element may end in zeros, so a tail may start that much before the length says.
#define TAIL_TOLERANCE_BYTES 64
#define MIN_CLEAN_PART 4
#define MAX_UNFIT_PART 5
#define MIN_LENGTHS 3
#define MIN_TAIL_BYTES 32
#define MIN_TAIL_PART 8
#define MAX_LINKED_RECORD_BYTES 96
#define MAX_SHRUNK_TABLE_FILL 0.75
#define SCATTER_TOLERANCE 1.1
#define MIN_SCATTER 1.5
#define MIN_LIKE_BLOCKS 16
#define MAX_ELEMENT_BYTES 256
#define QT5_HEADER_BYTES 24
#define QT6_HEADER_BYTES 16

// How many of the blocks that the guess finds partly empty have ends that start where it says.
static uint64_t count_clean(const struct guess *guess, const struct guess *ends, uint64_t size)
{
	uint64_t clean = 0, taken = 0;
	uint64_t tolerance = ends->count && ends->counts->source == FILL_TEXT
	                             ? WORD_BYTES
	                             : MIN(TAIL_TOLERANCE_BYTES, WORD_BYTES + size / MIN_TAIL_PART);
	for (size_t i = 0, k = 0; i < guess->count && guess->counts[i].kept < size; i++) {
		uint64_t kept = guess->counts[i].kept, left = guess->counts[i].blocks;
		while (left && k < ends->count && ends->counts[k].kept <= kept + WORD_BYTES) {
			bool near = ends->counts[k].kept + tolerance + kept / 64 >= kept;
			uint64_t both = near ? MIN(left, ends->counts[k].blocks - taken) : 0;
			clean += both;
			left -= both;
			taken += both;
			if (!near || taken == ends->counts[k].blocks)
				k++, taken = 0;
		}
	}
	return clean;
}

// Each thread has its own count of a length.
static size_t count_lengths(const struct guess *guess)
{
	size_t lengths = 0;
	for (size_t i = 0; i < guess->count; i++)
		lengths += !i || guess->counts[i].kept != guess->counts[i - 1].kept;
	return lengths;
}

static bool is_nearly_all(uint64_t part, uint64_t whole)
{
	return part >= whole - whole / MAX_UNFIT_PART;
}

// Whether the ends start where the guess says. Stale bytes hide some of them, but if there are only
// a few lengths, or only the longer ones agree, that may be chance.
static bool ends_agree(const struct guess *guess, const struct guess *ends, uint64_t size)
{
	struct guess shorter = {guess->counts, 0, 0, 0};
	uint64_t partial = 0;
	for (size_t i = 0; i < guess->count && guess->counts[i].kept < size; i++)
		partial += guess->counts[i].blocks;
	while (2 * shorter.blocks < partial)
		shorter.blocks += guess->counts[shorter.count++].blocks;
	uint64_t clean = count_clean(guess, ends, size);
	if (count_lengths(guess) < MIN_LENGTHS || size <= MAX_LINKED_RECORD_BYTES)
		return clean && is_nearly_all(clean, partial);
	return clean >= partial / MIN_CLEAN_PART &&
	       count_clean(&shorter, ends, size) > shorter.blocks / MIN_CLEAN_PART;
}

static bool is_confirmed(const struct subject *subject, const struct guess *guess)
{
	const struct fill_count *first = guess->counts;
	uint64_t size = subject->bucket->min_requested;
	const struct typing *typing = subject->bucket->typing;
	if (first->source == FILL_HEADER && first->header_bytes == QT5_HEADER_BYTES &&
	    first->length_at == 4 && first->capacity_at == 8 && typing &&
	    typing->offset == QT5_HEADER_BYTES)
		return true;
	// A capacity fits nearly all blocks of one size, and a buffer is not held by its like.
	if (!is_nearly_all(guess->blocks, subject->contents->blocks) ||
	    (first->source == FILL_COUNTS && first->holder == first->group))
		return false;
	// Any zero looks like the length of a short text, and a record may start with a name.
	bool is_chars = typing && typing->type && typing->type->size == 1;
	bool is_text = subject->contents->is_text &&
	               guess->kept_bytes > WORD_BYTES * guess->blocks &&
	               (is_chars || count_lengths(&subject->texts) >= MIN_LENGTHS);
	return (is_text && ends_agree(guess, &subject->texts, size)) ||
	       ends_agree(guess, &subject->tails, size);
}

// Optimised code need not write the end of a local vector back. The stack then has it as it was at
// the start, or when the vector last doubled.
static bool may_be_stale(const struct subject *subject, const struct guess *guess)
{
	const struct fill_count *last = &guess->counts[guess->count - 1];
	uint64_t half = subject->bucket->min_requested / 2;
	return (!last->kept || last->kept - half - 1 < MAX_ELEMENT_BYTES + half / 64) &&
	       last->holder == NO_GROUP && guess->blocks < MIN_LIKE_BLOCKS &&
	       !globals_at(subject->join->globals, last->place).name &&
	       !count_clean(guess, &subject->tails, subject->bucket->min_requested);
}

// Whether no more is set in the blocks than the lengths say, and yet no tail starts there: the
// entries lie scattered, as in a hash table.
static bool is_scattered(const struct subject *subject, const struct guess *guess)
{
	const struct group *group = heap_group(subject->join->heap, guess->counts->group);
	if (!group->use.words || subject->contents->is_text)
		return false;
	double set_bytes = 0;
	for (size_t i = 0; i < group_word_count(group); i++)
		set_bytes += (double)group->use.words[i].nonzero * WORD_BYTES;
	double tail_starts = (double)subject->tails.kept_bytes +
	                     (double)group->size * (double)(subject->contents->blocks -
	                                                    MIN(subject->tails.blocks,
	                                                        subject->contents->blocks));
	double kept = (double)guess->kept_bytes / (double)guess->blocks;
	return set_bytes / (double)group->use.blocks <= SCATTER_TOLERANCE * kept &&
	       tail_starts / (double)subject->contents->blocks > MIN_SCATTER * kept;
}

// Sets whether the guess rests on the tails alone.
static enum spare_kind judge(const struct subject *subject, const struct guess *guess,
                             bool *is_weak)
{
	const struct typing *typing = subject->bucket->typing;
	if (2 * guess->blocks <= subject->contents->blocks)
		return SPARE_NONE;
	// One record has no elements to spare, whatever numbers lie beside a pointer to it.
	if (guess->counts->source == FILL_COUNTS && typing && typing->type &&
	    typing->shape == SHAPE_SINGLE)
		return SPARE_NONE;
	// The upper half of the word before a capacity looks like a length of 0.
	if (guess->kept_bytes <= WORD_BYTES * guess->blocks &&
	    guess->counts->length_at % WORD_BYTES &&
	    guess->counts->capacity_at != guess->counts->length_at - WORD_BYTES / 2)
		return SPARE_NONE;
	switch (guess->counts->source) {
	case FILL_RANGE:
		if (may_be_cursor(subject, guess))
			return is_confirmed(subject, guess) ? SPARE_CAPACITY : SPARE_NONE;
		return may_be_stale(subject, guess) ? SPARE_NONE : SPARE_CAPACITY;
	case FILL_BUCKETS:
	case FILL_SWISS_TABLE:
		return SPARE_SLOTS;
	case FILL_QT_ARRAY:
		return typing && typing->type && typing->offset == QT6_HEADER_BYTES &&
		                       typing->shape == SHAPE_ARRAY
		               ? SPARE_CAPACITY
		               : SPARE_NONE;
	default:
		break;
	}
	enum spare_kind named = judge_by_names(subject, guess);
	*is_weak = !named;
	if (named && is_scattered(subject, guess))
		return SPARE_SLOTS;
	return named ?: is_confirmed(subject, guess) ? SPARE_CAPACITY : SPARE_NONE;
}

// The end of a record is a member, unless it is an array. Null links at the end are no tail either.
static bool may_have_tail(const struct subject *subject)
{
	const struct typing *typing = subject->bucket->typing;
	if (typing && typing->type && typing->shape == SHAPE_SINGLE) {
		uint32_t count = layout_member_count(typing->type);
		return count && layout_member(typing->type, count - 1)->elements > 1;
	}
	const struct group *group = heap_group(subject->join->heap, subject->tails.counts->group);
	bool is_record =
	        !(typing && typing->type) && group->period == group->size && group->use.words;
	return !is_record || group->size > MAX_LINKED_RECORD_BYTES || subject->bucket->resized ||
	       !group->use.words[group_word_count(group) - 1].pointers;
}

// The start of the array that a record ends in; 0 for any other block.
static uint64_t least_kept(const struct bucket *bucket)
{
	const struct typing *typing = bucket->typing;
	uint32_t count = typing && typing->type && typing->shape != SHAPE_ARRAY
	                         ? layout_member_count(typing->type)
	                         : 0;
	uint64_t start = bucket->header_bytes + (typing ? typing->offset : 0);
	if (!count)
		return start;
	const struct member *last = layout_member(typing->type, count - 1);
	return start +
	       (last->offset_bits +
	        (last->elements == 1 && last->role != MEMBER_FLEXIBLE ? last->size_bits : 0)) /
	               8;
}

// A program's own table needs free slots, and its size is most likely a power of two.
static uint64_t halved_table_bytes(uint64_t bytes, uint64_t used_bytes, uint64_t header_bytes)
{
	uint64_t slots = bytes - MIN(header_bytes, bytes),
	         used = used_bytes - MIN(header_bytes, used_bytes);
	while (slots >= 2 * MIN_TAIL_BYTES &&
	       (double)used <= MAX_SHRUNK_TABLE_FILL / 2 * (double)slots)
		slots /= 2;
	return header_bytes + slots;
}

static void keep_fills(const struct subject *subject, const struct guess *guess,
                       enum spare_kind kind)
{
	GArray *fills = subject->join->reading->fills;
	struct slice slice = {fills->len, 0};
	// A container may be described twice, as by a copy on a stack. The larger lengths then
	// count.
	uint64_t left = subject->contents->blocks;
	for (size_t i = guess->count; i-- && left;) {
		const struct fill_count *count = &guess->counts[i];
		struct fill fill = {count->kept, MIN(count->blocks, left)};
		if (count->source == FILL_QT_ARRAY)
			fill.kept_bytes = QT6_HEADER_BYTES +
			                  (count->kept + 1) * subject->bucket->typing->type->size;
		if (kind == SPARE_TAIL)
			fill.kept_bytes = MAX(fill.kept_bytes, least_kept(subject->bucket));
		left -= fill.blocks;
		uint64_t size = heap_group(subject->join->heap, count->group)->size;
		if (kind == SPARE_SLOTS && count->source <= FILL_HEADER && count->kept)
			fill.kept_bytes =
			        halved_table_bytes(size, count->kept, count->header_bytes);
		uint64_t least = kind == SPARE_TAIL ? MAX(MIN_TAIL_BYTES, size / MIN_TAIL_PART) : 1;
		if (fill.kept_bytes + least <= size)
			slice.count = g_array_append_val(fills, fill)->len - slice.first;
	}
	if (slice.count) {
		subject->contents->spare = kind;
		subject->contents->fills = slice;
	}
}

// Equal for the counts of one guess for one bucket.
static uint64_t key_of(const struct join *join, const struct fill_count *count)
{
	return word_of_pair(
	        join->entry_of_group[count->group],
	        (uint32_t)count->source << 24 | (uint32_t)(count->length_at - INT8_MIN) << 16 |
	                (uint32_t)(count->capacity_at - INT8_MIN) << 8 | count->header_bytes);
}

struct keyed_count {
	uint64_t key;
	const struct fill_count *count;
};

static int compare_kept(const void *left, const void *right)
{
	return ORDER(((const struct keyed_count *)left)->count->kept,
	             ((const struct keyed_count *)right)->count->kept);
}

// By bucket, guess and size, and without those of no bucket.
static GArray *sorted_counts(const struct join *join)
{
	const GArray *counts = join->heap->fills;
	g_autoptr(GArray) keyed =
	        g_array_sized_new(false, false, sizeof(struct keyed_count), counts->len);
	for (guint i = 0; i < counts->len; i++) {
		const struct fill_count *count = &g_array_index(counts, struct fill_count, i);
		if (join->entry_of_group[count->group] != NO_BUCKET)
			g_array_append_vals(keyed,
			                    &(struct keyed_count){key_of(join, count), count}, 1);
	}
	key_sort(keyed, compare_kept);
	GArray *sorted = g_array_sized_new(false, false, sizeof(struct fill_count), keyed->len + 1);
	for (guint i = 0; i < keyed->len; i++)
		g_array_append_vals(sorted, g_array_index(keyed, struct keyed_count, i).count, 1);
	return sorted;
}

static struct guess next_guess(const struct join *join, const struct fill_count *next,
                               const struct fill_count *end)
{
	struct guess guess = {next, 0, 0, 0};
	for (; next < end && key_of(join, guess.counts) == key_of(join, next); next++) {
		guess.count++;
		guess.blocks += next->blocks;
		guess.kept_bytes += next->blocks * next->kept;
	}
	return guess;
}

// Whether the blocks are pools that do not end in zeros. Their tails are then equal parts in use.
static bool is_busy_pool(const struct join *join, uint32_t index)
{
	const struct group *group = heap_group(join->heap, index);
	size_t count =
	        group->use.words && group->period == group->size ? group_word_count(group) : 0;
	for (size_t i = count - MIN(count, TAIL_TOLERANCE_BYTES / WORD_BYTES); i < count; i++)
		if (2 * (uint64_t)group->use.words[i].nonzero > group->use.blocks)
			return join->is_pool[join->entry_of_group[index]];
	return false;
}

// Takes the guesses of one bucket, and returns where the next bucket's start.
static const struct fill_count *decide(struct join *join, struct word_map *names,
                                       const struct fill_count *next, const struct fill_count *end)
{
	uint32_t entry = join->entry_of_group[next->group];
	struct subject subject = {
	        join, join->buckets->pdata[entry], join_contents(join, entry), names, {0}, {0}};
	struct guess best = {0};
	enum spare_kind best_kind = SPARE_NONE;
	bool best_is_weak = true;
	while (next < end && join->entry_of_group[next->group] == entry) {
		struct guess guess = next_guess(join, next, end);
		next += guess.count;
		if (guess.counts->source == FILL_TAIL && !is_busy_pool(join, guess.counts->group))
			subject.tails = guess;
		if (guess.counts->source == FILL_TEXT)
			subject.texts = guess;
		bool is_weak = false;
		enum spare_kind kind = guess.counts->source > FILL_TEXT
		                               ? judge(&subject, &guess, &is_weak)
		                               : SPARE_NONE;
		// Of several that are as likely to be the length, the one that promises least.
		if (kind && (!best_kind ||
		             (is_weak != best_is_weak ? best_is_weak
		                                      : guess.kept_bytes / guess.blocks >
		                                                best.kept_bytes / best.blocks))) {
			best = guess;
			best_kind = kind;
			best_is_weak = is_weak;
		}
	}
	if (best_kind && (best_kind != SPARE_SLOTS || is_sparse(&subject, &best)))
		keep_fills(&subject, &best, best_kind);
	// A table that is full enough still has no tail to trim, and is no record.
	if (best_kind == SPARE_SLOTS && !best_is_weak)
		subject.contents->spare = SPARE_SLOTS;
	if (!subject.contents->spare && subject.tails.count && may_have_tail(&subject))
		keep_fills(&subject, &subject.tails, SPARE_TAIL);
	return next;
}

void spare_find(struct join *join)
{
	g_autoptr(GArray) counts = sorted_counts(join);
	g_auto(WordMap) names = {0};
	const struct fill_count *next = (const void *)counts->data, *end = next + counts->len;
	while (next < end)
		next = decide(join, &names, next, end);
}
