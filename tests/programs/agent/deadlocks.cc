// Allocation where libc, the loader or the unwinder holds a lock.
#include "paths.h"

#include <atomic>
#include <dlfcn.h>
#include <link.h>

static std::atomic<bool> done;

static void *open_and_close(void *path)
{
	while (!done) {
		void *plugin = dlopen(static_cast<char *>(path), RTLD_NOW);
		REQUIRE(plugin);
		free(reinterpret_cast<void *(*)()>(dlsym(plugin, "plugin_allocate"))());
		dlclose(plugin);
	}
	return nullptr;
}

static void *use_new_stacks(void *unused)
{
	leak_along_paths(20000);
	return unused;
}

static void *use_stdio(void *unused)
{
	while (!done) {
		char *text = nullptr;
		size_t bytes = 0;
		FILE *stream = open_memstream(&text, &bytes);
		fprintf(stream, "%10000d", 1);
		fflush(nullptr);
		fclose(stream);
		free(text);
	}
	return unused;
}

SCENARIO(fork_among_threads)
{
	pthread_t threads[] = {start_thread(use_new_stacks, nullptr),
	                       start_thread(open_and_close, arguments[0]),
	                       start_thread(use_stdio, nullptr)};
	for (int forks = 0; forks < 12; forks++) {
		pid_t child = fork();
		if (child == 0) {
			free(strdup("a frame that the parent never met"));
			_exit(0);
		}
		REQUIRE(wait_for(child) == 0);
	}
	done = true;
	for (pthread_t thread : threads)
		pthread_join(thread, nullptr);
}

static std::atomic<bool> holding;

static ssize_t write_slowly(void *, const char *, size_t bytes)
{
	holding = true;
	usleep(100000);
	leak(7);
	return static_cast<ssize_t>(bytes);
}

static void *flush_all(void *unused)
{
	fflush(nullptr);
	return unused;
}

// fflush(NULL) holds the lock on the list of streams, which fork takes after its handlers.
SCENARIO(fork_waits_for_an_allocating_thread)
{
	fputs("x", fopencookie(nullptr, "w", {nullptr, write_slowly, nullptr, nullptr}));
	pthread_t thread = start_thread(flush_all, nullptr);
	while (!holding)
		sched_yield();
	pid_t child = fork();
	if (child == 0)
		_exit(0);
	REQUIRE(wait_for(child) == 0);
	pthread_join(thread, nullptr);
}

static int allocate_in_callback(struct dl_phdr_info *, size_t, void *path)
{
	level16(*static_cast<unsigned *>(path), leak_one);
	return 1;
}

SCENARIO(inside_dl_iterate_phdr)
{
	pthread_t thread = start_thread(open_and_close, arguments[0]);
	for (unsigned path = 0; path < 5000; path++)
		dl_iterate_phdr(allocate_in_callback, &path);
	done = true;
	pthread_join(thread, nullptr);
}

extern "C" void __register_frame(void *frames);

// The unwinder sorts registered frames at the next throw, and allocates under its lock to do so.
SCENARIO(registered_frames)
{
	struct dl_find_object self;
	REQUIRE(_dl_find_object(reinterpret_cast<void *>(counted), &self) == 0);
	char *pointer_field = static_cast<char *>(self.dlfo_eh_frame) + 4;
	__register_frame(pointer_field + *reinterpret_cast<int32_t *>(pointer_field));
	try {
		throw 1;
	} catch (int) {
		leak(3);
	}
}

SCENARIO_MAIN
