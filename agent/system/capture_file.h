// The capture's file: its name, its length and its mappings. No descriptor is kept.
// All of it needs the lock, or a process with one thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Fixes the name pattern, relative to the current folder.
void capture_file_configure(const char *pattern, const char *program);

// Leaves any earlier file mapped. Returns 0, or -errno.
int capture_file_create(uint32_t pid);
const char *capture_file_path(void);

// Appends zeroed bytes that are safe to write. Returns NULL, and a RAW_LOST_ flag, on failure.
void *capture_file_extend(size_t bytes, uint32_t *loss);
uint64_t capture_file_used_bytes(void);

// Cuts off the hole at the end, and puts it back.
void capture_file_trim(void);
void capture_file_untrim(void);
void capture_file_remove(void);
