// A walk steps outwards until it meets a frame of the kept stack. The rest is the same if every
// word that was read to find it still holds the same value. Those loads do not depend on each
// other, so they cost far less than steps. They go outwards too, and stop at the first change, so
// each is one that a full walk would also make.
#include "agent/stack/walk.h"

#include AGENT_ARCH_HEADER
#include "agent/stack/readable.h"

#define FIRST_CAPACITY 128
#define MAX_CHECKS_PER_FRAME 3
// So that an allocation costs a bounded time, a stack is cut afresh at each multiple of this
// depth. It keeps the overlap from before the cut.
#define SECTION_FRAMES 2048
#define SECTION_OVERLAP_FRAMES 64

static COLD bool grow_slow(struct walker *walker)
{
	size_t old = walker->capacity, grown = old ? 2 * old : FIRST_CAPACITY;
	const size_t check_bytes = MAX_CHECKS_PER_FRAME * sizeof *walker->checks;
	const size_t kept_bytes = sizeof *walker->kept, stepped_bytes = sizeof *walker->stepped;
	char *memory = pages_grow(NULL, 0, grown * (kept_bytes + stepped_bytes + check_bytes));
	if (!memory)
		return false;
	void *old_memory = walker->kept, *stepped = memory + grown * kept_bytes;
	void *checks = (char *)stepped + grown * stepped_bytes;
	if (old) {
		__builtin_memcpy(memory, walker->kept, old * kept_bytes);
		__builtin_memcpy(stepped, walker->stepped, old * stepped_bytes);
		__builtin_memcpy(checks, walker->checks, old * check_bytes);
	}
	walker->kept = (void *)memory;
	walker->stepped = stepped;
	walker->checks = checks;
	walker->capacity = grown;
	pages_unmap(old_memory, old * (kept_bytes + stepped_bytes + check_bytes));
	return true;
}

bool walker_init(struct walker *walker)
{
	if (!grow_slow(walker))
		return false;
	walker->kept[0].at = (struct stepped_frame){.sp = UINTPTR_MAX};
	return frame_table_init(&walker->frames) && tree_init(&walker->tree);
}

void walker_forget_unloaded(struct walker *walker)
{
	walker->depth = 0;
	frame_table_purge(&walker->frames);
}

// Where a frame keeps its caller's registers.
struct slots {
	uintptr_t caller_sp;
	uintptr_t pc;
	uintptr_t fp;
};

ALWAYS_INLINE uintptr_t base_of(const struct rule *rule, uintptr_t sp, uintptr_t fp)
{
	return rule->flags & RULE_FROM_FP ? fp : sp;
}

ALWAYS_INLINE struct slots direct_slots(const struct rule *rule, uintptr_t base)
{
	return (struct slots){base + rule->sp_offset, base + rule->pc_offset,
	                      base + rule->fp_offset};
}

ALWAYS_INLINE struct slots indirect_slots(const struct rule *rule, uintptr_t base, uintptr_t word)
{
	return (struct slots){
	        word + rule->sp_offset,
	        (rule->flags & RULE_PC_INDIRECT ? word : base) + rule->pc_offset,
	        (rule->flags & RULE_FP_INDIRECT ? word : base) + rule->fp_offset,
	};
}

// Returns false where the stack ends or cannot be followed.
ALWAYS_INLINE bool step(const struct rule *rule, struct registers *at, struct window *window)
{
	uintptr_t base = base_of(rule, at->sp, at->fp), word, pc, fp;
	struct slots slots = direct_slots(rule, base);
	uintptr_t interrupted = 0;
	if (unlikely(rule->flags & (RULE_INDIRECT | RULE_OUTERMOST | RULE_UNKNOWN))) {
		if (!(rule->flags & RULE_INDIRECT) ||
		    !window_read(window, base + rule->indirect_offset, &word))
			return false;
		slots = indirect_slots(rule, base, word);
		interrupted = (rule->flags & RULE_SIGNAL) != 0;
	}
	// Only a signal leads to another stack. Anything else that goes inwards could loop.
	if (unlikely(slots.caller_sp <= at->sp && !interrupted) ||
	    !window_read(window, slots.pc, &pc) || !window_read(window, slots.fp, &fp))
		return false;
	// An interrupted instruction is named like a call: by the address after its start.
	at->pc = arch_return_address(pc) + interrupted;
	at->sp = slots.caller_sp;
	at->fp = rule->flags & RULE_SAVES_FP ? fp : at->fp;
	return true;
}

ALWAYS_INLINE bool is_same_frame(const struct kept_frame *kept, struct registers at)
{
	return kept->at.sp == at.sp && kept->at.known->pc == at.pc &&
	       (kept->at.fp == at.fp || !kept->needs_fp);
}

ALWAYS_INLINE uint32_t section_start(uint32_t depth)
{
	return likely(depth < SECTION_FRAMES) ? 0
	                                      : (depth & -SECTION_FRAMES) - SECTION_OVERLAP_FRAMES;
}

// Returns the depth itself if all outside it is unchanged, or else the deepest that still may be.
ALWAYS_INLINE uint32_t confirm(const struct walker *walker, uint32_t depth)
{
	const struct check *last = walker->checks + walker->kept[section_start(depth)].check_count;
	const struct check *check = walker->checks + walker->kept[depth].check_count;
	for (; check - last >= 4; check -= 4)
		if (unlikely(*check[-1].slot != check[-1].value ||
		             *check[-2].slot != check[-2].value ||
		             *check[-3].slot != check[-3].value ||
		             *check[-4].slot != check[-4].value))
			break;
	while (check != last && *check[-1].slot == check[-1].value)
		check--;
	if (likely(check == last))
		return depth;
	while (walker->checks + walker->kept[depth].check_count >= check)
		depth--;
	return depth;
}

ALWAYS_INLINE struct check *add_check(struct check *check, uintptr_t slot, bool wanted)
{
	*check = (struct check){(const uintptr_t *)slot, *(const uintptr_t *)slot};
	return check + wanted;
}

// Notes the words that lead from the frame to its caller.
ALWAYS_INLINE void keep_link(struct walker *walker, struct kept_frame *frame)
{
	const struct rule *rule = &frame->at.known->rule;
	const struct kept_frame *caller = frame - 1;
	uintptr_t base = base_of(rule, frame->at.sp, frame->at.fp);
	struct slots slots = direct_slots(rule, base);
	bool saves_fp = (rule->flags & RULE_SAVES_FP) != 0;
	uintptr_t word_slot = base + rule->indirect_offset;
	if (unlikely(rule->flags & RULE_INDIRECT))
		slots = indirect_slots(rule, base, *(const uintptr_t *)word_slot);
	struct check *check = walker->checks + caller->check_count;
	check = add_check(check, slots.fp, saves_fp & caller->needs_fp);
	check = add_check(check, slots.pc, true);
	if (unlikely(rule->flags & RULE_INDIRECT))
		check = add_check(check, word_slot, true);
	frame->check_count = check - walker->checks;
	frame->needs_fp = (rule->flags & RULE_FROM_FP) | (caller->needs_fp & !saves_fp);
}

static COLD uint32_t cut_section_slow(struct walker *walker, uint32_t depth)
{
	uint32_t node = RAW_ROOT_CUT;
	for (uint32_t outer = section_start(depth); outer <= depth; outer++) {
		struct known_frame *known = walker->kept[outer].at.known;
		if (node == RAW_ROOT_CUT || known != walker->kept[outer - 1].at.known)
			node = tree_child(&walker->tree, node, known);
	}
	return node;
}

ALWAYS_INLINE uint32_t find_node(struct walker *walker, uint32_t depth)
{
	const struct kept_frame *kept = walker->kept;
	struct known_frame *known = kept[depth].at.known;
	if (unlikely(depth % SECTION_FRAMES == 0))
		return cut_section_slow(walker, depth);
	if (known == kept[depth - 1].at.known)
		return kept[depth - 1].node;
	uint32_t first = known->first_depth, outermost = depth & -SECTION_FRAMES;
	if (first - outermost >= depth - outermost || kept[first].at.known != known)
		known->first_depth = depth;
	else if (tree_folds_cycles(&walker->tree) && known->id != FRAME_HIDDEN)
		return kept[first].node;
	return tree_child(&walker->tree, kept[depth - 1].node, known);
}

// Puts the stepped frames on top of the kept ones that were confirmed.
ALWAYS_INLINE uint32_t keep_stepped(struct walker *walker, uint32_t depth, uint32_t stepped_count)
{
	while (unlikely(depth + stepped_count >= walker->capacity))
		if (!grow_slow(walker))
			return RAW_ROOT_CUT;
	while (stepped_count) {
		struct kept_frame *frame = &walker->kept[++depth];
		frame->at = walker->stepped[--stepped_count];
		if (likely(depth > 1)) {
			keep_link(walker, frame);
		} else {
			uint32_t flags = frame->at.known->rule.flags;
			frame[-1].node = flags & RULE_OUTERMOST ? RAW_ROOT_WHOLE : RAW_ROOT_CUT;
			frame->check_count = 0;
			frame->needs_fp = flags & RULE_FROM_FP;
		}
		frame->node = find_node(walker, depth);
	}
	walker->depth = depth;
	return walker->kept[depth].node;
}

uint32_t walker_walk(struct walker *walker, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	struct registers at = {arch_return_address(pc), sp, fp};
	struct window window = window_around(sp);
	uint32_t depth = walker->depth, stepped_count = 0;
	for (;;) {
		while (walker->kept[depth].at.sp < at.sp)
			depth--;
		if (likely(depth) && is_same_frame(&walker->kept[depth], at)) {
			uint32_t met = depth;
			depth = confirm(walker, met);
			if (likely(depth == met))
				break;
		}
		if (unlikely(stepped_count == walker->capacity) && !grow_slow(walker))
			return RAW_ROOT_CUT;
		struct known_frame *known = frame_table_find(&walker->frames, at.pc);
		walker->stepped[stepped_count++] = (struct stepped_frame){at.sp, at.fp, known};
		if (unlikely(!step(&known->rule, &at, &window))) {
			depth = 0;
			break;
		}
	}
	return keep_stepped(walker, depth, stepped_count);
}
