// Instructions that are copied from an earlier one with the same bytes must equal those decoded.
#include "code/disassembly.h"

#include <elf.h>

#define READ_BYTES 8000

static void assert_same(const struct instruction *left, const struct instruction *right)
{
	g_assert_cmpuint(left->address, ==, right->address);
	g_assert_cmpuint(left->target, ==, right->target);
	g_assert_cmpuint(left->length, ==, right->length);
	g_assert_cmpuint(left->flow, ==, right->flow);
	g_assert_cmpuint(left->step_count, ==, right->step_count);
	for (int i = 0; i < left->step_count; i++) {
		g_assert_cmpuint(left->steps[i].kind, ==, right->steps[i].kind);
		g_assert_cmpint(left->steps[i].target, ==, right->steps[i].target);
		g_assert_cmpint(left->steps[i].sum.displacement, ==,
		                right->steps[i].sum.displacement);
	}
}

// From every byte of this program's code, which also gives many instructions that it never runs.
static void history_changes_nothing(void)
{
	elf_version(EV_CURRENT);
	struct elf_file *file = elf_file_open("/proc/self/exe", NULL);
	const Elf64_Ehdr *header = elf64_getehdr(file->elf);
	const struct architecture *architecture =
	        header->e_machine == EM_X86_64 ? &architecture_x86_64 : &architecture_aarch64;
	struct image *image = image_new(file);
	struct disassembly *seasoned = disassembly_new(architecture, image);
	int jumps = 0;
	for (uint64_t address = header->e_entry; address < header->e_entry + READ_BYTES;
	     address++) {
		struct disassembly *fresh = disassembly_new(architecture, image);
		assert_same(disassembly_at(seasoned, address), disassembly_at(fresh, address));
		jumps += disassembly_at(fresh, address)->target != 0;
		disassembly_free(fresh);
	}
	g_assert_cmpint(jumps, >, 0);
	disassembly_free(seasoned);
	image_free(image);
	elf_file_close(file);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/disassembly/history", history_changes_nothing);
	return g_test_run();
}
