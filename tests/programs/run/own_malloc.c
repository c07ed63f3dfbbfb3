// An allocator inside the executable.
#include <stdlib.h>

static _Alignas(16) char arena[1 << 20];
static size_t used;

void *malloc(size_t bytes)
{
	void *block = arena + used;
	used += (bytes + 15) & ~(size_t)15;
	return block;
}

void free(void *block)
{
	(void)block;
}

int main(void)
{
	return malloc(100) ? 7 : 1;
}
