#include "process/core_notes.h"

#include "process/registers.h"

#include <signal.h>
#include <string.h>
#include <sys/procfs.h>

#define MAX_NOTES_BYTES (UINT64_C(1) << 30)

// Up to the registers, these structs are the same on every 64-bit Linux.
static void read_thread(struct core_notes *notes, const char *bytes, size_t count)
{
	struct elf_prstatus status = {0};
	size_t head = offsetof(struct elf_prstatus, pr_reg);
	uint64_t registers[MAX_KERNEL_REGISTERS] = {0};
	if (count < head)
		return;
	memcpy(&status, bytes, head);
	memcpy(registers, bytes + head, MIN(count - head, sizeof(registers)));
	struct thread_state thread =
	        thread_from_registers((uint32_t)status.pr_pid, notes->process->machine, registers);
	g_array_append_val(notes->threads, thread);
	// gcore records the signal that it stopped the process with.
	if (status.pr_cursig > 0 && status.pr_cursig <= MAX_SIGNAL && status.pr_cursig != SIGSTOP &&
	    status.pr_cursig != SIGTRAP && status.pr_cursig != SIGINT)
		notes->process->signal = (uint32_t)status.pr_cursig;
}

static void read_process(struct core_notes *notes, const char *bytes, size_t count)
{
	struct elf_prpsinfo info = {0};
	memcpy(&info, bytes, MIN(count, sizeof(info)));
	g_autofree char *command = g_strstrip(g_strndup(info.pr_psargs, sizeof(info.pr_psargs)));
	g_autofree char *first = g_strndup(command, strcspn(command, " "));
	g_autofree char *name = g_strndup(info.pr_fname, sizeof(info.pr_fname));
	g_autofree char *program = g_path_get_basename(first);
	notes->process->pid = (uint32_t)info.pr_pid;
	notes->process->parent_pid = (uint32_t)info.pr_ppid;
	notes->process->command = profile_intern(notes->profile, command);
	// The name is cut at 15 bytes, and the command at 80.
	bool is_cut = strlen(name) + 1 == sizeof(info.pr_fname) && g_str_has_prefix(program, name);
	// gcore takes the name from the arguments, where a server may have put a title.
	bool is_title = g_str_has_suffix(program, ":") ||
	                (strchr(name, ' ') && g_str_has_prefix(name, program));
	program[strcspn(program, ":")] = '\0';
	notes->process->program =
	        profile_intern(notes->profile, is_cut || is_title ? program : name);
}

static void read_auxiliary_vector(struct core_notes *notes, const char *bytes, size_t count)
{
	Elf64_auxv_t entry;
	for (size_t at = 0; at + sizeof(entry) <= count; at += sizeof(entry)) {
		memcpy(&entry, bytes + at, sizeof(entry));
		if (entry.a_type == AT_PAGESZ)
			notes->page_bytes = entry.a_un.a_val;
		else if (entry.a_type == AT_RANDOM)
			notes->in_first_stack = entry.a_un.a_val;
	}
}

static bool read_files(struct core_notes *notes, const char *bytes, size_t count)
{
	struct {
		uint64_t entries, offset_unit;
	} head;
	struct {
		uint64_t start, end, offset;
	} entry;
	if (count < sizeof(head))
		return false;
	memcpy(&head, bytes, sizeof(head));
	if (head.entries > (count - sizeof(head)) / sizeof(entry))
		return false;
	const char *name = bytes + sizeof(head) + head.entries * sizeof(entry);
	for (uint64_t i = 0; i < head.entries; i++, name += strlen(name) + 1) {
		if (!memchr(name, '\0', (size_t)(bytes + count - name)))
			return false;
		memcpy(&entry, bytes + sizeof(head) + i * sizeof(entry), sizeof(entry));
		struct mapping file = {.start = entry.start,
		                       .end = entry.end,
		                       .file_offset = entry.offset * head.offset_unit,
		                       .path = g_intern_string(name)};
		g_array_append_val(notes->files, file);
	}
	return true;
}

bool core_notes_read(struct core_notes *notes, Elf *elf, const GElf_Phdr *segment)
{
	Elf_Data *data = segment->p_filesz <= MAX_NOTES_BYTES
	                         ? elf_getdata_rawchunk(elf, (int64_t)segment->p_offset,
	                                                segment->p_filesz, ELF_T_NHDR)
	                         : NULL;
	GElf_Nhdr note;
	for (size_t at = 0, name_at, bytes_at; data && at < data->d_size;) {
		if (!(at = gelf_getnote(data, at, &note, &name_at, &bytes_at)))
			return false;
		const char *bytes = (const char *)data->d_buf + bytes_at;
		if (note.n_namesz != sizeof("CORE") ||
		    memcmp((const char *)data->d_buf + name_at, "CORE", sizeof("CORE")) != 0)
			continue;
		if (note.n_type == NT_PRSTATUS)
			read_thread(notes, bytes, note.n_descsz);
		else if (note.n_type == NT_PRPSINFO)
			read_process(notes, bytes, note.n_descsz);
		else if (note.n_type == NT_AUXV)
			read_auxiliary_vector(notes, bytes, note.n_descsz);
		else if (note.n_type == NT_FILE && !read_files(notes, bytes, note.n_descsz))
			return false;
	}
	return data;
}
