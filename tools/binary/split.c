// libdw joins a skeleton only to a whole .dwo file, at the path that the skeleton gives, and reads
// one section of each name. So each unit gets a new skeleton that names the right file; and where
// no file will do, as for a package or gcc's many sections of type units, one is made in memory.
#include "binary/split.h"

#include "binary/dwp.h"

#include <dwarf.h>

#define TWO_BYTE_LEB128(number) ((number) % 128 + 128), ((number) / 128)

struct split_unit {
	uint64_t id;
	Dwarf_Die skeleton;
	GArray *entries;       // Dwarf_Die; NULL until it is opened
	struct elf_file *file; // a .dwo file that libdw has mapped too; or NULL
	struct elf_draft *new_skeleton;
	Dwarf *dwarf; // of the new skeleton
};

struct split_units {
	struct search *search;
	const struct elf_file *owner;
	Dwarf *dwarf;
	GHashTable *by_id; // struct split_unit; NULL until a skeleton is met
	GHashTable *types; // signature -> the Dwarf_Die of the type
	struct elf_file *package_file;
	struct dwp *package;
	char *package_refusal;
};

// An attribute leads only to its Dwarf. This maps the Dwarf of each split unit to its split_units.
static GHashTable *owners;
G_LOCK_DEFINE_STATIC(owners);

// The fixed part of a new skeleton, in the order of its abbreviation.
struct __attribute__((packed)) skeleton {
	uint32_t length;
	uint16_t version;
	uint32_t abbreviations_offset;
	uint8_t address_bytes;
	uint8_t abbreviation;
	uint64_t id;
	uint64_t low_pc;
	uint64_t addresses_offset;
	uint64_t ranges_offset;
	uint32_t lines_offset;
};

// clang-format off
static const uint8_t skeleton_abbreviation[] = {
        1, DW_TAG_compile_unit, DW_CHILDREN_no,
        TWO_BYTE_LEB128(DW_AT_GNU_dwo_id), DW_FORM_data8,
        DW_AT_low_pc, DW_FORM_addr,
        TWO_BYTE_LEB128(DW_AT_GNU_addr_base), DW_FORM_data8,
        TWO_BYTE_LEB128(DW_AT_GNU_ranges_base), DW_FORM_data8,
        DW_AT_stmt_list, DW_FORM_sec_offset,
        TWO_BYTE_LEB128(DW_AT_GNU_dwo_name), DW_FORM_string,
        DW_AT_comp_dir, DW_FORM_string,
        0, 0, 0,
};
// clang-format on

static uint64_t number_of(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word value = 0;
	return dwarf_formudata(dwarf_attr(die, attribute, &found), &value) ? 0 : value;
}

static const char *string_of(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	return dwarf_formstring(dwarf_attr(die, attribute, &found));
}

// NULL unless it is a skeleton.
static const char *dwo_name(Dwarf_Die *unit)
{
	return string_of(unit, DW_AT_dwo_name) ?: string_of(unit, DW_AT_GNU_dwo_name);
}

static uint64_t id_of(Dwarf_Die *unit)
{
	uint64_t id = 0;
	dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

static Dwarf *split_dwarf(const struct split_unit *unit)
{
	return dwarf_cu_getdwarf(g_array_index(unit->entries, Dwarf_Die, 0).cu);
}

static void forget_file(struct split_unit *unit)
{
	g_clear_pointer(&unit->dwarf, dwarf_end);
	g_clear_pointer(&unit->new_skeleton, elf_draft_free);
}

static void free_unit(void *data)
{
	struct split_unit *unit = data;
	if (unit->entries && unit->entries->len) {
		G_LOCK(owners);
		g_hash_table_remove(owners, split_dwarf(unit));
		G_UNLOCK(owners);
	}
	forget_file(unit);
	elf_file_close(unit->file);
	g_clear_pointer(&unit->entries, g_array_unref);
	g_free(unit);
}

struct split_units *split_units_new(struct search *search, const struct elf_file *owner,
                                    Dwarf *dwarf)
{
	struct split_units units = {.search = search, .owner = owner, .dwarf = dwarf};
	return g_memdup2(&units, sizeof(units));
}

void split_units_free(struct split_units *units)
{
	g_clear_pointer(&units->by_id, g_hash_table_unref);
	g_clear_pointer(&units->types, g_hash_table_unref);
	g_clear_pointer(&units->package, dwp_free);
	elf_file_close(units->package_file);
	g_free(units->package_refusal);
	g_free(units);
}

static gboolean is_overwritten(void *id, void *unit, void *unused)
{
	(void)id;
	(void)unused;
	return elf_file_is_overwritten(((struct split_unit *)unit)->file);
}

bool split_units_are_overwritten(const struct split_units *units)
{
	return elf_file_is_overwritten(units->package_file) ||
	       (units->by_id && g_hash_table_find(units->by_id, is_overwritten, NULL));
}

static void add_skeleton(struct elf_draft *draft, struct split_unit *unit, const char *path)
{
	Dwarf_Die *old = &unit->skeleton;
	Dwarf_Addr low_pc = 0;
	dwarf_lowpc(old, &low_pc);
	const char *folder = string_of(old, DW_AT_comp_dir) ?: ".";
	size_t bytes = sizeof(struct skeleton) + strlen(path) + 1 + strlen(folder) + 1;
	struct skeleton *skeleton = elf_draft_keep(draft, g_malloc(bytes));
	*skeleton = (struct skeleton){
	        .length = bytes - sizeof(skeleton->length),
	        .version = 4,
	        .address_bytes = sizeof(uint64_t),
	        .abbreviation = 1,
	        .id = unit->id,
	        .low_pc = low_pc,
	        .addresses_offset =
	                number_of(old, DW_AT_addr_base) ?: number_of(old, DW_AT_GNU_addr_base),
	        .ranges_offset = number_of(old, DW_AT_GNU_ranges_base),
	        .lines_offset = number_of(old, DW_AT_stmt_list),
	};
	stpcpy(stpcpy((char *)(skeleton + 1), path) + 1, folder);
	elf_draft_add(draft, ".debug_info", skeleton, bytes);
	elf_draft_add(draft, ".debug_abbrev", skeleton_abbreviation, sizeof(skeleton_abbreviation));
}

static void list_entries(struct split_units *units, struct split_unit *unit, Dwarf_Die *split)
{
	g_array_append_vals(unit->entries, split, 1);
	G_LOCK(owners);
	owners = owners ?: g_hash_table_new(NULL, NULL);
	g_hash_table_insert(owners, split_dwarf(unit), units);
	G_UNLOCK(owners);
	Dwarf_Die entry;
	Dwarf_Die type;
	uint8_t kind = 0;
	for (Dwarf_CU *next = NULL;
	     !dwarf_get_units(split_dwarf(unit), next, &next, NULL, &kind, &entry, &type);) {
		if (kind != DW_UT_type && kind != DW_UT_split_type)
			continue;
		uint64_t signature = id_of(&entry);
		if (g_hash_table_contains(units->types, &signature))
			continue;
		g_array_append_val(unit->entries, entry);
		g_hash_table_insert(units->types, g_memdup2(&signature, sizeof(signature)),
		                    g_memdup2(&type, sizeof(type)));
	}
}

// False unless the .dwo file at that absolute path holds the unit.
static bool join(struct split_units *units, struct split_unit *unit, const char *path)
{
	static const char *const borrowed[] = {".debug_addr", ".debug_line", ".debug_line_str",
	                                       ".debug_ranges", ".debug_str"};
	struct elf_draft *draft = unit->new_skeleton = path ? elf_draft_new() : NULL;
	if (!draft)
		return false;
	add_skeleton(draft, unit, path);
	for (size_t i = 0; i < G_N_ELEMENTS(borrowed); i++) {
		Elf_Data data = elf_section_data(elf_file_section(units->owner, borrowed[i]));
		elf_draft_add(draft, borrowed[i], data.d_buf, data.d_size);
	}
	elf_draft_close(draft);
	unit->dwarf = dwarf_begin_elf(draft->elf, DWARF_C_READ, NULL);
	Dwarf_CU *first = NULL;
	Dwarf_Die split = {0};
	dwarf_get_units(unit->dwarf, NULL, &first, NULL, NULL, NULL, &split);
	if (split.addr)
		list_entries(units, unit, &split);
	else
		forget_file(unit);
	return split.addr;
}

static bool join_draft(struct split_units *units, struct split_unit *unit, struct elf_draft *draft)
{
	g_autofree char *path = elf_draft_write(draft);
	return join(units, unit, path);
}

struct wanted_unit {
	struct split_units *units;
	struct split_unit *unit;
};

static bool join_dwo(struct elf_file *file, void *data)
{
	const struct wanted_unit *wanted = data;
	g_autoptr(ElfDraft) draft = elf_draft_new();
	if (!draft)
		return false;
	bool is_plain = !file->expanded && !file->is_copy && !elf_file_has_dwarf(file);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *name = elf_section_name(file->elf, section);
		if (!g_str_has_prefix(name, ".debug_") || !g_str_has_suffix(name, ".dwo"))
			continue;
		is_plain &= !g_hash_table_contains(draft->sections, name) &&
		            !(elf64_getshdr(section)->sh_flags & SHF_GROUP);
		Elf_Data contents = elf_section_data(section);
		elf_draft_add(draft, name, contents.d_buf, contents.d_size);
	}
	if (!is_plain)
		return join_draft(wanted->units, wanted->unit, draft);
	g_autofree char *path = g_canonicalize_filename(file->path, NULL);
	bool joined = join(wanted->units, wanted->unit, path);
	wanted->unit->file = joined ? file : NULL;
	return joined;
}

static void open_unit(struct split_units *units, struct split_unit *unit)
{
	unit->entries = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	bool is_packed = units->package && dwp_has_unit(units->package, unit->id);
	g_autoptr(ElfDraft) draft = is_packed ? elf_draft_new() : NULL;
	if (draft && dwp_unpack(units->package, unit->id, draft) && join_draft(units, unit, draft))
		return;
	struct search *search = units->search;
	const char *name = dwo_name(&unit->skeleton);
	struct elf_file *file = locate_dwo(search, string_of(&unit->skeleton, DW_AT_comp_dir), name,
	                                   join_dwo, &(struct wanted_unit){units, unit});
	if (file != unit->file)
		elf_file_close(file);
	if (file)
		return;
	g_autofree char *cause = units->package
	                                 ? g_strdup_printf("%s has no readable copy of %s",
	                                                   units->package_file->path, name)
	                                 : g_strdup(units->package_refusal ?: search->refusal);
	search_warn(
	        search,
	        "its split debug info is missing, so inlined functions and types are too: %s%s. "
	        "Put the .dwo files or %s.dwp beside it, or in a --debug-dir",
	        cause ?: name, cause ? "" : " was not found", search->name);
}

// A package that has none of the units is of another build.
static bool read_package(struct elf_file *file, void *data)
{
	struct split_units *units = data;
	units->package = dwp_new(file);
	GHashTableIter ids;
	g_hash_table_iter_init(&ids, units->by_id);
	for (void *id; g_hash_table_iter_next(&ids, &id, NULL);)
		if (dwp_has_unit(units->package, *(uint64_t *)id))
			return true;
	g_clear_pointer(&units->package, dwp_free);
	return false;
}

static void find_skeletons(struct split_units *units)
{
	units->by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_unit);
	units->types = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	Dwarf_Die entry;
	for (Dwarf_CU *next = NULL;
	     !dwarf_get_units(units->dwarf, next, &next, NULL, NULL, &entry, NULL);) {
		if (!dwo_name(&entry))
			continue;
		struct split_unit *unit = g_new(struct split_unit, 1);
		*unit = (struct split_unit){.id = id_of(&entry), .skeleton = entry};
		g_hash_table_replace(units->by_id, &unit->id, unit);
	}
	units->package_file = locate_dwp(units->search, read_package, units);
	units->package_refusal = g_steal_pointer(&units->search->refusal);
}

static GArray *entries_by_id(struct split_units *units, uint64_t id)
{
	struct split_unit *unit = g_hash_table_lookup(units->by_id, &id);
	if (unit && !unit->entries)
		open_unit(units, unit);
	return unit ? unit->entries : NULL;
}

GArray *split_units_of(struct split_units *units, Dwarf_Die *skeleton)
{
	if (!dwo_name(skeleton))
		return NULL;
	if (!units->by_id)
		find_skeletons(units);
	return entries_by_id(units, id_of(skeleton));
}

Dwarf_Die *split_follow_signature(Dwarf_Attribute *reference, Dwarf_Die *result)
{
	G_LOCK(owners);
	struct split_units *units =
	        owners ? g_hash_table_lookup(owners, dwarf_cu_getdwarf(reference->cu)) : NULL;
	G_UNLOCK(owners);
	if (!units || !units->package)
		return NULL;
	uint64_t signature;
	memcpy(&signature, reference->valp, sizeof(signature));
	// Two threads may be reading the units.
	static GMutex opening;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&opening);
	entries_by_id(units, dwp_unit_with_type(units->package, signature));
	const Dwarf_Die *type = g_hash_table_lookup(units->types, &signature);
	return type ? memcpy(result, type, sizeof(*type)) : NULL;
}
