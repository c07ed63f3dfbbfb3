// Follows the advice for its heap, or only does another amount of work, as its arguments say.
// advised COUNT BUFFER_BYTES [pool]
#include <stdlib.h>

#ifndef NAME
#define NAME order
#endif

struct NAME {
#ifdef REORDERED
	double price, weight;
	char paid, shipped, gift;
#else
	char paid;
	double price;
	char shipped;
	double weight;
	char gift;
#endif
};

static void *volatile kept;

static void take_orders(int count)
{
	for (int i = 0; i < count; i++) {
		struct NAME *order = malloc(sizeof(*order));
		order->paid = 0;
		kept = order;
	}
}

static void fill_buffers(int count, size_t bytes)
{
	for (int i = 0; i < count; i++)
		kept = malloc(bytes);
}

static void copy_names(int count)
{
	for (int i = 0; i < count; i++)
		kept = malloc(6);
}

static void pool_names(int count)
{
	kept = malloc(6 * (size_t)count);
}

int main(int argc, char **argv)
{
	int count = (int)strtol(argv[1], NULL, 10);
	take_orders(count);
	fill_buffers(count, strtoul(argv[2], NULL, 10));
	if (argc > 3)
		pool_names(count);
	else
		copy_names(count);
	return 0;
}
