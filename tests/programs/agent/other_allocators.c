// What allocators offer beyond the C library, and blocks that show their size classes.
#include "host.h"

#include <dlfcn.h>
#include <malloc.h>

#define FIND(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, name))

SCENARIO(copies_strings)
{
	KEEP(strdup("nine long"));
	KEEP(strndup("nine long", 4));
}

// 10, 2, 6 and 100 bytes stay live.
SCENARIO(mimalloc_entries)
{
	char *copy = NULL;
	KEEP(FIND(char *, "mi_strdup", const char *)("nine long"));
	KEEP(FIND(char *, "mi_realpath", const char *, char *)("/.", NULL));
	REQUIRE(FIND(int, "mi_dupenv_s", char **, size_t *, const char *)(&copy, NULL, "WORD") ==
	        0);
	void *block = FIND(void *, "mi_malloc_aligned_at", size_t, size_t, size_t)(50, 64, 0);
	REQUIRE(FIND(int, "mi_reallocarr", void *, size_t, size_t)(&block, 10, 10) == 0);
	FIND(void, "mi_free", void *)(FIND(void *, "mi_malloc", size_t)(1000));
}

static NOINLINE void fill_heap(void *heap)
{
	KEEP(FIND(void *, "mi_heap_malloc", void *, size_t)(heap, 100));
	KEEP(FIND(void *, "mi_heap_malloc_aligned", void *, size_t, size_t)(heap, 90, 256));
	KEEP(FIND(char *, "mi_heap_strdup", void *, const char *)(heap, "nine long"));
}

// Of two heaps with 300 blocks each, one is destroyed.
SCENARIO(mimalloc_heaps)
{
	void *heap = NULL;
	for (int index = 0; index < 200; index++) {
		if (index % 100 == 0)
			heap = FIND(void *, "mi_heap_new", void)();
		fill_heap(heap);
	}
	FIND(void, "mi_heap_destroy", void *)(heap);
}

// 1,000 blocks of 100 bytes and 1,000 of 8 from mimalloc, and one of 100 from malloc.
SCENARIO(beside_malloc)
{
	for (int index = 0; index < 2000; index++)
		KEEP(FIND(void *, "mi_malloc", size_t)(index % 2 ? 100 : 8));
	KEEP(malloc(100));
}

SCENARIO(frees_aligned_sized)
{
	void *block = FIND(void *, "tc_memalign", size_t, size_t)(64, 128);
	FIND(void, "tc_free_aligned_sized", void *, size_t, size_t)(block, 64, 128);
}

// Keeps COUNT blocks of each SIZE, and prints the distance between the closest two of the last.
SCENARIO(keeps)
{
	static uintptr_t blocks[1000];
	int count = atoi(arguments[0]);
	for (char **size = arguments + 1; *size; size++)
		for (int index = 0; index < count; index++)
			blocks[index] = (uintptr_t)memset(counted(atol(*size)), 1, atol(*size));
	uintptr_t closest = UINTPTR_MAX;
	for (int one = 0; one < count; one++)
		for (int other = 0; other < count; other++)
			if (one != other && blocks[one] - blocks[other] < closest)
				closest = blocks[one] - blocks[other];
	printf("%zu\n", (size_t)closest);
}

struct loose {
	char first;
	double value;
	char last;
	double rest[10];
};

// 104 bytes each, and 96 in the best order.
SCENARIO(keeps_loose)
{
	for (int index = 0; index < 10000; index++) {
		struct loose *loose = malloc(sizeof *loose);
		*loose = (struct loose){0};
	}
	for (char **size = arguments; *size; size++)
		counted(atol(*size));
}

SCENARIO_MAIN
