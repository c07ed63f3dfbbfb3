// Checks one sighted type against the size of the request, and against the types it may be part of.
#include "infer/verdict.h"

#include "types/type_index.h"

// How much larger than its base a derived struct is expected to be.
#define MAX_DERIVED_RATIO 4

// What the calls along the chain say about how the size was computed.
struct sizing {
	bool by_new;       // operator new, with a constant
	bool by_new_array; // operator new[]
	bool as_multiple;  // n * sizeof(type)
	bool as_sum;       // sizeof(type) + something else
	bool points_past;  // a field points at other data right behind the type
	bool passed_on;    // the sighting's function took it from its caller
};

GPtrArray *inquiry_extensions(const struct inquiry *inquiry, struct source_type *type)
{
	GPtrArray *extensions = g_ptr_array_new();
	for (guint i = 0; i < inquiry->readers->len; i++) {
		struct type_reader *reader = inquiry->readers->pdata[i];
		// An installed library does not extend the types of those who call it.
		if (reader == type->reader || !reader->binary->is_system_library)
			type_index_add_extensions(reader, type, extensions);
	}
	return extensions;
}

static void read_argument(struct sizing *sizing, const struct trail *trail, struct value argument,
                          uint64_t type_bytes, uint64_t requested)
{
	uint64_t fixed = argument.offset;
	if (argument.base != BASE_NONE)
		return;
	if (!argument.stride)
		sizing->as_multiple |=
		        trail->allocation == ALLOCATION_COUNTED && fixed == type_bytes;
	else if (argument.stride % type_bytes == 0)
		sizing->as_multiple |= argument.offset <= (int64_t)type_bytes ||
		                       trail->allocation == ALLOCATION_NEW_ARRAY;
	else
		sizing->as_sum |= fixed >= type_bytes && fixed <= requested;
}

static bool points_past(const struct sighting *sighting)
{
	const struct trail *trail = sighting->link->trail;
	struct source_type *type = sighting->type;
	struct pointer_place field = source_type_pointer_at(
	        type, trail->inner_pointer_place - sighting->clue->offset, 0);
	return trail->inner_pointer_target - sighting->clue->offset == (int64_t)type->size &&
	       source_type_is_record(type) && field.found && !source_type_equal(field.target, type);
}

static struct sizing read_sizing(const struct inquiry *inquiry, const struct sighting *sighting)
{
	struct sizing sizing = {.points_past = points_past(sighting),
	                        .passed_on = trail_passes_size_on(sighting->link->trail)};
	for (const struct link *link = sighting->link; link; link = link->inner) {
		const struct trail *trail = link->trail;
		sizing.by_new |= trail->allocation == ALLOCATION_NEW &&
		                 value_is_constant(trail->arguments[0]);
		sizing.by_new_array |= trail->allocation == ALLOCATION_NEW_ARRAY;
		for (int i = 0; i < TRAIL_ARGUMENTS && !link->offset; i++)
			read_argument(&sizing, trail, trail->arguments[i], sighting->type->size,
			              inquiry->requested);
	}
	return sizing;
}

// Whether some type that begins with this one explains the size as well.
static bool has_rival(const struct inquiry *inquiry, const struct sighting *sighting,
                      uint64_t payload, enum block_shape shape)
{
	struct source_type *type = sighting->type;
	bool is_whole = payload == type->size;
	// Those who wrap a C struct in one of the same size still name the outer one when they
	// allocate.
	if (is_whole && !sighting->clue->second_hand && die_is_in_c(&type->die))
		return false;
	bool is_flexible = source_type_is_flexible(type);
	g_autoptr(GPtrArray) extensions = inquiry_extensions(inquiry, type);
	for (guint i = 0; i < extensions->len; i++) {
		struct source_type *other = extensions->pdata[i];
		if (other->size > payload)
			continue;
		if (other->size == type->size) {
			if (is_whole &&
			    (sighting->clue->second_hand || source_type_derives(other, type)))
				return true;
		} else if (other->size == payload ||
		           (!is_flexible &&
		            (shape == SHAPE_TAILED || source_type_is_flexible(other)))) {
			return true;
		}
	}
	return false;
}

static bool has_byte_view(const struct inquiry *inquiry, const struct sighting *sighting)
{
	FOR_EACH_SIGHTING(other, inquiry) {
		if (source_type_is_byte(other->type) && other->link == sighting->link &&
		    other->clue->level <= sighting->clue->level)
			return true;
	}
	return false;
}

static bool starts_field(struct source_type *type, uint64_t offset)
{
	const GArray *fields = source_type_fields(type);
	for (guint i = 0; i < fields->len; i++)
		if (g_array_index(fields, struct field, i).offset_bits == 8 * offset)
			return true;
	return false;
}

// Whether what is stored past the first element goes to the members of later ones. A tail would be
// filled from its start, and unlike its header.
static bool fills_elements(const struct sighting *sighting, uint64_t payload)
{
	const bool *stored_at = sighting->link->trail->stored_at;
	uint64_t bytes = sighting->type->size;
	bool reaches_last = false;
	bool is_repeated = true;
	if (sighting->clue->offset || payload > TRAIL_MAPPED_BYTES || payload % bytes)
		return false;
	for (uint64_t offset = bytes; offset < payload; offset++) {
		is_repeated &= stored_at[offset] == stored_at[offset % bytes];
		if (stored_at[offset] && !starts_field(sighting->type, offset % bytes))
			return false;
		reaches_last |= stored_at[offset] && offset >= payload - bytes;
	}
	return reaches_last && (is_repeated || !stored_at[bytes]);
}

// A struct that is only named in a sizeof is not in the DWARF, so it cannot be found as a rival.
static bool may_be_derived(const struct inquiry *inquiry, const struct sighting *sighting,
                           uint64_t payload)
{
	return source_type_is_record(sighting->type) && !inquiry->is_range &&
	       sighting->link->trail->index_stride != sighting->type->size &&
	       sighting->link->min_requested == sighting->link->max_requested &&
	       payload <= MAX_DERIVED_RATIO * sighting->type->size &&
	       !fills_elements(sighting, payload);
}

static bool fits_array(const struct inquiry *inquiry, const struct sighting *sighting,
                       uint64_t payload, struct sizing sizing)
{
	uint64_t bytes = sighting->type->size;
	if ((!inquiry->is_range && payload % bytes) || sizing.points_past ||
	    sighting->link->size_step % bytes ||
	    (sizing.as_sum && !sizing.as_multiple && !sizing.by_new_array && bytes > 1))
		return false;
	if (sizing.by_new_array || sizing.as_multiple || bytes == 1)
		return true;
	return !sizing.by_new && !may_be_derived(inquiry, sighting, payload) &&
	       (sighting_skips_header(sighting) || !has_byte_view(inquiry, sighting)) &&
	       !source_type_is_polymorphic(sighting->type) &&
	       !has_rival(inquiry, sighting, payload, SHAPE_ARRAY);
}

// A header without a flexible member, followed by bytes that the program addresses by itself.
static bool fits_header(const struct inquiry *inquiry, const struct sighting *sighting,
                        uint64_t payload, struct sizing sizing)
{
	if (!source_type_is_record(sighting->type) || sizing.by_new || sizing.by_new_array)
		return false;
	if (!sizing.as_sum && !sizing.points_past &&
	    (sizing.passed_on || sighting->conditional ||
	     may_be_derived(inquiry, sighting, payload) || has_byte_view(inquiry, sighting) ||
	     !inquiry->last->trail->has_debug_info))
		return false;
	return !has_rival(inquiry, sighting, payload, SHAPE_TAILED);
}

bool inquiry_fit(const struct inquiry *inquiry, const struct sighting *sighting, uint64_t offset,
                 enum block_shape *shape)
{
	struct source_type *type = sighting->type;
	const struct link *link = sighting->link;
	uint64_t payload = inquiry->requested - offset;
	struct sizing sizing = read_sizing(inquiry, sighting);
	uint64_t tail_offset = 0;
	if (source_type_tail(type, &tail_offset) && !sizing.by_new && !sizing.by_new_array &&
	    (type->size == tail_offset || !sizing.as_multiple)) {
		*shape = SHAPE_TAILED;
		return !has_rival(inquiry, sighting, payload, *shape);
	}
	bool is_whole = payload == type->size && !inquiry->is_range;
	bool varies = link->min_requested != link->max_requested;
	// A pool hands out the start of a chunk as if it were one object.
	bool may_repeat = (!sighting->clue->second_hand || sizing.by_new_array) &&
	                  (!link->retained || sizing.by_new_array);
	*shape = SHAPE_ARRAY;
	if (may_repeat && (!is_whole || varies || sizing.by_new_array || type->size == 1) &&
	    fits_array(inquiry, sighting, payload, sizing))
		return true;
	*shape = SHAPE_TAILED;
	if (may_repeat && (!is_whole || varies) && fits_header(inquiry, sighting, payload, sizing))
		return true;
	*shape = SHAPE_SINGLE;
	return is_whole && !has_rival(inquiry, sighting, payload, *shape);
}
