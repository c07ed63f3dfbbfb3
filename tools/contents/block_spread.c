#include "contents/block_spread.h"

#include "base/huge_pages.h"
#include "base/word_map.h"
#include "contents/pointee.h"
#include "contents/recent_links.h"
#include "heap/chain.h"

#define SHAPES (SHAPE_TAILED + 1)
#define MAX_MISFIT_PART 10
#define MAX_RECORD_BYTES 256 // an untyped holder that is larger counts as an array
#define MIN_LONE_BYTES 1024  // a root's block that has a kind to itself
#define MAX_PLACES 16384
#define NO_LINK UINT32_MAX
// With a link's index, in place of a kind: the link leads there, and its record does not fit.
#define MISFIT (UINT32_C(1) << 31)

// One pointer of one type, in whichever block or variable.
struct link {
	struct pointee pointee;
	uint32_t kinds[SHAPES];
	uint32_t misfit_kind;
	uint64_t arrays;
	uint64_t misfits;               // blocks that are neither one such element nor several
	uint32_t last_group, last_kind; // 1 + the group that it last led to, and what fits that
};

struct spread {
	struct block_kinds *kinds;
	const struct heap *heap;
	uint64_t page_bytes;
	uint32_t *kinds_of;
	GArray *links;
	struct word_map links_by_place; // 1 + the index, by a type and an offset
	struct word_map fits;           // 1 + a kind, by a link and a group
	// A queue of typed blocks whose pointers are still to follow.
	uint32_t *pending;
	uint32_t first_pending, pending_end;
	struct recent_links recent;
	struct chain chain;
};

static struct link *link_at(const struct spread *spread, uint32_t index)
{
	return &g_array_index(spread->links, struct link, index);
}

static bool is_open(const struct spread *spread, uint32_t block)
{
	return spread->kinds_of[block] == NO_KIND || spread->kinds_of[block] & MISFIT;
}

static uint32_t find_link(struct spread *spread, struct source_type *holder, uint64_t offset)
{
	uint64_t key = (uintptr_t)holder * UINT64_C(0x9e3779b97f4a7c15) + offset;
	uint32_t index =
	        (uint32_t)word_map_intern(&spread->links_by_place, key, spread->links->len + 1) - 1;
	if (index == spread->links->len)
		g_array_append_vals(spread->links,
		                    &(struct link){.pointee = pointee_at(holder, offset)}, 1);
	return index;
}

// SHAPES if the block's size does not fit, or would also fit a record that begins with this one.
static int find_shape(const struct spread *spread, const struct pointee *pointee, uint64_t usable)
{
	struct source_type *type = pointee->type;
	uint64_t page_bytes = spread->page_bytes, count = usable / type->size;
	uint64_t least = usable - MIN(GLIBC_STEP_BYTES - 1, usable);
	if (source_type_is_record(type) && !pointee->is_array) {
		// Its vtable pointer would have told.
		if (source_type_is_polymorphic(type) ||
		    (!pointee->is_in_library && pointee_may_be_larger(type, least, usable)))
			return SHAPES;
		if (source_type_is_flexible(type))
			return count ? SHAPE_TAILED : SHAPES;
		if (request_fits(type->size, usable, page_bytes) &&
		    (count == 1 || pointee->is_node))
			return SHAPE_SINGLE;
	}
	return count && !pointee->is_node && request_fits(count * type->size, usable, page_bytes)
	               ? SHAPE_ARRAY
	               : SHAPES;
}

static uint32_t fit_kind(struct spread *spread, struct link *link, uint64_t usable)
{
	int shape = find_shape(spread, &link->pointee, usable);
	if (shape == SHAPES || link->kinds[shape])
		return shape == SHAPES ? NO_KIND : link->kinds[shape];
	// Only a record has a layout, so an array of them is taken apart.
	struct source_type *element = source_type_element(link->pointee.type);
	g_autofree char *evidence = g_strdup_printf("pointed at by %s in the heap",
	                                            link->pointee.member ?: "a pointer");
	struct typing typing = {globals_layout(spread->kinds->globals, element), shape, 0, evidence,
	                        NULL};
	if (!typing.type || !element->size)
		return NO_KIND;
	return link->kinds[shape] = block_kinds_add(
	               spread->kinds,
	               (struct block_kind){profile_add_typing(spread->kinds->profile, typing),
	                                   element, 0, NULL});
}

static bool may_hold_pointers(const struct block_kind *kind)
{
	return kind->source &&
	       (source_type_is_record(kind->source) || source_type_is_pointer(kind->source));
}

static uint32_t find_fit(struct spread *spread, uint32_t link_index, uint32_t group)
{
	uint64_t key = word_of_pair(link_index, group);
	return (uint32_t)(word_map_get(&spread->fits, key)
	                          ?: word_map_intern(
	                                     &spread->fits, key,
	                                     1 + fit_kind(spread, link_at(spread, link_index),
	                                                  heap_group(spread->heap, group)->size))) -
	       1;
}

static inline void follow(struct spread *spread, uint32_t link_index, uint32_t block)
{
	struct link *link = link_at(spread, link_index);
	if (!link->pointee.type)
		return;
	uint32_t group = spread->heap->groups_of[block];
	if (link->last_group != group + 1) {
		link->last_group = group + 1;
		link->last_kind = find_fit(spread, link_index, group);
	}
	uint32_t kind = link->last_kind;
	if (kind != NO_KIND || source_type_is_record(link->pointee.type))
		spread->kinds_of[block] = kind ?: MISFIT | link_index;
	link->misfits += kind == NO_KIND;
	link->arrays += kind != NO_KIND && kind == link->kinds[SHAPE_ARRAY];
	if (kind != NO_KIND &&
	    spread->heap->first_edges[block + 1] > spread->heap->first_edges[block])
		spread->pending[spread->pending_end++] = block;
}

// NO_LINK if the kind does not say what the word is.
static uint32_t link_of_word(struct spread *spread, struct block_kind kind, uint32_t word)
{
	if (!may_hold_pointers(&kind))
		return NO_LINK;
	uint64_t offset = (uint64_t)word * WORD_BYTES, tail_offset = 0;
	struct source_type *holder = kind.source;
	if (kind.typing->shape == SHAPE_ARRAY) {
		offset %= holder->size;
	} else if (offset >= holder->size && kind.typing->shape == SHAPE_TAILED) {
		holder = source_type_element(source_type_tail(holder, &tail_offset) ?: holder);
		offset = (offset - tail_offset) % MAX(holder->size, 1);
	}
	return offset < holder->size ? find_link(spread, holder, offset) : NO_LINK;
}

static void follow_edges(struct spread *spread, uint32_t block)
{
	const struct heap *heap = spread->heap;
	uint32_t kind = spread->kinds_of[block];
	for (uint32_t i = heap->first_edges[block], end = heap->first_edges[block + 1]; i < end;
	     i++) {
		if (i + LOOKAHEAD < end)
			lookahead_edge(heap, spread->kinds_of, i);
		struct edge edge = heap->edges[i];
		if (!edge.at_start || !is_open(spread, edge.target))
			continue;
		bool is_known;
		uint32_t *link = recent_link(&spread->recent, kind, edge.word, &is_known);
		if (!is_known)
			*link = link_of_word(spread, *block_kind(spread->kinds, kind), edge.word);
		if (*link != NO_LINK)
			follow(spread, *link, edge.target);
	}
}

// Breadth first, so that the next blocks are known early.
static void follow_pending(struct spread *spread)
{
	for (uint32_t last = 0, steps = 0; spread->first_pending < spread->pending_end; steps++) {
		const uint32_t *next = &spread->pending[spread->first_pending];
		if (steps > LOOKAHEAD && spread->pending_end - spread->first_pending <= LOOKAHEAD)
			chain_step(&spread->chain, spread->heap, spread->kinds_of, last, *next);
		last = *next;
		lookahead_list(spread->heap, spread->kinds_of, next, 1,
		               spread->pending_end - spread->first_pending);
		if (++spread->first_pending == spread->pending_end)
			spread->first_pending = spread->pending_end = 0;
		follow_edges(spread, *next);
	}
}

static void follow_globals(struct spread *spread)
{
	for (guint i = 0; i < spread->heap->roots->len; i++) {
		struct root root = g_array_index(spread->heap->roots, struct root, i);
		if (root.kind != ROOT_DATA || !root.at_start || !is_open(spread, root.target))
			continue;
		struct global global = globals_at(spread->kinds->globals, root.address);
		if (!global.source)
			continue;
		uint32_t link = find_link(spread, global.source, global.offset);
		link_at(spread, link)->pointee.member =
		        link_at(spread, link)->pointee.member ?: global.name;
		follow(spread, link, root.target);
	}
}

// Its blocks may be of a larger type that begins with the declared one.
static struct block_kind misfit_kind(const struct spread *spread, const struct link *link)
{
	const struct type *type = globals_layout(spread->kinds->globals, link->pointee.type);
	return (struct block_kind){.declared = type ? type->name : NULL};
}

static void group_misfits(struct spread *spread)
{
	for (uint32_t block = 0; block < spread->heap->block_count; block++) {
		if (!(spread->kinds_of[block] & MISFIT))
			continue;
		struct link *link = link_at(spread, spread->kinds_of[block] & ~MISFIT);
		spread->kinds_of[block] = link->misfit_kind =
		        link->misfit_kind
		                ?: block_kinds_add(spread->kinds, misfit_kind(spread, link));
	}
}

// A struct with bytes after it fits several of itself now and then, by chance.
static void doubt_arrays(struct spread *spread)
{
	for (guint i = 0; i < spread->links->len; i++) {
		const struct link *link = link_at(spread, i);
		if (link->arrays && !link->pointee.is_array &&
		    link->misfits > link->arrays / MAX_MISFIT_PART)
			*block_kind(spread->kinds, link->kinds[SHAPE_ARRAY]) =
			        misfit_kind(spread, link);
	}
}

static uint32_t kind_of_place(struct spread *spread, struct word_map *places, uint64_t place)
{
	return (uint32_t)(word_map_get(places, place)
	                          ?: places->count == MAX_PLACES
	                             ? NO_KIND
	                             : word_map_intern(places, place,
	                                               block_kinds_add(spread->kinds,
	                                                               (struct block_kind){0})));
}

// Blocks that one member of one kind of block points at are likely to be alike, as those of a site
// are. A block of its holder's own size is taken for the next of a list.
static void group_by_holder(struct spread *spread)
{
	const struct heap *heap = spread->heap;
	g_auto(WordMap) places = {0};
	uint32_t first_untyped = spread->kinds->all->len;
	for (uint32_t block = 0; block < heap->block_count; block++) {
		uint32_t group = heap->groups_of[block], kind = spread->kinds_of[block];
		for (uint32_t i = heap->first_edges[block]; i < heap->first_edges[block + 1]; i++) {
			lookahead_edge(heap, spread->kinds_of, i);
			struct edge edge = heap->edges[i];
			if (!edge.at_start || spread->kinds_of[edge.target] != NO_KIND ||
			    heap->groups_of[edge.target] == group)
				continue;
			const struct typing *typing =
			        kind < first_untyped ? block_kind(spread->kinds, kind)->typing
			                             : NULL;
			uint64_t place =
			        typing && typing->type->size
			                ? word_of_pair(kind,
			                               (uint32_t)((uint64_t)edge.word * WORD_BYTES %
			                                          typing->type->size)) |
			                          UINT64_C(1) << 63
			        : heap_group(heap, group)->size <= MAX_RECORD_BYTES
			                ? word_of_pair(group + 1, edge.word)
			                : 0;
			spread->kinds_of[edge.target] = kind_of_place(spread, &places, place);
		}
	}
	for (guint i = 0; i < heap->roots->len; i++) {
		uint32_t block = g_array_index(heap->roots, struct root, i).target;
		if (spread->kinds_of[block] == NO_KIND &&
		    heap_group_of(heap, block)->size >= MIN_LONE_BYTES)
			spread->kinds_of[block] = kind_of_place(spread, &places, i + 1);
	}
}

uint32_t *block_spread_kinds(struct block_kinds *kinds, const struct heap *heap,
                             uint64_t page_bytes)
{
	g_autoptr(GArray) links = g_array_new(false, false, sizeof(struct link));
	g_autofree uint32_t *pending = g_new(uint32_t, heap->block_count + 1);
	struct spread spread = {kinds,      heap,
	                        page_bytes, HUGE_RENEW(uint32_t, NULL, heap->block_count + 1),
	                        links,      .pending = pending};
	for (uint32_t block = 0; block < heap->block_count; block++)
		spread.kinds_of[block] = heap_group_of(heap, block)->source;
	follow_globals(&spread);
	follow_pending(&spread);
	for (uint32_t block = 0; block < heap->block_count; block++) {
		if (heap_group_of(heap, block)->source == NO_KIND)
			continue;
		follow_edges(&spread, block);
		follow_pending(&spread);
	}
	g_free(spread.chain.ahead);
	doubt_arrays(&spread);
	group_misfits(&spread);
	group_by_holder(&spread);
	word_map_clear(&spread.links_by_place);
	word_map_clear(&spread.fits);
	return spread.kinds_of;
}
