// The index is that of DWARF 5, section 7.3.5. Version 2, for DWARF 4, differs only in its columns.
#include "binary/dwp.h"

enum {
	COLUMN_INFO = 1,
	COLUMN_TYPES = 2,
	COLUMN_ABBREV = 3,
	COLUMN_STRING_OFFSETS = 6,
	COLUMN_COUNT = 9,
	STRING_OFFSETS_HEADER_BYTES = 8, // in DWARF 5
};

// By whether the version is 5, and the column. Macros are left out.
static const char *const section_names[2][COLUMN_COUNT] = {
        {NULL, ".debug_info.dwo", ".debug_types.dwo", ".debug_abbrev.dwo", ".debug_line.dwo",
         ".debug_loc.dwo", ".debug_str_offsets.dwo"},
        {NULL, ".debug_info.dwo", NULL, ".debug_abbrev.dwo", ".debug_line.dwo",
         ".debug_loclists.dwo", ".debug_str_offsets.dwo", NULL, ".debug_rnglists.dwo"},
};

struct index_header {
	uint32_t version;
	uint32_t columns;
	uint32_t rows;
	uint32_t slots;
};

// A unit's share of each section.
struct row {
	uint64_t id;
	uint32_t offsets[COLUMN_COUNT];
	uint32_t bytes[COLUMN_COUNT];
	struct row *next_type; // among the type units of one .dwo file, from its compile unit on
	const struct row *compile_unit;
};

struct dwp {
	bool is_version_5;
	Elf_Data sections[COLUMN_COUNT];
	Elf_Data strings;
	GHashTable *compile_units; // id -> struct row
	GHashTable *type_units;    // signature -> struct row
};

static uint32_t number_at(const char *table, size_t index)
{
	uint32_t number;
	memcpy(&number, table + index * sizeof(number), sizeof(number));
	return number;
}

static GHashTable *read_index(const struct elf_file *file, const char *name, bool *is_version_5)
{
	GHashTable *rows = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	Elf_Data index = elf_section_data(elf_file_section(file, name));
	struct index_header header;
	if (index.d_size < sizeof(header))
		return rows;
	memcpy(&header, index.d_buf, sizeof(header));
	uint64_t row_bytes = header.columns * sizeof(uint32_t);
	if ((header.version != 2 && header.version != 5) || header.columns > COLUMN_COUNT ||
	    sizeof(header) + header.slots * (sizeof(uint64_t) + sizeof(uint32_t)) +
	                    (1 + UINT64_C(2) * header.rows) * row_bytes >
	            index.d_size)
		return rows;
	*is_version_5 = header.version == 5;
	const char *ids = (const char *)index.d_buf + sizeof(header);
	const char *row_numbers = ids + header.slots * sizeof(uint64_t);
	// Rows count from 1, and the row before them names the columns.
	const char *offsets = row_numbers + header.slots * sizeof(uint32_t);
	const char *sizes = offsets + header.rows * row_bytes;
	for (size_t slot = 0; slot < header.slots; slot++) {
		size_t number = number_at(row_numbers, slot);
		if (!number || number > header.rows)
			continue;
		struct row *row = g_new0(struct row, 1);
		memcpy(&row->id, ids + slot * sizeof(row->id), sizeof(row->id));
		for (size_t i = 0; i < header.columns; i++) {
			uint32_t column = number_at(offsets, i);
			if (column >= COLUMN_COUNT)
				continue;
			row->offsets[column] = number_at(offsets + number * row_bytes, i);
			row->bytes[column] = number_at(sizes + number * row_bytes, i);
		}
		g_hash_table_replace(rows, &row->id, row);
	}
	return rows;
}

// The units of one .dwo file share their abbreviations.
static void attach_type_units(struct dwp *dwp)
{
	g_autoptr(GHashTable) by_abbreviations = g_hash_table_new(g_int_hash, g_int_equal);
	GHashTableIter rows;
	struct row *row = NULL;
	for (g_hash_table_iter_init(&rows, dwp->compile_units);
	     g_hash_table_iter_next(&rows, NULL, (void **)&row);)
		g_hash_table_insert(by_abbreviations, &row->offsets[COLUMN_ABBREV], row);
	for (g_hash_table_iter_init(&rows, dwp->type_units);
	     g_hash_table_iter_next(&rows, NULL, (void **)&row);) {
		struct row *unit =
		        g_hash_table_lookup(by_abbreviations, &row->offsets[COLUMN_ABBREV]);
		row->compile_unit = unit;
		if (unit) {
			row->next_type = unit->next_type;
			unit->next_type = row;
		}
	}
}

struct dwp *dwp_new(const struct elf_file *file)
{
	struct dwp *dwp = g_new0(struct dwp, 1);
	dwp->type_units = read_index(file, ".debug_tu_index", &dwp->is_version_5);
	dwp->compile_units = read_index(file, ".debug_cu_index", &dwp->is_version_5);
	attach_type_units(dwp);
	for (int column = 0; column < COLUMN_COUNT; column++) {
		const char *name = section_names[dwp->is_version_5][column];
		if (name)
			dwp->sections[column] = elf_section_data(elf_file_section(file, name));
	}
	dwp->strings = elf_section_data(elf_file_section(file, ".debug_str.dwo"));
	return dwp;
}

void dwp_free(struct dwp *dwp)
{
	g_hash_table_unref(dwp->compile_units);
	g_hash_table_unref(dwp->type_units);
	g_free(dwp);
}

bool dwp_has_unit(const struct dwp *dwp, uint64_t unit_id)
{
	return g_hash_table_contains(dwp->compile_units, &unit_id);
}

uint64_t dwp_unit_with_type(const struct dwp *dwp, uint64_t signature)
{
	const struct row *row = g_hash_table_lookup(dwp->type_units, &signature);
	return row && row->compile_unit ? row->compile_unit->id : 0;
}

// NULL where it is empty, or not inside the section.
static const char *share_of(const struct dwp *dwp, const struct row *row, int column)
{
	const Elf_Data *section = &dwp->sections[column];
	return row->bytes[column] &&
	                       (size_t)row->offsets[column] + row->bytes[column] <= section->d_size
	               ? (const char *)section->d_buf + row->offsets[column]
	               : NULL;
}

static void add_share(const struct dwp *dwp, const struct row *row, int column,
                      struct elf_draft *draft)
{
	const char *share = share_of(dwp, row, column);
	if (share)
		elf_draft_add(draft, section_names[dwp->is_version_5][column], share,
		              row->bytes[column]);
}

// Only the unit's own strings: with all of them in each, the cost would be quadratic.
static bool add_strings(const struct dwp *dwp, const struct row *row, struct elf_draft *draft)
{
	const char *share = share_of(dwp, row, COLUMN_STRING_OFFSETS);
	if (!share)
		return false;
	size_t bytes = row->bytes[COLUMN_STRING_OFFSETS];
	uint32_t *offsets = elf_draft_keep(draft, g_memdup2(share, bytes));
	g_autoptr(GString) strings = g_string_new(NULL);
	size_t first = dwp->is_version_5 ? STRING_OFFSETS_HEADER_BYTES / sizeof(*offsets) : 0;
	for (size_t i = first; i < bytes / sizeof(*offsets); i++) {
		if (offsets[i] >= dwp->strings.d_size || strings->len > 2 * dwp->strings.d_size)
			return false;
		const char *string = (const char *)dwp->strings.d_buf + offsets[i];
		size_t length = strnlen(string, dwp->strings.d_size - offsets[i]);
		offsets[i] = strings->len;
		g_string_append_c(g_string_append_len(strings, string, (gssize)length), 0);
	}
	elf_draft_add(draft, ".debug_str_offsets.dwo", offsets, bytes);
	bytes = strings->len;
	elf_draft_add(draft, ".debug_str.dwo",
	              elf_draft_keep(draft, g_string_free(g_steal_pointer(&strings), FALSE)),
	              bytes);
	return true;
}

bool dwp_unpack(const struct dwp *dwp, uint64_t unit_id, struct elf_draft *draft)
{
	const struct row *unit = g_hash_table_lookup(dwp->compile_units, &unit_id);
	for (int column = 0; column < COLUMN_COUNT; column++)
		if (column != COLUMN_STRING_OFFSETS)
			add_share(dwp, unit, column, draft);
	for (const struct row *type = unit->next_type; type; type = type->next_type)
		add_share(dwp, type, dwp->is_version_5 ? COLUMN_INFO : COLUMN_TYPES, draft);
	return add_strings(dwp, unit, draft);
}
