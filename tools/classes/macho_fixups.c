// Numbers and bits are those of Apple's <mach-o/loader.h>, <mach-o/reloc.h> and
// <mach-o/fixup-chains.h>.
#include "classes/macho_fixups.h"

#include "base/failure.h"
#include "classes/class_list.h"

enum pointer_format {
	FORMAT_PLAIN = 0,
	FORMAT_ARM64E = 1,
	FORMAT_64 = 2,
	FORMAT_64_OFFSET = 6,
	FORMAT_ARM64E_USERLAND = 9,
	FORMAT_ARM64E_USERLAND24 = 12,
};

enum {
	CHAINED_STARTS = 4,
	CHAINED_IMPORTS = 8,
	CHAINED_NAMES = 12,
	CHAINED_IMPORT_COUNT = 16,
	CHAINED_IMPORT_FORMAT = 20,
	CHAINED_NAMES_COMPRESSED = 24,
	STARTS_POINTER_FORMAT = 6,
	IMPORT_FORMAT_WIDE = 3,

	RELOCATION_UNSIGNED = 0,
	RELOCATION_AUTHENTICATED = 11,

	POINTER_BYTES = 8,
	MAX_SYMBOL_BYTES = 2048,
};

enum bind_opcode {
	BIND_DONE,
	BIND_SMALL_LIBRARY,
	BIND_LIBRARY,
	BIND_SPECIAL_LIBRARY,
	BIND_SYMBOL,
	BIND_TYPE,
	BIND_ADDEND,
	BIND_SEGMENT,
	BIND_SKIP,
	BIND_ONE,
	BIND_ONE_AND_SKIP,
	BIND_ONE_AND_SKIP_WORDS,
	BIND_MANY,
	BIND_THREADED, // early arm64e: the binds only list the imports that chained pointers name
};

struct fixup {
	struct extent extent;
	struct pointer value;
};

struct macho_fixups {
	const struct macho_file *file;
	enum pointer_format format;
	GArray *listed;      // struct fixup: binds and relocations
	GPtrArray *imports;  // const char, by the ordinal in a chained pointer
	GHashTable *exports; // the addresses of Objective-C symbols, by name
};

static uint64_t bits(uint64_t word, int first, int count)
{
	return word >> first & ((UINT64_C(1) << count) - 1);
}

static void add_fixup(struct macho_fixups *fixups, uint64_t address, struct pointer value)
{
	g_array_append_vals(fixups->listed, &(struct fixup){{address, address + 1}, value}, 1);
}

static void read_relocations(struct macho_fixups *fixups, const struct macho_section *section)
{
	for (uint64_t at = 0; at < section->relocations.size; at += 8) {
		uint64_t entry = range_integer(section->relocations, at, 8);
		uint64_t type = bits(entry, 60, 4);
		if (1U << bits(entry, 57, 2) != POINTER_BYTES ||
		    (type != RELOCATION_UNSIGNED && type != RELOCATION_AUTHENTICATED))
			continue;
		uint64_t offset = bits(entry, 0, 32);
		uint64_t word =
		        range_integer(section->bytes, offset, type == RELOCATION_UNSIGNED ? 8 : 4);
		struct macho_symbol symbol = {.address = fixups->file->slide};
		if (bits(entry, 59, 1))
			symbol = macho_symbol(fixups->file, bits(entry, 32, 24));
		add_fixup(fixups, section->extent.start + offset,
		          (struct pointer){symbol.address + word,
		                           symbol.address ? NULL : symbol.name});
	}
}

static uint64_t take_leb128(struct byte_range *rest)
{
	uint64_t value = 0;
	for (uint64_t shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
		byte = range_integer(*rest, 0, 1);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
		*rest = range_from(*rest, 1);
	}
	return value;
}

struct binder {
	struct macho_fixups *fixups;
	struct byte_range rest;
	const char *symbol;
	uint64_t address;
};

static bool bind(struct binder *binder, uint64_t count, uint64_t skip_bytes)
{
	struct macho_fixups *fixups = binder->fixups;
	if (fixups->format != FORMAT_PLAIN) {
		g_ptr_array_add(fixups->imports, (char *)binder->symbol);
		return true;
	}
	if (count > fixups->file->bytes.size / POINTER_BYTES - fixups->listed->len)
		return false;
	for (; count; count--, binder->address += POINTER_BYTES + skip_bytes)
		add_fixup(fixups, binder->address, (struct pointer){.import = binder->symbol});
	return true;
}

static bool run_opcode(struct binder *binder, enum bind_opcode opcode, uint64_t operand)
{
	struct byte_range *rest = &binder->rest;
	const GArray *segments = binder->fixups->file->segment_addresses;
	switch (opcode) {
	case BIND_DONE:
		*rest = range_part(*rest, 0, 0);
		return true;
	case BIND_SMALL_LIBRARY:
	case BIND_SPECIAL_LIBRARY:
	case BIND_TYPE:
		return true;
	case BIND_LIBRARY:
	case BIND_ADDEND:
		take_leb128(rest);
		return true;
	case BIND_SYMBOL:
		binder->symbol = (const char *)rest->data;
		*rest = range_from(*rest, strnlen(binder->symbol, rest->size) + 1);
		return true;
	case BIND_SEGMENT:
		if (operand >= segments->len)
			return false;
		binder->address = g_array_index(segments, uint64_t, operand) + take_leb128(rest);
		return true;
	case BIND_SKIP:
		binder->address += take_leb128(rest);
		return true;
	case BIND_ONE:
		return bind(binder, 1, 0);
	case BIND_ONE_AND_SKIP:
		return bind(binder, 1, take_leb128(rest));
	case BIND_ONE_AND_SKIP_WORDS:
		return bind(binder, 1, operand * POINTER_BYTES);
	case BIND_MANY: {
		uint64_t count = take_leb128(rest);
		return bind(binder, count, take_leb128(rest));
	}
	case BIND_THREADED:
		binder->fixups->format = FORMAT_ARM64E;
		if (operand == 0)
			take_leb128(rest);
		return true;
	default:
		return false;
	}
}

static bool read_binds(struct macho_fixups *fixups, GError **error)
{
	struct binder binder = {.fixups = fixups, .rest = fixups->file->binds};
	while (binder.rest.size) {
		uint64_t byte = range_integer(binder.rest, 0, 1);
		binder.rest = range_from(binder.rest, 1);
		if (!run_opcode(&binder, byte >> 4, byte & 0xf) || !binder.rest.data)
			return fail_damaged_binary(error, "its list of imports cannot be read");
	}
	return true;
}

// Linkers give every segment the same.
static uint64_t chained_format(struct byte_range starts)
{
	for (uint64_t i = 1; i <= MIN(range_integer(starts, 0, 4), starts.size / 4); i++)
		if (range_integer(starts, 4 * i, 4))
			return range_integer(
			        starts, range_integer(starts, 4 * i, 4) + STARTS_POINTER_FORMAT, 2);
	return FORMAT_64;
}

static bool read_chained(struct macho_fixups *fixups, GError **error)
{
	struct byte_range all = fixups->file->chained_fixups;
	uint64_t format = chained_format(range_from(all, range_integer(all, CHAINED_STARTS, 4)));
	uint64_t import_format = range_integer(all, CHAINED_IMPORT_FORMAT, 4);
	if (range_integer(all, 0, 4) || range_integer(all, CHAINED_NAMES_COMPRESSED, 4) ||
	    import_format < 1 || import_format > IMPORT_FORMAT_WIDE ||
	    (format != FORMAT_ARM64E && format != FORMAT_64 && format != FORMAT_64_OFFSET &&
	     format != FORMAT_ARM64E_USERLAND && format != FORMAT_ARM64E_USERLAND24))
		return fail(error,
		            "its chained fixups (pointer format %u) are damaged or of a kind that "
		            "heapslack does not read; link it with -no_fixup_chains",
		            (unsigned)format);
	fixups->format = format;
	uint64_t import_bytes = UINT64_C(2) << import_format;
	struct byte_range imports =
	        range_part(all, range_integer(all, CHAINED_IMPORTS, 4),
	                   range_integer(all, CHAINED_IMPORT_COUNT, 4) * import_bytes);
	struct byte_range names =
	        range_of_strings(range_from(all, range_integer(all, CHAINED_NAMES, 4)));
	for (uint64_t at = 0; at < imports.size; at += import_bytes) {
		uint64_t name = import_format == IMPORT_FORMAT_WIDE
		                        ? range_integer(imports, at + 4, 4)
		                        : range_integer(imports, at, 4) >> 9;
		g_ptr_array_add(fixups->imports, (char *)range_string(names, name));
	}
	return imports.data || fail_damaged_binary(error, "its list of imports cannot be read");
}

static bool is_objc_symbol(const char *name)
{
	return name && strnlen(name, MAX_SYMBOL_BYTES) < MAX_SYMBOL_BYTES &&
	       (g_str_has_prefix(name, "_OBJC_") || g_str_has_prefix(name, "_$s"));
}

// A library with a flat namespace, or with weak definitions, imports its own symbols.
static void read_exports(struct macho_fixups *fixups)
{
	for (uint64_t i = 0; i < macho_symbol_count(fixups->file); i++) {
		struct macho_symbol symbol = macho_symbol(fixups->file, i);
		if (symbol.address && symbol.is_external && is_objc_symbol(symbol.name))
			g_hash_table_insert(fixups->exports, (char *)symbol.name,
			                    GSIZE_TO_POINTER(symbol.address));
	}
}

struct macho_fixups *macho_fixups_read(const struct macho_file *file, GError **error)
{
	g_autoptr(MachoFixups) fixups = g_new0(struct macho_fixups, 1);
	fixups->file = file;
	fixups->listed = g_array_new(FALSE, FALSE, sizeof(struct fixup));
	fixups->imports = g_ptr_array_new();
	fixups->exports = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; file->is_object && i < file->sections->len &&
	                  fixups->listed->len < file->bytes.size / POINTER_BYTES;
	     i++)
		read_relocations(fixups, &g_array_index(file->sections, struct macho_section, i));
	if (!file->is_object &&
	    !(file->chained_fixups.size ? read_chained : read_binds)(fixups, error))
		return NULL;
	extents_sort(fixups->listed);
	read_exports(fixups);
	return g_steal_pointer(&fixups);
}

void macho_fixups_free(struct macho_fixups *fixups)
{
	g_array_unref(fixups->listed);
	g_ptr_array_unref(fixups->imports);
	g_hash_table_unref(fixups->exports);
	g_free(fixups);
}

static struct pointer decode_chained(const struct macho_fixups *fixups, uint64_t word)
{
	enum pointer_format format = fixups->format;
	bool is_arm64e = format != FORMAT_64 && format != FORMAT_64_OFFSET;
	if (bits(word, is_arm64e ? 62 : 63, 1)) {
		uint64_t ordinal =
		        bits(word, 0, is_arm64e && format != FORMAT_ARM64E_USERLAND24 ? 16 : 24);
		return (struct pointer){.import = ordinal < fixups->imports->len
		                                          ? fixups->imports->pdata[ordinal]
		                                          : NULL};
	}
	bool is_signed = is_arm64e && bits(word, 63, 1);
	bool is_offset = is_signed || (format != FORMAT_64 && format != FORMAT_ARM64E);
	uint64_t target = bits(word, 0, is_signed ? 32 : is_arm64e ? 43 : 36);
	return (struct pointer){.address = target + (is_offset ? fixups->file->header_address : 0)};
}

struct pointer macho_pointer(const struct macho_fixups *fixups, uint64_t address)
{
	const struct fixup *fixup = extents_find(fixups->listed, address);
	struct pointer pointer = {.address =
	                                  range_integer(macho_bytes(fixups->file, address), 0, 8)};
	if (fixup)
		pointer = fixup->value;
	else if (pointer.address && fixups->format != FORMAT_PLAIN)
		pointer = decode_chained(fixups, pointer.address);
	void *own = is_objc_symbol(pointer.import)
	                    ? g_hash_table_lookup(fixups->exports, pointer.import)
	                    : NULL;
	return own ? (struct pointer){.address = GPOINTER_TO_SIZE(own)} : pointer;
}
