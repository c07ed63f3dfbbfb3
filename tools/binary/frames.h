// Turns a return address into functions, files and lines.
#pragma once

#include "binary/binary.h"

// As in struct location.
struct call_frames {
	uint64_t function_address;
	uint32_t count;
	struct frame frames[];
};

// At least one frame, which may be empty. Valid while the binary lives.
const struct call_frames *binary_frames(struct binary *binary, uint64_t return_address);
