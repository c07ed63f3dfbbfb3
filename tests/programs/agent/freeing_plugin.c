#include <stdlib.h>

// Frees the program's block, and leaks one of its own.
void *exchange(void *block)
{
	free(block);
	return malloc(7);
}
