#include "infer/choice.h"

#include "infer/fit.h"
#include "types/declaration.h"
#include "types/type_search.h"

// The most that a wrapper is believed to put before an object when the code does not tell.
#define MAX_HIDDEN_HEADER_BYTES 64
#define MALLOC_ALIGNMENT 16
#define ARRAY_COOKIE_BYTES 8

static struct choice by_allocator(const struct request *request)
{
	FOR_EACH_CLUE(placed, request)
	{
		uint64_t offset = placed->offset;
		if (placed->clue->kind != CLUE_ALLOCATOR || offset >= request->requested)
			continue;
		bool by_new_array = placed->receiver->usage->allocation == ALLOCATION_NEW_ARRAY;
		if (by_new_array &&
		    (request->requested - offset) % placed->type->size == ARRAY_COOKIE_BYTES)
			offset += ARRAY_COOKIE_BYTES;
		uint64_t payload = request->requested - offset;
		bool is_whole = payload == placed->type->size;
		if (!is_whole && (placed->receiver->retained ||
		                  (!request->is_range && payload % placed->type->size)))
			continue;
		// Of the standard allocator's blocks, only the library's own nodes are always
		// single.
		bool is_single = is_whole && !by_new_array &&
		                 placed->receiver->max_requested == request->requested &&
		                 (strcmp(placed->clue->function, "allocate") != 0 ||
		                  (source_type_is_record(placed->type) &&
		                   source_type_is_library(placed->type)));
		return (struct choice){.type = placed->type,
		                       .clue = placed->clue,
		                       .shape = is_single ? SHAPE_SINGLE : SHAPE_ARRAY,
		                       .offset = offset};
	}
	return (struct choice){0};
}

// Compilers spell template arguments in their own ways, so a lone namesake of the size will do.
static struct source_type *find_class(const struct request *request, const char *name,
                                      uint64_t payload)
{
	struct source_type *found = NULL;
	unsigned count = 0;
	for (guint i = 0; i < request->readers->len; i++) {
		g_autoptr(GPtrArray) namesakes =
		        type_search_namesakes(request->readers->pdata[i], name);
		for (guint k = 0; k < namesakes->len; k++) {
			struct source_type *class = namesakes->pdata[k];
			g_autofree char *full_name = declare_type_name(class);
			if (!strcmp(full_name, name))
				return class;
			if (class->size == payload && !source_type_equal(class, found) &&
			    strpbrk(name, "<(")) {
				found = class;
				count++;
			}
		}
	}
	return count == 1 ? found : NULL;
}

// The outermost constructor runs last.
static const struct receiver *constructing_receiver(const struct receiver *receiver)
{
	while (receiver && !receiver->usage->class.name)
		receiver = receiver->inner;
	return receiver && !receiver->usage->class_in_doubt && !receiver->offset_unknown &&
	                       !receiver->conditional
	               ? receiver
	               : NULL;
}

static struct choice by_vtable(const struct request *request, struct choice by_clues)
{
	const struct receiver *receiver = constructing_receiver(request->last);
	if (!receiver || request->is_range || (uint64_t)receiver->offset >= request->requested ||
	    receiver->usage->allocation == ALLOCATION_NEW_ARRAY)
		return by_clues;
	const struct rtti_class *class = &receiver->usage->class;
	uint64_t payload = request->requested - receiver->offset;
	g_autofree char *name = rtti_readable_name(class);
	if (!name)
		return by_clues;
	struct source_type *type = find_class(request, name, payload);
	// The vtable pointer may belong to the first member, or to the first element.
	if (by_clues.type &&
	    (type ? type->size != payload || source_type_holds(by_clues.type, 0, type)
	          : by_clues.shape == SHAPE_SINGLE))
		return by_clues;
	uint64_t bytes = type ? type->size : rtti_class_bytes(class);
	if (bytes ? bytes != payload
	          : receiver->usage->allocation != ALLOCATION_NEW ||
	                    receiver->usage->class_may_be_member ||
	                    receiver->min_requested != receiver->max_requested ||
	                    payload != *receiver->least_class_bytes)
		return by_clues;
	return (struct choice){.type = type, .class = class, .offset = receiver->offset};
}

static uint64_t least_bytes(struct source_type *type)
{
	uint64_t tail_offset = 0;
	return source_type_tail(type, &tail_offset) ? tail_offset : type->size;
}

static bool is_possible(const struct request *request, const struct placed_clue *placed)
{
	uint64_t offset = MAX(placed->offset, 0);
	uint64_t needed = offset + least_bytes(placed->type);
	// A type too large for some of a site's blocks is a cast made for the others.
	if (needed > request->requested ||
	    (!placed->conditional && placed->receiver->max_requested &&
	     needed > placed->receiver->min_requested))
		return false;
	return !placed->clue->second_hand || needed == request->requested ||
	       placed->offset == OFFSET_UNKNOWN || source_type_is_flexible(placed->type) ||
	       placed->receiver->usage->allocation == ALLOCATION_NEW_ARRAY;
}

// The larger type says more; of two of one size, the one that contains the other.
static bool says_more(const struct placed_clue *a, const struct placed_clue *b)
{
	if (a->type->size != b->type->size)
		return a->type->size > b->type->size;
	bool contains = source_type_holds(a->type, 0, b->type);
	if (contains != source_type_holds(b->type, 0, a->type))
		return contains;
	if (a->clue->second_hand != b->clue->second_hand)
		return b->clue->second_hand;
	return !contains && source_type_is_record(a->type) && !source_type_is_record(b->type);
}

// NULL if there is none, or if two contradict each other.
static const struct placed_clue *strongest(const struct request *request, int64_t offset,
                                           bool conditional, bool *disputed)
{
	const struct placed_clue *best = NULL;
	FOR_EACH_CLUE(placed, request)
	if (placed->offset == offset && placed->conditional == conditional &&
	    is_possible(request, placed) && (!best || says_more(placed, best)))
		best = placed;
	FOR_EACH_CLUE(other, request)
	{
		if (!best || other->offset != offset || other->conditional != conditional ||
		    !is_possible(request, other) || source_type_is_byte(other->type) ||
		    source_type_holds(best->type, 0, other->type))
			continue;
		// Branches may treat one block as different things; only the size can choose.
		if (conditional ? !other->clue->second_hand &&
		                          (best->type->size + offset != request->requested ||
		                           other->type->size == best->type->size)
		                : !says_more(best, other))
			*disputed = true;
	}
	return *disputed ? NULL : best;
}

// With an unknown offset the size proves little, so the type must be one that nothing extends.
static struct choice behind_unknown_header(const struct request *request,
                                           const struct placed_clue *placed)
{
	struct choice choice = {.type = placed->type, .clue = placed->clue};
	if (!source_type_is_record(placed->type) || placed->conditional || request->is_range)
		return (struct choice){0};
	g_autoptr(GPtrArray) extensions = request_extensions(request, placed->type);
	for (guint i = 0; i < extensions->len; i++) {
		const struct source_type *other = extensions->pdata[i];
		uint64_t header = request->requested - other->size;
		if (other->size > placed->type->size && other->size < request->requested &&
		    (header % MALLOC_ALIGNMENT == 0 ||
		     (request->requested - placed->type->size) % MALLOC_ALIGNMENT))
			return (struct choice){0};
	}
	if (source_type_is_flexible(placed->type) && !placed->receiver->retained) {
		choice.shape = SHAPE_TAILED;
		choice.offset_unknown = true;
		return choice;
	}
	choice.offset = request->requested - placed->type->size;
	bool plausible = choice.offset <= MAX_HIDDEN_HEADER_BYTES && choice.offset % 8 == 0 &&
	                 choice.offset < placed->type->size &&
	                 placed->receiver->min_requested == placed->receiver->max_requested;
	return plausible ? choice : (struct choice){0};
}

static struct choice at_offset(const struct request *request, int64_t offset)
{
	bool disputed = false;
	const struct placed_clue *best = strongest(request, offset, false, &disputed);
	if (disputed)
		return (struct choice){0};
	// A cast on one path cannot refine a type: the path may be meant for other blocks.
	const struct placed_clue *cast = strongest(request, offset, true, &disputed);
	if (cast &&
	    (!best || (best->clue->second_hand && says_more(cast, best)) ||
	     (source_type_is_byte(best->type) && cast->type->size + offset == request->requested)))
		best = cast;
	if (!best)
		return (struct choice){0};
	if (offset == OFFSET_UNKNOWN)
		return behind_unknown_header(request, best);
	struct choice choice = {.clue = best->clue, .offset = offset};
	if (fit_request(request, best, offset, &choice.shape))
		choice.type = best->type;
	else if (!source_type_is_byte(best->type))
		choice.prefix = best->type;
	return choice;
}

// The pointer that the program itself keeps: the one seen furthest out.
static const struct placed_clue *principal(const struct request *request)
{
	const struct placed_clue *best = NULL;
	FOR_EACH_CLUE(placed, request)
	{
		const struct clue *clue = placed->clue;
		// Other pointers into the block lead to its parts, unless a header was skipped.
		if (placed->offset >= (int64_t)request->requested ||
		    (clue->second_hand && clue->offset &&
		     placed->receiver->usage->allocation != ALLOCATION_NEW_ARRAY))
			continue;
		int better = !best || placed->receiver != best->receiver;
		if (!better)
			better = best->clue->second_hand - clue->second_hand;
		if (!better)
			better = best->clue->level - clue->level;
		if (!better)
			better = (clue_skips_header(placed) && source_type_is_byte(best->type)) -
			         (clue_skips_header(best) && source_type_is_byte(placed->type));
		if (!better)
			better = best->offset > placed->offset;
		if (better > 0)
			best = placed;
	}
	return best;
}

static bool explains(struct choice whole, const struct placed_clue *part)
{
	if (!whole.type || source_type_is_byte(whole.type))
		return false;
	uint64_t offset = MAX(part->offset, 0);
	return whole.shape == SHAPE_SINGLE ||
	       source_type_holds(whole.type,
	                         whole.shape == SHAPE_ARRAY ? offset % whole.type->size : offset,
	                         part->type);
}

// A pool may hand out the last of the objects in its chunk first.
static bool may_be_in_pool(struct choice payload, const struct placed_clue *kept)
{
	return (kept->receiver->retained || payload.offset > MAX_HIDDEN_HEADER_BYTES) &&
	       payload.offset >= 2 * payload.type->size && payload.offset % payload.type->size == 0;
}

// As when only &node->next is seen.
static bool may_be_last_member(const struct request *request, struct choice payload)
{
	for (guint i = 0; source_type_is_record(payload.type) && i < request->readers->len; i++) {
		GPtrArray *records = type_search_records(request->readers->pdata[i]);
		for (guint k = 0; k < records->len; k++) {
			struct source_type *record = records->pdata[k];
			if (record->size == request->requested &&
			    source_type_holds(record, payload.offset, payload.type))
				return true;
		}
	}
	return !source_type_is_record(payload.type);
}

// Chooses between the type at the block's start and that of the pointer kept further in.
static struct choice weigh_payload(const struct request *request, struct choice whole,
                                   struct choice payload, const struct placed_clue *kept)
{
	const struct source_type *header = whole.type ? whole.type : whole.prefix;
	bool has_header = header && !source_type_is_byte(header);
	bool is_flexible = whole.type && source_type_is_flexible(whole.type);
	// A pointer that was not handed out may lead to any part.
	bool was_handed_out = kept->receiver->offset == kept->offset ||
	                      kept->offset == OFFSET_UNKNOWN || kept->clue->kind == CLUE_RESULT;
	if (payload.type && kept->receiver->usage->allocation == ALLOCATION_NEW_ARRAY)
		return payload;
	if (header && kept->offset > 0 && header->size > (uint64_t)kept->offset && !is_flexible)
		return whole;
	if (payload.type && !has_header && may_be_in_pool(payload, kept))
		return (struct choice){0};
	if (payload.type && !has_header && !was_handed_out && payload.shape == SHAPE_SINGLE &&
	    may_be_last_member(request, payload))
		return (struct choice){0};
	if (payload.type && (was_handed_out || payload.shape == SHAPE_SINGLE ||
	                     (header && !source_type_is_byte(payload.type))))
		return payload;
	if (whole.type && whole.shape == SHAPE_ARRAY && source_type_is_record(whole.type))
		whole.shape = SHAPE_TAILED;
	if (whole.type && (is_flexible || !was_handed_out))
		return whole;
	return payload.type ? (struct choice){0} : payload;
}

static struct choice by_clues_alone(const struct request *request)
{
	struct choice whole = at_offset(request, 0);
	const struct placed_clue *kept = principal(request);
	if (kept && kept->offset)
		return explains(whole, kept)
		               ? whole
		               : weigh_payload(request, whole, at_offset(request, kept->offset),
		                               kept);
	// What a wrapper puts before the pointer that it hands out says nothing of what follows.
	bool is_header = (request->last->offset > 0 || request->last->offset_unknown) &&
	                 whole.shape != SHAPE_SINGLE;
	return is_header && !(whole.type && source_type_is_flexible(whole.type))
	               ? (struct choice){0}
	               : whole;
}

struct choice choose_type(const struct request *request)
{
	struct choice choice = by_allocator(request);
	return choice.type ? choice : by_vtable(request, by_clues_alone(request));
}
