#include "code/value.h"

uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
	if (a == 1 || b == 1)
		return 1; // by far the commonest case, and division is slow
	return b ? greatest_common_divisor(b, a % b) : a;
}

static uint64_t magnitude(uint64_t number)
{
	return (int64_t)number < 0 ? -number : number;
}

static uint32_t to_stride(uint64_t stride)
{
	return stride <= INT32_MAX ? stride : 1;
}

struct value value_add(struct value a, struct value b, int64_t scale, uint32_t fresh)
{
	if (b.base != BASE_NONE)
		return a.base == BASE_NONE && scale == 1 ? value_add(b, a, 1, fresh)
		                                         : value_unknown(fresh);
	a.offset = (int64_t)((uint64_t)a.offset + (uint64_t)b.offset * scale);
	uint64_t stride = (uint64_t)b.stride * scale;
	if (!stride)
		return a;
	if (!a.stride) {
		a.stride = to_stride(magnitude(stride));
		a.unknown = a.stride == stride ? b.unknown : fresh;
	} else if (a.unknown == b.unknown && (int64_t)(a.stride + stride) > 0) {
		a.stride = to_stride(a.stride + stride);
	} else {
		a.stride = greatest_common_divisor(a.stride, magnitude(stride));
		a.unknown = fresh;
	}
	return a;
}

struct value value_join(struct value a, struct value b, uint32_t fresh)
{
	if (value_equal(a, b))
		return a;
	if (a.base == BASE_OBJECT && value_is_constant(b) && !b.offset)
		return a;
	if (b.base == BASE_OBJECT && value_is_constant(a) && !a.offset)
		return b;
	if (a.base != b.base || a.type != b.type) {
		bool same_pointer = value_same_anchor(a, b) && a.offset == b.offset;
		return same_pointer ? a : value_unknown(fresh);
	}
	uint64_t stride = greatest_common_divisor(a.stride, b.stride);
	a.stride = to_stride(
	        greatest_common_divisor(stride, magnitude((uint64_t)a.offset - b.offset)));
	a.unknown = a.stride ? fresh : 0;
	if (a.origin != b.origin)
		a.origin = 0;
	return a;
}

uint32_t value_origin(struct value value)
{
	if (value.base == BASE_OBJECT)
		return value.stride ? 0 : value.origin;
	return value.base == BASE_NONE && value.stride == 1 ? value.unknown : 0;
}

struct value value_typed(struct value value, struct source_type *type, int64_t offset)
{
	if (!type || (value.base != BASE_OBJECT && (value.base != BASE_NONE || !value.stride)))
		return value;
	return (struct value){.base = BASE_OBJECT,
	                      .type = type,
	                      .offset = -offset,
	                      .origin = value.offset == -offset ? value_origin(value) : 0};
}

bool value_same_anchor(struct value a, struct value b)
{
	if (value_origin(a) || value_origin(b) || a.base == BASE_OBJECT)
		return value_origin(a) && value_origin(a) == value_origin(b);
	return a.base == b.base && a.import == b.import && a.stride == b.stride &&
	       a.unknown == b.unknown;
}
