#include <cstdio>
#include <cstring>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

struct Noisy {
	const char *name;
	~Noisy()
	{
		std::printf("%s cleaned up\n", name);
	}
};

static void *exit_thread(void *)
{
	Noisy noisy{"exit"};
	pthread_exit(nullptr);
}

static void *await_cancellation(void *)
{
	Noisy noisy{"cancel"};
	// A cancellation is pending, and allocating must not act on it.
	pthread_cancel(pthread_self());
	noisy.name = strdup("cancel after allocating");
	pause();
	return nullptr;
}

extern "C" void *plugin_allocate()
{
	for (auto work : {exit_thread, await_cancellation}) {
		pthread_t thread;
		pthread_create(&thread, nullptr, work, nullptr);
		pthread_join(thread, nullptr);
	}
	try {
		Noisy noisy{"throw"};
		throw std::runtime_error("caught");
	} catch (const std::exception &error) {
		std::puts(error.what());
	}
	return nullptr;
}
