#include "host.h"

#include <malloc/malloc.h>
#include <sys/mman.h>

int main(void)
{
	static long global;
	long local = 0;
	char *block = counted(25), *freed = malloc(100);
	char *mapped = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uintptr_t stale = (uintptr_t)freed;
	free(freed);
	const void *strangers[] = {NULL,          &global,       &local,
	                           mapped,        block + 8,     block + 16,
	                           (void *)stale, (void *)0x527, (void *)0xb000000000000010};
	for (size_t index = 0; index < COUNT_OF(strangers); index++)
		REQUIRE(malloc_size(strangers[index]) == 0);
	printf("%zu %zu %zu\n", malloc_size(block), malloc_usable_size(block),
	       malloc_good_size(25));
}
