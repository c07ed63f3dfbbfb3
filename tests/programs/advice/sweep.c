// Compares a model with the allocator that serves this process. Prints each difference, then the
// number of requests made.
#include "common/allocator_model.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EVERY_SIZE_TO 70000
#define EVERY_EDGE_TO (UINT64_C(4) << 20)
#define LARGEST (UINT64_C(200) << 20)

static const struct allocator_model *model;
static unsigned requests;

static void compare(uint64_t size, uint64_t alignment)
{
	void *block = alignment ? memalign(alignment, size) : malloc(size);
	uint64_t real = malloc_usable_size(block);
	uint64_t modelled = allocator_model_cost(model, size, alignment).usable_bytes;
	free(block);
	requests++;
	if (real != modelled)
		fprintf(stderr,
		        "%" PRIu64 " aligned to %" PRIu64 ": real %" PRIu64 ", model %" PRIu64 "\n",
		        size, alignment, real, modelled);
}

static void compare_edge(uint64_t size)
{
	uint64_t edge = allocator_model_cost(model, size, 0).usable_bytes;
	compare(edge, 0);
	compare(edge + 1, 0);
}

int main(int argc, char **argv)
{
	model = allocator_model_find(argv[1]);
	for (size_t i = 0; i < ALLOCATOR_VERSION_COUNT; i++)
		if (strcmp(allocator_versions(0)[i].version, argv[1]) == 0)
			model = &allocator_versions(0)[i];
	// glibc's model is of a heap with no free room and the initial mapping threshold.
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
	mallopt(M_TOP_PAD, 0);
	mallopt(M_TRIM_THRESHOLD, 0);
	for (uint64_t size = 0; size <= EVERY_SIZE_TO; size++)
		compare(size, 0);
	for (uint64_t size = EVERY_SIZE_TO; size < LARGEST;
	     size += size < EVERY_EDGE_TO ? 4096 : size / 16)
		compare_edge(size);
	for (uint64_t alignment = 16; argc > 2 && alignment <= 65536; alignment *= 2)
		for (uint64_t size = 1; size < 300000; size += 1 + size / 8)
			compare(size, alignment);
	printf("%u\n", requests);
	return 0;
}
