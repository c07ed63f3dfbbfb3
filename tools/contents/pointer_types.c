// A block without a type gets the class of its vtable pointer, or the type that the pointers to it
// are declared with. Nearly all blocks of a bucket must agree, and the size must fit exactly.
#include "contents/join.h"
#include "contents/member_place.h"
#include "layout/layout.h"

#define MAX_ROUNDS 16
#define AGREEING_TENTHS 9

struct votes {
	const char *target;
	const char *evidence; // a member's or a variable's name
	uint64_t blocks;
	bool disagree;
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

static void vote(struct join *join, struct votes *all, uint32_t block, const char *target,
                 const char *evidence)
{
	struct votes *votes = &all[join->entry_of_group[join->heap->groups_of[block]]];
	if (!target)
		return;
	votes->disagree |= votes->target && votes->target != target;
	votes->target = target;
	votes->evidence = votes->evidence ?: evidence;
	votes->blocks += !(join->heap->flags[block] & BLOCK_VOTED);
	join->heap->flags[block] |= BLOCK_VOTED;
}

static bool is_open(const struct join *join, uint32_t block)
{
	return is_untyped(join_bucket(join, join->heap->groups_of[block]));
}

static void vote_from_roots(struct join *join, struct votes *all)
{
	for (guint i = 0; i < join->heap->roots->len; i++) {
		struct root root = g_array_index(join->heap->roots, struct root, i);
		if (root.kind != ROOT_DATA || !root.at_start || !is_open(join, root.target))
			continue;
		struct global global = globals_at(join->globals, root.address);
		vote(join, all, root.target,
		     global.type ? member_place_in_type(global.type, global.offset).target
		                 : global.target,
		     global.name);
	}
}

// What the elements of an array of pointers point at; or NULL.
static const char *element_target(struct profile *profile, const struct typing *typing)
{
	const char *name = typing->type->name;
	if (typing->type->kind != TYPE_SCALAR || !g_str_has_suffix(name, "*"))
		return NULL;
	g_autofree char *target = g_strchomp(g_strndup(name, strlen(name) - 1));
	return profile_intern(profile, target);
}

static void vote_from_blocks(struct join *join, struct votes *all, const bool *is_fresh)
{
	const struct heap *heap = join->heap;
	for (uint32_t block = 0; block < heap->block_count; block++) {
		uint32_t group = heap->groups_of[block];
		if (join->entry_of_group[group] == NO_BUCKET ||
		    !is_fresh[join->entry_of_group[group]])
			continue;
		const struct typing *typing = join_typing(join, group);
		const char *of_element = NULL;
		for (uint32_t i = heap->first_edges[block]; i < heap->first_edges[block + 1]; i++) {
			struct edge edge = heap->edges[i];
			if (!edge.at_start || !is_open(join, edge.target))
				continue;
			struct member_place place = member_place_in_block(
			        typing, (uint64_t)edge.word * WORD_BYTES -
			                        heap_group(heap, group)->header_bytes);
			of_element = of_element ?: element_target(join->profile, typing);
			vote(join, all, edge.target, place.target ?: of_element, place.name);
		}
	}
}

static bool is_polymorphic(const struct type *type)
{
	const struct member *first = layout_member_count(type) ? layout_member(type, 0) : NULL;
	return first && (first->role == MEMBER_VTABLE ||
	                 (layout_is_base(first) && is_polymorphic(first->type)));
}

static bool accept(struct join *join, uint32_t entry, const struct votes *votes)
{
	struct bucket *bucket = join->buckets->pdata[entry];
	const struct bucket_contents *contents = join_contents(join, entry);
	if (!is_untyped(bucket) || !votes->target || votes->disagree ||
	    10 * votes->blocks < AGREEING_TENTHS * contents->blocks)
		return false;
	bool is_text = contents->is_text && g_str_equal(votes->target, "char");
	const struct type *type =
	        is_text ? globals_text_type(join->globals)
	        : bucket->min_requested == bucket->max_requested
	                ? globals_type(join->globals, votes->target, bucket->min_requested)
	                : NULL;
	// A subclass of the same size would have been known by its vtable.
	if (!type || is_polymorphic(type))
		return false;
	g_autofree char *evidence =
	        g_strdup_printf("pointed at by %s in the heap", votes->evidence ?: "an array");
	set_type(join, bucket, type, is_text ? SHAPE_ARRAY : SHAPE_SINGLE, evidence);
	return true;
}

void pointer_types_spread(struct join *join)
{
	guint count = join->buckets->len;
	type_by_vtables(join);
	if (!join->heap->is_whole)
		return;
	g_autofree struct votes *votes = g_new0(struct votes, count + 1);
	g_autofree bool *is_fresh = g_new0(bool, count + 1);
	bool any = false;
	for (guint entry = 0; entry < count; entry++)
		any |= is_fresh[entry] = !is_untyped(join->buckets->pdata[entry]);
	vote_from_roots(join, votes);
	for (int round = 0; round < MAX_ROUNDS && (any || !round); round++) {
		if (any)
			vote_from_blocks(join, votes, is_fresh);
		any = false;
		for (guint entry = 0; entry < count; entry++)
			any |= is_fresh[entry] = accept(join, entry, &votes[entry]);
	}
}
