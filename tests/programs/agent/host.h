// For programs that host the agent. Each holds several scenarios and runs the one that its first
// argument names. What a test counts is allocated in counted().
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
// Keeps an allocation from being optimised away, and a call from becoming a jump.
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define REQUIRE(condition) \
	((condition) ? (void)0 \
	             : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(99)))

static NOINLINE __attribute__((unused)) void *counted(size_t bytes)
{
	void *block = malloc(bytes);
	KEEP(block);
	return block;
}

static inline void leak(int blocks)
{
	for (int done = 0; done < blocks; done++)
		counted(40);
}

static inline void churn(int blocks)
{
	for (int done = 0; done < blocks; done++)
		free(counted(40));
}

static inline pthread_t start_thread(void *(*work)(void *), void *argument)
{
	pthread_t thread;
	REQUIRE(pthread_create(&thread, NULL, work, argument) == 0);
	return thread;
}

static inline int wait_for(pid_t child)
{
	int status = -1;
	REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
	return status;
}

static inline uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return *state >> 33;
}

struct scenario {
	const char *name;
	void (*run)(char **arguments);
};

#define SCENARIO(name) \
	static void name(char **arguments); \
	static const struct scenario name##_entry \
	        __attribute__((used, section("scenarios"))) = {#name, name}; \
	static NOINLINE void name(__attribute__((unused)) char **arguments)

#define SCENARIO_MAIN \
	extern const struct scenario __start_scenarios[], __stop_scenarios[]; \
	int main(int count, char **arguments) \
	{ \
		for (const struct scenario *next = __start_scenarios; next < __stop_scenarios; \
		     next++) \
			if (count > 1 && strcmp(arguments[1], next->name) == 0) { \
				next->run(arguments + 2); \
				return 0; \
			} \
		return 98; \
	}
