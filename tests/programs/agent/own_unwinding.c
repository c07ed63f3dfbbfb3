// Uses the libunwind that the agent uses, and says whether that still blocks signals for it.
#include "host.h"

#include <libunwind.h>
#include <signal.h>

static volatile int mask_calls;

int sigprocmask(int how, const sigset_t *set, sigset_t *old_set)
{
	mask_calls++;
	return pthread_sigmask(how, set, old_set);
}

int main(void)
{
	leak(1);
	unw_context_t context;
	unw_cursor_t cursor;
	unw_getcontext(&context);
	REQUIRE(unw_init_local(&cursor, &context) == 0);
	mask_calls = 0;
	int frames = 0;
	while (unw_step(&cursor) > 0)
		frames++;
	printf("%s\n", frames && mask_calls ? "blocks signals" : "does not");
	return 0;
}
