// Says that the heap has been built, and waits to be read.
#pragma once

#include <stdlib.h>
#include <unistd.h>

static inline void say_ready(void)
{
	if (write(STDOUT_FILENO, "ready\n", 6) != 6)
		abort();
}

static inline void wait_to_be_read(void)
{
	say_ready();
	for (;;)
		pause();
}
