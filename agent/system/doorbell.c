#include "agent/system/doorbell.h"

#include "agent/system/kernel.h"
#include "agent/system/lock.h"
#include "agent/system/recording.h"
#include "agent/system/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

// The kernel does not wake this futex when the reader dies.
#define LOOK_AGAIN_NS 50000000

static struct doorbell *doorbell;

bool doorbell_open(const char *capture_path)
{
	static char path[PATH_MAX + sizeof DOORBELL_NAME];
	size_t folder_length = 0;
	for (size_t index = 0; capture_path[index] && index < PATH_MAX; index++)
		if ((path[index] = capture_path[index]) == '/')
			folder_length = index + 1;
	__builtin_memcpy(path + folder_length, DOORBELL_NAME, sizeof DOORBELL_NAME);
	long file = kernel(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (file < 0)
		return false;
	// In a shared folder, another user could leave one that keeps the program waiting.
	struct stat status;
	long memory = kernel(fstat, file, &status) == 0 && status.st_size == sizeof *doorbell &&
	                              status.st_uid == kernel(geteuid)
	                      ? kernel(mmap, NULL, sizeof *doorbell, PROT_READ | PROT_WRITE,
	                               MAP_SHARED, file, 0)
	                      : -1;
	kernel(close, file);
	doorbell = memory < 0 ? NULL : (struct doorbell *)memory;
	return doorbell;
}

static bool is_listened_to(void)
{
	return doorbell && load_relaxed(&doorbell->holder) & FUTEX_TID_MASK;
}

// Sleeps a little, unless the state has changed. Returns false when it is time to give up.
static bool sleep_on(uint32_t state, uint64_t deadline_ns)
{
	uint64_t now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	if (!now_ns || now_ns >= deadline_ns || !is_listened_to())
		return false;
	uint64_t left_ns = deadline_ns - now_ns;
	struct timespec time = {0, (long)(left_ns < LOOK_AGAIN_NS ? left_ns : LOOK_AGAIN_NS)};
	long result = kernel(futex, &doorbell->state, FUTEX_WAIT, state, &time);
	return result == 0 || result == -EAGAIN || result == -EINTR || result == -ETIMEDOUT;
}

static void wait_for_answer(uint32_t asked, uint64_t deadline_ns)
{
	// The reader looks for pointers on the stack, so the registers go there.
	__builtin_unwind_init();
	for (uint32_t state; (state = load_acquire(&doorbell->state)) / DOORBELL_PHASES ==
	                             asked / DOORBELL_PHASES &&
	                     sleep_on(state, deadline_ns);)
		continue;
}

// Returns the state that says that the doorbell is this thread's; 0 if it was busy for too long.
static uint32_t claim(uint64_t deadline_ns)
{
	for (;;) {
		uint32_t state = load_acquire(&doorbell->state);
		if (state % DOORBELL_PHASES != DOORBELL_FREE) {
			if (!sleep_on(state, deadline_ns))
				return 0;
		} else if (swap_if_equal(&doorbell->state, state, state + DOORBELL_CLAIMED)) {
			return state + DOORBELL_CLAIMED;
		}
	}
}

static NOINLINE void ask(uint32_t claimed, enum reading_moment moment, uint64_t deadline_ns)
{
	uint64_t now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	uint32_t asked = claimed - DOORBELL_CLAIMED + DOORBELL_ASKED;
	doorbell->is_disturbed = false;
	doorbell->request = (struct reading_request){
	        .pid = capture.header->pid,
	        .thread_id = (uint32_t)kernel(gettid),
	        .moment = moment,
	        .start_unix_ns = capture.header->start_unix_ns,
	        .directory = capture.header->directory,
	        .stack_pointer = (uintptr_t)__builtin_frame_address(0),
	        .wait_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0,
	};
	// Other threads leave the fast path, and wait in their next call.
	fork_wiped->reading_deadline_ns = deadline_ns;
	store_release(&fork_wiped->reading_state, asked);
	generation_advance();
	if (swap_if_equal(&doorbell->state, claimed, asked)) {
		kernel(futex, &doorbell->state, FUTEX_WAKE, INT_MAX);
		wait_for_answer(asked, deadline_ns);
		// A request that nobody has taken up is withdrawn.
		swap_if_equal(&doorbell->state, asked, asked - DOORBELL_ASKED + DOORBELL_PHASES);
	}
	swap_if_equal(&fork_wiped->reading_state, asked, 0);
}

bool doorbell_ring(enum reading_moment moment)
{
	uint64_t now_ns = is_listened_to() ? kernel_clock_ns(CLOCK_MONOTONIC) : 0;
	if (!now_ns || !kernel_allows(futex, &doorbell->state, FUTEX_WAKE, INT_MAX) ||
	    !kernel_allows(futex, &doorbell->state, FUTEX_WAIT, 0, &now_ns))
		return false;
	__builtin_unwind_init();
	// It would keep a leaked block reachable.
	this_thread.last_block = NULL;
	uint32_t claimed = claim(now_ns + READER_PAUSE_NS / 2);
	if (claimed)
		ask(claimed, moment, now_ns + READER_PAUSE_NS);
	// Keeps the saved registers on the stack until here.
	signal_fence();
	return true;
}

void doorbell_wait_if_rung(void)
{
	uint32_t asked = load_acquire(&fork_wiped->reading_state);
	if (likely(!asked))
		return;
	doorbell->is_disturbed = true;
	wait_for_answer(asked, fork_wiped->reading_deadline_ns);
}
