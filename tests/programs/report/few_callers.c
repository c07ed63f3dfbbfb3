// Wrappers with too few callers for a crowd, beside functions that only look like wrappers.
#include <stdlib.h>

#define OUT_OF_LINE __attribute__((noinline))

static void *volatile sink;

OUT_OF_LINE void *checked_malloc(size_t bytes)
{
	return sink = malloc(bytes);
}

OUT_OF_LINE void *grab(size_t bytes)
{
	return sink = malloc(bytes);
}

OUT_OF_LINE void *my_alloc(size_t bytes)
{
	return sink = malloc(bytes);
}

OUT_OF_LINE void node_alloc(void)
{
	sink = malloc(48);
}

OUT_OF_LINE void via_malloc(void)
{
	sink = malloc(7);
}

OUT_OF_LINE void string_new(size_t length)
{
	sink = my_alloc(length + 17);
}

OUT_OF_LINE void lone(void)
{
	sink = checked_malloc(24);
}

OUT_OF_LINE void small(void)
{
	sink = grab(17);
}

OUT_OF_LINE void large(void)
{
	sink = grab(100);
}

int main(void)
{
	for (int i = 0; i < 10; i++)
		lone();
	for (int i = 0; i < 20; i++)
		large();
	for (int i = 0; i < 30; i++)
		small();
	for (int i = 0; i < 40; i++)
		node_alloc();
	for (int i = 0; i < 2; i++) {
		string_new(1);
		string_new(2);
		string_new(3);
	}
	for (size_t i = 0; i < 1000; i++)
		string_new(i % 50);
	via_malloc();
	return 0;
}
