#include "infer/fit.h"

// How much larger than its base a derived struct is expected to be.
#define MAX_DERIVED_RATIO 4

// What the calls of the receivers say about how the size was computed.
struct sizing {
	bool by_new;       // operator new, with a constant
	bool by_new_array; // operator new[]
	bool as_multiple;  // n * sizeof(type)
	bool as_sum;       // sizeof(type) + something else
	bool points_past;  // a field points at other data right behind the type
	bool passed_on;    // the clue's function took it from its caller
};

static void read_argument(struct sizing *sizing, const struct usage *usage, struct value argument,
                          uint64_t type_bytes, uint64_t requested)
{
	uint64_t fixed = argument.offset;
	if (argument.base != BASE_NONE)
		return;
	if (!argument.stride)
		sizing->as_multiple |=
		        usage->allocation == ALLOCATION_COUNTED && fixed == type_bytes;
	else if (argument.stride % type_bytes == 0)
		sizing->as_multiple |= argument.offset <= (int64_t)type_bytes ||
		                       usage->allocation == ALLOCATION_NEW_ARRAY;
	else
		sizing->as_sum |= fixed >= type_bytes && fixed <= requested;
}

static bool points_past(const struct placed_clue *placed)
{
	const struct usage *usage = placed->receiver->usage;
	struct source_type *type = placed->type;
	struct pointer_place field =
	        pointer_place_at(type, usage->inner_pointer_place - placed->clue->offset, 0);
	return usage->inner_pointer_target - placed->clue->offset == (int64_t)type->size &&
	       source_type_is_record(type) && field.found && !source_type_equal(field.target, type);
}

static struct sizing read_sizing(const struct request *request, const struct placed_clue *placed)
{
	struct sizing sizing = {.points_past = points_past(placed),
	                        .passed_on = usage_passes_size_on(placed->receiver->usage)};
	for (const struct receiver *receiver = placed->receiver; receiver;
	     receiver = receiver->inner) {
		const struct usage *usage = receiver->usage;
		sizing.by_new |= usage->allocation == ALLOCATION_NEW &&
		                 value_is_constant(usage->arguments[0]);
		sizing.by_new_array |= usage->allocation == ALLOCATION_NEW_ARRAY;
		for (int i = 0; i < USAGE_ARGUMENTS && !receiver->offset; i++)
			read_argument(&sizing, usage, usage->arguments[i], placed->type->size,
			              request->requested);
	}
	return sizing;
}

// Whether some type that begins with this one explains the size as well.
static bool has_rival(const struct request *request, const struct placed_clue *placed,
                      uint64_t payload, enum block_shape shape)
{
	struct source_type *type = placed->type;
	bool is_whole = payload == type->size;
	// Those who wrap a C struct in one of the same size still name the outer one when they
	// allocate.
	if (is_whole && !placed->clue->second_hand && die_is_in_c(&type->die))
		return false;
	bool is_flexible = source_type_is_flexible(type);
	g_autoptr(GPtrArray) extensions = request_extensions(request, type);
	for (guint i = 0; i < extensions->len; i++) {
		struct source_type *other = extensions->pdata[i];
		if (other->size > payload)
			continue;
		if (other->size == type->size) {
			if (is_whole &&
			    (placed->clue->second_hand || source_type_derives(other, type)))
				return true;
		} else if (other->size == payload ||
		           (!is_flexible &&
		            (shape == SHAPE_TAILED || source_type_is_flexible(other)))) {
			return true;
		}
	}
	return false;
}

static bool has_byte_view(const struct request *request, const struct placed_clue *placed)
{
	FOR_EACH_CLUE(other, request)
	{
		if (source_type_is_byte(other->type) && other->receiver == placed->receiver &&
		    other->clue->level <= placed->clue->level)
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
static bool fills_elements(const struct placed_clue *placed, uint64_t payload)
{
	const bool *stored_at = placed->receiver->usage->stored_at;
	uint64_t bytes = placed->type->size;
	bool reaches_last = false;
	bool is_repeated = true;
	if (placed->clue->offset || payload > USAGE_MAPPED_BYTES || payload % bytes)
		return false;
	for (uint64_t offset = bytes; offset < payload; offset++) {
		is_repeated &= stored_at[offset] == stored_at[offset % bytes];
		if (stored_at[offset] && !starts_field(placed->type, offset % bytes))
			return false;
		reaches_last |= stored_at[offset] && offset >= payload - bytes;
	}
	return reaches_last && (is_repeated || !stored_at[bytes]);
}

// A struct that is only named in a sizeof is not in the DWARF, so it cannot be found as a rival.
static bool may_be_derived(const struct request *request, const struct placed_clue *placed,
                           uint64_t payload)
{
	return source_type_is_record(placed->type) && !request->is_range &&
	       placed->receiver->usage->index_stride != placed->type->size &&
	       placed->receiver->min_requested == placed->receiver->max_requested &&
	       payload <= MAX_DERIVED_RATIO * placed->type->size &&
	       !fills_elements(placed, payload);
}

static bool fits_array(const struct request *request, const struct placed_clue *placed,
                       uint64_t payload, struct sizing sizing)
{
	uint64_t bytes = placed->type->size;
	if ((!request->is_range && payload % bytes) || sizing.points_past ||
	    placed->receiver->size_step % bytes ||
	    (sizing.as_sum && !sizing.as_multiple && !sizing.by_new_array && bytes > 1))
		return false;
	if (sizing.by_new_array || sizing.as_multiple || bytes == 1)
		return true;
	return !sizing.by_new && !may_be_derived(request, placed, payload) &&
	       (clue_skips_header(placed) || !has_byte_view(request, placed)) &&
	       !source_type_is_polymorphic(placed->type) &&
	       !has_rival(request, placed, payload, SHAPE_ARRAY);
}

// A header without a flexible member, followed by bytes that the program addresses by itself.
static bool fits_header(const struct request *request, const struct placed_clue *placed,
                        uint64_t payload, struct sizing sizing)
{
	if (!source_type_is_record(placed->type) || sizing.by_new || sizing.by_new_array)
		return false;
	if (!sizing.as_sum && !sizing.points_past &&
	    (sizing.passed_on || placed->conditional || may_be_derived(request, placed, payload) ||
	     has_byte_view(request, placed) || !request->last->usage->has_debug_info))
		return false;
	return !has_rival(request, placed, payload, SHAPE_TAILED);
}

bool fit_request(const struct request *request, const struct placed_clue *placed, uint64_t offset,
                 enum block_shape *shape)
{
	struct source_type *type = placed->type;
	const struct receiver *receiver = placed->receiver;
	uint64_t payload = request->requested - offset;
	struct sizing sizing = read_sizing(request, placed);
	uint64_t tail_offset = 0;
	if (source_type_tail(type, &tail_offset) && !sizing.by_new && !sizing.by_new_array &&
	    (type->size == tail_offset || !sizing.as_multiple)) {
		*shape = SHAPE_TAILED;
		return !has_rival(request, placed, payload, *shape);
	}
	bool is_whole = payload == type->size && !request->is_range;
	bool varies = receiver->min_requested != receiver->max_requested;
	// A pool hands out the start of a chunk as if it were one object.
	bool may_repeat = (!placed->clue->second_hand || sizing.by_new_array) &&
	                  (!receiver->retained || sizing.by_new_array);
	*shape = SHAPE_ARRAY;
	if (may_repeat && (!is_whole || varies || sizing.by_new_array || type->size == 1) &&
	    fits_array(request, placed, payload, sizing))
		return true;
	*shape = SHAPE_TAILED;
	if (may_repeat && (!is_whole || varies) && fits_header(request, placed, payload, sizing))
		return true;
	*shape = SHAPE_SINGLE;
	return is_whole && !has_rival(request, placed, payload, *shape);
}
