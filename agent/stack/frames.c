#include "agent/stack/frames.h"

#include AGENT_ARCH_HEADER
#include "agent/stack/modules.h"
#include "agent/system/allocator.h"
#include "agent/system/kernel.h"
#include "agent/system/lock.h"

#include <sys/auxv.h>

_Static_assert(sizeof(struct known_frame) == 64, "a frame is one cache line");

#define FIRST_SLOT_BITS 9
#define LEARNING_STACK_BYTES (256 << 10)

struct learn_request {
	struct frame_table *table;
	struct known_frame *frame;
	uintptr_t pc;
};

// libunwind needs more stack than a fiber or a signal handler may have left.
static char *learning_stack;

__attribute__((visibility("hidden"))) void call_on_stack(void *argument, void (*function)(void *),
                                                         void *stack_top);
// Global, because LTO may put the caller in another object file.
__asm__(".pushsection .text\n.balign 16\n.globl call_on_stack\n.hidden call_on_stack\n"
        ".type call_on_stack, %function\n"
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
	struct dl_find_object object;
	if (frame->id == FRAME_HIDDEN)
		return true;
	if (_dl_find_object((void *)(frame->pc - 1), &object) != 0)
		return !frame->load_number;
	return frame->load_number && frame->load_number == module_load_number(object.dlfo_link_map);
}

static uint64_t hash_record(const struct raw_frame *record)
{
	return mix_hash(hash_word(record->module), record->address);
}

static uint64_t hash_record_id(uint32_t id)
{
	return hash_record(capture_record(id));
}

static bool record_matches(uint32_t id, const void *record)
{
	return __builtin_memcmp(capture_record(id), record, sizeof(struct raw_frame)) == 0;
}

static uint32_t *unloaded_slot(const struct frame_table *table, const struct raw_frame *record)
{
	return id_index_find(&table->unloaded_ids, hash_record(record), record_matches, record);
}

static void retire(struct frame_table *table, struct known_frame *frame)
{
	if (table->unloaded_ids.slots || id_index_grow(&table->unloaded_ids, hash_record_id)) {
		uint32_t *slot = unloaded_slot(table, capture_record(frame->id));
		if (!*slot)
			id_index_add(&table->unloaded_ids, slot, hash_record_id(frame->id),
			             frame->id, hash_record_id);
	}
	// It may still be another's guess.
	*frame = (struct known_frame){.pc = UINTPTR_MAX,
	                              .rule = table->unlearnt.rule,
	                              .last_caller = table->spares,
	                              .last_parent = NO_PARENT};
	table->spares = frame;
}

static struct known_frame *take_frame(struct frame_table *table)
{
	struct known_frame *frame = table->spares;
	if (frame == &table->unlearnt)
		return pool_take(&table->pool, sizeof *frame);
	table->spares = frame->last_caller;
	return frame;
}

// Needs room for the record.
static uint32_t find_id(struct frame_table *table, const struct raw_frame *record)
{
	uint32_t id = table->unloaded_ids.slots ? id_index_id(unloaded_slot(table, record)) : 0;
	return id ?: capture_append(&table->appender, record, sizeof *record);
}

// A sum of mere products would be the same for all sets whose ids have the same sum.
static uint64_t hash_id(uint32_t id)
{
	uint64_t hash = hash_word(id + 1);
	hash = hash_word(hash ^ hash >> 32);
	return hash ^ hash >> 29;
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
	table->spares = &table->unlearnt;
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
			retire(table, frame);
	}
}

static void learn(void *argument)
{
	struct learn_request *request = argument;
	struct frame_table *table = request->table;
	struct known_frame *frame = take_frame(table);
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
	frame->rule = unwind_rule_learn(frame->pc, in_object ? &object : NULL);
	// The loader's entry code, which runs the libraries' constructors, has no table and no
	// caller.
	if (frame->rule.flags & RULE_UNKNOWN && in_object &&
	    object.dlfo_link_map == module_at((void *)_r_debug.r_ldbase))
		frame->rule.flags |= RULE_OUTERMOST;
	if (frame->pc && !(in_object && object.dlfo_link_map == module_at(&learning_stack))) {
		record.module = in_object ? module_note(&object) : 0;
		record.address -= record.module ? object.dlfo_link_map->l_addr : 0;
		frame->id = find_id(table, &record);
		frame->load_number = in_object ? module_load_number(object.dlfo_link_map) : 0;
	}
	frame->hash = hash_id(frame->id);
	insert(table, frame);
	request->frame = frame;
}

COLD struct known_frame *frame_table_learn_slow(struct frame_table *table, uintptr_t pc)
{
	struct learn_request request = {table, &table->unlearnt, pc};
	LOCKED_SECTION(section);
	if (section.quiet)
		call_on_stack(&request, learn, learning_stack + LEARNING_STACK_BYTES);
	return request.frame;
}
