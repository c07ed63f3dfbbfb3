// libFuzzer target for cores, the walk of glibc's heap, and their report.
//
// A real core is too large to be mutated usefully, so an input is a list of changes to the one that
// FUZZ_CORE names. They fall on words that are not zero, and often on the headers and the notes.
#include "advice/advised_table.h"
#include "contents/walked.h"
#include "process/core.h"
#include "report/report.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct change {
	uint32_t place;
	uint8_t how;
	uint8_t is_in_headers;
	uint16_t operand;
};

static uint64_t *words;
static gsize core_bytes;
static GArray *places[2]; // indexes of words: anywhere, and in the headers
static int copy;
static struct resolver *resolver;

static bool is_in_headers(uint64_t offset)
{
	const Elf64_Ehdr *header = (const void *)words;
	const Elf64_Phdr *segments = (const void *)((const char *)words + header->e_phoff);
	for (int i = 0; i < header->e_phnum; i++)
		if (segments[i].p_type == PT_LOAD &&
		    offset - segments[i].p_offset < segments[i].p_filesz)
			return false;
	return true;
}

// gcore also writes the 64 MiB that an arena only reserves.
static void drop_reserves(void)
{
	const Elf64_Ehdr *header = (const void *)words;
	Elf64_Phdr *segments = (void *)((char *)words + header->e_phoff);
	for (int i = 0; i < header->e_phnum; i++)
		if (!(segments[i].p_flags & PF_W) && segments[i].p_filesz > 1 << 20)
			segments[i].p_filesz = 0;
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
	g_assert_true(
	        g_file_get_contents(g_getenv("FUZZ_CORE"), (char **)&words, &core_bytes, NULL));
	for (int i = 0; i < 2; i++)
		places[i] = g_array_new(false, false, sizeof(size_t));
	for (size_t i = 0; i < core_bytes / sizeof(*words); i++)
		if (words[i])
			g_array_append_val(places[is_in_headers(i * sizeof(*words))], i);
	drop_reserves();
	copy = memfd_create("core", 0);
	g_assert_true(write(copy, words, core_bytes) == (ssize_t)core_bytes);
	resolver = resolver_new(&(struct locate_options){0});
	return 0;
}

static size_t place_of(uint32_t number, bool in_headers)
{
	return g_array_index(places[in_headers], size_t, number % places[in_headers]->len);
}

static void apply(struct change change, bool undoes)
{
	size_t place = place_of(change.place, change.is_in_headers % 4 == 0);
	uint64_t word = words[place];
	const uint64_t results[] = {0,
	                            change.operand,
	                            word ^ UINT64_C(1) << change.operand % 64,
	                            word + (uint64_t)(int16_t)change.operand * 16,
	                            word + (uint64_t)(int16_t)change.operand * 4096,
	                            -(uint64_t)change.operand,
	                            words[place_of(change.place + change.operand, false)]};
	g_assert_true(pwrite(copy, undoes ? &word : &results[change.how % G_N_ELEMENTS(results)],
	                     sizeof(word), (off_t)(place * sizeof(word))) > 0);
}

static void apply_all(const uint8_t *data, size_t size, bool undoes)
{
	struct change change;
	for (size_t at = 0; at + sizeof(change) <= size; at += sizeof(change))
		apply(*(struct change *)memcpy(&change, data + at, sizeof(change)), undoes);
}

static void report(const struct profile *profile)
{
	g_autoptr(Table) table = advised_table_build(profile, &(struct query){0}, NULL);
	FILE *out = fopen("/dev/null", "we");
	report_write_text(out, &(struct report){.table = table}, NULL);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	apply_all(data, size, false);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", copy);
	g_autoptr(Profile) profile = profile_new();
	struct process *process = profile_add_process(profile);
	process->flags = RAW_WALKED | RAW_FROM_CORE;
	g_autoptr(GError) error = NULL;
	g_autoptr(Memory) memory = memory_of_core(path, NULL, profile, process, &error);
	if (memory)
		walked_prepare(resolver, profile, memory);
	struct walked *walked = memory ? walked_read(resolver, profile, process, memory,
	                                             (struct walk_terms){.is_still = true}, &error)
	                               : NULL;
	g_assert_true(walked ? !error : size && !strchr(error->message, '\n'));
	if (walked) {
		walked_finish(walked, false);
		report(profile);
	}
	apply_all(data, size, true);
	return 0;
}
