// Numbers and offsets are those of Apple's <mach-o/loader.h> and <mach-o/nlist.h>.
#include "classes/macho_file.h"

#include "base/failure.h"
#include "classes/class_list.h"

enum {
	HEADER_CPU = 4,
	HEADER_FILE_TYPE = 12,
	HEADER_COMMAND_COUNT = 16,
	HEADER_COMMANDS_BYTES = 20,
	HEADER_FLAGS = 24,
	HEADER_BYTES = 32,
	FILE_OBJECT = 1,
	FILE_PROGRAM = 2,
	FILE_LIBRARY = 6,
	FILE_BUNDLE = 8,
	FILE_DEBUG_INFO = 10,

	COMMAND_SYMBOLS = 0x2,
	COMMAND_SEGMENT = 0x19,
	COMMAND_CLASSIC_FIXUPS = 0x22,
	COMMAND_MACOS_VERSION = 0x24,
	COMMAND_ENCRYPTION = 0x2c,
	COMMAND_BUILD_VERSION = 0x32,
	COMMAND_CHAINED_FIXUPS = 0x34,
	COMMAND_KIND_MASK = 0x7fffffff,

	SEGMENT_ADDRESS = 24,
	SEGMENT_FILE_OFFSET = 40,
	SEGMENT_FILE_BYTES = 48,
	SEGMENT_SECTION_COUNT = 64,
	SEGMENT_BYTES = 72,
	SECTION_ADDRESS = 32,
	SECTION_SIZE = 40,
	SECTION_FILE_OFFSET = 48,
	SECTION_RELOCATIONS = 56,
	SECTION_TYPE = 64,
	SECTION_BYTES = 80,
	MAX_SECTIONS = 255, // a symbol names its section in a byte
	RELOCATION_BYTES = 8,

	SYMBOL_TYPE = 4,
	SYMBOL_VALUE = 8,
	SYMBOL_BYTES = 16,
	SYMBOL_EXTERNAL = 0x01,
	SYMBOL_IN_SECTION = 0x0e,
	SYMBOL_KIND_MASK = 0xee,

	OBJECT_SLIDE = 0x1000,
};

#define FLAG_IN_SHARED_CACHE 0x80000000U
#define ZERO_FILLED_TYPES (1U << 0x1 | 1U << 0xc | 1U << 0x12)
// macOS, Mac Catalyst, DriverKit and the four simulators.
#define MAC_PLATFORMS (1U << 1 | 1U << 6 | 1U << 7 | 1U << 8 | 1U << 9 | 1U << 10 | 1U << 12)

static bool is_among(uint64_t number, uint32_t set)
{
	return number < 32 && set >> number & 1;
}

static bool fail_short(GError **error)
{
	return fail_damaged_binary(error, "it is shorter than its header says");
}

// The part of the file that a 32-bit offset and a count, at that place in a record, stand for.
static bool read_part(const struct macho_file *file, struct byte_range record, uint64_t place,
                      uint64_t item_bytes, struct byte_range *part, GError **error)
{
	uint64_t bytes = range_integer(record, place + 4, 4) * item_bytes;
	*part = range_part(file->bytes, range_integer(record, place, 4), bytes);
	return part->data || !bytes || fail_short(error);
}

static bool add_section(struct macho_file *file, struct byte_range record, GError **error)
{
	if (!record.data || file->sections->len == MAX_SECTIONS)
		return fail_damaged_binary(error, "a segment lists too many sections");
	uint64_t start = range_integer(record, SECTION_ADDRESS, 8) + file->slide;
	uint64_t size = range_integer(record, SECTION_SIZE, 8);
	struct macho_section section = {.extent = {start, start + size}};
	memcpy(section.name, record.data, sizeof section.name - 1);
	if (!size)
		return true;
	if (!is_among(range_integer(record, SECTION_TYPE, 1), ZERO_FILLED_TYPES)) {
		section.bytes = range_part(file->bytes,
		                           range_integer(record, SECTION_FILE_OFFSET, 4), size);
		if (!section.bytes.data)
			return fail_short(error);
	}
	section.strings = range_of_strings(section.bytes);
	if (!read_part(file, record, SECTION_RELOCATIONS, RELOCATION_BYTES, &section.relocations,
	               error))
		return false;
	g_array_append_val(file->sections, section);
	return true;
}

static bool add_segment(struct macho_file *file, struct byte_range command, GError **error)
{
	uint64_t address = range_integer(command, SEGMENT_ADDRESS, 8);
	uint64_t offset = range_integer(command, SEGMENT_FILE_OFFSET, 8);
	uint64_t bytes = range_integer(command, SEGMENT_FILE_BYTES, 8);
	if (bytes && !range_part(file->bytes, offset, bytes).data)
		return fail_short(error);
	if (bytes && !offset)
		file->header_address = address;
	g_array_append_val(file->segment_addresses, address);
	for (uint64_t i = 0; i < range_integer(command, SEGMENT_SECTION_COUNT, 4); i++)
		if (!add_section(
		            file,
		            range_part(command, SEGMENT_BYTES + i * SECTION_BYTES, SECTION_BYTES),
		            error))
			return false;
	return true;
}

static bool read_command(struct macho_file *file, struct byte_range command, GError **error)
{
	switch (range_integer(command, 0, 4) & COMMAND_KIND_MASK) {
	case COMMAND_SEGMENT:
		return add_segment(file, command, error);
	case COMMAND_SYMBOLS:
		return read_part(file, command, 8, SYMBOL_BYTES, &file->symbols, error) &&
		       read_part(file, command, 16, 1, &file->symbol_names, error);
	case COMMAND_CLASSIC_FIXUPS:
		return read_part(file, command, 16, 1, &file->binds, error);
	case COMMAND_CHAINED_FIXUPS:
		return read_part(file, command, 8, 1, &file->chained_fixups, error);
	case COMMAND_ENCRYPTION:
		return !range_integer(command, 16, 4) ||
		       fail(error, "it is encrypted, as the App Store delivers it; give the app "
		                   "that Xcode built");
	case COMMAND_BUILD_VERSION:
		file->runs_on_mac |= is_among(range_integer(command, 8, 4), MAC_PLATFORMS);
		return true;
	case COMMAND_MACOS_VERSION:
		file->runs_on_mac = true;
		return true;
	default:
		return true;
	}
}

static bool check_header(struct byte_range bytes, GError **error)
{
	uint64_t cpu = range_integer(bytes, HEADER_CPU, 4);
	uint64_t type = range_integer(bytes, HEADER_FILE_TYPE, 4);
	if (bytes.size < HEADER_BYTES)
		return fail_damaged_binary(error, "it ends inside its header");
	if (range_integer(bytes, 0, 4) != MACHO_MAGIC ||
	    (cpu != MACHO_CPU_ARM64 && cpu != MACHO_CPU_X86_64))
		return fail(error, "it is 32-bit or for another processor; give a build for arm64, "
		                   "arm64e or x86_64");
	if (type == FILE_DEBUG_INFO)
		return fail(error, "it is a dSYM, which has no class list; give the binary itself");
	if (type != FILE_OBJECT && type != FILE_PROGRAM && type != FILE_LIBRARY &&
	    type != FILE_BUNDLE)
		return fail(error, "it is a Mach-O file, but not a program, library or object");
	return !(range_integer(bytes, HEADER_FLAGS, 4) & FLAG_IN_SHARED_CACHE) ||
	       fail(error, "it was cut out of dyld's shared cache, where its names are; give a "
	                   "library as it was linked");
}

struct macho_file *macho_file_open(struct byte_range bytes, GError **error)
{
	if (!check_header(bytes, error))
		return NULL;
	g_autoptr(MachoFile) file = g_new0(struct macho_file, 1);
	file->bytes = bytes;
	file->is_object = range_integer(bytes, HEADER_FILE_TYPE, 4) == FILE_OBJECT;
	file->slide = file->is_object ? OBJECT_SLIDE : 0;
	file->runs_on_mac = range_integer(bytes, HEADER_CPU, 4) == MACHO_CPU_X86_64;
	file->segment_addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	file->sections = g_array_new(FALSE, FALSE, sizeof(struct macho_section));
	struct byte_range rest =
	        range_part(bytes, HEADER_BYTES, range_integer(bytes, HEADER_COMMANDS_BYTES, 4));
	for (uint64_t left = range_integer(bytes, HEADER_COMMAND_COUNT, 4); left; left--) {
		struct byte_range command = range_part(rest, 0, range_integer(rest, 4, 4));
		if (command.size < 8) {
			fail_damaged_binary(error, "its load commands are cut short");
			return NULL;
		}
		if (!read_command(file, command, error))
			return NULL;
		rest = range_from(rest, command.size);
	}
	extents_sort(file->sections);
	file->symbol_names = range_of_strings(file->symbol_names);
	return g_steal_pointer(&file);
}

void macho_file_close(struct macho_file *file)
{
	g_array_unref(file->segment_addresses);
	g_array_unref(file->sections);
	g_free(file);
}

struct byte_range macho_bytes(const struct macho_file *file, uint64_t address)
{
	const struct macho_section *section = extents_find(file->sections, address);
	return section ? range_from(section->bytes, address - section->extent.start)
	               : (struct byte_range){0};
}

const char *macho_string(const struct macho_file *file, uint64_t address)
{
	const struct macho_section *section = extents_find(file->sections, address);
	return section ? range_string(section->strings, address - section->extent.start) : NULL;
}

uint64_t macho_symbol_count(const struct macho_file *file)
{
	return file->symbols.size / SYMBOL_BYTES;
}

struct macho_symbol macho_symbol(const struct macho_file *file, uint64_t index)
{
	struct byte_range record = range_part(file->symbols, index * SYMBOL_BYTES, SYMBOL_BYTES);
	uint64_t type = range_integer(record, SYMBOL_TYPE, 1);
	bool is_defined = (type & SYMBOL_KIND_MASK) == SYMBOL_IN_SECTION;
	return (struct macho_symbol){
	        record.data ? range_string(file->symbol_names, range_integer(record, 0, 4)) : NULL,
	        is_defined ? range_integer(record, SYMBOL_VALUE, 8) + file->slide : 0,
	        type & SYMBOL_EXTERNAL,
	};
}
