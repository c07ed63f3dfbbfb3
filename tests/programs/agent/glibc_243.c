// Linked into the agent. Gives a mapped chunk the usable size that it has from glibc 2.43 on.
#include <stddef.h>

size_t __real_allocator_measure_other(void *block, size_t requested);

size_t __wrap_allocator_measure_other(void *block, size_t requested)
{
	return __real_allocator_measure_other(block, requested) -
	       (((size_t *)block)[-1] & 2 ? 8 : 0);
}
