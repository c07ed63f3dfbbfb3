// A list whose small numbers look like a capacity and a length.
#include "ready.h"

struct record {
	struct record *next;
	long capacity;
	long length;
	long counts[8];
};

struct record *records;

int main(void)
{
	for (int i = 0; i < 5000; i++) {
		struct record *record = malloc(sizeof(*record));
		*record = (struct record){records, 11, 3, {1, 2, 3, 4, 5, 6, 7, i + 8}};
		records = record;
	}
	wait_to_be_read();
}
