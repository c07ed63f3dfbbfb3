#include "capture/raw_end.h"

bool raw_ended_in_exec(const struct raw_header *header)
{
	for (size_t i = 0; i < RAW_LAUNCHES; i++)
		if (header->launches[i].pid == header->pid && !(header->flags & RAW_EXITED))
			return true;
	return false;
}

static uint64_t without(uint64_t bytes, uint64_t part)
{
	return bytes - MIN(bytes, part);
}

void raw_end_read(struct process *process, const struct raw_header *header, struct process_end end)
{
	process->signal = end.signal;
	process->end_known = end.known || (header->flags & RAW_EXITED) || raw_ended_in_exec(header);
	// getrusage() goes on across exec, so a small child of a large parent gets the parent's.
	uint64_t counted = MAX(header->max_rss_bytes, end.max_rss_bytes);
	uint64_t rss_bytes = MAX(header->usage.max_rss_bytes,
	                         counted > header->usage.earlier_max_rss_bytes ? counted : 0);
	process->max_rss_bytes = without(rss_bytes, header->agent_rss_bytes);
	// The capture is part both of the agent's share and of what is shared.
	if (header->usage.max_rss_bytes)
		process->private_bytes = without(process->max_rss_bytes + header->used_bytes,
		                                 header->usage.shared_rss_bytes)
		                                 ?: 1;
}
