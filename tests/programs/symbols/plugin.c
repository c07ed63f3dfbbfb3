#include <stdlib.h>

struct entry {
	long key, value, age, hits, flags;
};

struct entry *volatile latest;

void add_entry(void)
{
	latest = malloc(sizeof(*latest));
}
