// A walk steps outwards until it meets a frame of the kept stack. The rest is the same if every
// word that was read to find it still holds the same value. Those loads do not depend on each
// other, so they cost far less than steps. They go outwards too, and stop at the first change, so
// each is one that a full walk would also make.
#include "agent/stack/walk.h"

#include AGENT_ARCH_HEADER
#include "agent/stack/naming.h"
#include "agent/system/words.h"

#define FIRST_CAPACITY 128
#define MAX_CHECKS_PER_FRAME 3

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
	walker->kept[0] = (struct stack_frame){
	        .sp = UINTPTR_MAX, .fp = FP_UNNEEDED, .known = &walker->frames.unlearnt};
	return frame_table_init(&walker->frames) && naming_init(walker);
}

void walker_forget_unloaded(struct walker *walker)
{
	walker->depth = 0;
	recall_clear(&walker->recall);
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
ALWAYS_INLINE struct slots find_slots(const struct rule *rule, uint32_t flags, uintptr_t base,
                                      uintptr_t word)
{
	return (struct slots){
	        (flags & RULE_INDIRECT ? word : base) + rule->sp_offset,
	        (flags & RULE_PC_INDIRECT ? word : base) + rule->pc_offset,
	        (flags & RULE_FP_INDIRECT ? word : base) + rule->fp_offset,
	};
}

// Reads nothing that it has not found readable. Returns false where the stack ends or is lost.
static NOINLINE bool step_carefully(const struct rule *rule, struct registers *at,
                                    struct window *window)
{
	uintptr_t base = rule->flags & RULE_FROM_FP ? at->fp : at->sp, word = 0, pc, fp;
	if (rule->flags & (RULE_OUTERMOST | RULE_UNKNOWN) ||
	    (rule->flags & RULE_INDIRECT &&
	     !window_read(window, base + rule->indirect_offset, &word)))
		return false;
	struct slots slots = find_slots(rule, rule->flags, base, word);
	bool interrupted = rule->flags & RULE_SIGNAL;
	// Only a signal leads to another stack. Anything else that goes inwards could loop.
	if ((slots.caller_sp <= at->sp && !interrupted) || !window_read(window, slots.pc, &pc) ||
	    !window_read(window, slots.fp, &fp))
		return false;
	// An interrupted instruction is named like a call: by the address after its start.
	at->pc = arch_return_address(pc) + interrupted;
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
ALWAYS_INLINE bool step_quickly(const struct rule *rule, struct registers *at,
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
	at->fp = rule->flags & RULE_SAVES_FP ? saved_fp : at->fp;
	return true;
}

ALWAYS_INLINE bool is_same_frame(const struct stack_frame *kept, struct registers at)
{
	return kept->sp == at.sp && kept->known->pc == at.pc &&
	       (kept->fp == FP_UNNEEDED || kept->fp == at.fp);
}

// Returns the frame itself if all outside it is unchanged, or else the deepest that still may be.
ALWAYS_INLINE struct stack_frame *confirm(const struct walker *walker, struct stack_frame *frame)
{
	const struct check *start =
	        walker->checks + walker->kept[section_start(frame - walker->kept)].check_count;
	const struct check *end = checks_confirm(start, walker->checks + frame->check_count);
	while (unlikely(end != start) && walker->checks + frame->check_count >= end)
		frame--;
	return frame;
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
	const struct rule *rule = &frame->known->rule;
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

// Puts the stepped frames on top of the kept ones that were confirmed.
ALWAYS_INLINE struct stack_frame *keep_stepped(struct walker *walker, uint32_t depth,
                                               uint32_t stepped_count)
{
	const struct stack_frame *stepped = walker->stepped + stepped_count;
	struct stack_frame *frame = walker->kept + depth;
	struct check *check = walker->checks + frame->check_count;
	if (depth < walker->hashed_depth)
		walker->hashed_depth = depth;
	if (unlikely(!depth)) {
		const struct rule *rule = &(--stepped)->known->rule;
		frame->path_hash = frame->node =
		        rule->flags & RULE_OUTERMOST ? RAW_ROOT_WHOLE : RAW_ROOT_CUT;
		*++frame = *stepped;
		frame->fp = rule->flags & RULE_FROM_FP ? frame->fp : FP_UNNEEDED;
		frame->check_count = 0;
	}
	while (stepped != walker->stepped) {
		frame++, stepped--;
		frame->sp = stepped->sp;
		frame->fp = stepped->fp;
		frame->known = stepped->known;
		check = keep_link(frame, check);
		frame->check_count = check - walker->checks;
	}
	walker->depth = depth + stepped_count;
	return frame;
}

// Steps until the stack ends, meets the kept one or fills the room. Returns the confirmed depth.
ALWAYS_INLINE uint32_t step_outwards(struct walker *walker, struct registers at,
                                     uint32_t *stepped_count)
{
	struct window window = window_around(at.sp);
	struct known_frame *known = &walker->frames.unlearnt;
	uintptr_t end = readable_end(window, at.sp);
	struct stack_frame *kept = walker->kept + walker->depth, *stepped = walker->stepped;
	while (likely(stepped != walker->stepped + walker->capacity)) {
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
	}
	*stepped_count = stepped - walker->stepped;
	return kept - walker->kept;
}

struct stack_name *walker_walk(struct walker *walker, uintptr_t pc, uintptr_t sp, uintptr_t fp,
                               size_t requested)
{
	uint32_t stepped_count, depth;
	for (;;) {
		depth = step_outwards(walker, (struct registers){arch_return_address(pc), sp, fp},
		                      &stepped_count);
		if (likely(depth + stepped_count < walker->capacity))
			break;
		if (!grow_slow(walker))
			return naming_of_lost_stack(walker);
	}
	const struct stack_frame *top = keep_stepped(walker, depth, stepped_count);
	struct stack_name *name = naming_find(walker, requested);
	if (likely(walker->kept[1].known != &walker->frames.unlearnt))
		recall_learn(&walker->recall, &(struct registers){pc, sp, top->fp}, walker->checks,
		             top->check_count, *name);
	return name;
}
