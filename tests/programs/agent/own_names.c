// A library with its own versions of functions that the agent exports or could call.
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

size_t malloc_size(const void *pointer)
{
	return pointer ? 0 : 77;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	free(malloc(10));
	*time = (struct timespec){clock, 0};
	return pthread_mutex_unlock(&lock);
}

int posix_memalign(void **block, size_t alignment, size_t bytes)
{
	return ((__typeof__(posix_memalign) *)dlsym(RTLD_NEXT, "posix_memalign"))(block, alignment,
	                                                                          bytes);
}
