#include "agent/objc/taggable.h"

#include "agent/system/shadow.h"
#include "common/tagged_text.h"

#include <string.h>

#define NUMBER_BITS 55 // and a sign
// Inline text is allocated with room for a terminator and for alignment.
#define TEXT_SPARE_BYTES 16

static const struct {
	const char *name;
	enum value_kind kind;
} value_classes[] = {
        {"NSIntNumber", VALUE_INT},
        {"NSLongLongNumber", VALUE_SIGNED},
        {"NSUnsignedLongLongNumber", VALUE_UNSIGNED},
        {"NSFloatNumber", VALUE_FLOAT},
        {"NSDoubleNumber", VALUE_DOUBLE},
        {"GSCInlineString", VALUE_NARROW_TEXT},
        {"GSUInlineString", VALUE_WIDE_TEXT},
        {"NSGDate", VALUE_DATE},
        {"NSIndexPath", VALUE_INDEX_PATH},
};

struct value_layout value_layout_of_class(const char *name, const struct value_layout *superclass)
{
	struct value_layout layout = superclass ? *superclass : (struct value_layout){0};
	layout.kind = VALUE_NONE;
	for (size_t index = 0; index < COUNT_OF(value_classes); index++)
		if (strcmp(name, value_classes[index].name) == 0)
			layout.kind = value_classes[index].kind;
	return layout;
}

void value_layout_add_ivar(struct value_layout *layout, const char *name, uint32_t offset)
{
	if (strcmp(name, "value") == 0 || strcmp(name, "_contents") == 0 ||
	    strcmp(name, "_seconds_since_ref") == 0 || strcmp(name, "_indexes") == 0)
		layout->value_offset = offset;
	else if (strcmp(name, "_count") == 0 || strcmp(name, "_length") == 0)
		layout->count_offset = offset;
}

static size_t character_bytes(const struct value_layout *layout)
{
	return layout->kind == VALUE_WIDE_TEXT ? 2 : 1;
}

enum taggable taggable_guess(const struct value_layout *layout, size_t extra_bytes)
{
	size_t unit = character_bytes(layout);
	switch (layout->value_offset ? layout->kind : VALUE_NONE) {
	case VALUE_NONE:
		return TAGGABLE_NO;
	case VALUE_INT:
	case VALUE_DATE: // the pointer has room for all but times that are astronomically large or
	                 // small
		return TAGGABLE_YES;
	case VALUE_SIGNED:
	case VALUE_INDEX_PATH:
		return TAGGABLE_LIKELY;
	case VALUE_NARROW_TEXT:
	case VALUE_WIDE_TEXT:
		if (!layout->count_offset ||
		    extra_bytes > TAGGED_TEXT_MAX_LENGTH * unit + TEXT_SPARE_BYTES)
			return TAGGABLE_NO;
		return extra_bytes <= 9 * unit ? TAGGABLE_LIKELY : TAGGABLE_UNLIKELY;
	default:
		return TAGGABLE_UNLIKELY;
	}
}

// From the bits, as arithmetic could raise the host's floating-point exceptions.
static bool is_small_whole_number(uint64_t bits, int fraction_bits, int exponent_bits)
{
	uint64_t magnitude = bits & ((UINT64_C(1) << (fraction_bits + exponent_bits)) - 1);
	int exponent = (int)(magnitude >> fraction_bits) - ((1 << (exponent_bits - 1)) - 1);
	if (exponent < 0 || exponent >= NUMBER_BITS)
		return bits == 0;
	return exponent >= fraction_bits || magnitude << (64 - fraction_bits + exponent) == 0;
}

static bool is_taggable_text(const struct value_layout *layout, const char *object, size_t bytes,
                             uintptr_t characters)
{
	uint32_t length;
	if (layout->count_offset + sizeof length > bytes)
		return false;
	memcpy(&length, object + layout->count_offset, sizeof length);
	size_t unit = character_bytes(layout), offset = characters - (uintptr_t)object;
	if (length > TAGGED_TEXT_MAX_LENGTH || offset > bytes || length * unit > bytes - offset)
		return false;
	for (const char *next = object + offset; next < object + offset + length * unit;
	     next += unit)
		if ((unit == 2 && next[1]) || !tagged_text_allows(length, next[0]))
			return false;
	return true;
}

static bool is_taggable_path(const struct value_layout *layout, const char *object, size_t bytes,
                             const uint64_t *indexes)
{
	uint64_t length;
	if (layout->count_offset + sizeof length > bytes)
		return false;
	memcpy(&length, object + layout->count_offset, sizeof length);
	if (length > TAGGED_PATH_MAX_LENGTH)
		return false;
	// Under sampling the block is mostly not known to be live, and the length must do.
	for (size_t index = 0; index < length && shadow_live_cell(indexes); index++)
		if (indexes[index] >> TAGGED_PATH_INDEX_BITS)
			return false;
	return true;
}

bool taggable_value(const struct value_layout *layout, const char *object, size_t bytes)
{
	uint64_t value;
	if (layout->value_offset + sizeof value > bytes)
		return false;
	memcpy(&value, object + layout->value_offset, sizeof value);
	switch (layout->kind) {
	case VALUE_SIGNED:
		return (value + (UINT64_C(1) << NUMBER_BITS)) >> (NUMBER_BITS + 1) == 0;
	case VALUE_UNSIGNED:
		return value >> NUMBER_BITS == 0;
	case VALUE_FLOAT:
		return is_small_whole_number((uint32_t)value, 23, 8);
	case VALUE_DOUBLE:
		return is_small_whole_number(value, 52, 11);
	case VALUE_INDEX_PATH:
		return is_taggable_path(layout, object, bytes, (const uint64_t *)value);
	default:
		return is_taggable_text(layout, object, bytes, value);
	}
}
