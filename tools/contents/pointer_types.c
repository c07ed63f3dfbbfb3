// A block without a type gets the class of its vtable pointer, or the type that the pointers to it
// are declared with. Nearly all blocks of a bucket must agree, and the size must fit exactly.
#include "contents/join.h"
#include "contents/member_place.h"
#include "heap/lookahead.h"
#include "layout/layout.h"

#define AGREEING_TENTHS 9
#define RECENT_POINTERS 1024

// What the pointers to one bucket's blocks say.
struct votes {
	const char *target;
	const char *evidence; // a member's or a variable's name
	struct typing typing; // without a type, unless the target fits the bucket
	uint64_t blocks;
	bool disagree;
};

// What one offset of a typing is declared to point at.
struct declared {
	const struct typing *typing;
	uint64_t offset;
	const char *target, *name;
};

struct spread {
	struct join *join;
	struct votes *votes;
	const struct typing **typings; // of the groups; NULL for no type
	bool *is_voted;                // for each block: a typed pointer to it has been counted
	GArray *pending; // blocks that have just been given a type, and may pass it on
	struct declared recent[RECENT_POINTERS];
};

static bool is_untyped(const struct bucket *bucket)
{
	return bucket && !(bucket->typing && bucket->typing->type);
}

static void set_type(struct join *join, struct bucket *bucket, const struct type *type,
                     enum block_shape shape, const char *evidence)
{
	bucket->typing =
	        profile_add_typing(join->profile, (struct typing){type, shape, 0, evidence, NULL});
}

static void type_by_vtables(struct join *join)
{
	const struct heap *heap = join->heap;
	g_autofree struct word_use *firsts = g_new0(struct word_use, join->buckets->len + 1);
	for (guint i = 0; i < heap->groups->len; i++) {
		const struct group *group = heap_group(heap, i);
		if (is_untyped(join_bucket(join, i)) && group->use.words &&
		    group->period == group->size)
			word_use_add(&firsts[join->entry_of_group[i]], group->use.words);
	}
	for (guint entry = 0; entry < join->buckets->len; entry++) {
		struct bucket *bucket = join->buckets->pdata[entry];
		const struct word_use *first = &firsts[entry];
		if (first->nonzero != join_contents(join, entry)->blocks ||
		    first->any_bits != first->common_bits || !first->nonzero ||
		    bucket->min_requested != bucket->max_requested)
			continue;
		const struct type *class =
		        globals_class(join->globals, first->any_bits, bucket->min_requested);
		if (class)
			set_type(join, bucket, class, SHAPE_SINGLE,
			         "its vtable pointer was read in the heap");
	}
}

static bool is_polymorphic(const struct type *type)
{
	const struct member *first = layout_member_count(type) ? layout_member(type, 0) : NULL;
	return first && (first->role == MEMBER_VTABLE ||
	                 (layout_is_base(first) && is_polymorphic(first->type)));
}

static struct typing typing_for(const struct join *join, uint32_t entry, const char *target)
{
	const struct bucket *bucket = join->buckets->pdata[entry];
	if (join_contents(join, entry)->is_text && g_str_equal(target, "char"))
		return (struct typing){.type = globals_text_type(join->globals),
		                       .shape = SHAPE_ARRAY};
	const struct type *type =
	        bucket->min_requested == bucket->max_requested
	                ? globals_type(join->globals, target, bucket->min_requested)
	                : NULL;
	// A subclass of the same size would have been known by its vtable.
	return (struct typing){.type = type && !is_polymorphic(type) ? type : NULL};
}

static bool is_open(const struct spread *spread, uint32_t block)
{
	uint32_t group = spread->join->heap->groups_of[block];
	return !spread->typings[group] && spread->join->entry_of_group[group] != NO_BUCKET;
}

static void vote(struct spread *spread, uint32_t block, const char *target, const char *evidence)
{
	const struct heap *heap = spread->join->heap;
	uint32_t entry = spread->join->entry_of_group[heap->groups_of[block]];
	struct votes *votes = &spread->votes[entry];
	if (!target)
		return;
	if (!votes->target)
		*votes = (struct votes){target, evidence, typing_for(spread->join, entry, target),
		                        0, false};
	votes->disagree |= votes->target != target;
	if (spread->is_voted[block] || votes->disagree || !votes->typing.type)
		return;
	spread->is_voted[block] = true;
	votes->blocks++;
	if (heap->first_edges[block] < heap->first_edges[block + 1])
		g_array_append_val(spread->pending, block);
}

static void vote_from_roots(struct spread *spread)
{
	struct join *join = spread->join;
	for (guint i = 0; i < join->heap->roots->len; i++) {
		struct root root = g_array_index(join->heap->roots, struct root, i);
		if (root.kind != ROOT_DATA || !root.at_start || !is_open(spread, root.target))
			continue;
		struct global global = globals_at(join->globals, root.address);
		vote(spread, root.target,
		     global.type ? member_place_in_type(global.type, global.offset).target
		                 : global.target,
		     global.name);
	}
}

static const struct declared *pointer_at(struct spread *spread, const struct typing *typing,
                                         uint64_t offset)
{
	struct declared *pointer =
	        &spread->recent[((uintptr_t)typing / WORD_BYTES * 9 + offset / WORD_BYTES) %
	                        RECENT_POINTERS];
	if (pointer->typing != typing || pointer->offset != offset) {
		struct member_place place = member_place_in_block(typing, offset);
		*pointer = (struct declared){typing, offset, place.target, place.name};
	}
	return pointer;
}

static void vote_from_block(struct spread *spread, uint32_t block, const struct typing *typing)
{
	const struct heap *heap = spread->join->heap;
	const char *of_element = NULL;
	for (uint32_t i = heap->first_edges[block]; i < heap->first_edges[block + 1]; i++) {
		lookahead_edge(heap, heap->groups_of, i);
		struct edge edge = heap->edges[i];
		if (!edge.at_start || !is_open(spread, edge.target))
			continue;
		const struct declared *pointer =
		        pointer_at(spread, typing,
		                   (uint64_t)edge.word * WORD_BYTES -
		                           heap_group_of(heap, block)->header_bytes);
		of_element =
		        of_element ?: member_place_element_target(spread->join->profile, typing);
		vote(spread, edge.target, pointer->target ?: of_element, pointer->name);
	}
}

static void pass_on(struct spread *spread)
{
	const struct join *join = spread->join;
	for (GArray *pending = spread->pending; pending->len;) {
		uint32_t block = g_array_index(pending, uint32_t, pending->len - 1);
		g_array_set_size(pending, pending->len - 1);
		vote_from_block(
		        spread, block,
		        &spread->votes[join->entry_of_group[join->heap->groups_of[block]]].typing);
	}
}

void pointer_types_spread(struct join *join)
{
	const struct heap *heap = join->heap;
	type_by_vtables(join);
	if (!heap->is_whole)
		return;
	g_autofree struct votes *all = g_new0(struct votes, join->buckets->len + 1);
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
	g_autofree const struct typing **typings = join_typings(join);
	g_autofree bool *is_voted = g_new0(bool, heap->block_count + 1);
	struct spread spread = {join, all, typings, is_voted, .pending = pending};
	vote_from_roots(&spread);
	for (uint32_t block = 0; block < heap->block_count; block++) {
		const struct typing *typing = typings[heap->groups_of[block]];
		if (typing)
			vote_from_block(&spread, block, typing);
		pass_on(&spread);
	}
	for (guint entry = 0; entry < join->buckets->len; entry++) {
		const struct votes *votes = &all[entry];
		if (!votes->typing.type || votes->disagree ||
		    10 * votes->blocks < AGREEING_TENTHS * join_contents(join, entry)->blocks)
			continue;
		g_autofree char *evidence = g_strdup_printf("pointed at by %s in the heap",
		                                            votes->evidence ?: "an array");
		set_type(join, join->buckets->pdata[entry], votes->typing.type, votes->typing.shape,
		         evidence);
	}
	for (guint i = 0; i < heap->groups->len; i++)
		if (is_untyped(join_bucket(join, i)))
			heap_group(heap, i)->declared = all[join->entry_of_group[i]].target;
}
