// A binary's memory as the loader would set it up at base 0, read from the file.
#pragma once

#include "binary/elf_file.h"
#include "binary/extent.h"

struct image;

// A relocated word: an address in this image, or an offset from another module's symbol.
struct pointer {
	uint64_t address;
	const char *import; // NULL when the address is in this image
};

// Without a file, the image is empty. The file must outlive the image and the strings it returns.
struct image *image_new(const struct elf_file *file);
void image_free(struct image *image);

// The file's bytes at address, and how many follow; NULL where it has none.
const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t *available);
// Up to 8 bytes, not relocated; 0 where the file has none.
uint64_t image_integer(const struct image *image, uint64_t address, size_t bytes);
const char *image_string(const struct image *image, uint64_t address);
struct pointer image_pointer(struct image *image, uint64_t address);
// Where the pointer at address leads; 0 if to another module.
uint64_t image_follow(struct image *image, uint64_t address);
const char *image_follow_to_string(struct image *image, uint64_t address);
// The struct extent of each section whose name begins so; empty for one that is not in the file, or
// overlaps another. The caller frees the array.
GArray *image_sections(const struct image *image, const char *prefix);
// Whether the program itself cannot change what is stored there.
bool image_is_constant(const struct image *image, uint64_t address);
// Whether it is in a procedure linkage table.
bool image_is_stub(const struct image *image, uint64_t address);
// How far below the thread pointer x86-64 puts a program's thread-local variables.
uint64_t image_thread_local_bytes(const struct image *image);
// The struct extent of each writable segment.
GArray *image_data_extents(const struct image *image);
// The function around address according to .eh_frame; empty when it has no entry.
struct extent image_function_extent(const struct image *image, uint64_t address);
