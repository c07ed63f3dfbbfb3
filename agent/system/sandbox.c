#include "agent/system/sandbox.h"

#include "agent/system/bpf.h"
#include "agent/system/compiler.h"

#include <link.h>
#include <linux/audit.h>

INTERNAL const ElfW(Ehdr) __ehdr_start;

static struct sandbox_filter *filters;
static uint32_t filter_count;
// By whether the number of filters was odd when the pin was taken.
static uint32_t pins[2] CACHE_ALIGNED;

void sandbox_add(struct sandbox_filter *filter)
{
	do
		filter->next = load_acquire(&filters);
	while (!swap_if_equal(&filters, filter->next, filter));
	__atomic_add_fetch(&filter_count, 1, __ATOMIC_SEQ_CST);
}

bool sandbox_exists(void)
{
	return load_acquire(&filters);
}

bool sandbox_filter_allows(const struct sandbox_filter *filter, long number,
                           const long arguments[6])
{
	struct seccomp_data call = {
	        .nr = (int)number,
	        .arch = __ehdr_start.e_machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE,
	        .instruction_pointer = (uintptr_t)sandbox_allows,
	};
	for (size_t index = 0; index < COUNT_OF(call.args); index++)
		call.args[index] = arguments[index];
	uint32_t action = bpf_run(filter->program, filter->length, &call) & SECCOMP_RET_ACTION_FULL;
	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool sandbox_allows(long number, long a, long b, long c, long d, long e, long f)
{
	for (const struct sandbox_filter *filter = __atomic_load_n(&filters, __ATOMIC_SEQ_CST);
	     filter; filter = filter->next)
		if (!load_relaxed(&filter->failed) &&
		    !sandbox_filter_allows(filter, number, (long[]){a, b, c, d, e, f}))
			return false;
	return true;
}

uint32_t *sandbox_pin(void)
{
	uint32_t *pin = &pins[load_acquire(&filter_count) % 2];
	__atomic_add_fetch(pin, 1, __ATOMIC_SEQ_CST);
	return pin;
}

void sandbox_unpin(uint32_t *pin)
{
	__atomic_sub_fetch(pin, 1, __ATOMIC_RELEASE);
}

bool sandbox_has_earlier_pins(void)
{
	return __atomic_load_n(&pins[(load_acquire(&filter_count) + 1) % 2], __ATOMIC_SEQ_CST);
}

void sandbox_after_fork_in_child(void)
{
	pins[0] = pins[1] = 0;
}
