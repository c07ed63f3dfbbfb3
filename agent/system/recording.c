#include "agent/system/recording.h"

#include "agent/system/kernel.h"

struct raw_header fileless_header;
struct capture capture = {.header = &fileless_header, .chunk_count = FIRST_CHUNK};

// Stands in until the real page is mapped, and for good if that fails.
static struct fork_wiped unmapped;
struct fork_wiped *fork_wiped = &unmapped;

void generation_advance(void)
{
	static uint32_t latest;
	store_release(&fork_wiped->generation, add_relaxed(&latest, 1));
}

void capture_set_flags(uint32_t flags)
{
	__atomic_or_fetch(&capture.header->flags, flags, __ATOMIC_RELAXED);
}

void capture_clear_flags(uint32_t flags)
{
	__atomic_and_fetch(&capture.header->flags, ~flags, __ATOMIC_RELAXED);
}

uint32_t loss_after(long result, uint32_t loss)
{
	return result == KERNEL_REFUSED ? RAW_LOST_SANDBOX : loss;
}

void capture_stop(uint32_t loss)
{
	capture_set_flags(loss);
	store_relaxed(&capture.recording, false);
	generation_advance();
}
