// Learns each seccomp filter just before the kernel does. libseccomp comes through here too.
#include "agent/hooks/hook.h"
#include "agent/hooks/mmap.h"
#include "agent/system/filter_search.h"
#include "agent/system/kernel.h"
#include "agent/system/pages.h"
#include "agent/system/recording.h"
#include "agent/system/sandbox_heritage.h"
#include "agent/system/symbol_tables.h"

#include <link.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <string.h>
#include <time.h>

// A thread that is stopped, or waits for the lock, must not hold the program up for long.
#define PIN_PATIENCE_NS 1000000000
// Searching takes nearly a millisecond for this much code, which every program would pay.
#define MAX_SEARCHED_AT_START_BYTES (1 << 20)

HOOK(prctl, HOOK_ALWAYS);
HOOK(syscall, HOOK_ALWAYS);

static struct tables program_tables;

// Both take variable arguments, which are passed as fixed ones are.
EXPORT int prctl(int option, long b, long c, long d, long e);
EXPORT long syscall(long number, long a, long b, long c, long d, long e, long f);

// Where there is no way to find out, a pointer is trusted.
static bool is_unreadable(const void *start, size_t bytes)
{
	uintptr_t page = (uintptr_t)start & -SMALL_PAGE_BYTES;
	if (!page || !kernel_can_read((uintptr_t)&page))
		return !page;
	for (; page < (uintptr_t)start + bytes; page += SMALL_PAGE_BYTES)
		if (!kernel_can_read(page))
			return true;
	return false;
}

// Stands for strict mode, and for a filter that there is no memory to copy.
static struct sandbox_filter *forbid_everything(void)
{
	static struct sandbox_filter nothing;
	static bool is_added;
	if (swap_if_equal(&is_added, false, true))
		sandbox_add(&nothing);
	store_relaxed(&nothing.failed, false);
	return &nothing;
}

// NULL if the kernel is sure to reject it.
static struct sandbox_filter *learn_filter(const struct sock_fprog *given)
{
	if (is_unreadable(given, sizeof *given) || !given->len || given->len > BPF_MAXINSNS ||
	    is_unreadable(given->filter, given->len * sizeof *given->filter))
		return NULL;
	size_t bytes = given->len * sizeof *given->filter;
	struct sandbox_filter *filter = pages_map_table(sizeof *filter + bytes);
	if (!filter)
		return forbid_everything();
	filter->length = given->len;
	filter->program = memcpy(filter + 1, given->filter, bytes);
	sandbox_bequeath(filter);
	sandbox_add(filter);
	return filter;
}

static void wait_for_other_threads(void)
{
	uint64_t deadline_ns = kernel_clock_ns(CLOCK_MONOTONIC) + PIN_PATIENCE_NS;
	while (sandbox_has_earlier_pins() && kernel_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
		kernel(sched_yield);
}

static struct sandbox_filter *learn_from_prctl(long mode, long program)
{
	if (mode == SECCOMP_MODE_FILTER)
		return learn_filter((const void *)program);
	return mode == SECCOMP_MODE_STRICT ? forbid_everything() : NULL;
}

static struct sandbox_filter *learn_from_seccomp(unsigned operation, unsigned flags, long program)
{
	if (operation == SECCOMP_SET_MODE_STRICT && !flags && !program)
		return forbid_everything();
	struct sandbox_filter *filter =
	        operation == SECCOMP_SET_MODE_FILTER ? learn_filter((const void *)program) : NULL;
	if (filter && flags & SECCOMP_FILTER_FLAG_TSYNC)
		wait_for_other_threads();
	return filter;
}

static void search_code(const struct tables *tables, size_t most_bytes)
{
	for (size_t index = 0; index < tables->segment_count; index++) {
		const ElfW(Phdr) *segment = &tables->segments[index];
		if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X) &&
		    segment->p_filesz <= most_bytes &&
		    code_may_install_filter((const void *)(tables->base + segment->p_vaddr),
		                            segment->p_filesz)) {
			sandbox_assume_narrow();
			capture_set_flags(RAW_SANDBOXED);
		}
	}
}

static int read_first_object(struct dl_phdr_info *object, size_t size, void *tables)
{
	(void)size;
	*(struct tables *)tables = tables_of_object(object);
	return 1;
}

static void search_program(void)
{
	dl_iterate_phdr(read_first_object, &program_tables);
	search_code(&program_tables, MAX_SEARCHED_AT_START_BYTES);
}

ON_START(START_LAST, search_program);

// Without privileges, a filter needs this option first. So its caller is worth a search.
static void search_caller(const void *caller)
{
	struct tables library = tables_of_library_at(caller);
	search_code(library.segments ? &library : &program_tables, SIZE_MAX);
}

static long settle(struct sandbox_filter *filter, long result)
{
	if (filter && result < 0) {
		store_relaxed(&filter->failed, true);
		sandbox_bequeath(NULL);
	} else if (filter) {
		capture_set_flags(RAW_SANDBOXED);
	}
	return result;
}

EXPORT int prctl(int option, long b, long c, long d, long e)
{
	__typeof__(prctl) *next = NEXT(prctl);
	if (option == PR_SET_NO_NEW_PRIVS)
		search_caller(__builtin_return_address(0));
	struct sandbox_filter *filter = option == PR_SET_SECCOMP ? learn_from_prctl(b, c) : NULL;
	return (int)settle(filter, next(option, b, c, d, e));
}

// It must not end in a jump, which would write to where the last argument is. The caller may have
// passed fewer, and keep a futex there.
EXPORT long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	__typeof__(syscall) *next = NEXT(syscall);
	struct sandbox_filter *filter = NULL;
	if (unlikely(number == SYS_seccomp))
		filter = learn_from_seccomp(a, b, c);
	else if (unlikely(number == SYS_prctl && (int)a == PR_SET_SECCOMP))
		filter = learn_from_prctl(b, c);
	else if (unlikely(number == SYS_prctl && (int)a == PR_SET_NO_NEW_PRIVS))
		search_caller(__builtin_return_address(0));
	long result = unlikely(number == SYS_mmap || number == SYS_munmap || number == SYS_mremap)
	                      ? mmap_system_call(next, number, (long[]){a, b, c, d, e, f},
	                                         registers_of_caller())
	                      : next(number, a, b, c, d, e, f);
	signal_fence();
	return settle(filter, result);
}
