#include "agent/system/filter_search.h"

#include <linux/prctl.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

// How far apart the number, the other arguments and the instruction may be.
#define NEAR_BYTES 192
// The most that the functions below read before and after a place.
#define MARGIN_BYTES 8

typedef const unsigned char *place;

static uint32_t word_at(place at)
{
	uint32_t word;
	__builtin_memcpy(&word, at, sizeof word);
	return word;
}

#ifdef __aarch64__

#define STEP_BYTES 4
// A byte that every load of the constant has, and its offset from the place.
#define TELLTALE(constant) ((constant) >> 3)
#define TELLTALE_OFFSET 1

static bool loads(place at, uint32_t constant)
{
	return (uintptr_t)at % 4 == 0 &&
	       (word_at(at) & 0x7fffffe0) == (0x52800000 | constant << 5); // movz
}

static bool enters_kernel(place at)
{
	return word_at(at) == 0xd4000001; // svc 0
}

static place callee(place at)
{
	return word_at(at) >> 26 == 0x25 ? at + ((int32_t)(word_at(at) << 6) >> 4) : NULL; // bl
}

#else

#define STEP_BYTES 1
#define TELLTALE(constant) ((constant)&0xff)
#define TELLTALE_OFFSET 0

// The place is that of the operand of a mov to a register, or to a slot of the frame.
static bool loads(place at, uint32_t constant)
{
	return word_at(at) == constant &&
	       ((at[-1] & 0xf8) == 0xb8 || (at[-2] == 0xc7 && at[-1] >= 0xc0) ||
	        (at[-3] == 0xc7 && at[-2] == 0x45));
}

// The same two bytes are far more often the start of a displacement.
static bool enters_kernel(place at)
{
	uint32_t following = word_at(at) >> 16;
	return at[0] == 0x0f && at[1] == 0x05 && following != 0 && following != 0xffff;
}

static place callee(place at)
{
	return at[0] == 0xe8 ? at + 5 + (int32_t)word_at(at + 1) : NULL;
}

#endif

struct code {
	place start;
	place end;
};

static bool is_within(struct code code, place at)
{
	return at >= code.start && at < code.end;
}

// Before any call, or before any further call in the first function that is called.
static bool reaches_kernel(struct code code, place from, bool follows_call)
{
	for (place at = from; at < from + NEAR_BYTES && at < code.end; at += STEP_BYTES) {
		if (enters_kernel(at))
			return true;
		if (is_within(code, callee(at)))
			return follows_call && reaches_kernel(code, callee(at), false);
	}
	return false;
}

static bool loads_nearby(struct code code, place middle, uint32_t constant)
{
	for (place at = middle - NEAR_BYTES; at < middle + NEAR_BYTES; at += STEP_BYTES)
		if (is_within(code, at) && loads(at, constant))
			return true;
	return false;
}

// An option of 0 stands for any.
static bool makes_call(struct code code, uint32_t number, uint32_t option)
{
	for (place next = code.start; (next = memchr(next, TELLTALE(number), code.end - next));
	     next++) {
		place at = next - TELLTALE_OFFSET;
		if (loads(at, number) && reaches_kernel(code, at, true) &&
		    (!option || loads_nearby(code, at, option)))
			return true;
	}
	return false;
}

bool code_may_install_filter(const unsigned char *start, size_t bytes)
{
	if (bytes < 2 * MARGIN_BYTES)
		return false;
	struct code code = {start + MARGIN_BYTES, start + bytes - MARGIN_BYTES};
	return makes_call(code, SYS_seccomp, 0) || makes_call(code, SYS_prctl, PR_SET_SECCOMP);
}
