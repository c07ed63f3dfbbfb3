#include "infer/chain.h"

enum {
	MAX_LINKS = 24,
	// Callers further out only pass the pointer on, or test what it is.
	MAX_IDLE_FRAMES = 3,
};

struct reader {
	struct code *code;
	struct trails *trails;
};

struct chains {
	const struct profile *profile;
	GHashTable *binaries;
	GHashTable *readers;     // module -> struct reader
	GHashTable *class_sizes; // mangled name -> uint64_t
	GHashTable *links;       // a set, by inner link and location
};

static void free_reader(void *data)
{
	struct reader *reader = data;
	trails_free(reader->trails);
	code_free(reader->code);
	g_free(reader);
}

static guint hash_link(const void *data)
{
	const struct link *link = data;
	return g_direct_hash(link->inner) * 31 + link->location;
}

static gboolean same_link(const void *left, const void *right)
{
	const struct link *a = left;
	const struct link *b = right;
	return a->inner == b->inner && a->location == b->location;
}

struct chains *chains_new(const struct profile *profile, GHashTable *binaries)
{
	struct chains *chains = g_new(struct chains, 1);
	*chains = (struct chains){profile, binaries,
	                          g_hash_table_new_full(NULL, NULL, NULL, free_reader),
	                          g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
	                          g_hash_table_new_full(hash_link, same_link, g_free, NULL)};
	return chains;
}

void chains_free(struct chains *chains)
{
	g_hash_table_unref(chains->class_sizes);
	g_hash_table_unref(chains->links);
	g_hash_table_unref(chains->readers);
	g_free(chains);
}

static struct reader *reader_of(struct chains *chains, const struct location *location)
{
	struct binary *binary = g_hash_table_lookup(chains->binaries, location->module);
	if (!binary ||
	    !g_hash_table_contains(binary->return_addresses, GSIZE_TO_POINTER(location->address)))
		return NULL;
	struct reader *reader = g_hash_table_lookup(chains->readers, location->module);
	if (!reader) {
		reader = g_new(struct reader, 1);
		reader->code = code_new(binary);
		reader->trails = trails_new(reader->code);
		g_hash_table_insert(chains->readers, location->module, reader);
	}
	return reader;
}

static const struct location *location_of(const struct chains *chains, const struct link *link)
{
	return &g_array_index(chains->profile->locations, struct location, link->location);
}

static void inherit(struct link *link, const struct link *inner)
{
	const struct handover *handover = &inner->trail->handover;
	link->offset = inner->offset + handover->offset;
	link->offset_unknown = inner->offset_unknown || handover->offset_unknown;
	link->conditional = inner->conditional || handover->conditional;
	link->retained = inner->retained || inner->trail->retained;
	link->is_informed = inner->is_informed;
	link->largest_type_bytes = inner->largest_type_bytes;
	link->idle_frames = inner->largest_type_bytes ? inner->idle_frames + 1 : 0;
}

static void weigh_clues(struct link *link)
{
	const GArray *clues = link->trail->clues;
	for (guint i = 0; i < clues->len; i++) {
		const struct clue *clue = &g_array_index(clues, struct clue, i);
		if (clue->type->size > MAX(link->largest_type_bytes, 1)) {
			link->largest_type_bytes = clue->type->size;
			link->idle_frames = 0;
		}
	}
	link->is_informed |=
	        link->trail->has_debug_info || link->trail->class.name || link->trail->makes_text;
	link->is_last = !link->trail->handover.kind || link->idle_frames >= MAX_IDLE_FRAMES;
}

// NULL where the block cannot be followed into this frame.
static struct link *link_for(struct chains *chains, struct link *inner, uint32_t index)
{
	struct link draft = {.inner = inner, .location = index};
	struct link *link = g_hash_table_lookup(chains->links, &draft);
	if (link)
		return link->trail ? link : NULL;
	link = g_memdup2(&draft, sizeof(draft));
	g_hash_table_add(chains->links, link);
	const struct location *location = location_of(chains, link);
	struct reader *reader = reader_of(chains, location);
	if (!reader)
		return NULL;
	struct handover incoming =
	        inner ? inner->trail->handover : (struct handover){.kind = HANDOVER_RESULT};
	const struct trail *trail = trails_after_call(reader->trails, location->address, incoming);
	// A tail call in between may have moved the arguments.
	if (incoming.kind == HANDOVER_ARGUMENT &&
	    (trail->code != inner->trail->code ||
	     trail->callee != location_of(chains, inner)->function_address))
		return NULL;
	link->trail = trail;
	if (inner)
		inherit(link, inner);
	weigh_clues(link);
	return link;
}

static void count_size(struct link *link, uint64_t requested)
{
	if (!link->max_requested)
		link->min_requested = requested;
	uint64_t distance =
	        MAX(requested, link->min_requested) - MIN(requested, link->min_requested);
	link->size_step = greatest_common_divisor(distance, link->size_step);
	link->min_requested = MIN(link->min_requested, requested);
	link->max_requested = MAX(link->max_requested, requested);
}

static void count_class_size(struct chains *chains, struct link *link, uint64_t bytes)
{
	uint64_t *least = g_hash_table_lookup(chains->class_sizes, link->trail->class.name);
	if (!least) {
		least = g_memdup2(&bytes, sizeof(bytes));
		g_hash_table_insert(chains->class_sizes, (void *)link->trail->class.name, least);
	}
	if (!link->trail->class_in_doubt)
		*least = MIN(*least, bytes);
	link->least_class_bytes = least;
}

const struct link *chains_add(struct chains *chains, const struct bucket *bucket)
{
	struct link *last = NULL;
	uint32_t index = bucket->stack;
	for (int depth = 0; depth < MAX_LINKS && index >= STACK_ROOTS; depth++) {
		const struct stack *stack =
		        &g_array_index(chains->profile->stacks, struct stack, index);
		struct link *link = link_for(chains, last, stack->location);
		if (!link)
			break;
		last = link;
		// Programs ask for one byte to avoid asking for none.
		if (bucket->min_requested == bucket->max_requested && bucket->min_requested > 1)
			count_size(link, bucket->min_requested);
		if (link->trail->class.name)
			count_class_size(chains, link, bucket->max_requested - link->offset);
		if (link->is_last)
			break;
		index = stack->caller;
	}
	return last;
}
