#include "process/core.h"

#include "base/failure.h"
#include "base/order.h"
#include "process/core_notes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIN_PAGE_BYTES 4096
#define MAX_PAGE_BYTES 65536
#define ADDRESS_LIMIT (UINT64_C(1) << 56)
// Address space costs a little time even where the core holds nothing.
#define MAX_UNDUMPED_BYTES (UINT64_C(1) << 36)
#define GLANCE_BYTES 256
#define STATE_UNKNOWN 0 // the others are 1 + enum page_state

// Where the bytes of one mapping are.
struct piece {
	struct mapping mapping;
	uint64_t offset; // in the core
	uint64_t dumped_bytes;
	uint8_t *states; // of the dumped pages
	int file;        // has the rest; or -1
};

struct core {
	struct memory memory;
	int descriptor;
	GArray *pieces;    // struct piece, one for each mapping
	GHashTable *files; // 1 + a descriptor, by interned path
};

static const struct piece *piece_at(const struct core *core, uint64_t address)
{
	const GArray *mappings = core->memory.mappings;
	const struct mapping *mapping = mappings_find(mappings, address);
	return mapping ? &g_array_index(core->pieces, struct piece,
	                                mapping - (const struct mapping *)(void *)mappings->data)
	               : NULL;
}

static size_t read_core(const struct memory *memory, uint64_t address, void *buffer, size_t bytes)
{
	const struct core *core = (const void *)memory;
	size_t done = 0;
	for (const struct piece *piece; done < bytes && (piece = piece_at(core, address + done));) {
		uint64_t at = address + done - piece->mapping.start;
		bool is_dumped = at < piece->dumped_bytes;
		uint64_t end =
		        is_dumped ? piece->dumped_bytes : piece->mapping.end - piece->mapping.start;
		ssize_t count = pread(
		        is_dumped ? core->descriptor : piece->file, (char *)buffer + done,
		        MIN(bytes - done, end - at),
		        (off_t)((is_dumped ? piece->offset : piece->mapping.file_offset) + at));
		if (count <= 0)
			break;
		done += (size_t)count;
	}
	return done;
}

static bool holds_zeros(const struct memory *memory, uint64_t address, size_t bytes)
{
	uint8_t copy[MAX_PAGE_BYTES];
	return memory_read(memory, address, copy, bytes) && !copy[0] &&
	       memcmp(copy, copy + 1, bytes - 1) == 0;
}

static enum page_state find_page(const struct core *core, uint64_t address)
{
	const struct memory *memory = &core->memory;
	const struct piece *piece = piece_at(core, address);
	// A page outside the mappings is left to the read, which then fails.
	if (!piece)
		return PAGE_RESIDENT;
	if (address - piece->mapping.start >= piece->dumped_bytes)
		return PAGE_ABSENT;
	uint8_t *state = &piece->states[(address - piece->mapping.start) / memory->page_bytes];
	if (__atomic_load_n(state, __ATOMIC_RELAXED) == STATE_UNKNOWN) {
		bool is_blank = holds_zeros(memory, address, GLANCE_BYTES) &&
		                holds_zeros(memory, address, memory->page_bytes);
		__atomic_store_n(state, 1 + (is_blank ? PAGE_ABSENT : PAGE_RESIDENT),
		                 __ATOMIC_RELAXED);
	}
	return __atomic_load_n(state, __ATOMIC_RELAXED) - 1;
}

static void find_core_pages(const struct memory *memory, uint64_t address, size_t pages,
                            uint8_t *states)
{
	for (size_t i = 0; i < pages; i++)
		states[i] = find_page((const void *)memory, address + i * memory->page_bytes);
}

static void close_file(void *number)
{
	if (number)
		close(GPOINTER_TO_INT(number) - 1);
}

static void close_core(struct memory *memory)
{
	struct core *core = (void *)memory;
	for (guint i = 0; i < core->pieces->len; i++)
		g_free(g_array_index(core->pieces, struct piece, i).states);
	g_array_unref(core->pieces);
	g_hash_table_unref(core->files);
	close(core->descriptor);
}

static int compare_starts(const void *left, const void *right)
{
	return ORDER(((const struct mapping *)left)->start, ((const struct mapping *)right)->start);
}

static bool fail_damaged(GError **error, const char *fault)
{
	return fail(error, "the core is damaged: %s", fault);
}

static bool check_header(Elf *elf, struct process *process, GError **error)
{
	GElf_Ehdr header;
	if (!gelf_getehdr(elf, &header) || header.e_type != ET_CORE)
		return fail(error,
		            "it is no core file; give a pid, or an uncompressed core from the "
		            "kernel, gcore or coredumpctl dump");
	process->machine = header.e_machine;
	return (header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
	        (header.e_machine == EM_X86_64 || header.e_machine == EM_AARCH64)) ||
	       fail(error, "the core is of neither x86-64 nor arm64, so it cannot be read");
}

static bool read_segments(struct core *core, Elf *elf, uint64_t file_bytes,
                          struct core_notes *notes, GError **error)
{
	size_t count = 0;
	uint64_t claimed_bytes = 0;
	GElf_Phdr segment;
	if (elf_getphdrnum(elf, &count) != 0 || !count)
		return fail_damaged(error, "it is cut short in its list of segments");
	for (size_t i = 0; i < count; i++) {
		if (!gelf_getphdr(elf, (int)i, &segment))
			return fail_damaged(error, "it is cut short in its list of segments");
		if (segment.p_filesz > file_bytes - MIN(segment.p_offset, file_bytes))
			return fail(error,
			            "the core is cut short at %" PRIu64
			            " bytes; raise ulimit -c, or "
			            "make room on the disk, and dump again",
			            file_bytes);
		if ((claimed_bytes += segment.p_filesz) > file_bytes)
			return fail_damaged(error, "its segments overlap");
		if (segment.p_type == PT_NOTE && !core_notes_read(notes, elf, &segment))
			return fail_damaged(error, "its notes cannot be read");
		struct piece piece = {{.start = segment.p_vaddr,
		                       .end = segment.p_vaddr + segment.p_memsz,
		                       .path = g_intern_static_string(""),
		                       .readable = segment.p_flags & PF_R,
		                       .writable = segment.p_flags & PF_W},
		                      .offset = segment.p_offset,
		                      .dumped_bytes = segment.p_filesz};
		// Above the limit lies only the kernel's own page.
		if (segment.p_type == PT_LOAD && segment.p_memsz && segment.p_vaddr < ADDRESS_LIMIT)
			g_array_append_val(core->pieces, piece);
	}
	uint64_t page_bytes = core->memory.page_bytes = notes->page_bytes;
	return (notes->threads->len && notes->process->program && page_bytes >= MIN_PAGE_BYTES &&
	        page_bytes <= MAX_PAGE_BYTES && !(page_bytes & (page_bytes - 1))) ||
	       fail_damaged(error, "its notes describe no process");
}

// gcore has no segment for a file's pages that the process has not changed.
static void name_pieces(GArray *pieces, const GArray *files)
{
	g_array_sort(pieces, compare_starts);
	size_t dumped = pieces->len;
	for (guint i = 0; i < files->len; i++) {
		struct piece file = {.mapping = g_array_index(files, struct mapping, i)};
		struct piece *piece =
		        dumped ? bsearch(&file, pieces->data, dumped, sizeof(file), compare_starts)
		               : NULL;
		file.mapping.readable = true;
		if (!piece) {
			g_array_append_val(pieces, file);
			continue;
		}
		piece->mapping.path = file.mapping.path;
		piece->mapping.file_offset = file.mapping.file_offset;
		piece->mapping.end = MAX(piece->mapping.end, file.mapping.end);
	}
	g_array_sort(pieces, compare_starts);
}

static bool list_mappings(struct core *core, uint64_t in_first_stack, GError **error)
{
	uint64_t previous_end = 0, undumped_bytes = 0, page_bytes = core->memory.page_bytes;
	bool has_stack = false;
	g_assert(page_bytes);
	for (guint i = 0; i < core->pieces->len; i++) {
		struct piece *piece = &g_array_index(core->pieces, struct piece, i);
		struct mapping *mapping = &piece->mapping;
		if (mapping->start < previous_end || mapping->end <= mapping->start ||
		    mapping->end > ADDRESS_LIMIT ||
		    (mapping->start | mapping->end | piece->dumped_bytes) % page_bytes ||
		    piece->dumped_bytes > mapping->end - mapping->start)
			return fail_damaged(error, "its mappings overlap, or are not whole pages");
		previous_end = mapping->end;
		piece->states = g_malloc0(piece->dumped_bytes / page_bytes);
		piece->file = -1;
		// What was left out holds nothing that can be searched.
		mapping->writable &= piece->dumped_bytes > 0;
		uint64_t left_out = mapping->end - mapping->start - piece->dumped_bytes;
		if (mapping->writable) {
			undumped_bytes += left_out;
		} else if (left_out) {
			mapping->readable &= mapping_is_file(mapping);
			mapping->is_measured = true;
			mapping->resident_bytes = piece->dumped_bytes;
		}
		if (mapping->start <= in_first_stack && in_first_stack < mapping->end) {
			mapping->path = g_intern_static_string("[stack]");
			has_stack = piece->dumped_bytes;
		}
		g_array_append_val(core->memory.mappings, *mapping);
	}
	return (has_stack && undumped_bytes <= MAX_UNDUMPED_BYTES) ||
	       fail(error, "the core lacks the process's own memory; dump it again with the usual "
	                   "/proc/PID/coredump_filter");
}

// A core has the first page of each binary, and so its build id. Only that very file will do.
static int open_if_same(const struct core *core, const struct mapping *first, const char *sysroot)
{
	g_autofree char *path = g_build_filename(sysroot ?: "", first->path, NULL);
	char dumped[MIN_PAGE_BYTES], found[MIN_PAGE_BYTES];
	if (!memory_read(&core->memory, first->start, dumped, sizeof(dumped)) ||
	    memcmp(dumped, ELFMAG, SELFMAG) != 0 || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return -1;
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (read(descriptor, found, sizeof(found)) == sizeof(found) &&
	    memcmp(dumped, found, sizeof(found)) == 0)
		return descriptor;
	close(descriptor);
	return sysroot ? open_if_same(core, first, NULL) : -1;
}

static void open_files(struct core *core, const char *sysroot)
{
	for (guint i = 0; i < core->pieces->len; i++) {
		struct piece *piece = &g_array_index(core->pieces, struct piece, i);
		char *path = (char *)piece->mapping.path;
		if (mapping_is_file(&piece->mapping) && !piece->mapping.file_offset &&
		    !g_hash_table_contains(core->files, path))
			g_hash_table_insert(
			        core->files, path,
			        GINT_TO_POINTER(1 + open_if_same(core, &piece->mapping, sysroot)));
		piece->file = GPOINTER_TO_INT(g_hash_table_lookup(core->files, path)) - 1;
	}
}

static bool read_file(struct core *core, struct core_notes *notes, GError **error)
{
	struct stat status;
	if (core->descriptor < 0 || fstat(core->descriptor, &status) != 0)
		return fail(error, "%s", g_strerror(errno));
	elf_version(EV_CURRENT);
	Elf *elf = S_ISREG(status.st_mode) ? elf_begin(core->descriptor, ELF_C_READ, NULL) : NULL;
	bool is_read = check_header(elf, notes->process, error) &&
	               read_segments(core, elf, (uint64_t)status.st_size, notes, error);
	elf_end(elf);
	if (!is_read)
		return false;
	name_pieces(core->pieces, notes->files);
	return list_mappings(core, notes->in_first_stack, error);
}

struct memory *memory_of_core(const char *path, const char *sysroot, struct profile *profile,
                              struct process *process, GError **error)
{
	struct core *core = g_new(struct core, 1);
	*core = (struct core){{.read = read_core,
	                       .find_pages = find_core_pages,
	                       .close = close_core,
	                       .mappings = g_array_new(false, false, sizeof(struct mapping)),
	                       .threads = g_array_new(false, false, sizeof(struct thread_state))},
	                      .pieces = g_array_new(false, false, sizeof(struct piece)),
	                      .files = g_hash_table_new_full(NULL, NULL, NULL, close_file)};
	g_autoptr(Memory) memory = &core->memory;
	g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct mapping));
	struct core_notes notes = {profile, process, memory->threads, files, 0, 0};
	core->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (!read_file(core, &notes, error)) {
		g_prefix_error(error, "%s: ", path);
		return NULL;
	}
	open_files(core, sysroot);
	return g_steal_pointer(&memory);
}
