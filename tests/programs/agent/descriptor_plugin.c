// With TLS descriptors, values stay in vector registers across the first use of thread-local data,
// for which the loader calls malloc.
#include <stdio.h>

static __thread char table[1000];

void *plugin_allocate(void)
{
	// A high register, as glibc's own malloc spoils the lowest.
#ifdef __x86_64__
	register double kept __asm__("xmm5") = 23;
	__asm__ volatile("" : "+x"(kept) : : "memory");
	table[0]++;
	__asm__ volatile("" : "+x"(kept) : "r"(table) : "memory");
#else
	double kept = 23 + table[0]++;
#endif
	printf("%g\n", kept);
	return NULL;
}
