// Badly ordered structs of every kind.
#include "records.h"

#include <stdlib.h>

#define COUNT 10000

static void *volatile kept;

int main(void)
{
	for (int made = 0; made < COUNT; made++) {
		struct rec *rec = malloc(sizeof *rec);
		struct shape *shape = calloc(1, sizeof *shape);
		struct message *message = malloc(sizeof *message + made % 50);
		struct line *line = aligned_alloc(_Alignof(struct line), sizeof *line);
		struct sample *samples = calloc(20, sizeof *samples);
		kept = rec, kept = shape, kept = message, kept = line, kept = samples;
	}
	return 0;
}
