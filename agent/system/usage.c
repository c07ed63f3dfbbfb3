#include "agent/system/usage.h"

#include "agent/system/capture.h"
#include "agent/system/kernel.h"
#include "common/proc_status.h"

#include <fcntl.h>
#include <sys/resource.h>

static uint64_t library_bytes;

void usage_note_start(void)
{
	struct rusage usage = {0};
	kernel(getrusage, RUSAGE_SELF, &usage);
	capture.header->usage.earlier_max_rss_bytes = (uint64_t)usage.ru_maxrss << 10;
}

// Empty if it cannot be read.
static const char *status_text(void)
{
	// Not on the stack, which may be a signal handler's.
	static char text[SMALL_PAGE_BYTES];
	if (!kernel_allows(read, 0, text, sizeof text - 1) || !kernel_allows(close, 0))
		return "";
	long descriptor = kernel(openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return "";
	long length = kernel(read, descriptor, text, sizeof text - 1);
	kernel(close, descriptor);
	text[length > 0 ? length : 0] = 0;
	return text;
}

const char *usage_load_libraries(const char *(*load)(void))
{
	uint64_t before = proc_status_shared_bytes(status_text());
	const char *problem = load();
	uint64_t after = proc_status_shared_bytes(status_text());
	library_bytes = before && after > before ? after - before : 0;
	return problem;
}

// A fork does not copy the page tables of code.
uint64_t usage_library_bytes(void)
{
	return capture.header->flags & RAW_FORKED ? 0 : library_bytes;
}

static void read_status(struct raw_usage *usage)
{
	const char *text = status_text();
	uint64_t shared_bytes = proc_status_shared_bytes(text), own_bytes = usage_library_bytes();
	usage->max_rss_bytes = proc_status_max_rss_bytes(text);
	usage->shared_rss_bytes = shared_bytes > own_bytes ? shared_bytes - own_bytes : 0;
	capture.header->timed.end_rss_bytes = proc_status_rss_bytes(text);
	usage->threads = proc_status_number(text, "\nThreads:");
}

void usage_note_end(void)
{
	struct raw_header *header = capture.header;
	if (!(header->flags & RAW_UNTOUCHED_FORK))
		read_status(&header->usage);
	struct rusage usage = {0};
	if (kernel(getrusage, RUSAGE_SELF, &usage) == 0)
		header->usage.page_faults = usage.ru_minflt + usage.ru_majflt;
}
