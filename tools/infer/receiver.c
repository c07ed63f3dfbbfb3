#include "infer/receiver.h"

#include "infer/after_call.h"

enum {
	MAX_RECEIVERS = 24,
	// Callers further out only pass the pointer on, or test what it is.
	MAX_IDLE_FRAMES = 3,
};

struct receivers {
	const struct profile *profile;
	struct code_set *codes;
	GHashTable *class_sizes; // mangled name -> uint64_t
	GHashTable *receivers;   // a set, by inner receiver and location
};

static guint hash_receiver(const void *data)
{
	const struct receiver *receiver = data;
	return g_direct_hash(receiver->inner) * 31 + receiver->location;
}

static gboolean same_receiver(const void *left, const void *right)
{
	const struct receiver *a = left;
	const struct receiver *b = right;
	return a->inner == b->inner && a->location == b->location;
}

struct receivers *receivers_new(const struct profile *profile, struct code_set *codes)
{
	struct receivers *receivers = g_new(struct receivers, 1);
	*receivers = (struct receivers){
	        profile, codes, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
	        g_hash_table_new_full(hash_receiver, same_receiver, g_free, NULL)};
	return receivers;
}

void receivers_free(struct receivers *receivers)
{
	g_hash_table_unref(receivers->class_sizes);
	g_hash_table_unref(receivers->receivers);
	g_free(receivers);
}

static const struct location *location_of(const struct receivers *receivers,
                                          const struct receiver *receiver)
{
	return &g_array_index(receivers->profile->locations, struct location, receiver->location);
}

static void inherit(struct receiver *receiver, const struct receiver *inner)
{
	const struct handover *handover = &inner->usage->handover;
	receiver->offset = inner->offset + handover->offset;
	receiver->offset_unknown = inner->offset_unknown || handover->offset_unknown;
	receiver->conditional = inner->conditional || handover->conditional;
	receiver->retained = inner->retained || inner->usage->retained;
	receiver->is_informed = inner->is_informed;
	receiver->largest_type_bytes = inner->largest_type_bytes;
	receiver->idle_frames = inner->largest_type_bytes ? inner->idle_frames + 1 : 0;
}

static void weigh_clues(struct receiver *receiver)
{
	const GArray *clues = receiver->usage->clues;
	for (guint i = 0; i < clues->len; i++) {
		const struct clue *clue = &g_array_index(clues, struct clue, i);
		if (clue->type->size > MAX(receiver->largest_type_bytes, 1)) {
			receiver->largest_type_bytes = clue->type->size;
			receiver->idle_frames = 0;
		}
	}
	receiver->is_informed |= receiver->usage->has_debug_info || receiver->usage->class.name ||
	                         receiver->usage->makes_text;
	receiver->is_last =
	        !receiver->usage->handover.kind || receiver->idle_frames >= MAX_IDLE_FRAMES;
}

// NULL where the block cannot be followed into this frame.
static struct receiver *receiver_for(struct receivers *receivers, struct receiver *inner,
                                     uint32_t index)
{
	struct receiver draft = {.inner = inner, .location = index};
	struct receiver *receiver = g_hash_table_lookup(receivers->receivers, &draft);
	if (receiver)
		return receiver->usage ? receiver : NULL;
	receiver = g_memdup2(&draft, sizeof(draft));
	g_hash_table_add(receivers->receivers, receiver);
	const struct location *location = location_of(receivers, receiver);
	struct code *code = code_set_at(receivers->codes, location);
	if (!code)
		return NULL;
	struct handover incoming =
	        inner ? inner->usage->handover : (struct handover){.kind = HANDOVER_RESULT};
	const struct usage *usage = usage_after_call(code, location->address, incoming);
	// A tail call in between may have moved the arguments.
	if (incoming.kind == HANDOVER_ARGUMENT &&
	    (usage->code != inner->usage->code ||
	     usage->callee != location_of(receivers, inner)->function_address))
		return NULL;
	receiver->usage = usage;
	if (inner)
		inherit(receiver, inner);
	weigh_clues(receiver);
	return receiver;
}

static void count_size(struct receiver *receiver, uint64_t requested)
{
	if (!receiver->max_requested)
		receiver->min_requested = requested;
	uint64_t distance =
	        MAX(requested, receiver->min_requested) - MIN(requested, receiver->min_requested);
	receiver->size_step = greatest_common_divisor(distance, receiver->size_step);
	receiver->min_requested = MIN(receiver->min_requested, requested);
	receiver->max_requested = MAX(receiver->max_requested, requested);
}

static void count_class_size(struct receivers *receivers, struct receiver *receiver, uint64_t bytes)
{
	uint64_t *least = g_hash_table_lookup(receivers->class_sizes, receiver->usage->class.name);
	if (!least) {
		least = g_memdup2(&bytes, sizeof(bytes));
		g_hash_table_insert(receivers->class_sizes, (void *)receiver->usage->class.name,
		                    least);
	}
	if (!receiver->usage->class_in_doubt)
		*least = MIN(*least, bytes);
	receiver->least_class_bytes = least;
}

const struct receiver *receivers_add(struct receivers *receivers, const struct bucket *bucket)
{
	struct receiver *last = NULL;
	uint32_t index = bucket->stack;
	for (int depth = 0; depth < MAX_RECEIVERS && index >= STACK_ROOTS; depth++) {
		const struct stack *stack =
		        &g_array_index(receivers->profile->stacks, struct stack, index);
		struct receiver *receiver = receiver_for(receivers, last, stack->location);
		if (!receiver)
			break;
		last = receiver;
		// Programs ask for one byte to avoid asking for none.
		if (bucket->min_requested == bucket->max_requested && bucket->min_requested > 1)
			count_size(receiver, bucket->min_requested);
		if (receiver->usage->class.name)
			count_class_size(receivers, receiver,
			                 bucket->max_requested - receiver->offset);
		if (receiver->is_last)
			break;
		index = stack->caller;
	}
	return last;
}
