// With TLS descriptors, values stay in vector registers across the first use of thread-local data,
// for which the loader calls malloc.
#include <stdio.h>

static __thread double table[1000];

static __attribute__((noinline)) double add(double spoilt_by_glibc, double second, double third)
{
	(void)spoilt_by_glibc;
	return (table[0] += 1) * second + third;
}

void *plugin_allocate(void)
{
	double (*volatile call)(double, double, double) = add;
	printf("%g\n", call(1, 20, 3));
	return NULL;
}
