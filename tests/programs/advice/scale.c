// Usage: scale RECORDS BYTES
// That many padded records, beside one untouched block of that size.
#include <stdlib.h>

struct record {
	char kind;
	double price;
	char flag;
	double weight;
	char grade;
	double volume;
	char state;
};

static void *volatile sink;

static void records(long count)
{
	for (long i = 0; i < count; i++) {
		struct record *record = malloc(sizeof(*record));
		sink = record;
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	records(strtol(argv[1], NULL, 10));
	sink = malloc(strtoul(argv[2], NULL, 10));
	return 0;
}
