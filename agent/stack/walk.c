// A walk steps outwards until it meets a frame of the kept stack. The rest is the same if every
// word that was read to find it still holds the same value. Those loads do not depend on each
// other, so they cost far less than steps. They go outwards too, and stop at the first change, so
// each is one that a full walk would also make.
#include "agent/stack/walk.h"

#include AGENT_ARCH_HEADER
#include "agent/stack/naming.h"
#include "agent/stack/readable.h"
#include "agent/system/kernel.h"
#include "agent/system/words.h"

#include <time.h>

#define FIRST_CAPACITY 128
#define MAX_CHECKS_PER_FRAME 3
#define ALWAYS_CONFIRMED_FRAMES 1024
// No processor returns from so many frames, and calls as many again, in a nanosecond.
#define MAX_FRAMES_PER_NS 2

static COLD bool grow_slow(struct walker *walker)
{
	const size_t check_bytes = MAX_CHECKS_PER_FRAME * sizeof *walker->checks;
	const size_t frame_bytes = 2 * sizeof *walker->kept + check_bytes;
	size_t old = walker->capacity, capacity = old ? 2 * old : FIRST_CAPACITY;
	struct stack_frame *kept = pages_map_table(capacity * frame_bytes);
	if (!kept)
		return false;
	struct check *checks = (struct check *)(kept + 2 * capacity);
	if (old) {
		words_copy(kept, walker->kept, old * sizeof *kept);
		words_copy(checks, walker->checks, old * check_bytes);
		for (size_t depth = 0; depth <= walker->depth; depth++)
			kept[depth].checks_end = checks + (kept[depth].checks_end - walker->checks);
		pages_unmap_table(walker->kept, old * frame_bytes);
	}
	walker->kept = kept;
	walker->stepped = kept + capacity;
	walker->checks = checks;
	walker->capacity = capacity;
	return true;
}

bool walker_init(struct walker *walker)
{
	if (!grow_slow(walker))
		return false;
	walker->kept[0] = (struct stack_frame){.sp = UINTPTR_MAX,
	                                       .fp = FP_UNNEEDED,
	                                       .known = &walker->frames.unlearnt,
	                                       .checks_end = walker->checks};
	return frame_table_init(&walker->frames) && naming_init(walker) &&
	       stack_cache_init(&walker->cache);
}

void walker_forget_unloaded(struct walker *walker)
{
	walker->depth = 0;
	stack_cache_forget(&walker->cache);
	frame_table_purge(&walker->frames);
}

ALWAYS_INLINE uintptr_t word_at(uintptr_t address)
{
	return *(const uintptr_t *)address;
}

// Where a frame keeps its caller's registers.
struct slots {
	uintptr_t caller_sp;
	uintptr_t pc;
	uintptr_t fp;
};

// The word is the one that an indirect rule counts from.
ALWAYS_INLINE struct slots find_slots(const struct unwind_rule *rule, uint32_t flags,
                                      uintptr_t base, uintptr_t word)
{
	return (struct slots){
	        (flags & RULE_INDIRECT ? word : base) + rule->sp_offset,
	        (flags & RULE_PC_INDIRECT ? word : base) + rule->pc_offset,
	        (flags & RULE_FP_INDIRECT ? word : base) + rule->fp_offset,
	};
}

// Reads nothing that it has not found readable. Returns false where the stack ends or is lost.
static NOINLINE bool step_carefully(const struct unwind_rule *rule, struct registers *at,
                                    struct window *window)
{
	uintptr_t base = rule->flags & RULE_FROM_FP ? at->fp : at->sp, word = 0, pc, fp;
	if (rule->flags & (RULE_OUTERMOST | RULE_UNKNOWN) ||
	    (rule->flags & RULE_INDIRECT &&
	     !window_read(window, base + rule->indirect_offset, &word)))
		return false;
	struct slots slots = find_slots(rule, rule->flags, base, word);
	// A step that goes inwards could loop.
	if ((slots.caller_sp <= at->sp && !(rule->flags & RULE_ANY_STACK)) ||
	    !window_read(window, slots.pc, &pc) || !window_read(window, slots.fp, &fp))
		return false;
	// An interrupted instruction is named like a call: by the address after its start.
	at->pc = arch_return_address(pc) + !!(rule->flags & RULE_SIGNAL);
	at->sp = slots.caller_sp;
	at->fp = rule->flags & RULE_SAVES_FP ? fp : at->fp;
	return true;
}

// The window's end, if the frames from SP up to there can be read without asking.
ALWAYS_INLINE uintptr_t readable_end(struct window window, uintptr_t sp)
{
	return window_holds(window, sp) ? window.start + window.bytes : 0;
}

// Returns false if that takes more care.
ALWAYS_INLINE bool step_quickly(const struct unwind_rule *rule, struct registers *at,
                                uintptr_t readable_end)
{
	uintptr_t base = at->sp;
	if (rule->flags & (RULE_FROM_FP | RULE_UNUSUAL)) {
		base = at->fp;
		if (unlikely(rule->flags & RULE_UNUSUAL || base < at->sp || base > readable_end))
			return false;
	}
	struct slots slots = find_slots(rule, 0, base, 0);
	if (unlikely(slots.caller_sp > readable_end))
		return false;
	uintptr_t saved_fp = word_at(slots.fp);
	at->pc = arch_return_address(word_at(slots.pc));
	at->sp = slots.caller_sp;
	// No branch, as the processor could not guess it.
	at->fp ^= (at->fp ^ saved_fp) & -(uintptr_t)(rule->flags / RULE_SAVES_FP & 1);
	return true;
}

ALWAYS_INLINE bool is_same_frame(const struct stack_frame *kept, struct registers at)
{
	return kept->sp == at.sp && kept->pc == at.pc &&
	       (kept->fp == FP_UNNEEDED || kept->fp == at.fp);
}

// Goes backwards from the end, which is outwards on the stack, and stops after the first change.
ALWAYS_INLINE const struct check *checks_confirm(const struct check *start, const struct check *end)
{
#define CHANGED(back) unlikely(*end[-back].slot != end[-back].value)
	for (; end >= start + 4; end -= 4)
		if (CHANGED(1) || CHANGED(2) || CHANGED(3) || CHANGED(4))
			break;
	while (end != start && !CHANGED(1))
		end--;
#undef CHANGED
	return end;
}

// Returns the frame itself if all outside it, up to the outer one, is unchanged. Otherwise returns
// the deepest that still may be.
ALWAYS_INLINE struct stack_frame *confirm_up_to(const struct stack_frame *outer,
                                                struct stack_frame *frame)
{
	const struct check *end = checks_confirm(outer->checks_end, frame->checks_end);
	while (unlikely(end != outer->checks_end) && frame->checks_end >= end)
		frame--;
	return frame;
}

// Confirming all of a deep stack for each allocation would take quadratic time. But to change a far
// frame, the program must make every call from there to here again, so only the frames that it has
// had time for can differ. Without a working clock, all are confirmed.
static COLD struct stack_frame *confirm_deep(struct walker *walker, struct stack_frame *frame)
{
	uint64_t depth = frame - walker->kept;
	uint64_t elapsed_ns = kernel_clock_ns(CLOCK_MONOTONIC) - walker->confirmed_ns;
	uint64_t reach = ALWAYS_CONFIRMED_FRAMES + elapsed_ns * MAX_FRAMES_PER_NS;
	bool all = !elapsed_ns || elapsed_ns >= depth || reach >= depth;
	struct stack_frame *confirmed = confirm_up_to(all ? walker->kept : frame - reach, frame);
	if (confirmed == frame)
		walker->confirmed_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	return confirmed;
}

ALWAYS_INLINE struct stack_frame *confirm(struct walker *walker, struct stack_frame *frame)
{
	return likely(frame < walker->kept + 2 * ALWAYS_CONFIRMED_FRAMES)
	               ? confirm_up_to(walker->kept, frame)
	               : confirm_deep(walker, frame);
}

ALWAYS_INLINE struct check *add_check(struct check *check, uintptr_t slot)
{
	*check = (struct check){(const uintptr_t *)slot, word_at(slot)};
	return check + 1;
}

// Notes the words that lead from the frame to its caller, the first to be read last. Returns the
// end of the checks.
ALWAYS_INLINE struct check *keep_link(struct stack_frame *frame, struct check *check)
{
	const struct unwind_rule *rule = &frame->known->rule;
	bool caller_needs_fp = frame[-1].fp != FP_UNNEEDED;
	if (likely(!caller_needs_fp && !(rule->flags & (RULE_FROM_FP | RULE_UNUSUAL)))) {
		frame->fp = FP_UNNEEDED;
		return add_check(check, frame->sp + rule->pc_offset);
	}
	uintptr_t base = rule->flags & RULE_FROM_FP ? frame->fp : frame->sp;
	uintptr_t word_slot = base + rule->indirect_offset;
	struct slots slots = unlikely(rule->flags & RULE_INDIRECT)
	                             ? find_slots(rule, rule->flags, base, word_at(word_slot))
	                             : find_slots(rule, 0, base, 0);
	if (caller_needs_fp && rule->flags & RULE_SAVES_FP)
		check = add_check(check, slots.fp);
	check = add_check(check, slots.pc);
	if (unlikely(rule->flags & RULE_INDIRECT))
		check = add_check(check, word_slot);
	if (!(rule->flags & RULE_FROM_FP) && (!caller_needs_fp || rule->flags & RULE_SAVES_FP))
		frame->fp = FP_UNNEEDED;
	return check;
}

// The first frame of a stack has no caller, and so no checks.
static NOINLINE void keep_outermost(struct stack_frame *root, const struct stack_frame *stepped)
{
	const struct unwind_rule *rule = &stepped->known->rule;
	root->node = rule->flags & RULE_OUTERMOST ? RAW_ROOT_WHOLE : RAW_ROOT_CUT;
	root->set_hash = root->path_hash = root->node;
	root[1] = *stepped;
	root[1].fp = rule->flags & RULE_FROM_FP ? stepped->fp : FP_UNNEEDED;
	root[1].pc = stepped->known->pc;
	root[1].checks_end = root->checks_end;
}

// Puts the stepped frames on top of the kept one that was confirmed.
ALWAYS_INLINE void keep_stepped(struct walker *walker, struct stack_frame *frame,
                                const struct stack_frame *stepped)
{
	uint32_t depth = frame - walker->kept;
	walker->hashed_depth = depth < walker->hashed_depth ? depth : walker->hashed_depth;
	walker->depth = depth + (stepped - walker->stepped);
	if (unlikely(!depth))
		keep_outermost(frame++, --stepped);
	struct check *check = frame->checks_end;
	for (const struct stack_frame *first = walker->stepped; stepped != first;) {
		frame++, stepped--;
		frame->sp = stepped->sp;
		frame->fp = stepped->fp;
		frame->known = stepped->known;
		frame->pc = frame->known->pc;
		frame->checks_end = check = keep_link(frame, check);
	}
}

// Steps until the stack ends, meets the kept one or fills the room. Returns the kept frame that
// was confirmed.
ALWAYS_INLINE struct stack_frame *step_outwards(struct walker *walker, struct registers at,
                                                struct stack_frame **stepped_end)
{
	struct window window = window_around(at.sp);
	struct known_frame *known = &walker->frames.unlearnt;
	uintptr_t end = readable_end(window, at.sp);
	struct stack_frame *kept = walker->kept + walker->depth, *stepped = walker->stepped;
	do {
		while (kept->sp < at.sp)
			kept--;
		if (is_same_frame(kept, at)) {
			struct stack_frame *met = kept;
			if (likely((kept = confirm(walker, met)) == met))
				break;
		}
		known = frame_table_find_caller(&walker->frames, known, at.pc);
		stepped->sp = at.sp;
		stepped->fp = at.fp;
		stepped++->known = known;
		if (likely(step_quickly(&known->rule, &at, end)))
			continue;
		struct registers caller = at;
		if (!step_carefully(&known->rule, &caller, &window)) {
			kept = walker->kept;
			break;
		}
		at = caller;
		end = readable_end(window, at.sp);
	} while (likely((void *)stepped != walker->checks));
	*stepped_end = stepped;
	return kept;
}

// Walks again, with more room.
static COLD struct stack_name *walk_deeper(struct walker *walker, const struct registers *at,
                                           uint64_t variant)
{
	if (grow_slow(walker))
		return walker_walk(walker, at, variant);
	walker->depth = walker->hashed_depth = 0;
	walker->kept->node = walker->kept->path_hash = RAW_ROOT_CUT;
	return naming_find(walker, variant);
}

struct stack_name *walker_walk(struct walker *walker, const struct registers *at, uint64_t variant)
{
	struct registers start = {arch_return_address(at->pc), at->sp, at->fp};
	struct stack_frame *stepped, *kept = step_outwards(walker, start, &stepped);
	if (unlikely(kept + (stepped - walker->stepped) >= walker->stepped))
		return walk_deeper(walker, at, variant);
	keep_stepped(walker, kept, stepped);
	return naming_find(walker, variant);
}

void walker_remember(struct walker *walker, const struct registers *at, uint64_t variant,
                     const struct stack_name *name, uint64_t allocation_number)
{
	const struct stack_frame *top = &walker->kept[walker->depth];
	struct walk_reads reads = {walker->checks, top->checks_end, top->fp != FP_UNNEEDED};
	if (likely(walker->kept[1].known != &walker->frames.unlearnt))
		stack_cache_learn(&walker->cache, at, &reads, variant, name, allocation_number);
}
