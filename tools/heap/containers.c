#include "heap/containers.h"

#include "model/contents.h"

#define MAX_SAMPLES 1024
#define MAX_SAMPLES_OF_GROUP 8
#define MIN_BYTES_FOR_A_SAMPLE 1024
#define MIN_BLOCK_BYTES 16
#define LOWEST_ADDRESS 65536
#define ADDRESS_BITS 48
#define SHORT_STRING_BYTES 16
#define SWISS_GROUP_BYTES 16
#define BTREE_ENTRIES 11
#define FLOAT_ONE 0x3f800000
#define WAS_POINTER (1 << 15) // the other bits of the evidence each rule a shape out

// A container that may lie in a block, and what its pointer leads to.
struct candidate {
	const struct memory *memory;
	const uint64_t *words;
	uint64_t address;
	uint64_t block_bytes;
	uint64_t target_offset;
	uint64_t target_bytes; // 0 if it leads to no other block
	uint64_t doubt_bytes;
};

static bool target_has(const struct candidate *it, uint64_t bytes)
{
	return it->target_bytes && it->target_bytes - bytes <= it->doubt_bytes;
}

// Whether the word that lies so many past the pointer has that value.
static bool links_back(const struct candidate *it, uint64_t pointer, int word, uint64_t value)
{
	uint64_t link;
	return memory_read_resident(it->memory, pointer + (uint64_t)word * WORD_BYTES, &link,
	                            sizeof(link)) &&
	       link == value;
}

// The text, its length, and its capacity or a short text.
static bool is_string(const struct candidate *it)
{
	const uint64_t *words = it->words;
	if (words[0] == it->address + 2 * WORD_BYTES)
		return words[1] < SHORT_STRING_BYTES;
	return !it->target_offset && words[2] >= SHORT_STRING_BYTES && words[1] <= words[2] &&
	       target_has(it, words[2] + 1);
}

// The comparison, a colour, the root, the first and the last node, and their count.
static bool is_tree(const struct candidate *it)
{
	const uint64_t *words = it->words;
	uint64_t header = it->address + WORD_BYTES;
	if (!words[5])
		return !words[2] && words[3] == header && words[4] == header;
	return !(uint32_t)words[1] && it->target_bytes && words[5] <= UINT32_MAX &&
	       links_back(it, words[2], 1, header);
}

// A colour, the parent, and two children. The parent of the root is the header, which leads back.
static bool is_tree_node(const struct candidate *it)
{
	const uint64_t *words = it->words;
	// A red node has both children or none, which tells it from a node of a list.
	if ((uint32_t)words[0] > 1 || (!(uint32_t)words[0] && !words[2] != !words[3]) ||
	    (words[3] && !links_back(it, words[3], 1, it->address)))
		return false;
	return links_back(it, words[1], 1, it->address) ||
	       links_back(it, words[1], 2, it->address) || links_back(it, words[1], 3, it->address);
}

// The first and the last node, and their count.
static bool is_list(const struct candidate *it)
{
	const uint64_t *words = it->words;
	if (!words[2])
		return words[0] == it->address && words[1] == it->address;
	// A node of a list looks the same, but its neighbour is a block like its own.
	return it->target_bytes && it->target_bytes != it->block_bytes && words[2] <= UINT32_MAX &&
	       links_back(it, words[0], 1, it->address);
}

// The buckets, their count, the first node, the count of items, a load factor, a limit, and the one
// bucket of a table that has no others.
static bool is_hash_table(const struct candidate *it)
{
	const uint64_t *words = it->words;
	return (uint32_t)words[4] == FLOAT_ONE &&
	       (words[0] == it->address + 6 * WORD_BYTES || target_has(it, words[1] * WORD_BYTES));
}

// An array of chunks, its length, and two iterators that each end in a pointer into that array.
static bool is_deque(const struct candidate *it)
{
	const uint64_t *words = it->words;
	return target_has(it, words[1] * WORD_BYTES) && words[5] - words[0] < it->target_bytes &&
	       words[9] - words[0] < it->target_bytes;
}

// A vector<bool>: two iterators of a word and a bit each, and the limit.
static bool is_bit_vector(const struct candidate *it)
{
	const uint64_t *words = it->words;
	return !(uint32_t)words[1] && target_has(it, words[4] - words[0]) &&
	       words[2] - words[0] <= it->target_bytes;
}

// The control bytes, the count of slots less one, the room that is left and the count of items.
static bool is_swiss_table(const struct candidate *it)
{
	const uint64_t *words = it->words;
	if (!it->target_bytes)
		return !words[1] && !words[2] && !words[3] &&
		       links_back(it, words[0], 0, UINT64_MAX);
	return it->target_offset &&
	       target_has(it, it->target_offset + words[1] + 1 + SWISS_GROUP_BYTES);
}

// The two keys of the usual hasher follow, which are random.
static bool is_keyed_swiss_table(const struct candidate *it)
{
	return is_swiss_table(it) && MIN(it->words[4], it->words[5]) >> ADDRESS_BITS;
}

static bool holds_elements(const struct candidate *it, uint64_t capacity, uint64_t length)
{
	return !it->target_offset && capacity && capacity <= it->target_bytes &&
	       it->target_bytes % capacity <= it->doubt_bytes && length <= capacity;
}

static bool is_vec(const struct candidate *it)
{
	return holds_elements(it, it->words[0], it->words[2]);
}

// Older versions of Rust put the pointer first.
static bool is_older_vec(const struct candidate *it)
{
	return holds_elements(it, it->words[1], it->words[2]);
}

static bool is_boxed_text(const struct candidate *it)
{
	return !it->target_offset && target_has(it, it->words[1]);
}

// A leaf of Rust's BTreeMap has a parent, 11 entries, its place in the parent and its length.
// Returns the length's offset; 0 if no leaf has that size.
static uint64_t btree_length_offset(uint64_t bytes)
{
	uint64_t each = (bytes - MIN(bytes, WORD_BYTES)) / BTREE_ENTRIES & -4;
	uint64_t offset = WORD_BYTES + BTREE_ENTRIES * each + sizeof(uint16_t);
	return each && bytes - offset <= WORD_BYTES ? offset : 0;
}

static bool is_btree_leaf(const uint64_t *words, uint64_t bytes)
{
	uint64_t offset = bytes <= SAMPLED_WORDS * WORD_BYTES ? btree_length_offset(bytes) : 0;
	return offset && (uint16_t)((words[offset / WORD_BYTES] >> offset % WORD_BYTES * 8) - 1) <
	                         BTREE_ENTRIES;
}

// The root, the height and the count of entries. In a higher tree, all three are in use.
static bool is_small_btree(const struct candidate *it)
{
	uint64_t offset = btree_length_offset(it->target_bytes);
	uint16_t length;
	return offset && !it->target_offset && !it->words[1] && it->words[2] - 1 < BTREE_ENTRIES &&
	       memory_read(it->memory, it->words[0] + offset, &length, sizeof(length)) &&
	       length == it->words[2];
}

// The first that fits is taken. Two numbers may look like a Vec by chance, so one counts as empty
// only if it has no capacity.
static const struct {
	struct container_shape shape;
	bool (*fits)(const struct candidate *it);
} shapes[] = {
        {{"string", 4, 0, 1, false}, is_string},
        {{"map or set", 6, 3, 5, false}, is_tree},
        {{TREE_LINKS_NAME, 4, 1, 1, true}, is_tree_node},
        {{"list", 3, 0, 2, false}, is_list},
        {{"hash table", 7, 0, 3, false}, is_hash_table},
        {{"deque", 10, 0, 0, false}, is_deque},
        {{"array", 5, 0, 0, false}, is_bit_vector},
        {{"hash table", 6, 0, 3, false}, is_keyed_swiss_table},
        {{"hash table", 4, 0, 3, false}, is_swiss_table},
        {{"map or set", 3, 0, 2, false}, is_small_btree},
        {{"array", 3, 1, 0, false}, is_vec},
        {{"array", 3, 0, 1, false}, is_older_vec},
        {{"string", 2, 0, 1, false}, is_boxed_text},
};

const struct container_shape *containers_shape(uint16_t evidence)
{
	for (size_t i = 0; evidence & WAS_POINTER && i < G_N_ELEMENTS(shapes); i++)
		if (!(evidence >> i & 1))
			return &shapes[i].shape;
	return NULL;
}

// False if the block cannot be read, or is all a library's.
static bool sample_block(const struct memory *memory, const struct block_index *index,
                         uint32_t block, uint16_t *evidence)
{
	const struct heap *heap = index->heap;
	const struct group *own = heap_group_of(heap, block);
	// The program may have begun to destroy an array, from either end.
	uint64_t start = heap->starts[block] + own->size / own->period / 2 * own->period;
	uint64_t words[SAMPLED_WORDS] = {0};
	size_t count = MIN((heap->starts[block] + own->size - start) / WORD_BYTES, SAMPLED_WORDS);
	// Reading a page that was never written would change it.
	if (heap->flags[block] & BLOCK_ZERO)
		return true;
	if (!memory_read(memory, start, words, count * WORD_BYTES) ||
	    is_btree_leaf(words, own->size))
		return false;
	for (size_t at = 0; at < count; at++) {
		if (words[at] < LOWEST_ADDRESS)
			continue;
		bool is_in_heap = block_index_may_hold(index, words[at]);
		uint32_t target =
		        is_in_heap ? block_index_find(index, words[at] & POINTER_MASK) : NO_BLOCK;
		// A container that is being destroyed leads to freed memory, and says nothing.
		if (is_in_heap && target == NO_BLOCK)
			continue;
		struct candidate candidate = {.memory = memory, .block_bytes = own->size};
		if (target != NO_BLOCK && target != block) {
			const struct group *group = heap_group_of(heap, target);
			candidate.target_offset = (words[at] & POINTER_MASK) - heap->starts[target];
			candidate.target_bytes = group->size;
			candidate.doubt_bytes = group->doubt_bytes;
		}
		evidence[at] |= WAS_POINTER;
		for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
			size_t first = at - shapes[i].shape.pointer_word;
			bool has_room = first <= at && first + shapes[i].shape.words <= count &&
			                !(shapes[i].shape.is_node && first);
			candidate.words = words + (has_room ? first : 0);
			candidate.address = start + first * WORD_BYTES;
			if (!(evidence[at] >> i & 1) && !(has_room && shapes[i].fits(&candidate)))
				evidence[at] |= 1 << i;
		}
	}
	return true;
}

static uint64_t sampled_bytes(const struct group *group)
{
	return group->use.words && group->size >= MIN_BLOCK_BYTES
	               ? group->use.blocks * group->footprint
	               : 0;
}

// A group's samples lie evenly among its blocks.
struct quota {
	uint32_t skipped; // blocks before the next sample
	uint32_t step;    // 0 for none
};

void containers_sample(struct heap *heap, const struct memory *memory,
                       const struct block_index *index)
{
	uint64_t each = MAX(heap->read_footprint / MAX_SAMPLES, MIN_BYTES_FOR_A_SAMPLE), bytes = 0;
	g_autofree struct quota *quotas = g_new0(struct quota, heap->groups->len + 1);
	// A site may be made of many small groups, so what is too little for a sample is carried
	// on.
	for (guint i = 0; i < heap->groups->len; i++) {
		const struct group *group = heap_group(heap, i);
		bytes = bytes % each + sampled_bytes(group);
		uint64_t count = MIN(bytes / each, MAX_SAMPLES_OF_GROUP);
		uint32_t step = count ? (uint32_t)((group->use.blocks + count - 1) / count) : 0;
		// An odd step does not keep time with blocks that alternate.
		quotas[i] = (struct quota){step / 2, step ? step | 1 : 0};
	}
	for (uint32_t block = 0; block < heap->block_count; block++) {
		struct quota *quota = &quotas[heap->groups_of[block]];
		if (!quota->step || !(heap->flags[block] & BLOCK_READ) || quota->skipped--)
			continue;
		quota->skipped = quota->step - 1;
		struct container_sample sample = {.group = heap->groups_of[block]};
		if (sample_block(memory, index, block, sample.evidence))
			g_array_append_val(heap->container_samples, sample);
	}
}
