// libunwind takes one step over a made-up stack. Each made-up value lies in a region of its own,
// so every result shows where it came from. No real stack is read.
#include "agent/stack/unwind_rule.h"

#include AGENT_ARCH_HEADER
#include "agent/stack/private_libunwind.h"
#include "agent/stack/return_signing.h"
#include "agent/system/kernel.h"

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

struct trial {
	uintptr_t ip;
	const struct dl_find_object *object;
	struct dl_find_object tables; // where the latest real read was
	bool has_table;
	bool in_context;           // the registers are those that a signal saved at SP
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
	struct trial *trial = argument;
	const struct search_table *table = trial->object ? trial->object->dlfo_eh_frame : NULL;
	// Any error but UNW_ENOINFO keeps libunwind from guessing.
	if (!table || ip != trial->ip || table->count_encoding != ENCODING_UDATA4 ||
	    table->entry_encoding != ENCODING_DATAREL_SDATA4)
		return -UNW_ESTOPUNWIND;
	unw_dyn_info_t description = {
	        .start_ip = (uintptr_t)trial->object->dlfo_map_start,
	        .end_ip = (uintptr_t)trial->object->dlfo_map_end,
	        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
	        .u.rti = {.segbase = (uintptr_t)table,
	                  .table_data = (uintptr_t)table->entries,
	                  .table_len = table->count},
	};
	if (libunwind.dwarf_search_unwind_table(space, ip, &description, procedure,
	                                        need_unwind_info, argument) < 0)
		return -UNW_ESTOPUNWIND;
	if (ARCH_SIGNS_RETURNS && UNW_VERSION < UNW_VERSION_CODE(1, 7))
		return_signing_hide(procedure);
	trial->has_table = true;
	return 0;
}

static bool is_in_tables(const struct trial *trial, uintptr_t address)
{
	return address >= (uintptr_t)trial->tables.dlfo_map_start &&
	       address < (uintptr_t)trial->tables.dlfo_map_end;
}

static uint64_t read_real_word(struct trial *trial, uintptr_t address)
{
	// Code may be mapped without the right to read it. The loader describes a program that has
	// gaps one segment at a time.
	bool readable = address == trial->ip
	                        ? kernel_can_read(address)
	                        : _dl_find_object((void *)address, &trial->tables) == 0;
	uint64_t word = 0;
	if (readable)
		__builtin_memcpy(&word, (const void *)address, sizeof word);
	return word;
}

static NOINLINE int read_word_slow(struct trial *trial, uintptr_t address, unw_word_t *value)
{
	if (region_of(address) == REGION_NONE) {
		*value = read_real_word(trial, address);
		return 0;
	}
	unsigned load = 0;
	while (load < trial->load_count && trial->loads[load] != address)
		load++;
	if (load == MAX_LOADS)
		return -UNW_EINVAL;
	trial->load_count += load == trial->load_count;
	trial->loads[load] = address;
	*value = made_up(REGION_FIRST_LOAD + load);
	return 0;
}

// libunwind comes here for every byte of a table.
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
	(void)space;
	struct trial *trial = argument;
	if (write)
		return -UNW_EINVAL;
	if (!is_in_tables(trial, address) || address == trial->ip)
		return read_word_slow(trial, address, value);
	__builtin_memcpy(value, (const void *)address, sizeof *value);
	return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
	(void)space;
	struct trial *trial = argument;
	if (write)
		return -UNW_EINVAL;
	if (number == ARCH_UNW_PC)
		*value = trial->ip;
	else if (trial->in_context)
		return read_word_slow(trial, made_up(REGION_SP) + number * sizeof *value, value);
	else if (number == ARCH_UNW_SP)
		*value = made_up(REGION_SP);
	else
		*value = made_up(number == ARCH_UNW_FP ? REGION_FP : REGION_OTHER_REGISTER);
	return 0;
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *address, void *argument)
{
	(void)space, (void)address, (void)argument;
	return -UNW_ENOINFO;
}

bool unwind_rule_start(void)
{
	static struct {
		unw_accessors_t known;
		void *of_newer_versions[8]; // which have the same soname
	} accessors = {.known = {
	                       .find_proc_info = find_procedure,
	                       .get_dyn_info_list_addr = no_dynamic_info,
	                       .access_mem = access_memory,
	                       .access_reg = access_register,
	               }};
	made_up_space = libunwind.create_addr_space(&accessors.known, 0);
	return made_up_space && libunwind.set_caching_policy(made_up_space, UNW_CACHE_NONE) == 0;
}

// The made-up address that a value was read from, or 0.
static uint64_t slot_of(const struct trial *trial, uint64_t value)
{
	enum region region = region_of(value);
	return region >= REGION_FIRST_LOAD && region != REGION_NONE
	               ? trial->loads[region - REGION_FIRST_LOAD]
	               : 0;
}

static struct unwind_rule read_rule(const struct trial *trial, uint64_t sp, uint64_t pc,
                                    uint64_t fp)
{
	const struct unwind_rule unknown = {.flags = RULE_UNKNOWN};
	uint64_t indirect = slot_of(trial, sp), pc_slot = slot_of(trial, pc);
	uint64_t fp_slot = slot_of(trial, fp);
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

// Leaves SP at the saved registers. The interrupted frame's rule reads them from there, as its
// return address may still be in one.
static struct unwind_rule bare_signal_rule(void)
{
	int32_t pc_offset = ARCH_SIGNAL_REGISTERS_OFFSET + ARCH_UNW_PC * sizeof(uintptr_t);
	return (struct unwind_rule){.sp_offset = ARCH_SIGNAL_REGISTERS_OFFSET,
	                            .pc_offset = pc_offset,
	                            .fp_offset = pc_offset,
	                            .flags = RULE_SIGNAL};
}

static struct unwind_rule step_once(uintptr_t return_address, const struct dl_find_object *object)
{
	if (arch_is_bare_signal_return(return_address))
		return bare_signal_rule();
	struct trial trial = {.ip = return_address - 1,
	                      .object = object,
	                      .in_context = arch_follows_bare_signal(return_address)};
	unw_cursor_t cursor;
	unw_word_t sp, pc, fp;
	int step = libunwind.init_remote(&cursor, made_up_space, &trial) < 0
	                   ? -1
	                   : libunwind.step(&cursor);
	if (step < 0 || !trial.has_table)
		return (struct unwind_rule){.flags = RULE_UNKNOWN};
	if (step == 0)
		return (struct unwind_rule){.flags = RULE_OUTERMOST};
	if (libunwind.get_reg(&cursor, UNW_REG_SP, &sp) < 0 ||
	    libunwind.get_reg(&cursor, UNW_REG_IP, &pc) < 0 ||
	    libunwind.get_reg(&cursor, ARCH_UNW_FP, &fp) < 0)
		return (struct unwind_rule){.flags = RULE_UNKNOWN};
	struct unwind_rule rule = read_rule(&trial, sp, pc, fp);
	if (trial.in_context)
		rule.flags |= RULE_ANY_STACK;
	else if (libunwind.is_signal_frame(&cursor) > 0)
		rule.flags |= RULE_SIGNAL | RULE_ANY_STACK;
	return rule;
}

static bool is_within_frame(const struct unwind_rule *rule, int32_t offset)
{
	return offset >= 0 && offset <= rule->sp_offset - (int32_t)sizeof(uintptr_t);
}

struct unwind_rule unwind_rule_learn(uintptr_t return_address, const struct dl_find_object *object)
{
	struct unwind_rule rule = return_address ? step_once(return_address, object)
	                                         : (struct unwind_rule){.flags = RULE_OUTERMOST};
	if (rule.flags & ~(RULE_FROM_FP | RULE_SAVES_FP) ||
	    !is_within_frame(&rule, rule.pc_offset) || !is_within_frame(&rule, rule.fp_offset))
		rule.flags |= RULE_UNUSUAL;
	return rule;
}
