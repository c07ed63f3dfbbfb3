// A long list whose order has nothing to do with its addresses, and that loses its last tenth.
#include "ready.h"

#define NODES 100000
#define STRIDE 38197 // shares no factor with the count

struct node {
	struct node *next;
	long *value;
	long number;
	long other_numbers[2];
};

struct node *first;

static __attribute__((noinline)) void build(void)
{
	struct node **all = calloc(NODES, sizeof(struct node *));
	for (long i = 0; i < NODES; i++)
		all[i] = calloc(1, sizeof(struct node));
	struct node **link = &first;
	for (long i = 0; i < NODES - NODES / 10; i++) {
		*link = all[i * STRIDE % NODES];
		(*link)->value = calloc(1, sizeof(long));
		link = &(*link)->next;
	}
	free(all);
}

int main(void)
{
	build();
	wait_to_be_read();
}
