// Usage: records SEED. Records of random layouts, full of pointers, small numbers and names that
// may look like lengths, capacities and strings. No two are equal, and none is a container.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define KINDS 8
#define RECORDS 500

static uint64_t *records[KINDS][RECORDS];

static uint64_t dice(uint64_t sides)
{
	return (uint64_t)random() % sides; // NOLINT: the same values each time
}

// Each kind has a call of its own.
#define ALLOCATE(kind) \
	for (int i = 0; i < RECORDS; i++) \
	records[kind][i] = calloc(words[kind], sizeof(uint64_t))

static void fill_word(int kind, size_t word)
{
	static const uint64_t limits[] = {2, 3, 5, 8, 20, 100};
	uint64_t form = dice(8), limit = limits[dice(6)], other = dice(KINDS);
	for (int i = 0; i < RECORDS; i++) {
		const uint64_t values[] = {(uintptr_t)records[other][(i + 1) % RECORDS],
		                           (uintptr_t)records[other][i],
		                           0,
		                           limit,
		                           dice(limit),
		                           1 + dice(limit),
		                           dice(limit) << 32 | dice(limit),
		                           limit << 32 | dice(limit)};
		records[kind][i][word] = values[form];
	}
}

int main(int argc, char **argv)
{
	srandom(argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1);
	size_t words[KINDS];
	for (int kind = 0; kind < KINDS; kind++)
		words[kind] = 5 + dice(20);
	ALLOCATE(0);
	ALLOCATE(1);
	ALLOCATE(2);
	ALLOCATE(3);
	ALLOCATE(4);
	ALLOCATE(5);
	ALLOCATE(6);
	ALLOCATE(7);
	for (int kind = 0; kind < KINDS; kind++) {
		for (size_t word = 0; word < words[kind]; word++)
			fill_word(kind, word);
		size_t id = words[kind] - 1 - dice(3);
		for (int i = 0; i < RECORDS; i++) {
			records[kind][i][id] =
			        (uint64_t)random() << 32 | (uint64_t)random(); // NOLINT
			if (kind % 2)
				snprintf((char *)records[kind][i], 16, "user-name-%d", i % 5);
		}
	}
	return 0;
}
