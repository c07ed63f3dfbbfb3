// A wrapper that its callers give away, unless FEW leaves it only one.
#include <stdlib.h>

static void *volatile kept;

static void *obtain(size_t bytes)
{
	return malloc(bytes);
}

#define CALLER(name, bytes) \
	__attribute__((unused)) static void name(void) \
	{ \
		kept = obtain(bytes); \
	}

CALLER(first, 24)
CALLER(second, 40)
CALLER(third, 56)
CALLER(fourth, 72)
CALLER(fifth, 88)
CALLER(sixth, 104)

int main(void)
{
	first();
#ifndef FEW
	second();
	third();
	fourth();
	fifth();
	sixth();
#endif
	return 0;
}
