// A program, or a library, with its own versions of libc's functions, which crash until its
// constructor has run.
#include <stddef.h>

void *malloc(size_t size);

static long zero, *volatile state;

static __attribute__((constructor)) void set_up(void)
{
	state = &zero;
}

#define OWN(name) \
	long own_##name(void) __asm__(#name); \
	long own_##name(void) \
	{ \
		return *state; \
	}

// clang-format off
OWN(basename) OWN(getenv) OWN(snprintf) OWN(sprintf) OWN(strcmp) OWN(strlen) OWN(strchr) OWN(memcpy)
OWN(memset) OWN(getpagesize) OWN(getauxval) OWN(dlsym) OWN(dl_iterate_phdr) OWN(on_exit)
        // clang-format on

        int main(void)
{
	return !malloc(40);
}
