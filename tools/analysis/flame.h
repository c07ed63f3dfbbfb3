// A table's stacks as one tree of function names, from the outermost caller to each site.
#pragma once

#include "analysis/table.h"
#include "base/word_map.h"

enum weight {
	WEIGHT_FOOTPRINT,
	WEIGHT_WASTE,
	WEIGHT_SLACK,
	WEIGHT_SLACK16,
	WEIGHT_BLOCKS,
	WEIGHT_COUNT
};

// As on the command line; ends with NULL.
extern const char *const weight_names[];

int64_t weight_of(const struct figures *figures, enum weight weight);

struct flame_node {
	uint32_t caller;       // a smaller index; the root, node 0, is its own
	uint32_t name;         // an index of flame.names
	uint32_t first_callee; // 0 for none
	uint32_t next_sibling; // 0 for none
	int64_t weights[WEIGHT_COUNT];
};

struct flame {
	GArray *nodes;    // struct flame_node
	GPtrArray *names; // char, not yet safe to print
	GHashTable *name_numbers;
	struct word_map far_callees; // by caller and name: those too far down a list of siblings
};

struct flame *flame_new(void);
void flame_free(struct flame *flame);
typedef struct flame Flame;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flame, flame_free)

// Adds the blocks of some of the table's rows to the weights of the nodes that allocate them.
void flame_add(struct flame *flame, const struct table *table, const GPtrArray *rows);

// Adds each node's weights to its callers'.
void flame_sum(struct flame *flame);

// A copy of a summed flame, without links, that keeps at most that many nodes. The other callees of
// a node become one, whose name is FLAME_FOLDED plus the number of nodes inside it.
// For each node of the flame, places gets the node that it has become; it must be all zero.
#define FLAME_FOLDED (UINT32_C(1) << 31)
GArray *flame_prune(const struct flame *flame, uint32_t node_limit, uint32_t *places);

struct flame_function {
	int64_t own[WEIGHT_COUNT];   // at its own sites
	int64_t whole[WEIGHT_COUNT]; // of the stacks that it is on
	uint32_t heaviest_node;
};

// One for each name of a summed flame. The caller frees them.
struct flame_function *flame_functions(const struct flame *flame);
