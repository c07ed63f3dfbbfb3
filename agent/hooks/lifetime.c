#include "agent/hooks/lifetime.h"

#include AGENT_ARCH_HEADER
#include "agent/hooks/hook.h"
#include "agent/ledger/entry.h"
#include "agent/ledger/inherit.h"
#include "agent/ledger/reading.h"
#include "agent/ledger/sampler.h"
#include "agent/ledger/timeline.h"
#include "agent/objc/objects.h"
#include "agent/stack/private_libunwind.h"
#include "agent/system/capture_file.h"
#include "agent/system/kernel.h"
#include "agent/system/linkage.h"
#include "agent/system/usage.h"
#include "common/size_parse.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

// Only as the image starts, while descriptor 2 still means what it did to the caller.
static void complain(const char *problem, const char *subject, const char *detail)
{
	const char *parts[] = {"heapslack: ", problem, subject, ": ", detail, "\n"};
	struct iovec pieces[COUNT_OF(parts)];
	for (size_t index = 0; index < COUNT_OF(parts); index++)
		pieces[index] = (struct iovec){(void *)parts[index], strlen(parts[index])};
	uint64_t fatal = 1 << (SIGPIPE - 1) | 1 << (SIGXFSZ - 1), mask;
	kernel(rt_sigprocmask, SIG_BLOCK, &fatal, &mask, sizeof mask);
	long result = kernel(writev, STDERR_FILENO, pieces, COUNT_OF(pieces));
	if (result == -EPIPE || result == -EFBIG)
		kernel(rt_sigtimedwait, &fatal, NULL, &(struct timespec){0}, sizeof fatal);
	kernel(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

// These sanitizers' interceptors crash until they are set up, which would come after the agent.
static void start_sanitizer(void)
{
	extern void __tsan_init(void) __attribute__((weak)),
	        __msan_init(void) __attribute__((weak));
	if (__tsan_init)
		__tsan_init();
	if (__msan_init)
		__msan_init();
}

// A leak checker would take it for a reference to the block.
static __attribute__((destructor)) void forget_last_block(void)
{
	this_thread.last_block = NULL;
}

// From the initial stack, as libc's own constructor may not have run yet.
static void describe_process(void)
{
	struct raw_header *header = capture.header;
	extern long *__libc_stack_end;
	long count = __libc_stack_end[0];
	char **arguments = (char **)&__libc_stack_end[1];
	if (!environ)
		environ = arguments + count + 1;
	start_sanitizer();
	header->machine = ARCH_MACHINE;
	const char *name = count ? basename(arguments[0]) : "";
	snprintf(header->program, sizeof header->program, "%s", *name ? name : "program");
	for (size_t index = 0, length = 0; index < (size_t)count && length < sizeof header->command;
	     index++)
		length += snprintf(header->command + length, sizeof header->command - length,
		                   "%s%s", index ? " " : "", arguments[index]);
}

static uint64_t sample_setting(void)
{
	const char *text = getenv("HEAPSLACK_SAMPLE");
	uint64_t bytes = 0;
	if (text && *text && (size_parse(text, &bytes) || bytes > SAMPLER_MAX_BYTES)) {
		complain("counting every block, as HEAPSLACK_SAMPLE is not a size up to 1 GiB", "",
		         text);
		return 0;
	}
	// malloc_size has to know every block.
	return bytes && !linkage_is_imported("malloc_size") ? bytes : 0;
}

static void on_thread_exit(void *unused)
{
	(void)unused;
	struct ledger *ledger = this_thread.ledger ? ledger_enter(false) : NULL;
	if (ledger)
		record_unread_object(ledger);
	ledger_detach(ledger);
}

bool agent_finish(void)
{
	long pid = kernel(getpid);
	if (!capture.has_file || !fork_wiped->has_capture ||
	    (pid != KERNEL_REFUSED && pid != capture.header->pid))
		return false;
	struct ledger *ledger =
	        this_thread.ledger && fork_wiped->generation ? ledger_enter(false) : NULL;
	if (ledger) {
		record_unread_object(ledger);
		ledger_leave(ledger);
	}
	if (capture.recording && fork_wiped->generation)
		timeline_finish();
	usage_note_end();
	LOCKED_SECTION(section);
	capture_file_trim();
	return true;
}

static void on_process_exit(int status, void *unused)
{
	(void)status, (void)unused;
	if (!agent_finish())
		return;
	capture_set_flags(RAW_EXITED);
	reading_at_exit();
}

static void start_recording(void)
{
	if (getauxval(AT_SECURE))
		return;
	const char *pattern = getenv("HEAPSLACK_OUTPUT");
	static char program[sizeof capture.header->program];
	memcpy(program, capture.header->program, sizeof program);
	capture_file_configure(pattern && *pattern ? pattern : "%n.%p.slack", program);
	sampler_start(sample_setting());
	const char *problem = usage_load_libraries(private_libunwind_load);
	if (problem) {
		complain("not recording, as libunwind cannot be loaded", "", problem);
		return;
	}
	int error = capture_create();
	// The image that started this one reports it.
	if (error == KERNEL_REFUSED)
		return;
	if (error) {
		complain("not recording, as HEAPSLACK_OUTPUT cannot be written: ",
		         capture_file_path(), strerrordesc_np(-error));
		return;
	}
	if (sandbox_exists())
		capture_set_flags(RAW_SANDBOXED);
	timeline_reset();
	reading_start();
	usage_note_start();
	if (!lock_start() || !frames_start() || !ledgers_start(on_thread_exit))
		capture_stop(RAW_LOST_MEMORY);
	fork_wiped->has_capture = true;
	generation_advance();
	// Registered first, these run closest to the fork, and after every destructor.
	pthread_atfork(inherit_before_fork, lock_after_fork_in_parent, inherit_after_fork_in_child);
	on_exit(on_process_exit, NULL);
}

ON_START(START_PROCESS, describe_process);
ON_START(START_RECORDING, start_recording);

HOOK(_exit, HOOK_ALWAYS);

EXPORT void _exit(int status)
{
	on_process_exit(status, NULL);
	NEXT(_exit)(status);
	__builtin_unreachable();
}

EXPORT void _Exit(int status)
{
	_exit(status);
}

// Otherwise a program built with gcc's AddressSanitizer refuses to start behind a preload.
EXPORT const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
