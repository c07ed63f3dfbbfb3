#include "process/preload_check.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SCRIPT_LINE_BYTES 256
#define MAX_INTERPRETERS 4

static bool is_go(Elf *elf)
{
	size_t names = 0;
	elf_getshdrstrndx(elf, &names);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; gelf_getshdr(section = elf_nextscn(elf, section), &header);)
		if (g_strcmp0(elf_strptr(elf, names, header.sh_name), ".go.buildinfo") == 0)
			return true;
	return false;
}

static enum preload_problem inspect_elf(Elf *elf)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_INTERP)
			continue;
		Elf_Data *loader = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
		                                        segment.p_filesz, ELF_T_BYTE);
		if (gelf_getclass(elf) != ELFCLASS64 ||
		    (loader && g_strstr_len(loader->d_buf, (gssize)loader->d_size, "ld-musl")))
			return PRELOAD_FOREIGN;
		return is_go(elf) ? PRELOAD_GO : PRELOAD_NONE;
	}
	return PRELOAD_STATIC;
}

static bool gains_privileges(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 &&
	       (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	        ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
	        (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static enum preload_problem inspect(const char *program, int interpreters)
{
	g_autofree char *path = g_find_program_in_path(program);
	if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return PRELOAD_NONE;
	enum preload_problem problem = gains_privileges(path) ? PRELOAD_PRIVILEGED : PRELOAD_NONE;
	int descriptor = problem ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return problem;
	char line[SCRIPT_LINE_BYTES] = {0};
	Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
	if (elf_kind(elf) == ELF_K_ELF) {
		problem = inspect_elf(elf);
	} else if (interpreters < MAX_INTERPRETERS &&
	           pread(descriptor, line, sizeof(line) - 1, 0) > 0 &&
	           g_str_has_prefix(line, "#!")) {
		char *interpreter = g_strchug(line + 2);
		interpreter[strcspn(interpreter, " \t\n")] = 0;
		problem = inspect(interpreter, interpreters + 1);
	}
	elf_end(elf);
	close(descriptor);
	return problem;
}

enum preload_problem preload_check(const char *program)
{
	elf_version(EV_CURRENT);
	return inspect(program, 0);
}

const char *preload_problem_text(enum preload_problem problem)
{
	switch (problem) {
	case PRELOAD_STATIC:
		return "it is statically linked, so the agent cannot be preloaded; link it "
		       "dynamically";
	case PRELOAD_PRIVILEGED:
		return "it is setuid or setgid, or has file capabilities, so the loader ignores "
		       "LD_PRELOAD; run it as its owner, or run a plain copy";
	case PRELOAD_FOREIGN:
		return "it is not a 64-bit glibc program; build it for glibc, and model musl with "
		       "--allocator musl";
	default:
		return "the agent left no capture; keep LD_PRELOAD and HEAPSLACK_OUTPUT in its "
		       "environment, and the capture's folder writable";
	}
}
