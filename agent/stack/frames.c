#include "agent/stack/frames.h"

#include AGENT_ARCH_HEADER
#include "agent/stack/modules.h"
#include "agent/system/allocator.h"
#include "agent/system/kernel.h"
#include "agent/system/lock.h"

#include <sys/auxv.h>

#define FIRST_SLOT_BITS 9
#define LEARNING_STACK_BYTES (256 << 10)

struct lesson_request {
	struct frame_table *table;
	struct known_frame *frame;
	uintptr_t pc;
};

// libunwind needs more stack than a fiber or a signal handler may have left.
static char *learning_stack;

__attribute__((visibility("hidden"))) void call_on_stack(void *argument, void (*function)(void *),
                                                         void *stack_top);
__asm__(".pushsection .text\n.balign 16\n.type call_on_stack, %function\n"
        "call_on_stack:\n" ARCH_CALL_ON_STACK ".popsection");

bool frames_start(void)
{
	// The program's path comes from /proc, which a chroot may take away.
	struct dl_find_object program;
	if (_dl_find_object((void *)getauxval(AT_ENTRY), &program) == 0)
		module_note(&program);
	learning_stack = pages_map(LEARNING_STACK_BYTES);
	return learning_stack && unwind_rule_start();
}

static void insert(struct frame_table *table, struct known_frame *frame)
{
	uint32_t slot = hash_word(frame->pc) >> table->shift;
	while (table->slots[slot])
		slot = (slot + 1) & table->mask;
	table->slots[slot] = frame;
	table->count++;
}

static bool is_loaded(const struct known_frame *frame)
{
	if (frame->id == FRAME_HIDDEN)
		return true;
	const struct raw_frame *record = capture_record(frame->id);
	struct dl_find_object object;
	if (_dl_find_object((void *)(frame->pc - 1), &object) != 0)
		return !record->module;
	return module_is_noted_as(object.dlfo_link_map, record->module);
}

static bool grow(struct frame_table *table, uint32_t shift)
{
	uint32_t mask = UINT64_MAX >> shift;
	struct known_frame **old = table->slots;
	size_t old_slots = old ? (size_t)table->mask + 1 : 0;
	struct known_frame **slots = pages_map_hash_table(((size_t)mask + 1) * sizeof *slots);
	if (!slots)
		return false;
	table->slots = slots;
	table->mask = mask;
	table->shift = shift;
	table->count = 0;
	for (size_t slot = 0; slot < old_slots; slot++)
		if (old[slot])
			insert(table, old[slot]);
	pages_unmap_table(old, old_slots * sizeof *old);
	return true;
}

bool frame_table_init(struct frame_table *table)
{
	table->appender.kind = RAW_CHUNK_FRAMES;
	table->unlearnt.pc = UINTPTR_MAX;
	table->unlearnt.last_caller = &table->unlearnt;
	table->unlearnt.last_parent = NO_PARENT;
	table->unlearnt.rule.flags = RULE_UNKNOWN | RULE_UNUSUAL;
	return grow(table, 64 - FIRST_SLOT_BITS);
}

// Starting after an empty slot, each frame that stays can only move back towards its home.
COLD void frame_table_purge(struct frame_table *table)
{
	LOCKED_SECTION(section);
	uint32_t empty = 0;
	while (table->slots[empty])
		empty++;
	for (uint32_t slot = (empty + 1) & table->mask; slot != empty;
	     slot = (slot + 1) & table->mask) {
		struct known_frame *frame = table->slots[slot];
		table->slots[slot] = NULL;
		table->count -= frame != NULL;
		if (frame && is_loaded(frame))
			insert(table, frame);
		else if (frame)
			frame->pc = UINTPTR_MAX; // it may still be another's guess
	}
}

static void learn(void *argument)
{
	struct lesson_request *request = argument;
	struct frame_table *table = request->table;
	struct known_frame *frame = pool_take(&table->pool, sizeof *frame);
	struct raw_frame record = {.address = request->pc};
	if (!frame || (table->count > table->mask / 8 * 3 && !grow(table, table->shift - 1)) ||
	    (!capture_has_room(&table->appender, sizeof record) &&
	     !capture_add_chunk(&table->appender)))
		return;

	struct dl_find_object object;
	bool in_object = _dl_find_object((void *)(request->pc - 1), &object) == 0;
	frame->pc = request->pc;
	frame->last_parent = NO_PARENT;
	frame->last_caller = frame;
	frame->rule = unwind_rule_learn(frame->pc, in_object ? &object : NULL, &frame->function);
	// The loader's entry code, which runs the libraries' constructors, has no table and no
	// caller.
	if (frame->rule.flags & RULE_UNKNOWN && in_object &&
	    object.dlfo_link_map == module_at((void *)_r_debug.r_ldbase))
		frame->rule.flags |= RULE_OUTERMOST;
	if (frame->pc && !(in_object && object.dlfo_link_map == module_at(&learning_stack))) {
		record.module = in_object ? module_note(&object) : 0;
		record.address -= record.module ? object.dlfo_link_map->l_addr : 0;
		frame->id = capture_append(&table->appender, &record, sizeof record);
	}
	insert(table, frame);
	request->frame = frame;
}

COLD struct known_frame *frame_table_learn_slow(struct frame_table *table, uintptr_t pc)
{
	struct lesson_request request = {table, &table->unlearnt, pc};
	LOCKED_SECTION(section);
	if (section.quiet)
		call_on_stack(&request, learn, learning_stack + LEARNING_STACK_BYTES);
	return request.frame;
}
