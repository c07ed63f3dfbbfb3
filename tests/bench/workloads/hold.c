// Usage: hold BYTES [RECORDS]
// Makes a list of records, each with a buffer of that size or none, and waits for the end of its
// input. Without a number, they fill 1 GiB.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEAP_BYTES (1L << 30)

struct record {
	struct record *next;
	char *buffer;
	long id;
	long counts[4];
};

struct record *records;

int main(int argc, char **argv)
{
	long bytes = argc > 1 ? atol(argv[1]) : 0;
	long count = argc > 2 ? atol(argv[2]) : HEAP_BYTES / (64 + (bytes ? bytes + 8 : 0));
	for (long id = 0; id < count; id++) {
		struct record *record = malloc(sizeof(*record));
		*record = (struct record){records, bytes ? malloc(bytes) : NULL, id, {id % 7, 1}};
		if (bytes)
			snprintf(memset(record->buffer, id, bytes), bytes, "record %ld", id / 2);
		records = record;
	}
	puts("ready");
	fflush(stdout);
	return getchar() != EOF;
}
