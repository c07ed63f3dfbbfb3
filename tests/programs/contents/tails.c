// Keeps very many blocks that end in zeros, and prints how many bytes those are.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define BLOCKS 1200000
#define WORDS 13

uint64_t *blocks[BLOCKS];

int main(void)
{
	uint64_t random = 1, zero_bytes = 0;
	for (size_t index = 0; index < BLOCKS; index++) {
		blocks[index] = calloc(WORDS, sizeof **blocks);
		// Later blocks are fuller, which a sample of the first ones would miss.
		size_t used = 4 + index % 3 + 4 * index / BLOCKS;
		for (size_t word = 0; word < used; word++) {
			random = random * 6364136223846793005U + 1442695040888963407U;
			blocks[index][word] = random | UINT64_C(1) << 63;
		}
		zero_bytes += (WORDS - used) * sizeof **blocks;
	}
	printf("%llu\n", (unsigned long long)zero_bytes);
	return 0;
}
