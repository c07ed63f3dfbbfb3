// Gives each block the nearest member, global or stack through which the paths to it lead.
//
// Owners form a small tree. Blocks are visited so that each comes after those that point to it,
// leaving out the pointers that close a cycle. A block gets the nearest common ancestor of what
// these pointers stand for. That takes one pass, and two words for each block.
#include "base/huge_pages.h"
#include "base/order.h"
#include "contents/owner_links.h"
#include "heap/chain.h"
#include "layout/layout.h"

// A block's label is one of these, or an owner's index.
#define UNSEEN UINT32_MAX
#define UNOWNED (UINT32_MAX - 1)
#define SETTLED (UINT32_C(1) << 31)
#define FALLBACK (UINT32_C(1) << 30) // holds only if no block points there
#define LIST_DEPTH 1024              // no tree is so deep

struct graph {
	struct join *join;
	const struct heap *heap;
	GArray *owners;
	uint32_t *labels;
	// The search's stack grows from the front, and the finished blocks from the back.
	uint32_t *order;
	uint32_t first_finished;
	GHashTable *owners_by_name;
	struct owner_links links;
	struct chain chain;
};

static struct owner *owner_at(const struct graph *graph, uint32_t index)
{
	return &g_array_index(graph->owners, struct owner, index);
}

static uint32_t common_owner(const struct graph *graph, uint32_t one, uint32_t other)
{
	while (one != other)
		if (one > other)
			one = owner_at(graph, one)->parent;
		else
			other = owner_at(graph, other)->parent;
	return one;
}

static uint32_t add_owner(struct graph *graph, struct owner owner)
{
	owner.name = profile_intern(graph->join->profile, owner.name);
	uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(graph->owners_by_name, owner.name));
	if (index) {
		owner_at(graph, index)->parent =
		        common_owner(graph, owner_at(graph, index)->parent, owner.parent);
		return index;
	}
	g_hash_table_insert(graph->owners_by_name, (char *)owner.name,
	                    GUINT_TO_POINTER(graph->owners->len));
	return g_array_append_val(graph->owners, owner)->len - 1;
}

static uint32_t add_member_owner(struct graph *graph, const struct member_place *place,
                                 uint32_t parent)
{
	const struct member *member = layout_member(place->holder, place->member);
	g_autofree char *name = member->role == MEMBER_BASE
	                                ? g_strdup(place->holder->name)
	                                : g_strconcat(place->holder->name, ".", member->name, NULL);
	return add_owner(graph, (struct owner){.name = name,
	                                       .kind = OWNER_MEMBER,
	                                       .parent = parent,
	                                       .holder = place->holder,
	                                       .member = place->member});
}

// Depth first. While a block is on the stack, its label is the next of its edges.
static void search_from(struct graph *graph, uint32_t root, uint32_t label)
{
	const struct heap *heap = graph->heap;
	uint32_t *labels = graph->labels;
	if (labels[root] != UNSEEN)
		return;
	uint32_t depth = 0;
	labels[graph->order[depth++] = root] = heap->first_edges[root];
	while (depth) {
		uint32_t block = graph->order[depth - 1];
		if (labels[block] == heap->first_edges[block + 1]) {
			labels[block] = UNOWNED;
			depth--;
			graph->order[--graph->first_finished] = block;
			lookahead_list(heap, labels, graph->order + depth, -1, depth);
			continue;
		}
		if (labels[block] + LOOKAHEAD < heap->first_edges[block + 1])
			lookahead_edge(heap, labels, labels[block]);
		struct edge edge = heap->edges[labels[block]++];
		// Its first edge is then loaded together with its label.
		lookahead_block(heap, labels, edge.target);
		if (labels[edge.target] != UNSEEN ||
		    !owner_link_is_path(&graph->links, owner_link_of(&graph->links, block, edge),
		                        edge))
			continue;
		labels[graph->order[depth++] = edge.target] = heap->first_edges[edge.target];
		if (depth > LIST_DEPTH && labels[edge.target] < heap->first_edges[edge.target + 1])
			chain_step(&graph->chain, heap, labels, block, edge.target);
	}
	labels[root] = label;
}

static void lead_to(struct graph *graph, uint32_t block, uint32_t owner)
{
	uint32_t *label = &graph->labels[block];
	*label =
	        *label == UNOWNED || *label & FALLBACK ? owner : common_owner(graph, *label, owner);
}

static bool is_settled(uint32_t label)
{
	return label & SETTLED && label < UNOWNED;
}

static void search_from_globals(struct graph *graph, GArray *others)
{
	const GArray *roots = graph->heap->roots;
	for (guint i = 0; i < roots->len; i++) {
		struct root root = g_array_index(roots, struct root, i);
		struct global global = root.kind == ROOT_DATA
		                               ? globals_at(graph->join->globals, root.address)
		                               : (struct global){0};
		struct member_place place =
		        global.type ? member_place_in_type(global.type, global.offset)
		                    : (struct member_place){.may_point = true};
		if (!global.name || !place.may_point) {
			g_array_append_val(others, root);
			continue;
		}
		uint32_t owner =
		        add_owner(graph, (struct owner){.name = global.name, .kind = OWNER_GLOBAL});
		if (place.holder)
			owner = add_member_owner(graph, &place, owner);
		search_from(graph, root.target, UNOWNED);
		lead_to(graph, root.target, owner);
	}
}

// A stack also has iterators and stale copies, which point into the middle of a structure. The
// block that manages one is of a rarer kind than its parts, so those come first.
static int compare_roots(const void *left_data, const void *right_data, void *heap)
{
	const struct root *left = left_data, *right = right_data;
	return ORDER(left->kind != ROOT_STACK, right->kind != ROOT_STACK)
	               ?: ORDER(heap_group_of(heap, left->target)->blocks, heap_group_of(heap, right->target)->blocks)
	               ?: ORDER(right->address, left->address);
}

static void search_from_roots(struct graph *graph)
{
	g_autoptr(GArray) others = g_array_new(false, false, sizeof(struct root));
	search_from_globals(graph, others);
	g_array_sort_with_data(others, compare_roots, (void *)graph->heap);
	for (guint i = 0; i < others->len; i++) {
		struct root root = g_array_index(others, struct root, i);
		search_from(graph, root.target,
		            FALLBACK |
		                    (root.kind == ROOT_STACK ? OWNER_STACK : OWNER_OTHER_MEMORY));
	}
}

// A link from one node to the next of the same type is part of the container that they make up.
static bool links_nodes(const struct graph *graph, const struct owner_link *link, uint32_t block,
                        uint32_t target)
{
	const struct typing *to = owner_links_typing(&graph->links, target);
	return to && to->shape != SHAPE_ARRAY &&
	       (to->type == link->place.holder ||
	        to->type == owner_links_typing(&graph->links, block)->type);
}

static void settle(struct graph *graph, uint32_t block)
{
	const struct heap *heap = graph->heap;
	uint32_t own = graph->labels[block] & ~FALLBACK;
	graph->labels[block] = SETTLED | own;
	uint64_t last_member = UINT64_MAX;
	for (uint32_t i = heap->first_edges[block]; i < heap->first_edges[block + 1]; i++) {
		if (i + LOOKAHEAD < heap->first_edges[block + 1])
			lookahead_edge(heap, graph->labels, i);
		struct edge edge = heap->edges[i];
		if (is_settled(graph->labels[edge.target]))
			continue;
		struct owner_link *link = owner_link_of(&graph->links, block, edge);
		if (!owner_link_is_path(&graph->links, link, edge))
			continue;
		if (!link->place.holder || links_nodes(graph, link, block, edge.target)) {
			lead_to(graph, edge.target, own);
			continue;
		}
		if (!link->owner)
			link->owner = add_member_owner(graph, &link->place, own);
		struct owner *owner = owner_at(graph, link->owner);
		owner->parent = common_owner(graph, owner->parent, own);
		uint64_t member =
		        (uint64_t)edge.word * WORD_BYTES - link->place.member_bytes_before;
		const struct typing *typing = owner_links_typing(&graph->links, block);
		owner->in_own_block |=
		        typing->type == owner->holder && typing->shape == SHAPE_SINGLE;
		owner->containers += member != last_member;
		last_member = member;
		lead_to(graph, edge.target, link->owner);
	}
}

// Gives the owner to all that has none yet and can be reached by any word at all.
static void flood(struct graph *graph, uint32_t root, uint32_t label)
{
	const struct heap *heap = graph->heap;
	if (graph->labels[root] != UNSEEN)
		return;
	uint32_t depth = 0;
	graph->labels[graph->order[depth++] = root] = label;
	while (depth) {
		uint32_t block = graph->order[--depth];
		for (uint32_t i = heap->first_edges[block]; i < heap->first_edges[block + 1]; i++)
			if (graph->labels[heap->edges[i].target] == UNSEEN)
				graph->labels[graph->order[depth++] = heap->edges[i].target] =
				        label;
	}
}

// The loader's own records are found through memory that it manages itself.
static bool is_loaders(const struct profile *profile, const struct bucket *bucket)
{
	for (uint32_t index = bucket ? bucket->stack : 0; index >= STACK_ROOTS;) {
		const struct stack *stack = &g_array_index(profile->stacks, struct stack, index);
		const struct module *module =
		        g_array_index(profile->locations, struct location, stack->location).module;
		if (!module || !g_str_has_prefix(module->name, "libheapslack"))
			return module && g_str_has_prefix(module->name, "ld-linux");
		index = stack->caller;
	}
	return false;
}

// A pointer in padding or in a number makes no owner, but a block that it leads to is no leak.
static void reach_the_rest(struct graph *graph)
{
	const struct heap *heap = graph->heap;
	if (!graph->first_finished)
		return;
	for (uint32_t i = graph->first_finished; i < heap->block_count; i++) {
		lookahead_list(heap, graph->labels, graph->order + i, 1, heap->block_count - i);
		uint32_t block = graph->order[i];
		for (uint32_t k = heap->first_edges[block]; k < heap->first_edges[block + 1]; k++)
			flood(graph, heap->edges[k].target, graph->labels[block]);
	}
	for (uint32_t block = 0; block < heap->block_count; block++)
		if (graph->labels[block] == UNSEEN &&
		    is_loaders(graph->join->profile,
		               join_bucket(graph->join, heap->groups_of[block])))
			flood(graph, block, SETTLED | OWNER_OTHER_MEMORY);
}

uint32_t *owners_find(struct join *join)
{
	static const char *const fixed_names[FIXED_OWNERS] = {"(shared)", "(unreachable)",
	                                                      "(stack)", "(other memory)"};
	const struct heap *heap = join->heap;
	uint32_t *labels = HUGE_RENEW(uint32_t, NULL, heap->block_count + 1);
	g_autofree uint32_t *order = HUGE_RENEW(uint32_t, NULL, heap->block_count + 1);
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
	struct graph graph = {join,
	                      heap,
	                      join->reading->owners,
	                      labels,
	                      order,
	                      heap->block_count,
	                      .owners_by_name = by_name};
	owner_links_init(&graph.links, join);
	memset(labels, 0xff, heap->block_count * sizeof(*labels));
	for (int kind = 0; kind < FIXED_OWNERS; kind++)
		add_owner(&graph, (struct owner){.name = fixed_names[kind], .kind = kind});
	search_from_roots(&graph);
	g_free(graph.chain.ahead);
	for (uint32_t i = graph.first_finished; i < heap->block_count; i++) {
		lookahead_list(heap, labels, order + i, 1, heap->block_count - i);
		settle(&graph, order[i]);
	}
	reach_the_rest(&graph);
	owner_links_clear(&graph.links);
	for (uint32_t block = 0; block < heap->block_count; block++)
		labels[block] =
		        labels[block] == UNSEEN ? OWNER_UNREACHABLE : labels[block] & ~SETTLED;
	return labels;
}
