#include "agent/stack/shape.h"

#include "agent/stack/readable.h"

static size_t slot_count(const struct walk *walk)
{
	return (walk->checks_end - walk->checks + SHAPE_GROUP_SLOTS - 1) & -SHAPE_GROUP_SLOTS;
}

size_t shape_bytes(const struct walk *walk)
{
	size_t count = slot_count(walk);
	return count && count <= SHAPE_MAX_SLOTS ? sizeof(struct shape) + count * sizeof(int32_t)
	                                         : 0;
}

bool shape_fill(struct shape *shape, uintptr_t sp, const struct walk *walk, uint64_t salt)
{
	struct window own = window_of_own_stack();
	if (!window_holds(own, sp) || own.bytes > INT32_MAX)
		return false;
	uint64_t hash = mix_hash(salt, sp + walk->needs_fp);
	int32_t *offset = shape->offsets, *end = offset + slot_count(walk);
	for (const struct check *check = walk->checks; check != walk->checks_end; check++) {
		uintptr_t slot = (uintptr_t)check->slot;
		if (unlikely(!window_holds(own, slot)))
			return false;
		*offset++ = (int32_t)(slot - sp);
		hash = mix_hash(hash, slot);
	}
	for (; offset != end; offset++)
		*offset = offset[-1];
	*shape = (struct shape){sp, -(uintptr_t)walk->needs_fp, hash, end};
	return true;
}
