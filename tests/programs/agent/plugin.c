// Built many times over, under different names for its function.
#include <stdlib.h>

#ifndef NAME
#define NAME in_plugin
#endif
#ifndef FRAME_BYTES
#define FRAME_BYTES 8
#endif

static __thread char thread_data[100];

static __attribute__((noinline)) void *NAME(void)
{
	volatile char frame[FRAME_BYTES];
	frame[0] = thread_data[0]++;
	void *block = malloc(40);
	frame[1] = frame[0];
	return block;
}

void *plugin_allocate(void)
{
	return NAME();
}
