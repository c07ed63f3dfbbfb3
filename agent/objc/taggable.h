// Which of GNUstep's numbers, strings, dates and index paths Apple's runtime would keep in a tagged
// pointer. Only the answer is recorded, never the value.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum value_kind {
	VALUE_NONE,
	VALUE_INT,
	VALUE_SIGNED,
	VALUE_UNSIGNED,
	VALUE_FLOAT,
	VALUE_DOUBLE,
	VALUE_NARROW_TEXT,
	VALUE_WIDE_TEXT,
	VALUE_DATE,
	VALUE_INDEX_PATH,
};

// Where a class keeps its value. An offset is 0 if it has no such ivar.
struct value_layout {
	enum value_kind kind;
	uint32_t value_offset;
	uint32_t count_offset;
};

struct value_layout value_layout_of_class(const char *name, const struct value_layout *superclass);
void value_layout_add_ivar(struct value_layout *layout, const char *name, uint32_t offset);

enum taggable {
	TAGGABLE_NO,
	TAGGABLE_YES,
	TAGGABLE_LIKELY,
	TAGGABLE_UNLIKELY,
};

// From the size alone, before the object has its value.
enum taggable taggable_guess(const struct value_layout *layout, size_t extra_bytes);
// Reads nothing but the object's bytes, and an index path's live block of indexes.
bool taggable_value(const struct value_layout *layout, const char *object, size_t bytes);
