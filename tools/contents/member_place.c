#include "contents/member_place.h"

#include "layout/layout.h"

#define POINTER_BITS 64

static bool covers(const struct member *member, uint64_t bits)
{
	return bits >= member->offset_bits &&
	       (member->role == MEMBER_FLEXIBLE || bits - member->offset_bits < member->size_bits);
}

// Rust and libc++ wrap values in members called 0, __value_ and the like.
static bool is_telling(const char *name)
{
	return name && !g_ascii_isdigit(*name) && !g_str_has_prefix(name, "__value");
}

static bool may_point(const struct member *member)
{
	if (member->value == VALUE_POINTER || member->value == VALUE_OTHER)
		return true;
	// A library may keep anything in an array of bytes, and a program in a uintptr_t.
	return member->value == VALUE_UNSIGNED && member->size_bits >= POINTER_BITS &&
	       !member->unit_bytes;
}

static void descend(const struct type *type, uint64_t offset, struct member_place *place, int depth)
{
	place->may_point |= !layout_member_count(type) || depth == LAYOUT_MAX_DEPTH;
	// A later member may lie in the padding of a base.
	for (uint32_t i = layout_member_count(type); i-- && depth < LAYOUT_MAX_DEPTH;) {
		const struct member *member = layout_member(type, i);
		if (!covers(member, 8 * offset))
			continue;
		uint64_t inside = offset - member->offset_bits / 8;
		bool is_own = !type->library && type->kind != TYPE_UNION;
		if (is_own && (member->role == MEMBER_BASE ? !member->type || member->type->library
		                                           : member->name != NULL))
			*place = (struct member_place){type, i, inside, .name = place->name};
		if (member->role != MEMBER_BASE && is_telling(member->name))
			place->name = member->name;
		if (type->kind == TYPE_UNION) {
			// Which member is in use is not known, so only its kind counts.
			for (uint32_t k = 0; k < layout_member_count(type); k++)
				place->may_point |=
				        covers(layout_member(type, k), 8 * offset) &&
				        (layout_member(type, k)->value == VALUE_POINTER ||
				         layout_member(type, k)->value == VALUE_OTHER);
		} else if (member->type && member->type->size) {
			descend(member->type, inside % member->type->size, place, depth + 1);
		} else {
			place->may_point = may_point(member);
			place->target = member->value == VALUE_POINTER ? member->target : NULL;
		}
		return;
	}
}

struct member_place member_place_in_type(const struct type *type, uint64_t offset)
{
	struct member_place place = {0};
	descend(type, offset, &place, 0);
	return place;
}

struct member_place member_place_in_block(const struct typing *typing, uint64_t offset)
{
	const struct type *type = typing->type;
	if (offset < typing->offset || !type->size)
		return (struct member_place){.may_point = true};
	offset -= typing->offset;
	if (typing->shape == SHAPE_ARRAY)
		offset %= type->size;
	if (offset >= type->size && !layout_flexible_member(type))
		return (struct member_place){.may_point = true};
	struct member_place place = member_place_in_type(type, offset);
	// An array of bytes may be a pool.
	if (type->kind == TYPE_SCALAR && typing->shape == SHAPE_ARRAY)
		place.may_point = type->size >= POINTER_BITS / 8;
	return place;
}

const char *member_place_element_target(struct profile *profile, const struct typing *typing)
{
	const char *name = typing->type->name;
	if (typing->type->kind != TYPE_SCALAR || !g_str_has_suffix(name, "*"))
		return NULL;
	g_autofree char *target = g_strchomp(g_strndup(name, strlen(name) - 1));
	return profile_intern(profile, target);
}

static bool may_hold(const struct type *type, const struct type *inner, int depth)
{
	if (depth == LAYOUT_MAX_DEPTH || g_str_equal(type->name, inner->name))
		return true;
	for (uint32_t i = 0; i < layout_member_count(type); i++) {
		const struct member *member = layout_member(type, i);
		// Anything may have been constructed in an array of bytes.
		bool is_room = (member->elements > 1 || member->value == VALUE_OTHER) &&
		               member->size_bits >= 8 * inner->size;
		if (member->type ? may_hold(member->type, inner, depth + 1) : is_room)
			return true;
	}
	if (type->kind == TYPE_SCALAR)
		return !g_str_has_suffix(type->name, "*");
	return !layout_member_count(type) && type->size >= inner->size;
}

bool member_place_may_hold(const struct type *type, const struct type *inner)
{
	return may_hold(type, inner, 0);
}
