// Offsets are those of class_t, class_ro_t and ivar_t in objc4's objc-runtime-new.h.
#include "classes/macho_classes.h"

#include "classes/macho_fixups.h"

enum {
	CLASS_SUPERCLASS = 8,
	CLASS_DATA = 32,
	DATA_IS_SWIFT = 3,
	DATA_FLAG_BITS = 7,
	RO_START = 4,
	RO_END = 8,
	RO_NAME = 24,
	RO_IVARS = 48,
	RO_IS_ROOT = 1 << 1,
	RO_HAS_SWIFT_INITIALIZER = 1 << 6,
	LIST_COUNT = 4,
	LIST_ENTRIES = 8,
	IVAR_NAME = 8,
	IVAR_ENCODING = 16,
	IVAR_ALIGNMENT_SHIFT = 24,
	IVAR_SIZE = 28,
	IVAR_BYTES = 32,
	WORD_BYTES = 8,
};

#define CLASS_SYMBOL "_OBJC_CLASS_$_"

struct reader {
	struct class_list *list;
	const struct macho_file *file;
	const struct macho_fixups *fixups;
	GHashTable *classes; // by address
};

static uint32_t read32(const struct reader *reader, uint64_t address)
{
	return (uint32_t)range_integer(macho_bytes(reader->file, address), 0, 4);
}

static uint64_t follow(const struct reader *reader, uint64_t address)
{
	struct pointer pointer = macho_pointer(reader->fixups, address);
	return pointer.import ? 0 : pointer.address;
}

static const char *follow_to_string(const struct reader *reader, uint64_t address)
{
	return macho_string(reader->file, follow(reader, address));
}

static uint64_t read_only_part(const struct reader *reader, uint64_t class)
{
	return follow(reader, class + CLASS_DATA) & ~(uint64_t)DATA_FLAG_BITS;
}

static const char *superclass_name(const struct reader *reader, uint64_t class)
{
	struct pointer superclass = macho_pointer(reader->fixups, class + CLASS_SUPERCLASS);
	if (superclass.import)
		return strncmp(superclass.import, CLASS_SYMBOL, strlen(CLASS_SYMBOL)) == 0
		               ? superclass.import + strlen(CLASS_SYMBOL)
		               : superclass.import;
	if (!superclass.address)
		return NULL;
	return follow_to_string(reader, read_only_part(reader, superclass.address) + RO_NAME);
}

// Apple's encoding gives a bitfield's width alone, and its offset the byte in which it begins.
// Returns the GNU encoding, which also has the position and the type; NULL for another ivar.
static char *bitfield_encoding(const struct objc_ivar *ivar, uint64_t *end_bits)
{
	static const char types[] = {[1] = 'C', [2] = 'S', [4] = 'I', [8] = 'Q', [16] = 'T'};
	guint64 width = 0;
	if (!ivar->encoding || *ivar->encoding != 'b' || ivar->bytes >= sizeof types ||
	    !types[ivar->bytes] || strnlen(ivar->encoding, sizeof "b128") == sizeof "b128" ||
	    !g_ascii_string_to_unsigned(ivar->encoding + 1, 10, 1, 128, &width, NULL))
		return NULL;
	uint64_t position = *end_bits / 8 == ivar->offset ? *end_bits : (uint64_t)ivar->offset * 8;
	*end_bits = position + width;
	return g_strdup_printf("b%" G_GUINT64_FORMAT "%c%u", position, types[ivar->bytes],
	                       (unsigned)width);
}

static bool add_ivars(const struct reader *reader, struct listed_class *class, uint64_t list,
                      GError **error)
{
	uint64_t entry_bytes = read32(reader, list);
	uint64_t count = read32(reader, list + LIST_COUNT);
	if (entry_bytes < IVAR_BYTES ||
	    !range_part(macho_bytes(reader->file, list), LIST_ENTRIES, count * entry_bytes).data)
		return fail_damaged_binary(error, "a list of ivars lies outside the file");
	uint64_t end_bits = 0;
	for (uint64_t entry = list + LIST_ENTRIES; count; count--, entry += entry_bytes) {
		uint64_t offset = follow(reader, entry);
		uint32_t shift = read32(reader, entry + IVAR_ALIGNMENT_SHIFT);
		if (offset && !extents_find(reader->file->sections, offset))
			return fail_damaged_binary(error, "an ivar's offset lies outside the file");
		struct objc_ivar ivar = {
		        .name = follow_to_string(reader, entry + IVAR_NAME),
		        .encoding = follow_to_string(reader, entry + IVAR_ENCODING),
		        .offset = read32(reader, offset),
		        .bytes = read32(reader, entry + IVAR_SIZE),
		        .alignment = shift == UINT32_MAX ? WORD_BYTES : 1U << MIN(shift, 31),
		};
		g_autofree char *bitfield = bitfield_encoding(&ivar, &end_bits);
		ivar.encoding = bitfield ?: ivar.encoding;
		// An unnamed bitfield has no offset, nor has a Swift property that takes no room.
		if (!offset)
			reader->list->allowance -= IVAR_BYTES;
		else if (!class_list_add_ivar(reader->list, class, ivar, error))
			return false;
	}
	return true;
}

static bool add_class(const struct reader *reader, uint64_t address, GError **error)
{
	uint64_t data = read_only_part(reader, address);
	if (macho_bytes(reader->file, data).size < RO_IVARS + WORD_BYTES)
		return fail_damaged_binary(error, "its class list leads outside the file");
	uint32_t flags = read32(reader, data);
	struct listed_class stated = {
	        .name = follow_to_string(reader, data + RO_NAME),
	        .superclass = superclass_name(reader, address),
	        .placement = SLID_BY_RUNTIME,
	        .start = read32(reader, data + RO_START),
	        .end = read32(reader, data + RO_END),
	        .is_swift = follow(reader, address + CLASS_DATA) & DATA_IS_SWIFT,
	        .is_sized_late = flags & RO_HAS_SWIFT_INITIALIZER,
	};
	if (!stated.superclass && !(flags & RO_IS_ROOT) && !stated.is_sized_late)
		return fail_damaged_binary(error, "a class has lost its superclass");
	struct listed_class *class = class_list_add(reader->list, stated, error);
	if (!class)
		return false;
	g_hash_table_insert(reader->classes, GSIZE_TO_POINTER(address), class);
	uint64_t ivars = follow(reader, data + RO_IVARS);
	return !ivars || add_ivars(reader, class, ivars, error);
}

// A Swift class is imported by a symbol from which its name does not simply follow.
static void add_swift_symbols(const struct reader *reader)
{
	for (uint64_t i = 0; i < macho_symbol_count(reader->file); i++) {
		struct macho_symbol symbol = macho_symbol(reader->file, i);
		struct listed_class *class =
		        g_hash_table_lookup(reader->classes, GSIZE_TO_POINTER(symbol.address));
		if (!class || !class->is_swift || !symbol.is_external ||
		    reader->list->allowance < 0)
			continue;
		const char *name = class_list_name(reader->list, symbol.name);
		if (name)
			g_hash_table_insert(reader->list->symbols, (char *)name, class);
	}
}

bool macho_classes_read(struct class_list *list, struct byte_range bytes, GError **error)
{
	g_autoptr(MachoFile) file = macho_file_open(bytes, error);
	g_autoptr(MachoFixups) fixups = file ? macho_fixups_read(file, error) : NULL;
	if (!fixups)
		return false;
	g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
	struct reader reader = {list, file, fixups, classes};
	for (guint i = 0; i < file->sections->len; i++) {
		const struct macho_section *section =
		        &g_array_index(file->sections, struct macho_section, i);
		if (!g_str_equal(section->name, "__objc_classlist"))
			continue;
		for (uint64_t at = 0; at < section->bytes.size; at += WORD_BYTES)
			if (!add_class(&reader, follow(&reader, section->extent.start + at), error))
				return false;
	}
	add_swift_symbols(&reader);
	if (!list->allocator && g_hash_table_size(classes))
		list->allocator = file->runs_on_mac ? "apple-macos" : "apple-ios";
	return true;
}
