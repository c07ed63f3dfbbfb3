// What a look inside the blocks found: counts, widths and shares, and never the contents.
#pragma once

#include "model/account.h"
#include "model/bucket.h"
#include "model/type.h"

// Members are judged only over at least this many instances, so that no value can be told.
#define MIN_JUDGED_INSTANCES 64
// A member is rare if at most this part of the instances use it.
#define MAX_RARE_PART 10

// In a type of words, the name of the type that a node of a map or set starts with.
#define TREE_LINKS_NAME "links of a tree"

enum owner_kind {
	OWNER_SHARED, // the top of the tree: no one thing lies on every path to the block
	OWNER_UNREACHABLE,
	OWNER_STACK,
	OWNER_OTHER_MEMORY,
	OWNER_GLOBAL,
	OWNER_MEMBER,
};

// The owners with a fixed index, which is their kind.
#define FIXED_OWNERS OWNER_GLOBAL

struct owner {
	const char *name;
	enum owner_kind kind;
	uint32_t parent;            // what holds every holder of this member; an earlier owner
	bool has_framework_objects; // of Objective-C, among its blocks
	// For a member:
	const struct type *holder;
	uint32_t member;
	bool in_own_block;   // the holder is no part of an array or of another type
	uint64_t containers; // the holders in which it leads to a block
	uint64_t nodes;      // the blocks that are nodes of a library's container
	uint64_t duplicates; // among its blocks
};

// The blocks of one bucket that have one owner.
struct holding {
	uint32_t owner;
	uint64_t blocks;
	uint64_t duplicates;
};

enum spare_kind {
	SPARE_NONE,
	SPARE_CAPACITY, // beyond a container's length
	SPARE_SLOTS,    // of a hash table
	SPARE_TAIL,     // zeros, or one element repeated
};

// So many blocks would do with that many bytes.
struct fill {
	uint64_t kept_bytes;
	uint64_t blocks;
};

// A run of items in one of a reading's lists.
struct slice {
	uint32_t first;
	uint32_t count;
};

// Of the blocks of one bucket that were read.
struct bucket_contents {
	uint64_t blocks;
	uint64_t absent_bytes;      // requested, and not in RAM
	struct residence residence; // of all its blocks, read or not; zero if unknown
	uint64_t duplicates;
	bool is_text;
	enum spare_kind spare;
	struct slice fills;
	struct slice holdings;
	// Blocks without a type, or their elements, get one whose members are their words.
	const struct type *words;
	const char *example; // one of the texts, if the user asked for that; or NULL
};

// A member of a type, over every instance that was read, also inside other types.
struct member_use {
	const struct type *type;
	uint32_t member;
	uint64_t instances;
	uint64_t used;        // at most so many are not zero, null or empty
	bool is_constant;     // it has the same value in all
	uint8_t needed_bytes; // for a number, or each in an array; 0 if it needs all that it has
	bool is_flag;         // it is 0 or 1
	uint32_t needed_elements; // of an array that is zero from there on; or 0
	// For a library's container:
	uint8_t most_entries; // none has more; 0 unless that is few
	bool is_even;         // all that are not empty have that many
};

// The nodes of one type of map, set or list, and how many containers their links make of them.
struct node_count {
	const struct type *type;
	uint64_t nodes;
	uint64_t containers;
};

// One look at a process's heap.
struct reading {
	uint64_t footprint_bytes;
	uint64_t read_bytes;
	struct account account;
	bool moved;           // the program went on meanwhile
	bool lacks_registers; // of some thread, which may hold the only pointer to a block
	GArray *contents;     // struct bucket_contents
	GArray *fills;        // struct fill
	GArray *holdings;     // struct holding
	GArray *owners;       // struct owner; empty unless all of the heap was read
	GArray *node_counts;  // struct node_count
	GArray *member_uses;  // struct member_use; those of one type lie together
};

struct reading *reading_new(void);
void reading_free(struct reading *reading);
