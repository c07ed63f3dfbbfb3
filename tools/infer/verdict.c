#include "infer/verdict.h"

#include "types/declaration.h"
#include "types/type_index.h"

// The most that a wrapper is believed to put before an object when the code does not tell.
#define MAX_HIDDEN_HEADER_BYTES 64
#define MALLOC_ALIGNMENT 16
#define ARRAY_COOKIE_BYTES 8

// A general allocator works with bytes whatever the block will hold.
static bool sees_raw_memory(const struct link *link)
{
	const struct trail *trail = link->trail;
	return trail->handover.kind && (trail->returns_other || trail_passes_size_on(trail));
}

static void add_sightings(struct inquiry *inquiry, const struct link *link, bool is_raw)
{
	if (!link)
		return;
	is_raw |= sees_raw_memory(link);
	add_sightings(inquiry, link->inner, is_raw);
	const struct trail *trail = link->trail;
	if (trail->has_debug_info && !g_ptr_array_find(inquiry->readers, trail->code->types, NULL))
		g_ptr_array_add(inquiry->readers, trail->code->types);
	for (guint i = 0; i < trail->clues->len; i++) {
		const struct clue *clue = &g_array_index(trail->clues, struct clue, i);
		// Only the pointer that was handed over can be placed without knowing its offset.
		if (link->offset_unknown && (clue->offset || clue->offset_unknown))
			continue;
		bool anywhere = link->offset_unknown || clue->offset_unknown;
		struct sighting sighting = {
		        clue, link, source_type_element(source_type_complete(clue->type)),
		        anywhere ? SIGHTING_ANYWHERE : link->offset + clue->offset,
		        link->conditional || clue->conditional};
		bool is_wrappers_view =
		        (is_raw && source_type_is_byte(sighting.type)) ||
		        (clue->in_wrapper && !source_type_is_record(sighting.type) &&
		         (clue->level || trail->handover.kind));
		if (sighting.type->size && (anywhere || sighting.offset >= 0) && !is_wrappers_view)
			g_array_append_val(inquiry->sightings, sighting);
	}
}

void inquiry_open(struct inquiry *inquiry)
{
	inquiry->sightings = g_array_new(FALSE, FALSE, sizeof(struct sighting));
	inquiry->readers = g_ptr_array_new();
	add_sightings(inquiry, inquiry->last, false);
}

void inquiry_close(struct inquiry *inquiry)
{
	g_array_unref(inquiry->sightings);
	g_ptr_array_unref(inquiry->readers);
}

static struct verdict by_allocator(const struct inquiry *inquiry)
{
	FOR_EACH_SIGHTING(sighting, inquiry) {
		uint64_t offset = sighting->offset;
		if (sighting->clue->kind != CLUE_ALLOCATOR || offset >= inquiry->requested)
			continue;
		bool by_new_array = sighting->link->trail->allocation == ALLOCATION_NEW_ARRAY;
		if (by_new_array &&
		    (inquiry->requested - offset) % sighting->type->size == ARRAY_COOKIE_BYTES)
			offset += ARRAY_COOKIE_BYTES;
		uint64_t payload = inquiry->requested - offset;
		bool is_whole = payload == sighting->type->size;
		if (!is_whole && (sighting->link->retained ||
		                  (!inquiry->is_range && payload % sighting->type->size)))
			continue;
		// Of the standard allocator's blocks, only the library's own nodes are always
		// single.
		bool is_single = is_whole && !by_new_array &&
		                 sighting->link->max_requested == inquiry->requested &&
		                 (strcmp(sighting->clue->function, "allocate") != 0 ||
		                  (source_type_is_record(sighting->type) &&
		                   source_type_is_library(sighting->type)));
		return (struct verdict){.type = sighting->type,
		                        .clue = sighting->clue,
		                        .shape = is_single ? SHAPE_SINGLE : SHAPE_ARRAY,
		                        .offset = offset};
	}
	return (struct verdict){0};
}

// Compilers spell template arguments in their own ways, so a lone namesake of the size will do.
static struct source_type *find_class(const struct inquiry *inquiry, const char *name,
                                      uint64_t payload)
{
	struct source_type *found = NULL;
	unsigned count = 0;
	for (guint i = 0; i < inquiry->readers->len; i++) {
		GPtrArray *namesakes = type_index_namesakes(inquiry->readers->pdata[i], name);
		for (guint k = 0; namesakes && k < namesakes->len; k++) {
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
static const struct link *constructing_link(const struct link *link)
{
	while (link && !link->trail->class.name)
		link = link->inner;
	return link && !link->trail->class_in_doubt && !link->offset_unknown && !link->conditional
	               ? link
	               : NULL;
}

static struct verdict by_vtable(const struct inquiry *inquiry, struct verdict by_clues)
{
	const struct link *link = constructing_link(inquiry->last);
	if (!link || inquiry->is_range || (uint64_t)link->offset >= inquiry->requested ||
	    link->trail->allocation == ALLOCATION_NEW_ARRAY)
		return by_clues;
	const struct rtti_class *class = &link->trail->class;
	uint64_t payload = inquiry->requested - link->offset;
	g_autofree char *name = rtti_readable_name(class);
	if (!name)
		return by_clues;
	struct source_type *type = find_class(inquiry, name, payload);
	// The vtable pointer may belong to the first member, or to the first element.
	if (by_clues.type &&
	    (type ? type->size != payload || source_type_holds(by_clues.type, 0, type)
	          : by_clues.shape == SHAPE_SINGLE))
		return by_clues;
	uint64_t bytes = type ? type->size : rtti_class_bytes(class);
	if (bytes ? bytes != payload
	          : link->trail->allocation != ALLOCATION_NEW || link->trail->class_may_be_member ||
	                    link->min_requested != link->max_requested ||
	                    payload != *link->least_class_bytes)
		return by_clues;
	return (struct verdict){.type = type, .class = class, .offset = link->offset};
}

static uint64_t least_bytes(struct source_type *type)
{
	uint64_t tail_offset = 0;
	return source_type_tail(type, &tail_offset) ? tail_offset : type->size;
}

static bool is_possible(const struct inquiry *inquiry, const struct sighting *sighting)
{
	uint64_t offset = MAX(sighting->offset, 0);
	uint64_t needed = offset + least_bytes(sighting->type);
	// A type too large for some of a site's blocks is a cast made for the others.
	if (needed > inquiry->requested ||
	    (!sighting->conditional && sighting->link->max_requested &&
	     needed > sighting->link->min_requested))
		return false;
	return !sighting->clue->second_hand || needed == inquiry->requested ||
	       sighting->offset == SIGHTING_ANYWHERE || source_type_is_flexible(sighting->type) ||
	       sighting->link->trail->allocation == ALLOCATION_NEW_ARRAY;
}

// The larger type says more; of two of one size, the one that contains the other.
static bool says_more(const struct sighting *a, const struct sighting *b)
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
static const struct sighting *strongest(const struct inquiry *inquiry, int64_t offset,
                                        bool conditional, bool *disputed)
{
	const struct sighting *best = NULL;
	FOR_EACH_SIGHTING(sighting, inquiry)
		if (sighting->offset == offset && sighting->conditional == conditional &&
		    is_possible(inquiry, sighting) && (!best || says_more(sighting, best)))
			best = sighting;
	FOR_EACH_SIGHTING(other, inquiry) {
		if (!best || other->offset != offset || other->conditional != conditional ||
		    !is_possible(inquiry, other) || source_type_is_byte(other->type) ||
		    source_type_holds(best->type, 0, other->type))
			continue;
		// Branches may treat one block as different things; only the size can choose.
		if (conditional ? !other->clue->second_hand &&
		                          (best->type->size + offset != inquiry->requested ||
		                           other->type->size == best->type->size)
		                : !says_more(best, other))
			*disputed = true;
	}
	return *disputed ? NULL : best;
}

// With an unknown offset the size proves little, so the type must be one that nothing extends.
static struct verdict behind_unknown_header(const struct inquiry *inquiry,
                                            const struct sighting *sighting)
{
	struct verdict verdict = {.type = sighting->type, .clue = sighting->clue};
	if (!source_type_is_record(sighting->type) || sighting->conditional || inquiry->is_range)
		return (struct verdict){0};
	g_autoptr(GPtrArray) extensions = inquiry_extensions(inquiry, sighting->type);
	for (guint i = 0; i < extensions->len; i++) {
		const struct source_type *other = extensions->pdata[i];
		uint64_t header = inquiry->requested - other->size;
		if (other->size > sighting->type->size && other->size < inquiry->requested &&
		    (header % MALLOC_ALIGNMENT == 0 ||
		     (inquiry->requested - sighting->type->size) % MALLOC_ALIGNMENT))
			return (struct verdict){0};
	}
	if (source_type_is_flexible(sighting->type) && !sighting->link->retained) {
		verdict.shape = SHAPE_TAILED;
		verdict.offset_unknown = true;
		return verdict;
	}
	verdict.offset = inquiry->requested - sighting->type->size;
	bool plausible = verdict.offset <= MAX_HIDDEN_HEADER_BYTES && verdict.offset % 8 == 0 &&
	                 verdict.offset < sighting->type->size &&
	                 sighting->link->min_requested == sighting->link->max_requested;
	return plausible ? verdict : (struct verdict){0};
}

static struct verdict at_offset(const struct inquiry *inquiry, int64_t offset)
{
	bool disputed = false;
	const struct sighting *best = strongest(inquiry, offset, false, &disputed);
	if (disputed)
		return (struct verdict){0};
	// A cast on one path cannot refine a type: the path may be meant for other blocks.
	const struct sighting *cast = strongest(inquiry, offset, true, &disputed);
	if (cast &&
	    (!best || (best->clue->second_hand && says_more(cast, best)) ||
	     (source_type_is_byte(best->type) && cast->type->size + offset == inquiry->requested)))
		best = cast;
	if (!best)
		return (struct verdict){0};
	if (offset == SIGHTING_ANYWHERE)
		return behind_unknown_header(inquiry, best);
	struct verdict verdict = {.clue = best->clue, .offset = offset};
	if (inquiry_fit(inquiry, best, offset, &verdict.shape))
		verdict.type = best->type;
	else if (!source_type_is_byte(best->type))
		verdict.prefix = best->type;
	return verdict;
}

bool sighting_skips_header(const struct sighting *sighting)
{
	return sighting->clue->kind == CLUE_FIELD && source_type_is_record(sighting->type) &&
	       sighting->offset > 0 && (uint64_t)sighting->offset < sighting->type->size;
}

// The pointer that the program itself keeps: the one seen furthest out.
static const struct sighting *principal(const struct inquiry *inquiry)
{
	const struct sighting *best = NULL;
	FOR_EACH_SIGHTING(sighting, inquiry) {
		const struct clue *clue = sighting->clue;
		// Other pointers into the block lead to its parts, unless a header was skipped.
		if (sighting->offset >= (int64_t)inquiry->requested ||
		    (clue->second_hand && clue->offset &&
		     sighting->link->trail->allocation != ALLOCATION_NEW_ARRAY))
			continue;
		int better = !best || sighting->link != best->link;
		if (!better)
			better = best->clue->second_hand - clue->second_hand;
		if (!better)
			better = best->clue->level - clue->level;
		if (!better)
			better = (sighting_skips_header(sighting) &&
			          source_type_is_byte(best->type)) -
			         (sighting_skips_header(best) &&
			          source_type_is_byte(sighting->type));
		if (!better)
			better = best->offset > sighting->offset;
		if (better > 0)
			best = sighting;
	}
	return best;
}

static bool explains(struct verdict whole, const struct sighting *part)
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
static bool may_be_in_pool(struct verdict payload, const struct sighting *kept)
{
	return (kept->link->retained || payload.offset > MAX_HIDDEN_HEADER_BYTES) &&
	       payload.offset >= 2 * payload.type->size && payload.offset % payload.type->size == 0;
}

// As when only &node->next is seen.
static bool may_be_last_member(const struct inquiry *inquiry, struct verdict payload)
{
	for (guint i = 0; source_type_is_record(payload.type) && i < inquiry->readers->len; i++) {
		GPtrArray *records = type_index_records(inquiry->readers->pdata[i]);
		for (guint k = 0; k < records->len; k++) {
			struct source_type *record = records->pdata[k];
			if (record->size == inquiry->requested &&
			    source_type_holds(record, payload.offset, payload.type))
				return true;
		}
	}
	return !source_type_is_record(payload.type);
}

// Chooses between the type at the block's start and that of the pointer kept further in.
static struct verdict weigh_payload(const struct inquiry *inquiry, struct verdict whole,
                                    struct verdict payload, const struct sighting *kept)
{
	const struct source_type *header = whole.type ? whole.type : whole.prefix;
	bool has_header = header && !source_type_is_byte(header);
	bool is_flexible = whole.type && source_type_is_flexible(whole.type);
	// A pointer that was not handed out may lead to any part.
	bool was_handed_out = kept->link->offset == kept->offset ||
	                      kept->offset == SIGHTING_ANYWHERE || kept->clue->kind == CLUE_RESULT;
	if (payload.type && kept->link->trail->allocation == ALLOCATION_NEW_ARRAY)
		return payload;
	if (header && kept->offset > 0 && header->size > (uint64_t)kept->offset && !is_flexible)
		return whole;
	if (payload.type && !has_header && may_be_in_pool(payload, kept))
		return (struct verdict){0};
	if (payload.type && !has_header && !was_handed_out && payload.shape == SHAPE_SINGLE &&
	    may_be_last_member(inquiry, payload))
		return (struct verdict){0};
	if (payload.type && (was_handed_out || payload.shape == SHAPE_SINGLE ||
	                     (header && !source_type_is_byte(payload.type))))
		return payload;
	if (whole.type && whole.shape == SHAPE_ARRAY && source_type_is_record(whole.type))
		whole.shape = SHAPE_TAILED;
	if (whole.type && (is_flexible || !was_handed_out))
		return whole;
	return payload.type ? (struct verdict){0} : payload;
}

static struct verdict by_sightings(const struct inquiry *inquiry)
{
	struct verdict whole = at_offset(inquiry, 0);
	const struct sighting *kept = principal(inquiry);
	if (kept && kept->offset)
		return explains(whole, kept)
		               ? whole
		               : weigh_payload(inquiry, whole, at_offset(inquiry, kept->offset),
		                               kept);
	// What a wrapper puts before the pointer that it hands out says nothing of what follows.
	bool is_header = (inquiry->last->offset > 0 || inquiry->last->offset_unknown) &&
	                 whole.shape != SHAPE_SINGLE;
	return is_header && !(whole.type && source_type_is_flexible(whole.type))
	               ? (struct verdict){0}
	               : whole;
}

struct verdict inquiry_decide(const struct inquiry *inquiry)
{
	struct verdict verdict = by_allocator(inquiry);
	return verdict.type ? verdict : by_vtable(inquiry, by_sightings(inquiry));
}
