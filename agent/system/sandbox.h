// The program's seccomp filters, as far as the agent knows them. One thread's filter is taken to
// hold for all.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

struct sandbox_filter {
	struct sandbox_filter *next;
	bool failed; // the kernel did not take it
	uint16_t length;
	const struct sock_filter *program;
};

// The filter must stay for good. One without a program allows nothing.
void sandbox_add(struct sandbox_filter *filter);
bool sandbox_exists(void);
bool sandbox_filter_allows(const struct sandbox_filter *filter, long number,
                           const long arguments[6]);
// False also where the call would only fail, or be shown to a supervisor.
bool sandbox_allows(long number, long a, long b, long c, long d, long e, long f);

// Held from asking until the call is made, so that a filter for all threads can wait its turn.
uint32_t *sandbox_pin(void);
void sandbox_unpin(uint32_t *pin);
// Whether a thread may still act on an answer from before the latest filter.
bool sandbox_has_earlier_pins(void);
void sandbox_after_fork_in_child(void);
