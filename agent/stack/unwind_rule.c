// libunwind takes one step over a made-up stack. Each made-up value lies in a region of its own,
// so every result shows where it came from. No real stack is read.
#include "agent/stack/unwind_rule.h"

#include AGENT_ARCH_HEADER
#include "agent/system/kernel.h"
#include "agent/system/linkage.h"
#include "agent/system/thread.h"

#include <libunwind.h>
#include <signal.h>
#include <sys/resource.h>

// Exported for users such as perf, but in no header.
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
extern int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                               unw_proc_info_t *procedure, int need_unwind_info, void *argument);

#define MAX_LOADS 8
#define REGION_SHIFT 40
#define FIRST_REGION (UINT64_C(1) << (60 - REGION_SHIFT)) // above all user addresses

enum region {
	REGION_SP,
	REGION_FP,
	REGION_OTHER_REGISTER,
	REGION_FIRST_LOAD,
	REGION_NONE = REGION_FIRST_LOAD + MAX_LOADS
};

struct lesson {
	uintptr_t ip;
	const struct dl_find_object *object;
	struct dl_find_object tables; // where the latest real read was
	bool has_table;
	uint64_t loads[MAX_LOADS]; // the made-up addresses that were read
	unsigned load_count;
};

// The start of .eh_frame_hdr, as every linker writes it.
struct search_table {
	uint8_t version;
	uint8_t frames_encoding;
	uint8_t count_encoding;
	uint8_t entry_encoding;
	int32_t frames;
	uint32_t count;
	int32_t entries[][2];
};

enum {
	ENCODING_UDATA4 = 0x03,
	ENCODING_DATAREL_SDATA4 = 0x3b
};

static unw_addr_space_t made_up_space;

static uint64_t made_up(enum region region)
{
	return (FIRST_REGION + region) << REGION_SHIFT;
}

static enum region region_of(uint64_t value)
{
	uint64_t region =
	        ((value + (UINT64_C(1) << (REGION_SHIFT - 1))) >> REGION_SHIFT) - FIRST_REGION;
	bool near = value - made_up(region) + INT32_MAX <= UINT32_MAX - 1;
	return region < REGION_NONE && near ? region : REGION_NONE;
}

static int32_t offset_of(uint64_t value)
{
	return (int32_t)(value - made_up(region_of(value)));
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *procedure,
                          int need_unwind_info, void *argument)
{
	struct lesson *lesson = argument;
	const struct search_table *table = lesson->object ? lesson->object->dlfo_eh_frame : NULL;
	// Any error but UNW_ENOINFO keeps libunwind from guessing.
	if (!table || ip != lesson->ip || table->count_encoding != ENCODING_UDATA4 ||
	    table->entry_encoding != ENCODING_DATAREL_SDATA4)
		return -UNW_ESTOPUNWIND;
	unw_dyn_info_t description = {
	        .start_ip = (uintptr_t)lesson->object->dlfo_map_start,
	        .end_ip = (uintptr_t)lesson->object->dlfo_map_end,
	        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
	        .u.rti = {.segbase = (uintptr_t)table,
	                  .table_data = (uintptr_t)table->entries,
	                  .table_len = table->count},
	};
	if (search_unwind_table(space, ip, &description, procedure, need_unwind_info, argument) < 0)
		return -UNW_ESTOPUNWIND;
	lesson->has_table = true;
	return 0;
}

static bool is_in_tables(const struct lesson *lesson, uintptr_t address)
{
	return address >= (uintptr_t)lesson->tables.dlfo_map_start &&
	       address < (uintptr_t)lesson->tables.dlfo_map_end;
}

static uint64_t read_real_word(struct lesson *lesson, uintptr_t address)
{
	// Code may be mapped without the right to read it. The loader describes a program that has
	// gaps one segment at a time.
	bool readable = address == lesson->ip
	                        ? kernel_can_read(address)
	                        : _dl_find_object((void *)address, &lesson->tables) == 0;
	uint64_t word = 0;
	if (readable)
		__builtin_memcpy(&word, (const void *)address, sizeof word);
	return word;
}

static NOINLINE int read_word_slow(struct lesson *lesson, uintptr_t address, unw_word_t *value)
{
	if (region_of(address) == REGION_NONE) {
		*value = read_real_word(lesson, address);
		return 0;
	}
	unsigned load = 0;
	while (load < lesson->load_count && lesson->loads[load] != address)
		load++;
	if (load == MAX_LOADS)
		return -UNW_EINVAL;
	lesson->load_count += load == lesson->load_count;
	lesson->loads[load] = address;
	*value = made_up(REGION_FIRST_LOAD + load);
	return 0;
}

// libunwind comes here for every byte of a table.
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
	(void)space;
	struct lesson *lesson = argument;
	if (write)
		return -UNW_EINVAL;
	if (!is_in_tables(lesson, address) || address == lesson->ip)
		return read_word_slow(lesson, address, value);
	__builtin_memcpy(value, (const void *)address, sizeof *value);
	return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
	(void)space;
	const struct lesson *lesson = argument;
	if (number == ARCH_UNW_PC)
		*value = lesson->ip;
	else if (number == ARCH_UNW_SP)
		*value = made_up(REGION_SP);
	else
		*value = made_up(number == ARCH_UNW_FP ? REGION_FP : REGION_OTHER_REGISTER);
	return write ? -UNW_EINVAL : 0;
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *address, void *argument)
{
	(void)space, (void)address, (void)argument;
	return -UNW_ENOINFO;
}

// libunwind blocks signals around each of its small allocations, which would be most of a lesson's
// system calls. They are blocked already.
static int mask_signals_unless_learning(int how, const sigset_t *set, sigset_t *old_set)
{
	return this_thread.is_learning ? 0 : sigprocmask(how, set, old_set);
}

bool unwind_rule_start(void)
{
	static unw_accessors_t accessors = {
	        .find_proc_info = find_procedure,
	        .get_dyn_info_list_addr = no_dynamic_info,
	        .access_mem = access_memory,
	        .access_reg = access_register,
	};
	made_up_space = unw_create_addr_space(&accessors, 0);
	if (!made_up_space)
		return false;
	// As it sets itself up, libunwind opens a pipe on the lowest free descriptors and keeps it.
	// Only its local unwinding needs one, and that opens it again.
	struct rlimit limit = {0}, none = {0};
	bool known = kernel(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) == 0;
	none.rlim_max = limit.rlim_max;
	if (known)
		kernel(prlimit64, 0, RLIMIT_NOFILE, &none, NULL);
	unw_set_caching_policy(made_up_space, UNW_CACHE_NONE);
	if (known)
		kernel(prlimit64, 0, RLIMIT_NOFILE, &limit, NULL);
	linkage_replace_import(search_unwind_table, "sigprocmask", mask_signals_unless_learning);
	return true;
}

// The made-up address that a value was read from, or 0.
static uint64_t slot_of(const struct lesson *lesson, uint64_t value)
{
	enum region region = region_of(value);
	return region >= REGION_FIRST_LOAD && region != REGION_NONE
	               ? lesson->loads[region - REGION_FIRST_LOAD]
	               : 0;
}

static struct unwind_rule read_rule(const struct lesson *lesson, uint64_t sp, uint64_t pc,
                                    uint64_t fp)
{
	const struct unwind_rule unknown = {.flags = RULE_UNKNOWN};
	uint64_t indirect = slot_of(lesson, sp), pc_slot = slot_of(lesson, pc);
	uint64_t fp_slot = slot_of(lesson, fp);
	enum region base = region_of(indirect ? indirect : sp);
	if (base > REGION_FP || !pc_slot || (!fp_slot && fp != made_up(REGION_FP)))
		return unknown;

	struct unwind_rule rule = {.sp_offset = offset_of(sp), .pc_offset = offset_of(pc_slot)};
	rule.flags = (base == REGION_FP ? RULE_FROM_FP : 0) | (indirect ? RULE_INDIRECT : 0);
	if (indirect) {
		rule.indirect_offset = (int16_t)offset_of(indirect);
		if (rule.indirect_offset != offset_of(indirect))
			return unknown;
	}
	if (region_of(pc_slot) != base) {
		if (region_of(pc_slot) != region_of(sp))
			return unknown;
		rule.flags |= RULE_PC_INDIRECT;
	}
	// Without a saved FP, the slot is just one that is safe to read.
	rule.fp_offset = offset_of(fp_slot ? fp_slot : pc_slot);
	rule.flags |= fp_slot ? RULE_SAVES_FP : 0;
	if (region_of(fp_slot ? fp_slot : pc_slot) != base) {
		if (fp_slot && region_of(fp_slot) != region_of(sp))
			return unknown;
		rule.flags |= RULE_FP_INDIRECT;
	}
	return rule;
}

static struct unwind_rule step_once(uintptr_t return_address, const struct dl_find_object *object)
{
	bool bare_signal = arch_is_bare_signal_return(return_address);
	struct lesson lesson = {.ip = return_address - !bare_signal, .object = object};
	unw_cursor_t cursor;
	unw_word_t sp, pc, fp;
	int step = unw_init_remote(&cursor, made_up_space, &lesson) < 0 ? -1 : unw_step(&cursor);
	if (step < 0 || !(lesson.has_table || bare_signal))
		return (struct unwind_rule){.flags = RULE_UNKNOWN};
	if (step == 0)
		return (struct unwind_rule){.flags = RULE_OUTERMOST};
	if (unw_get_reg(&cursor, UNW_REG_SP, &sp) < 0 ||
	    unw_get_reg(&cursor, UNW_REG_IP, &pc) < 0 || unw_get_reg(&cursor, ARCH_UNW_FP, &fp) < 0)
		return (struct unwind_rule){.flags = RULE_UNKNOWN};
	struct unwind_rule rule = read_rule(&lesson, sp, pc, fp);
	if (bare_signal || unw_is_signal_frame(&cursor) > 0)
		rule.flags |= RULE_SIGNAL;
	return rule;
}

static bool is_within_frame(const struct unwind_rule *rule, int32_t offset)
{
	return offset >= 0 && offset <= rule->sp_offset - (int32_t)sizeof(uintptr_t);
}

struct unwind_rule unwind_rule_learn(uintptr_t return_address, const struct dl_find_object *object)
{
	this_thread.is_learning = true;
	struct unwind_rule rule = return_address ? step_once(return_address, object)
	                                         : (struct unwind_rule){.flags = RULE_OUTERMOST};
	this_thread.is_learning = false;
	if (rule.flags & ~(RULE_FROM_FP | RULE_SAVES_FP) ||
	    !is_within_frame(&rule, rule.pc_offset) || !is_within_frame(&rule, rule.fp_offset))
		rule.flags |= RULE_UNUSUAL;
	return rule;
}
