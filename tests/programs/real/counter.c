// Preloaded in place of the agent, this passes each request to glibc. It keeps the number of blocks
// and their requested bytes in the file "counts", which it maps so that the last destructor counts.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *block, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

struct totals {
	_Atomic uint64_t blocks;
	_Atomic uint64_t bytes;
};

static struct totals early;
static struct totals *totals = &early;

static __attribute__((constructor)) void map_totals(void)
{
	int file = open("counts", O_RDWR | O_CREAT | O_EXCL, 0600);
	if (file < 0 || write(file, &early, sizeof early) != sizeof early)
		abort();
	// As under the agent, the loader makes its table of opened libraries here, uncounted.
	if (!dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW))
		abort();
	totals = mmap(NULL, sizeof early, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	close(file);
}

static void *count(void *block, size_t bytes)
{
	if (block) {
		totals->blocks++;
		totals->bytes += bytes;
	}
	return block;
}

void *malloc(size_t bytes)
{
	return count(__libc_malloc(bytes), bytes);
}

void *calloc(size_t members, size_t bytes)
{
	return count(__libc_calloc(members, bytes), members * bytes);
}

void *realloc(void *block, size_t bytes)
{
	return count(__libc_realloc(block, bytes), bytes);
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
	return count(__libc_memalign(alignment, bytes), bytes);
}

int posix_memalign(void **block, size_t alignment, size_t bytes)
{
	*block = aligned_alloc(alignment, bytes);
	return *block == NULL;
}
