#include "contents/families.h"

#include "analysis/sites.h"
#include "base/identity.h"

#define MIN_RECORD_BYTES 16
#define MAX_RECORD_BYTES (SAMPLED_WORDS * WORD_BYTES)
#define MIN_TEXT_BYTES 4 // a small number may look like a shorter one
#define MIN_ELEMENTS 4
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static void family_free(void *family)
{
	g_array_unref(((struct family *)family)->groups);
	g_free(family);
}

static struct family *family_at(uintptr_t *slot, GPtrArray *all, struct family first)
{
	if (!*slot) {
		first.groups = g_array_new(false, false, sizeof(uint32_t));
		g_ptr_array_add(all, g_memdup2(&first, sizeof(first)));
		*slot = (uintptr_t)all->pdata[all->len - 1];
	}
	return (struct family *)*slot;
}

// Tells apart the ways in which one call leads through wrappers to the allocator.
static uint64_t hash_of_way(const struct profile *profile, uint32_t stack, struct call call)
{
	for (uint64_t hash = call.depth;;) {
		const struct stack *frame = &g_array_index(profile->stacks, struct stack, stack);
		hash = (hash + frame->location) * HASH_FACTOR;
		if (stack == call.stack)
			return hash;
		stack = frame->caller;
	}
}

static void add_to_family(const struct join *join, GHashTable *by_key, GPtrArray *all,
                          uint32_t index)
{
	const struct typing *typing = join_typing(join, index);
	const struct bucket *bucket = join_bucket(join, index);
	struct family first = {"?", NULL, asked_bytes(join, index), false, NULL};
	uint64_t key = first.size;
	struct sites *sites = join->sites;
	struct call call = typing ? (struct call){0} : sites_fold(sites, bucket->stack);
	if (typing) {
		first.maker = typing->type;
		first.name = typing->type->name;
	} else if (!call_is_root(call)) {
		first.maker = sites_at(sites, call);
		first.name = sites_at(sites, call)->name;
		key = hash_of_way(join->profile, bucket->stack, call);
	}
	struct family *family =
	        family_at(IDENTITY_SLOT(by_key, identity_of(first.maker), key), all, first);
	family->size_varies |= family->size != first.size || bucket->resized;
	g_array_append_val(family->groups, index);
}

static bool is_text(const struct group *group)
{
	return 2 * group->use.text_blocks >= group->use.blocks &&
	       group->use.text_bytes >= MIN_TEXT_BYTES * group->use.text_blocks;
}

// A call that asks for several sizes makes arrays, or headers with a tail.
static bool are_records(const struct join *join, const struct family *family)
{
	uint64_t odd = 0, all = 0;
	FOR_EACH_GROUP(index, family)
	{
		const struct group *group = heap_group(join->heap, *index);
		enum spare_kind spare = join_contents(join, join->entry_of_group[*index])->spare;
		if (group->period != group->size)
			return false;
		all += group->use.blocks;
		if (is_text(group) || (spare != SPARE_NONE && spare != SPARE_TAIL))
			odd += group->use.blocks;
	}
	return !family->size_varies && 2 * odd < all && family->size >= MIN_RECORD_BYTES &&
	       family->size <= MAX_RECORD_BYTES && family->size % (WORD_BYTES / 2) == 0;
}

enum word_trait {
	TRAIT_WIDE = 1,
	TRAIT_OFTEN_SET = 2,
};

static unsigned traits_of(const struct word_use *use, uint32_t most_set)
{
	return (word_use_is_wide(use) ? TRAIT_WIDE : 0) |
	       (use->nonzero > most_set / MAX_RARE_PART ? TRAIT_OFTEN_SET : 0);
}

// The shortest run of words whose traits repeat throughout. 0 if there is none, if all words are
// alike, or if no wide one is set often enough to mark the elements.
static uint64_t element_bytes_of(const struct group *group)
{
	const struct word_use *uses = group->use.words;
	size_t count = group->period / WORD_BYTES;
	uint32_t most_set = 0;
	for (size_t at = 0; at < count; at++)
		most_set = MAX(most_set, uses[at].nonzero);
	bool is_marked = false;
	for (size_t words = 1; words <= MIN(MAX_PLAIN_BYTES / WORD_BYTES, count); words++) {
		is_marked |=
		        traits_of(&uses[words - 1], most_set) == (TRAIT_WIDE | TRAIT_OFTEN_SET);
		size_t at = words;
		while (at < count &&
		       traits_of(&uses[at], most_set) == traits_of(&uses[at - words], most_set))
			at++;
		if (at == count && count % words == 0)
			return words > 1 && is_marked &&
			                       group->size >= MIN_ELEMENTS * words * WORD_BYTES
			               ? words * WORD_BYTES
			               : 0;
	}
	return 0;
}

// The size of an element, if the blocks are arrays of records; else 0.
static uint64_t find_element_bytes(const struct join *join, const struct family *family)
{
	const struct group *largest = NULL;
	FOR_EACH_GROUP(index, family)
	{
		const struct group *group = heap_group(join->heap, *index);
		if (!largest ||
		    group->use.blocks * group->size > largest->use.blocks * largest->size)
			largest = group;
	}
	if (!largest || !largest->use.words || is_text(largest) ||
	    join_typing(join, g_array_index(family->groups, uint32_t, 0)))
		return 0;
	uint64_t bytes = element_bytes_of(largest);
	FOR_EACH_GROUP(index, family)
	{
		const struct group *group = heap_group(join->heap, *index);
		if (!bytes || group->size % bytes || group->period % bytes)
			return 0;
	}
	return bytes;
}

static bool lacks_members(const struct join *join, uint32_t index)
{
	const struct typing *typing = join_typing(join, index);
	return join_bucket(join, index) && heap_group(join->heap, index)->use.blocks &&
	       (!typing || (typing->shape == SHAPE_SINGLE && !typing->type->library &&
	                    !typing->type->members->len));
}

GPtrArray *families_find(const struct join *join)
{
	g_autoptr(GHashTable) by_call = identity_map_new();
	g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(family_free);
	for (guint i = 0; i < join->heap->groups->len; i++)
		if (lacks_members(join, i))
			add_to_family(join, by_call, calls, i);
	g_autoptr(GHashTable) by_site = identity_map_new();
	GPtrArray *families = g_ptr_array_new_with_free_func(family_free);
	for (guint i = 0; i < calls->len; i++) {
		struct family call = *(struct family *)calls->pdata[i];
		// The records of one site and size are judged together, as they are in one row.
		bool has_records = are_records(join, &call);
		if (!has_records && !(call.size = find_element_bytes(join, &call)))
			continue;
		uintptr_t *slot = IDENTITY_SLOT(by_site, identity_of(call.maker), call.size,
		                                has_records ? 0 : i + 1);
		g_array_append_vals(family_at(slot, families, call)->groups, call.groups->data,
		                    call.groups->len);
	}
	return families;
}
