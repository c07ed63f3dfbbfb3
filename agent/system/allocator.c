#include "agent/system/allocator.h"

#include "agent/system/capture.h"
#include "agent/system/kernel.h"
#include "agent/system/shadow.h"
#include "common/allocator_model.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#define GLIBC_243_MAPPED_OVERHEAD_BYTES 24

struct allocator allocator;

// Another preload defines malloc, and glibc defines malloc_usable_size.
static bool may_forward_to_glibc;
static const struct allocator_model *scudo;
static size_t (*predict_size)(size_t requested, int flags);

static const struct {
	const char *name;
	const char *telltale_symbol;
	const char *own_usable_size; // its malloc_usable_size, when it does not serve malloc
} known_allocators[] = {
        {"glibc", "gnu_get_libc_version", NULL},
        {"jemalloc", "mallctl", "sallocx"},
        {"tcmalloc", "tc_version", "tc_malloc_size"},
        {"mimalloc", "mi_version", "mi_usable_size"},
        {"scudo", "__scudo_print_stats", NULL},
        {"sanitizer", "__sanitizer_get_allocated_size", NULL},
};

bool allocator_defines(void *function)
{
	const void *module = module_at(function);
	return module == allocator.malloc_module || module == allocator.usable_size_module ||
	       allocator_traits_of(function);
}

uint32_t allocator_traits_of(void *function)
{
	return allocator.side_module && module_at(function) == allocator.side_module
	               ? RAW_TRAIT_SIDE
	               : 0;
}

// 209 is 2.0.9, 3206 is 3.2.6, and 30401 is 3.4.1.
static void write_mimalloc_version(char *version, size_t room, int number)
{
	int patches = number < 1000 ? 10 : 100, minors = number < 10000 ? 10 : 100;
	snprintf(version, room, "%d.%d.%d", number / patches / minors, number / patches % minors,
	         number % patches);
}

static void name_allocator(const char *name, void *telltale)
{
	struct raw_header *header = capture.header;
	char *version = header->allocator_version;
	size_t room = sizeof header->allocator_version;
	strncpy(header->allocator, name, sizeof header->allocator - 1);
	if (strcmp(name, "glibc") == 0) {
		strncpy(version, gnu_get_libc_version(), room - 1);
		capture_set_flags(RAW_GLIBC_HEADERS);
		allocator.is_glibc = true;
	} else if (strcmp(name, "tcmalloc") == 0) {
		int major = 0, minor = 0;
		((const char *(*)(int *, int *, const char **))telltale)(&major, &minor, NULL);
		snprintf(version, room, "%d.%d", major, minor);
		// Its first answer allocates, and until its constructor has run every answer is 0.
		allocator.usable_size(NULL);
		predict_size = linkage_find_next("tc_nallocx");
	} else if (strcmp(name, "sanitizer") == 0) {
		// It would answer with the request, and must not be asked while it sets itself up.
		allocator.usable_size = NULL;
	} else if (strcmp(name, "mimalloc") == 0) {
		write_mimalloc_version(version, room, ((int (*)(void))telltale)());
	} else if (strcmp(name, "scudo") == 0) {
		scudo = allocator_version_find(name, header->page_bytes);
		allocator.overhead_bytes = header->overhead_bytes = SCUDO_HEADER_BYTES;
		header->mapped_overhead_bytes = SCUDO_MAPPED_HEADER_BYTES;
	}
}

static void note_path(const struct link_map *module)
{
	struct raw_header *header = capture.header;
	snprintf(header->allocator_path, sizeof header->allocator_path, "%s",
	         module && module->l_name[0] ? module->l_name : header->program);
}

// A program that takes malloc's address has a stub of that name, but no definition.
static bool is_definition(void *function)
{
	Dl_info info;
	const ElfW(Sym) *symbol = NULL;
	return dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
	       symbol->st_shndx != SHN_UNDEF;
}

static void find_side_allocator(void)
{
	for (size_t index = 0; index < COUNT_OF(known_allocators); index++) {
		const char *name = known_allocators[index].own_usable_size;
		void *function = name ? linkage_find_next(name) : NULL;
		if (function && !allocator_defines(function)) {
			allocator.side_module = module_at(function);
			allocator.side_usable_size = function;
			return;
		}
	}
}

void allocator_find(void)
{
	allocator.usable_size = linkage_find_next("malloc_usable_size");
	allocator.usable_size_module = module_at(allocator.usable_size);
	allocator.malloc_module = module_at(linkage_find_next("malloc"));
	find_side_allocator();
	// glibc's blocks start at least a granule apart.
	bool only_glibc = allocator.malloc_module == module_at(gnu_get_libc_version) &&
	                  !allocator.side_module;
	shadow.plane_mask = only_glibc ? 0 : CELL_WORD_MASK;
}

void allocator_identify(void)
{
	name_allocator("unknown", NULL);
	for (size_t index = 0; index < COUNT_OF(known_allocators); index++) {
		void *telltale = linkage_find_next(known_allocators[index].telltale_symbol);
		if (telltale && module_at(telltale) == allocator.malloc_module) {
			name_allocator(known_allocators[index].name, telltale);
			break;
		}
	}
	if (allocator.usable_size_module != allocator.malloc_module) {
		capture_set_flags(RAW_USABLE_UNKNOWN);
		may_forward_to_glibc =
		        allocator.usable_size_module == module_at(gnu_get_libc_version);
	}

	void *first_malloc = dlsym(RTLD_DEFAULT, "malloc");
	bool bypassed =
	        module_at(first_malloc) != module_at(&allocator) && is_definition(first_malloc);
	if (bypassed)
		capture_set_flags(RAW_MALLOC_BYPASSED);
	note_path(bypassed ? module_at(first_malloc) : allocator.malloc_module);
}

static bool is_glibc_block(void *block, size_t requested)
{
	if ((uintptr_t)block % 16 || !kernel_can_read((uintptr_t)block - sizeof(size_t)))
		return false;
	size_t size_word = glibc_size_word(block), chunk_bytes = glibc_footprint(block);
	size_t least_bytes = round_up(requested < 24 ? 32 : requested + 8, 16);
	// From 2.43 on, a mapped chunk's size word leaves out the end of the mapping.
	size_t page_bytes = capture.header->page_bytes;
	if (size_word & GLIBC_MAPPED)
		return round_up(least_bytes + 8, page_bytes) - chunk_bytes <= 16;
	return chunk_bytes == least_bytes;
}

// Asking glibc about a block that is not its own could crash. The first block shows whether the
// preload passes requests on unchanged.
static COLD void judge_wrapper(void *block, size_t requested)
{
	may_forward_to_glibc = false;
	if (!is_glibc_block(block, requested))
		return;
	name_allocator("glibc", NULL);
	capture_clear_flags(RAW_USABLE_UNKNOWN);
	allocator.usable_size_module = allocator.malloc_module;
}

// Scudo's malloc_usable_size repeats the request. Its header begins with the number of the block's
// class, or 0 for a mapped one. GWP-ASan gives a few blocks a page of their own, without a header:
// before them are zeros, or a guard page.
static size_t scudo_class_number(const void *block)
{
	uintptr_t header = ((uintptr_t)block & ~MEMORY_TAG_MASK) - SCUDO_HEADER_BYTES;
	bool starts_page = (uintptr_t)block % SMALL_PAGE_BYTES < SCUDO_HEADER_BYTES;
	return starts_page && !kernel_can_read(header) ? 0 : *(const uint8_t *)header;
}

// Eight steps of 32 bytes, then four to a doubling.
static size_t scudo_slot_bytes(size_t number)
{
	return number <= 8 ? 32 * number : (size_t)(4 + number % 4) << (number / 4 + 4);
}

static size_t measure_scudo(const void *block, size_t requested)
{
	size_t number = scudo_class_number(block);
	return number ? scudo_slot_bytes(number) - SCUDO_HEADER_BYTES
	              : round_up(round16(requested) + SCUDO_MAPPED_HEADER_BYTES,
	                         scudo->page_bytes) -
	                        SCUDO_MAPPED_HEADER_BYTES;
}

// A block straight from malloc shows whether Scudo was built with other classes.
static void check_scudo(const void *block, size_t usable, size_t requested)
{
	if (scudo_class_number(block) &&
	    usable != allocator_model_cost(scudo, requested, 0).usable_bytes)
		capture_set_flags(RAW_USABLE_UNKNOWN);
}

uint32_t allocator_inspect(const void *block, size_t requested, size_t usable, uint32_t traits)
{
	if (traits & RAW_TRAIT_SIDE)
		return 0;
	if (scudo && !traits)
		check_scudo(block, usable, requested);
	if (scudo)
		return scudo_class_number(block) ? 0 : RAW_TRAIT_MAPPED;
	if (!allocator_has_readable_header(block) || !(glibc_size_word(block) & GLIBC_MAPPED) ||
	    raw_glibc_overhead(usable) == 16)
		return 0;
	store_relaxed(&capture.header->mapped_overhead_bytes, GLIBC_243_MAPPED_OVERHEAD_BYTES);
	return RAW_TRAIT_MAPPED;
}

size_t allocator_measure_other(void *block, size_t requested)
{
	if (unlikely(may_forward_to_glibc))
		judge_wrapper(block, requested);
	if (unlikely(!allocator_can_measure()))
		return requested;
	size_t usable = allocator.usable_size(block);
	if (unlikely(scudo))
		usable = measure_scudo(block, usable);
	if (unlikely(!usable) && predict_size)
		usable = predict_size(requested, 0);
	return usable > requested ? usable : requested;
}
