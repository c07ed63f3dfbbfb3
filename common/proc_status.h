// The memory figures of /proc/PID/status.
#pragma once

#include <stdint.h>
#include <string.h>

// The name is as in "\nVmHWM:". 0 if the text lacks it.
static inline uint64_t proc_status_number(const char *text, const char *name)
{
	const char *next = strstr(text, name);
	if (!next)
		return 0;
	next += strlen(name);
	uint64_t number = 0;
	for (next += strspn(next, " \t"); *next >= '0' && *next <= '9'; next++)
		number = 10 * number + (uint64_t)(*next - '0');
	return number;
}

static inline uint64_t proc_status_rss_bytes(const char *text)
{
	return proc_status_number(text, "\nVmRSS:") << 10;
}

// Unlike getrusage(), this leaves out what the process had before exec.
static inline uint64_t proc_status_max_rss_bytes(const char *text)
{
	return proc_status_number(text, "\nVmHWM:") << 10;
}

static inline uint64_t proc_status_shared_bytes(const char *text)
{
	return (proc_status_number(text, "\nRssFile:") + proc_status_number(text, "\nRssShmem:"))
	       << 10;
}
