// Decides which guess at the part of a bucket's blocks that is in use to believe.
#include "base/order.h"
#include "contents/join.h"
#include "contents/member_place.h"
#include "layout/layout.h"

// The last element may end in zeros, so a tail may start that much before the length says.
#define TAIL_TOLERANCE_BYTES 64
#define MIN_CLEAN_PART 4
#define MIN_TAIL_BYTES 32
#define MIN_TAIL_PART 8
#define MAX_LINKED_RECORD_BYTES 96
// A hash table needs free slots, and looks like any other array.
#define MAX_TABLE_FILL 0.4
#define QT5_HEADER_BYTES 24
#define QT6_HEADER_BYTES 16

// The counts of one guess for one bucket, by rising size.
struct guess {
	const struct fill_count *counts;
	size_t count;
	uint64_t blocks;
	uint64_t kept_bytes;
};

struct subject {
	struct join *join;
	const struct bucket *bucket;
	struct bucket_contents *contents;
	struct guess tails, texts;
};

enum count_name {
	NAME_OTHER,
	NAME_LENGTH,
	NAME_SIZE, // may be either
	NAME_CAPACITY,
};

static enum count_name classify(const char *name)
{
	static const char *const patterns[] = {
	        [NAME_LENGTH] = "len|count|cnt|used|num|nr|fill|top|items|^_*n(_|$|.*s$)",
	        [NAME_SIZE] = "size|sz",
	        [NAME_CAPACITY] = "cap|alloc|max|room|limit|space|reserved",
	};
	static GRegex *compiled[G_N_ELEMENTS(patterns)];
	for (int kind = NAME_CAPACITY; name && kind > NAME_OTHER; kind--) {
		if (!compiled[kind])
			compiled[kind] = g_regex_new(patterns[kind], G_REGEX_CASELESS, 0, NULL);
		if (g_regex_match(compiled[kind], name, 0, NULL))
			return kind;
	}
	return NAME_OTHER;
}

static struct member_place place_near(const struct join *join, const struct fill_count *count,
                                      int offset)
{
	uint64_t place = count->place + (uint64_t)(int64_t)offset;
	if (count->holder == NO_GROUP) {
		struct global global = globals_at(join->globals, place);
		return global.type ? member_place_in_type(global.type, global.offset)
		                   : (struct member_place){0};
	}
	const struct typing *typing = join_typing(join, count->holder);
	return typing ? member_place_in_block(
	                        typing, place - heap_group(join->heap, count->holder)->header_bytes)
	              : (struct member_place){0};
}

// How many of the blocks that the guess finds partly empty have ends that start where it says.
static uint64_t count_clean(const struct guess *guess, const struct guess *ends, uint64_t size)
{
	uint64_t clean = 0, taken = 0;
	for (size_t i = 0, k = 0; i < guess->count && guess->counts[i].kept < size; i++) {
		uint64_t kept = guess->counts[i].kept, left = guess->counts[i].blocks;
		while (left && k < ends->count && ends->counts[k].kept <= kept + WORD_BYTES) {
			bool near = ends->counts[k].kept + TAIL_TOLERANCE_BYTES + kept / 64 >= kept;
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

static bool is_confirmed(const struct subject *subject, const struct guess *guess)
{
	const struct fill_count *first = guess->counts;
	uint64_t size = subject->bucket->min_requested, partial = 0;
	for (size_t i = 0; i < guess->count && guess->counts[i].kept < size; i++)
		partial += guess->counts[i].blocks;
	struct member_place length = place_near(subject->join, first, first->length_at);
	struct member_place capacity = place_near(subject->join, first, first->capacity_at);
	bool is_named = classify(length.name) != NAME_OTHER &&
	                classify(capacity.name) > classify(length.name);
	// Both lie in one member of the program's type, or in none: a library's container.
	bool in_library = length.holder == capacity.holder && length.member == capacity.member;
	if (is_named && (in_library || (double)guess->kept_bytes <=
	                                       MAX_TABLE_FILL * (double)(guess->blocks * size)))
		return true;
	const struct typing *typing = subject->bucket->typing;
	if (first->source == FILL_HEADER && first->header_bytes == QT5_HEADER_BYTES &&
	    first->length_at == 4 && first->capacity_at == 8 && typing &&
	    typing->offset == QT5_HEADER_BYTES)
		return true;
	uint64_t clean = MAX(count_clean(guess, &subject->tails, size),
	                     count_clean(guess, &subject->texts, size));
	return clean && clean >= partial / MIN_CLEAN_PART;
}

static enum spare_kind judge(const struct subject *subject, const struct guess *guess)
{
	const struct typing *typing = subject->bucket->typing;
	if (2 * guess->blocks <= subject->contents->blocks)
		return SPARE_NONE;
	// One record has no elements to spare, whatever numbers lie beside a pointer to it.
	if (guess->counts->source == FILL_COUNTS && typing && typing->type &&
	    typing->shape == SHAPE_SINGLE)
		return SPARE_NONE;
	switch (guess->counts->source) {
	case FILL_RANGE:
		return SPARE_CAPACITY;
	case FILL_BUCKETS:
	case FILL_SWISS_TABLE:
		return (double)guess->kept_bytes <=
		                       MAX_TABLE_FILL * (double)(guess->blocks *
		                                                 subject->bucket->min_requested)
		               ? SPARE_SLOTS
		               : SPARE_NONE;
	case FILL_QT_ARRAY:
		return typing && typing->type && typing->offset == QT6_HEADER_BYTES &&
		                       typing->shape == SHAPE_ARRAY
		               ? SPARE_CAPACITY
		               : SPARE_NONE;
	default:
		return is_confirmed(subject, guess) ? SPARE_CAPACITY : SPARE_NONE;
	}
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
		uint64_t least = kind == SPARE_TAIL ? MAX(MIN_TAIL_BYTES, size / MIN_TAIL_PART) : 1;
		if (fill.kept_bytes + least <= size)
			slice.count = g_array_append_val(fills, fill)->len - slice.first;
	}
	if (slice.count) {
		subject->contents->spare = kind;
		subject->contents->fills = slice;
	}
}

static int compare_guesses(const struct fill_count *left, const struct fill_count *right,
                           const struct join *join)
{
	return ORDER(join->entry_of_group[left->group], join->entry_of_group[right->group])
	               ?: ORDER(left->source, right->source) ?: ORDER(left->length_at, right->length_at)
	               ?: ORDER(left->capacity_at, right->capacity_at) ?: ORDER(left->header_bytes, right->header_bytes);
}

static int compare_counts(const void *left_data, const void *right_data, void *join)
{
	const struct fill_count *left = left_data, *right = right_data;
	return compare_guesses(left, right, join) ?: ORDER(left->kept, right->kept);
}

static struct guess next_guess(const struct join *join, const struct fill_count *next,
                               const struct fill_count *end)
{
	struct guess guess = {next, 0, 0, 0};
	for (; next < end && compare_guesses(guess.counts, next, join) == 0; next++) {
		guess.count++;
		guess.blocks += next->blocks;
		guess.kept_bytes += next->blocks * next->kept;
	}
	return guess;
}

// Takes the guesses of one bucket, and returns where the next bucket's start.
static const struct fill_count *decide(struct join *join, const struct fill_count *next,
                                       const struct fill_count *end)
{
	uint32_t entry = join->entry_of_group[next->group];
	struct subject subject = {
	        join, join->buckets->pdata[entry], join_contents(join, entry), {0}, {0}};
	struct guess best = {0};
	enum spare_kind best_kind = SPARE_NONE;
	while (next < end && join->entry_of_group[next->group] == entry) {
		struct guess guess = next_guess(join, next, end);
		next += guess.count;
		if (guess.counts->source <= FILL_TEXT) {
			*(guess.counts->source == FILL_TAIL ? &subject.tails : &subject.texts) =
			        guess;
			continue;
		}
		enum spare_kind kind = judge(&subject, &guess);
		// Of several that may be the length, the one that promises least.
		if (kind && (!best_kind ||
		             guess.kept_bytes / guess.blocks > best.kept_bytes / best.blocks)) {
			best = guess;
			best_kind = kind;
		}
	}
	if (best_kind)
		keep_fills(&subject, &best, best_kind);
	if (!subject.contents->spare && subject.tails.count && may_have_tail(&subject))
		keep_fills(&subject, &subject.tails, SPARE_TAIL);
	return next;
}

void spare_find(struct join *join)
{
	GArray *counts = join->heap->fills;
	if (!counts->len)
		return;
	g_array_sort_with_data(counts, compare_counts, join);
	const struct fill_count *next = (const void *)counts->data, *end = next + counts->len;
	while (next < end && join->entry_of_group[next->group] != NO_BUCKET)
		next = decide(join, next, end);
}
