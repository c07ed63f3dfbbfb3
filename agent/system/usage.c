#include "agent/system/usage.h"

#include "agent/system/capture.h"
#include "agent/system/kernel.h"
#include "common/proc_status.h"

#include <fcntl.h>
#include <sys/resource.h>

void usage_note_start(void)
{
	struct rusage usage = {0};
	kernel(getrusage, RUSAGE_SELF, &usage);
	capture.header->usage.earlier_max_rss_bytes = (uint64_t)usage.ru_maxrss << 10;
}

static void read_status(struct raw_usage *usage)
{
	// Not on the stack, which may be a signal handler's.
	static char text[SMALL_PAGE_BYTES];
	if (!kernel_allows(read, 0, text, sizeof text - 1) || !kernel_allows(close, 0))
		return;
	long descriptor = kernel(openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return;
	long length = kernel(read, descriptor, text, sizeof text - 1);
	kernel(close, descriptor);
	text[length > 0 ? length : 0] = 0;
	usage->max_rss_bytes = proc_status_max_rss_bytes(text);
	usage->shared_rss_bytes = proc_status_shared_bytes(text);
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
