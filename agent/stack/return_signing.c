#include "agent/stack/return_signing.h"

#include <stdint.h>
#include <string.h>

#define MAX_INSTRUCTION_BYTES (64 << 10)

// The start of libunwind's struct dwarf_cie_info.
struct instructions {
	uint8_t *common_start, *common_end;
	uint8_t *start, *end;
};

enum {
	CFA_NOP = 0x00,
	CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_NEGATE_RA_STATE = 0x2d,
	// From here on, the opcode holds the first operand.
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

// DWARF 5, section 7.24: so many bytes, a LEB128 number, or a block with its length in front.
static const char *const operands_of[CFA_ADVANCE_LOC] = {
        [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn", [0x06] = "n",  [0x07] = "n",
        [0x08] = "n",  [0x09] = "nn", [0x0c] = "nn", [0x0d] = "n",  [0x0e] = "n",  [0x0f] = "b",
        [0x10] = "nb", [0x11] = "nn", [0x12] = "nn", [0x13] = "n",  [0x14] = "nn", [0x15] = "nn",
        [0x16] = "nb", [0x2e] = "n",  [0x2f] = "nn",
};

static size_t operand_bytes(char kind, const uint8_t *bytes, size_t left)
{
	if (kind != 'n' && kind != 'b')
		return kind - '0';
	size_t count = 0;
	uint32_t value = 0;
	while (count < left) {
		value |= (bytes[count] & 0x7fU) << (7 * count % 32);
		if (!(bytes[count++] & 0x80))
			break;
	}
	return kind == 'b' ? count + value : count;
}

void return_signing_hide(unw_proc_info_t *procedure)
{
	static uint8_t copy[MAX_INSTRUCTION_BYTES];
	struct instructions *instructions = procedure->unwind_info;
	size_t bytes = instructions ? instructions->end - instructions->start : 0;
	if (!bytes || bytes > sizeof copy)
		return;
	memcpy(copy, instructions->start, bytes);
	instructions->start = copy;
	instructions->end = copy + bytes;
	for (size_t at = 0; at < bytes;) {
		uint8_t opcode = copy[at++];
		if (opcode == CFA_NEGATE_RA_STATE || opcode == CFA_NEGATE_RA_STATE_WITH_PC)
			copy[at - 1] = CFA_NOP;
		const char *kinds = opcode >= CFA_OFFSET && opcode < CFA_RESTORE ? "n" : "";
		if (opcode < CFA_ADVANCE_LOC)
			kinds = operands_of[opcode] ?: "";
		for (; *kinds && at < bytes; kinds++)
			at += operand_bytes(*kinds, copy + at, bytes - at);
	}
}
