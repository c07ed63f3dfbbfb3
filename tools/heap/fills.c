#include "heap/fills.h"

#include "heap/window.h"

#define MAX_ELEMENT_BYTES 65536
#define NEIGHBOUR_WORDS 4
#define STEPS_IN_A_DOUBLING 7 // as a power of two
// Trying all numbers against each other costs more than the rest of a reading.
#define UNSAMPLED_COUNTS 4096
#define SWISS_GROUP_BYTES 16
#define FLOAT_ONE 0x3f800000
#define QT_HEADER_BYTES 16
#define MIN_TAIL_BYTES 16
#define MIN_REPEATS 4
#define MAX_PERIOD_BYTES 64
#define MIN_PERIODIC_BYTES 128

struct fills fills_new(void)
{
	return (struct fills){g_array_new(false, false, sizeof(struct fill_count)), {0}};
}

void fills_finish(struct fills *fills, struct heap *heap)
{
	word_map_clear(&fills->places);
	if (!heap->fills->len) {
		g_array_unref(heap->fills);
		heap->fills = fills->counts;
		return;
	}
	g_array_append_vals(heap->fills, fills->counts->data, fills->counts->len);
	g_array_unref(fills->counts);
}

// Up to a whole word, and in large blocks to under 1% more: few counts then serve, and none tells
// the exact length of a secret.
static uint64_t coarsen(uint64_t kept)
{
	uint64_t step =
	        MAX((UINT64_C(1) << g_bit_storage(kept)) >> (STEPS_IN_A_DOUBLING + 1), WORD_BYTES);
	return (kept + step - 1) & -step;
}

// The model has all but the source, the two offsets and the size. Its blocks are added.
static inline void count_fill(struct fills *fills, const struct fill_count *model,
                              enum fill_source source, int length_at, int capacity_at,
                              uint64_t kept)
{
	kept = source == FILL_QT_ARRAY ? kept : coarsen(kept);
	uint32_t guess = (uint32_t)model->header_bytes << 24 | source << 16 |
	                 (uint8_t)length_at << 8 | (uint8_t)capacity_at;
	uint64_t key = word_of_pair(model->group, guess) * UINT64_C(0x9e3779b97f4a7c15) + kept;
	uint64_t number = word_map_intern(&fills->places, key, fills->counts->len + 1);
	if (number > fills->counts->len) {
		struct fill_count fill = *model;
		fill.source = source;
		fill.length_at = (int8_t)length_at;
		fill.capacity_at = (int8_t)capacity_at;
		fill.kept = kept;
		g_array_append_val(fills->counts, fill);
	} else {
		g_array_index(fills->counts, struct fill_count, number - 1).blocks += model->blocks;
	}
}

void fills_add_end(struct fills *fills, uint32_t group, enum fill_source source, uint64_t kept,
                   uint32_t blocks)
{
	count_fill(fills, &(struct fill_count){group, .holder = NO_GROUP, .blocks = blocks}, source,
	           0, 0, kept);
}

// The words around a pointer. Offsets count bytes from it.
struct surroundings {
	struct fills *fills;
	const uint8_t *origin;
	int first, end;
	const struct target *target;
	struct fill_count fill;
};

static uint64_t number_at(const struct surroundings *around, int offset, int bytes)
{
	uint64_t word = load_word(around->origin + offset);
	// Qt and others keep a flag in the top bit of a capacity.
	return bytes == WORD_BYTES ? word : word & INT32_MAX;
}

static bool guess(const struct surroundings *around, enum fill_source source, int length_at,
                  int capacity_at, uint64_t kept)
{
	count_fill(around->fills, &around->fill, source, length_at, capacity_at, kept);
	return true;
}

// A deque starts with an array of chunks, its length, and an iterator that looks like an empty
// vector but for a fourth pointer, into that array.
static bool is_deque_start(const struct surroundings *around)
{
	return around->first <= -2 * WORD_BYTES && around->end > 3 * WORD_BYTES &&
	       number_at(around, -WORD_BYTES, WORD_BYTES) <= UINT32_MAX &&
	       number_at(around, -2 * WORD_BYTES, WORD_BYTES) > UINT16_MAX &&
	       (number_at(around, 3 * WORD_BYTES, WORD_BYTES) -
	        number_at(around, -2 * WORD_BYTES, WORD_BYTES)) /
	                       WORD_BYTES <
	               number_at(around, -WORD_BYTES, WORD_BYTES);
}

static bool try_range(const struct surroundings *around)
{
	if (around->end < 3 * WORD_BYTES)
		return false;
	uint64_t start = around->target->start, limit = start + around->target->size;
	uint64_t end = number_at(around, WORD_BYTES, WORD_BYTES);
	uint64_t its_limit = number_at(around, 2 * WORD_BYTES, WORD_BYTES);
	return limit - its_limit <= around->target->facts->doubt_bytes && end <= its_limit &&
	       end >= number_at(around, 0, WORD_BYTES) && its_limit > start &&
	       (end > start || !is_deque_start(around)) &&
	       guess(around, FILL_RANGE, WORD_BYTES, 2 * WORD_BYTES,
	             (end == its_limit ? limit : end) - start);
}

// The size of an element, if that many fill the bytes, perhaps with a terminator; else 0.
static inline uint64_t element_bytes(uint64_t bytes, const struct group *facts, uint64_t capacity)
{
	if (capacity < 2 || capacity > bytes || capacity < bytes / MAX_ELEMENT_BYTES)
		return 0;
	if (facts->doubt_bytes && facts->element_bytes)
		return bytes - capacity * facts->element_bytes <= facts->doubt_bytes
		               ? facts->element_bytes
		               : 0;
	return bytes % capacity <= facts->doubt_bytes ? bytes / capacity
	       : bytes % (capacity + 1) == 0          ? bytes / (capacity + 1)
	                                              : 0;
}

// Whether the half word there is the same number as the word.
static bool is_whole_word(const struct surroundings *around, int offset)
{
	return offset % WORD_BYTES == 0 && number_at(around, offset, WORD_BYTES) <= INT32_MAX;
}

// Any number of the same width near a capacity may be the length.
static inline bool try_capacity(const struct surroundings *around, enum fill_source source,
                                uint64_t header, int capacity_at, int width)
{
	uint64_t size = around->target->size;
	uint64_t capacity = number_at(around, capacity_at, width);
	uint64_t element = element_bytes(size - header, around->target->facts, capacity);
	bool found = false;
	for (int at = MAX(around->first, capacity_at - 2 * width);
	     element && at < around->end && at <= capacity_at + 2 * width; at += width) {
		uint64_t length = number_at(around, at, width);
		bool is_pointer = source == FILL_COUNTS && at >= 0 && at < WORD_BYTES;
		bool was_counted = width < WORD_BYTES && is_whole_word(around, capacity_at) &&
		                   is_whole_word(around, at);
		if (at != capacity_at && !is_pointer && !was_counted && length <= capacity)
			found = guess(around, source, at, capacity_at,
			              size - (capacity - length) * element);
	}
	return found;
}

static bool try_counts(const struct surroundings *around, enum fill_source source, uint64_t header)
{
	bool found = false;
	for (int at = around->first; at < around->end; at += WORD_BYTES) {
		uint64_t word = number_at(around, at, WORD_BYTES);
		if (!word || (source == FILL_COUNTS && at == 0))
			continue;
		if (word <= around->target->size)
			found |= try_capacity(around, source, header, at, WORD_BYTES);
		found |= try_capacity(around, source, header, at, WORD_BYTES / 2);
		found |= try_capacity(around, source, header, at + WORD_BYTES / 2, WORD_BYTES / 2);
	}
	return found;
}

// The pointer is to one control byte for each slot, after the slots. The count of slots less one,
// the room that is left and the count of items are beside it.
static bool try_swiss_table(const struct surroundings *around, uint64_t offset)
{
	uint64_t slots = around->target->size - offset - SWISS_GROUP_BYTES;
	uint64_t excess = slots ? slots - (UINT64_C(1) << (g_bit_storage(slots) - 1)) : 0;
	if (slots < 4 || slots - excess > offset || excess > around->target->facts->doubt_bytes)
		return false;
	slots -= excess;
	for (int at = -WORD_BYTES; at <= WORD_BYTES; at += 2 * WORD_BYTES) {
		int items_at = MAX(at, 0) + 2 * WORD_BYTES;
		if (at < around->first || items_at >= around->end ||
		    number_at(around, at, WORD_BYTES) != slots - 1)
			continue;
		uint64_t items = MIN(number_at(around, items_at, WORD_BYTES), slots);
		uint64_t needed = items < 4 ? 4 : UINT64_C(1) << g_bit_storage(items * 8 / 7 - 1);
		return guess(around, FILL_SWISS_TABLE, items_at, at,
		             MIN(needed, slots) * (offset / slots + 1) + SWISS_GROUP_BYTES);
	}
	return false;
}

static bool target_has_pointers(const struct surroundings *around, uint64_t pointers)
{
	return around->target->size / WORD_BYTES - pointers <=
	       around->target->facts->doubt_bytes / WORD_BYTES;
}

// The count of buckets, the first node, the count of items and a load factor of 1 follow.
static bool try_buckets(const struct surroundings *around)
{
	if (around->end < 5 * WORD_BYTES)
		return false;
	uint64_t buckets = number_at(around, WORD_BYTES, WORD_BYTES);
	return target_has_pointers(around, buckets) &&
	       number_at(around, 4 * WORD_BYTES, WORD_BYTES / 2) == FLOAT_ONE &&
	       guess(around, FILL_BUCKETS, 3 * WORD_BYTES, WORD_BYTES,
	             MIN(number_at(around, 3 * WORD_BYTES, WORD_BYTES), buckets) * WORD_BYTES);
}

// A deque's array of chunks has their count and an iterator after it. Nobody can choose its size,
// so it stands as a table that is full.
static bool try_deque_chunks(const struct surroundings *around)
{
	if (around->end < 5 * WORD_BYTES)
		return false;
	uint64_t first = number_at(around, 3 * WORD_BYTES, WORD_BYTES);
	uint64_t bytes = number_at(around, 4 * WORD_BYTES, WORD_BYTES) - first;
	return target_has_pointers(around, number_at(around, WORD_BYTES, WORD_BYTES)) &&
	       first > UINT16_MAX && bytes <= MAX_ELEMENT_BYTES &&
	       number_at(around, 2 * WORD_BYTES, WORD_BYTES) - first < bytes &&
	       guess(around, FILL_BUCKETS, WORD_BYTES, WORD_BYTES, around->target->size);
}

static bool try_qt_array(const struct surroundings *around)
{
	if (around->end < 3 * WORD_BYTES)
		return false;
	uint64_t length = number_at(around, 2 * WORD_BYTES, WORD_BYTES);
	return number_at(around, WORD_BYTES, WORD_BYTES) ==
	               around->target->start + QT_HEADER_BYTES &&
	       length <= around->target->size &&
	       guess(around, FILL_QT_ARRAY, 2 * WORD_BYTES, 0, length);
}

static struct surroundings surroundings_of(struct fills *fills, const struct words *words,
                                           size_t index, const struct target *target)
{
	return (struct surroundings){
	        fills,
	        words->bytes + index * WORD_BYTES,
	        -(int)MIN(index, NEIGHBOUR_WORDS) * WORD_BYTES,
	        (int)MIN(words->count - index, NEIGHBOUR_WORDS + 1) * WORD_BYTES,
	        target,
	        {target->group, .holder = words->holder, .place = words->place + index * WORD_BYTES,
	         .blocks = 1},
	};
}

void fills_try_pointer(struct fills *fills, const struct words *words, size_t index,
                       const struct target *target)
{
	struct search_tally *tally = &target->use->lengths;
	struct surroundings around = surroundings_of(fills, words, index, target);
	uint64_t offset = number_at(&around, 0, WORD_BYTES) - target->start;
	if (offset) {
		tally->hits += offset < target->size && try_swiss_table(&around, offset);
	} else if (try_range(&around) || try_buckets(&around) || try_deque_chunks(&around) ||
	           try_qt_array(&around)) {
		tally->hits++;
	} else if ((around.fill.blocks = fills_take_turn(tally, UNSAMPLED_COUNTS))) {
		bool found = try_counts(&around, FILL_COUNTS, 0);
		*(found ? &tally->hits : &tally->misses) += (uint32_t)around.fill.blocks;
	}
}

void fills_try_header(struct fills *fills, const struct words *words, const struct target *block)
{
	struct search_tally *tally = &block->use->headers;
	uint32_t blocks = fills_take_turn(tally, UNSAMPLED_COUNTS);
	if (!blocks)
		return;
	struct surroundings around = surroundings_of(fills, words, 0, block);
	around.fill.blocks = blocks;
	bool found = false;
	for (int header = WORD_BYTES; header <= MAX_HEADER_BYTES; header += WORD_BYTES) {
		around.end = header;
		around.fill.header_bytes = (uint8_t)header;
		found |= try_counts(&around, FILL_HEADER, (uint64_t)header);
	}
	*(found ? &tally->hits : &tally->misses) += blocks;
}

// Where the bytes start to be the same as those one period further on.
static size_t repetition_start(const uint8_t *bytes, size_t count, size_t period)
{
	size_t start = count - period;
	while (start >= WORD_BYTES && load_word(bytes + start - WORD_BYTES) ==
	                                      load_word(bytes + start - WORD_BYTES + period))
		start -= WORD_BYTES;
	while (start && bytes[start - 1] == bytes[start - 1 + period])
		start--;
	return start;
}

size_t fills_find_tail(const uint8_t *bytes, size_t count, struct group_use *use)
{
	if (count < MIN_SPARING_BYTES)
		return count;
	uint64_t last = load_word(bytes + count - WORD_BYTES);
	size_t start = repetition_start(bytes, count, WORD_BYTES);
	if (count - start < (last ? MIN_REPEATS * WORD_BYTES : MIN_TAIL_BYTES))
		start = count;
	if (start < count - count / MIN_REPEATS || count < MIN_PERIODIC_BYTES ||
	    !fills_is_promising(&use->periods))
		return start;
	for (size_t period = 3; period <= MIN(MAX_PERIOD_BYTES, count / MIN_REPEATS); period++) {
		if (load_word(bytes + count - WORD_BYTES - period) != last)
			continue;
		size_t longer = repetition_start(bytes, count, period);
		if (longer < start && count - longer >= MIN_REPEATS * MAX(period, WORD_BYTES)) {
			use->periods.hits++;
			return longer;
		}
	}
	use->periods.misses++;
	return start;
}
