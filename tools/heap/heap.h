// What one reading keeps of a heap. Types are known only later, so blocks are summed up by group
// and offset. No block's contents are kept: only hashes, pointers and masks of bits, and examples
// of text if the user asks.
//
// A source lists the blocks with heap_add_group() and heap_add_block(); heap_read() does the rest.
#pragma once

#include "heap/address_range.h"
#include "model/account.h"
#include "process/memory.h"

#define NO_BLOCK UINT32_MAX
#define NO_GROUP UINT32_MAX
#define HEAP_MAX_BLOCKS (UINT32_C(1) << 31)
#define HEAP_ADDRESS_LIMIT (UINT64_C(1) << 56)
#define WORD_BYTES 8

// One word of a group's blocks, over all of them.
struct word_use {
	uint64_t any_bits;    // set in one
	uint64_t common_bits; // set in each that is not zero
	// Differing from the next higher bit in one. The highest is the last that a number needs
	// below its sign.
	uint64_t magnitude_bits;
	uint32_t nonzero;
	uint32_t nonzero_halves[2];
	uint32_t pointers; // into a live block
};

// The same for each half, as a number of its own.
static inline uint64_t word_use_half_magnitudes(const struct word_use *use)
{
	return use->magnitude_bits & ~(UINT64_C(1) << 31);
}

#define EXAMPLE_BYTES 48

// The commonest text, if most agree. Kept only when the user asks.
struct example {
	uint64_t lead;
	char text[EXAMPLE_BYTES];
};

// A search in a group's blocks, which goes on only while it succeeds.
struct search_tally {
	uint32_t hits, misses;
	uint32_t turns, next_turn; // for one that takes a sample
};

struct group_use {
	uint64_t blocks; // that were read
	uint64_t absent_bytes;
	uint64_t zero_blocks;
	uint64_t text_bytes;       // of those below, up to their NULs
	uint64_t text_blocks;      // that start with text and a NUL
	uint64_t full_text_blocks; // and end there
	uint64_t rounds;           // how often each of the words was met
	struct word_use *words;    // one for each word of the group's period; or NULL
	struct example *example;
	struct search_tally lengths, headers, periods;
};

// Blocks of one size that are taken to hold the same kind of thing.
struct group {
	uint32_t source;        // the source's own number for it, such as a bucket's id
	uint8_t header_bytes;   // before an Objective-C object
	uint64_t size;          // the bytes that the program may use
	uint32_t doubt_bytes;   // it may have asked for so many fewer
	uint32_t element_bytes; // of an array, if the source knows; or 0
	bool is_record;         // the source knows that nothing in it is spare
	// Of blocks without a type, the name of the one that pointers to them are declared with.
	const char *declared;
	uint64_t footprint;
	uint64_t blocks;
	uint64_t resident_bytes; // of their footprint
	// Words this many bytes apart are summed up together: the size, or for a large block a
	// multiple of any likely element. 0 for none.
	uint64_t period;
	struct group_use use;
	// Copies of an earlier block, in all bytes or as text up to its NUL.
	uint64_t duplicates;
	uint64_t text_duplicates;
};

enum block_flag {
	BLOCK_READ = 1 << 0,
	BLOCK_ZERO = 1 << 1,
	BLOCK_TEXT = 1 << 2,
	BLOCK_DUPLICATE = 1 << 3,
	BLOCK_TEXT_DUPLICATE = 1 << 4,
	BLOCK_SHORT_TEXT = 1 << 5, // it does not fill the block
};

// A word of a block that points into another.
struct edge {
	uint32_t target;
	uint32_t word : 31;
	uint32_t at_start : 1;
};

enum root_kind {
	ROOT_DATA,    // in a file's writable mapping, or in the mapping after it
	ROOT_STACK,   // also a register, or a thread-local variable
	ROOT_MAPPING, // in other memory of the program's own
};

struct root {
	uint64_t address;
	uint32_t target;
	uint8_t kind; // enum root_kind
	bool at_start;
};

// How it is known that blocks are only partly in use.
enum fill_source {
	FILL_TAIL,        // the rest is zero, or repeats one element
	FILL_TEXT,        // the rest follows a NUL
	FILL_RANGE,       // pointers to the start, the end and the limit
	FILL_COUNTS,      // a length and a capacity beside the pointer
	FILL_HEADER,      // a length and a capacity at the start of the block
	FILL_BUCKETS,     // those of the C++ library's hash table
	FILL_SWISS_TABLE, // Rust's hash table
	FILL_QT_ARRAY,    // Qt 6's: kept counts elements, as their size cannot be seen
};

// So many blocks of a group would do with that many bytes, if the guess at the length is right.
struct fill_count {
	uint32_t group;
	uint8_t source; // enum fill_source
	// Bytes from the pointer, or from the start of the block.
	int8_t length_at, capacity_at;
	uint8_t header_bytes; // before the elements
	// Where the first such pointer was: at an offset in a group's block, or else at an address.
	uint32_t holder;
	uint64_t place;
	uint64_t kept;
	uint64_t blocks;
};

// One for each block with BLOCK_SHORT_TEXT, in their order.
struct text_hashes {
	uint64_t *items;
	size_t count;
};

#define SAMPLED_WORDS 64

// The containers that the first words of one block allow. Blocks are added up with a bitwise or.
struct container_sample {
	uint32_t group;
	uint16_t evidence[SAMPLED_WORDS];
};

// Pages that are partly free, and the blocks that keep them.
struct pinned_pages {
	uint32_t first_block;
	uint32_t last_block;
	uint32_t free_bytes;
};

struct heap {
	// A source may set these three:
	const char *allocator;    // as in a process; it outlives the heap
	GArray *program_ranges;   // struct address_range, by address: what the program has mapped
	GArray *allocator_ranges; // likewise, what is known to be the allocator's
	struct account account;
	uint64_t agent_library_bytes; // resident, and left out of it
	GArray *pinned;               // struct pinned_pages

	GArray *groups;        // struct group
	GPtrArray *word_slabs; // hold their words
	// For each block, by address:
	uint32_t block_count;
	uint64_t *starts; // only until the heap has been read
	uint32_t *groups_of;
	uint8_t *flags;        // enum block_flag
	uint64_t *hashes;      // only until duplicates have been found
	uint32_t *first_edges; // with one more at the end

	struct text_hashes texts[2]; // from each thread
	struct edge *edges;
	uint32_t edge_count;
	GArray *roots;             // struct root
	GArray *fills;             // struct fill_count
	GArray *container_samples; // struct container_sample
	GArray *mappings;          // struct mapping
	uint64_t footprint;        // of all live blocks, listed or not
	uint64_t read_footprint;
	// If it is given one, a reading only copies the blocks' pages there, or else frees it. With
	// a copy, the heap lacks all that is in the blocks, until heap_read_copy().
	struct memory *copy;
	bool keeps_examples;
	bool sizes_only; // the source need not keep blocks of one size apart
	bool links_only; // nothing is kept of the blocks but their pointers
	bool was_paused;
	bool outlasted_pause;
	bool moved;           // the program went on meanwhile
	bool lacks_blocks;    // the source could not list them all
	bool lacks_registers; // of some thread
	bool is_whole;        // every block and root was read, so no pointer is missing

	uint32_t block_capacity, expected_blocks;
	uint32_t block_room; // heap_grow() is due at this count
	uint64_t listed_end;
};

struct heap *heap_new(void);
// One more heap_free() is then needed.
struct heap *heap_hold(struct heap *heap);
void heap_free(struct heap *heap);
typedef struct heap Heap;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Heap, heap_free)

uint32_t heap_add_group(struct heap *heap, uint32_t source, uint64_t size, uint64_t footprint,
                        uint8_t header_bytes);
// Lets the lists of blocks grow in one step, which saves copies and page faults.
void heap_expect(struct heap *heap, uint64_t footprint);
// Makes room for more blocks.
void heap_grow(struct heap *heap);

static inline struct group *heap_group(const struct heap *heap, uint32_t index)
{
	return &g_array_index(heap->groups, struct group, index);
}

static inline struct group *heap_group_of(const struct heap *heap, uint32_t block)
{
	return heap_group(heap, heap->groups_of[block]);
}

// By rising address. A block that overlaps the last, as in a heap that moves, is left out.
static inline void heap_add_block(struct heap *heap, uint64_t start, uint32_t group)
{
	uint64_t size = MAX(heap_group(heap, group)->size, 1);
	if (start < heap->listed_end || start > HEAP_ADDRESS_LIMIT - size ||
	    heap->block_count == HEAP_MAX_BLOCKS)
		return;
	if (heap->block_count == heap->block_room)
		heap_grow(heap);
	heap->starts[heap->block_count] = start;
	heap->groups_of[heap->block_count++] = group;
	heap->listed_end = start + size;
	heap_group(heap, group)->blocks++;
}

static inline size_t group_word_count(const struct group *group)
{
	return (group->period + WORD_BYTES - 1) / WORD_BYTES;
}

// Adds what was met in other blocks.
void word_use_add(struct word_use *sum, const struct word_use *use);
