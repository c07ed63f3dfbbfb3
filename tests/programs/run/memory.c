// memory STEP...: uses memory in each of those ways in turn.
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BYTES 60000000

static char *volatile kept;

static void read_file(void)
{
	int descriptor = open("file", O_RDWR | O_CREAT, 0600);
	if (ftruncate(descriptor, BYTES) != 0)
		abort();
	kept = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
}

static int take_step(const char *step)
{
	if (!strcmp(step, "heap"))
		kept = memset(malloc(BYTES), 1, BYTES);
	else if (!strcmp(step, "reserve"))
		kept = malloc(1 << 30);
	else if (!strcmp(step, "own"))
		kept = memset(mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		                   -1, 0),
		              1, BYTES);
	else if (!strcmp(step, "file"))
		read_file();
	else if (atoi(step))
		raise(atoi(step));
	else
		return system(step);
	return 0;
}

int main(int argc, char **argv)
{
	kept = malloc(1000);
	for (int index = 1; index < argc; index++)
		if (take_step(argv[index]))
			return 1;
	return 0;
}
