// Where a type's bytes go.
#pragma once

#include "model/type.h"

// Members nested deeper than this are opaque.
#define LAYOUT_MAX_DEPTH 64

// Remembers what was worked out for each type. The types must outlive it.
struct layouts {
	GHashTable *paddings;
	GHashTable *compacted;
	GHashTable *edited_sizes;  // GBytes of a type and its edits -> reorder_edited_bytes()
	GHashTable *copies;        // the set of reordered types
	GPtrArray *copied_members; // GArray: their members, and their steps
};

struct layouts *layouts_new(void);
void layouts_free(struct layouts *layouts);
// From now on, neither repeats a search that the other has made.
void layouts_share_searches(struct layouts *layouts, const struct layouts *other);

static inline uint32_t layout_member_count(const struct type *type)
{
	return type->members ? type->members->len : 0;
}

static inline const struct member *layout_member(const struct type *type, uint32_t index)
{
	return &g_array_index(type->members, struct member, index);
}

// A base whose own layout is known.
static inline bool layout_is_base(const struct member *member)
{
	return member->role == MEMBER_BASE && member->type;
}

// Declared in the type's body, unlike a base or a vtable pointer.
static inline bool layout_is_own(const struct member *member)
{
	return member->role == MEMBER_FIELD || member->role == MEMBER_FLEXIBLE;
}

// An empty base, or an empty member with [[no_unique_address]].
static inline bool layout_is_empty(const struct member *member)
{
	return member->size_bits == 0 && member->type && member->type->size &&
	       member->elements == 1;
}

// The array inside a std::array; any other member stands for itself.
static inline const struct member *layout_plain_member(const struct member *member)
{
	const struct type *type = member->type;
	return type && member->elements == 1 && layout_member_count(type) == 1 &&
	                       g_str_has_prefix(type->name, "std::array<") &&
	                       layout_member(type, 0)->size_bits == member->size_bits
	               ? layout_member(type, 0)
	               : member;
}

// Holes and tail padding in whole bytes, those of bases and nested members included.
uint64_t layout_padding_bytes(struct layouts *layouts, const struct type *type);

// The end of the last member.
uint64_t layout_data_bytes(const struct type *type);

// Whether a subclass is known to use the type's tail padding.
bool layout_lends_tail(const struct type *type);

// Where such a subclass starts, at the latest.
uint64_t layout_reserved_bytes(const struct type *type);

// The size of that member, less the part of its tail padding in which later ones lie.
uint64_t layout_room_bits(const struct type *type, uint32_t index);

// The flexible tail that the member is, or that it ends in; otherwise NULL.
const struct member *layout_tail_of(const struct member *member);

// The last member, if it is a flexible tail or ends in one; otherwise NULL.
const struct member *layout_flexible_member(const struct type *type);

enum span_kind {
	SPAN_MEMBER,
	SPAN_VTABLE, // also isa
	SPAN_HOLE,
	SPAN_TAIL_PADDING,
	SPAN_GROUP, // a base or nested struct; covers the deeper spans that follow it
};

struct span {
	enum span_kind kind;
	uint64_t offset_bits; // from the start of the outermost type
	uint64_t size_bits;
	uint32_t depth;
	const struct member *member; // NULL for padding
	const struct type *owner;    // the type that declares it
};

// struct span, by offset. Leaving out the groups, they cover the type exactly once; a type
// without members has none. Unions and arrays are not opened, and empty classes are left out. A
// flexible tail takes the rest of the type, which may be nothing. The caller frees the array.
GArray *layout_spans(const struct type *type);

// The same for a reader: a library's type is one span, or else is opened only as far as it takes
// to show the program's types inside it.
GArray *layout_outline(const struct type *type);
