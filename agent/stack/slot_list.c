#include "agent/stack/slot_list.h"

#include "agent/stack/readable.h"

static size_t slot_count(const struct walk_reads *reads)
{
	return (reads->checks_end - reads->checks + SLOT_LIST_GROUP_SLOTS - 1) &
	       -SLOT_LIST_GROUP_SLOTS;
}

size_t slot_list_bytes(const struct walk_reads *reads)
{
	size_t count = slot_count(reads);
	return count && count <= SLOT_LIST_MAX_SLOTS
	               ? sizeof(struct slot_list) + count * sizeof(int32_t)
	               : 0;
}

bool slot_list_fill(struct slot_list *list, uintptr_t sp, const struct walk_reads *reads,
                    uint64_t salt)
{
	struct window own = window_of_own_stack();
	if (!window_holds(own, sp) || own.bytes > INT32_MAX)
		return false;
	uint64_t hash = mix_hash(salt, sp + reads->needs_fp);
	int32_t *offset = list->offsets, *end = offset + slot_count(reads);
	for (const struct check *check = reads->checks; check != reads->checks_end; check++) {
		uintptr_t slot = (uintptr_t)check->slot;
		if (unlikely(!window_holds(own, slot)))
			return false;
		*offset++ = (int32_t)(slot - sp);
		hash = mix_hash(hash, slot);
	}
	for (; offset != end; offset++)
		*offset = offset[-1];
	*list = (struct slot_list){sp, -(uintptr_t)reads->needs_fp, hash, end};
	return true;
}
