// A reordering that saves a two-thousandth of the heap, beside buffers that waste nothing. With an
// argument, also many small blocks that an allocator without headers would hold for less.
#include <stdlib.h>

#define BUFFERS 10000
#define BUFFER_BYTES 1000
#define OPTIONS 400
#define CELLS 400000
#define CELL_BYTES 8

struct option {
	char letter;
	long value;
	char is_set;
	long fallback;
};

static void *volatile kept;

int main(int argc, __attribute__((unused)) char **argv)
{
	for (int i = 0; i < OPTIONS; i++) {
		struct option *option = calloc(1, sizeof(*option));
		kept = option;
	}
	for (int i = 0; i < BUFFERS; i++)
		kept = malloc(BUFFER_BYTES);
	for (int i = 0; argc > 1 && i < CELLS; i++)
		kept = malloc(CELL_BYTES);
	return 0;
}
