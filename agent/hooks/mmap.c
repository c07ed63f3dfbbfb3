// The calls that change the address space. glibc's own, such as for its heaps and for threads'
// stacks, do not come through here.
#include "agent/hooks/mmap.h"

#include "agent/hooks/clone.h"
#include "agent/hooks/hook.h"
#include "agent/ledger/attribution.h"
#include "agent/ledger/entry.h"
#include "agent/ledger/mapping_sites.h"
#include "agent/ledger/reading.h"
#include "common/allocator_model.h"
#include "common/reader_protocol.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

HOOK(mmap, HOOK_ALWAYS);
HOOK(mmap64, HOOK_ALWAYS);
HOOK(munmap, HOOK_ALWAYS);
HOOK(mremap, HOOK_ALWAYS);
HOOK(brk, HOOK_ALWAYS);
HOOK(sbrk, HOOK_ALWAYS);

struct call {
	struct registers caller;
	uint32_t first_later_serial;
	bool is_recorded;
	bool is_allocators;
};

// The call may give back that many bytes.
static struct call begin_call(struct registers caller, size_t released_bytes)
{
	struct call call = {.caller = caller};
	call.is_recorded =
	        agent_started && load_relaxed(&capture.recording) && !clone_may_be_guest();
	if (!call.is_recorded)
		return call;
	// tcmalloc has an mmap of its own, which may jump to syscall() and so return to its hook.
	call.is_allocators =
	        agent_image_holds((void *)caller.pc) ||
	        (!allocator.is_glibc && module_at((void *)caller.pc) == allocator.malloc_module);
	if (released_bytes && !call.is_allocators)
		reading_before_unmap(released_bytes);
	call.first_later_serial = load_relaxed(&mapped_totals.serial);
	return call;
}

static void end_call(const struct call *call, struct mapping_change change)
{
	if (!call->is_recorded)
		return;
	int host_errno = errno;
	bool maps = change.start < change.end;
	// Entering moves a forked child to its own file.
	struct ledger *ledger = !call->is_allocators && (maps || !fork_wiped->generation)
	                                ? ledger_enter(false)
	                                : NULL;
	change.node = call->is_allocators ? RANGE_OF_ALLOCATOR : RAW_ROOT_CUT;
	if (ledger && maps)
		change.node = attribute_mapping(ledger, &call->caller);
	if (ledger)
		ledger_leave(ledger);
	change.first_later_serial = call->first_later_serial;
	mapping_sites_record(&change);
	errno = host_errno;
}

static uint64_t end_of(const void *start, size_t bytes)
{
	return (uintptr_t)start + round_up(bytes, capture.header->page_bytes);
}

static void *after_mmap(const struct call *call, void *start, size_t bytes)
{
	if (start != MAP_FAILED)
		end_call(call, (struct mapping_change){.start = (uintptr_t)start,
		                                       .end = end_of(start, bytes)});
	return start;
}

static int after_munmap(const struct call *call, int result, void *start, size_t bytes)
{
	if (result == 0)
		end_call(call, (struct mapping_change){.unmapped_start = (uintptr_t)start,
		                                       .unmapped_end = end_of(start, bytes)});
	return result;
}

// Like realloc, it ends one mapping and makes another.
static void *after_mremap(const struct call *call, void *start, size_t bytes, void *old,
                          size_t old_bytes, int flags)
{
	if (start != MAP_FAILED)
		end_call(call, (struct mapping_change){
		                       .unmapped_start = (uintptr_t)old,
		                       .unmapped_end = end_of(
		                               old, flags & MREMAP_DONTUNMAP ? 0 : old_bytes),
		                       .start = (uintptr_t)start,
		                       .end = end_of(start, bytes)});
	return start;
}

static void after_brk(const struct call *call, uintptr_t old_end, uintptr_t end)
{
	if (end != old_end)
		end_call(call, (struct mapping_change){.unmapped_start = end,
		                                       .unmapped_end = old_end,
		                                       .start = old_end,
		                                       .end = end,
		                                       .joins = true});
}

static size_t fall(size_t from, size_t to)
{
	return from > to ? from - to : 0;
}

#define MMAP_HOOK(name) \
	EXPORT void *name(void *wish, size_t bytes, int access, int flags, int file, off_t offset) \
	{ \
		__typeof__(name) *next = NEXT(name); \
		struct call call = \
		        begin_call(registers_of_caller(), flags & MAP_FIXED ? bytes : 0); \
		return after_mmap(&call, next(wish, bytes, access, flags, file, offset), bytes); \
	}

MMAP_HOOK(mmap)
MMAP_HOOK(mmap64)

EXPORT int munmap(void *start, size_t bytes)
{
	__typeof__(munmap) *next = NEXT(munmap);
	struct call call = begin_call(registers_of_caller(), bytes);
	return after_munmap(&call, next(start, bytes), start, bytes);
}

EXPORT void *mremap(void *old, size_t old_bytes, size_t bytes, int flags, ...)
{
	// Whether it was passed is for the next one to decide.
	va_list rest;
	va_start(rest, flags);
	void *wish = va_arg(rest, void *);
	va_end(rest);
	__typeof__(mremap) *next = NEXT(mremap);
	struct call call = begin_call(registers_of_caller(), fall(old_bytes, bytes));
	return after_mremap(&call, next(old, old_bytes, bytes, flags, wish), bytes, old, old_bytes,
	                    flags);
}

EXPORT void *sbrk(intptr_t change)
{
	__typeof__(sbrk) *next = NEXT(sbrk);
	struct call call = begin_call(registers_of_caller(), change < 0 ? -(size_t)change : 0);
	void *old_end = next(change);
	if (old_end != (void *)-1)
		after_brk(&call, (uintptr_t)old_end, (uintptr_t)old_end + change);
	return old_end;
}

EXPORT int brk(void *end)
{
	__typeof__(brk) *next = NEXT(brk);
	uintptr_t old_end = (uintptr_t)NEXT(sbrk)(0);
	struct call call =
	        begin_call(registers_of_caller(), end ? fall(old_end, (uintptr_t)end) : 0);
	int result = next(end);
	after_brk(&call, old_end, (uintptr_t)NEXT(sbrk)(0));
	return result;
}

long mmap_system_call(system_call *next, long number, const long arguments[6],
                      struct registers caller)
{
	void *start = (void *)arguments[0];
	size_t bytes = arguments[1];
	struct call call = begin_call(caller, number == SYS_munmap       ? bytes
	                                      : number == SYS_mremap     ? fall(bytes, arguments[2])
	                                      : arguments[3] & MAP_FIXED ? bytes
	                                                                 : 0);
	long result = next(number, arguments[0], arguments[1], arguments[2], arguments[3],
	                   arguments[4], arguments[5]);
	if (number == SYS_mmap)
		after_mmap(&call, (void *)result, bytes);
	else if (number == SYS_munmap)
		after_munmap(&call, (int)result, start, bytes);
	else
		after_mremap(&call, (void *)result, arguments[2], start, bytes, (int)arguments[3]);
	return result;
}
