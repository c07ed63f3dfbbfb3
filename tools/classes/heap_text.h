// The table that Apple's heap(1) prints, as people save it.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct heap_line {
	const char *class_name; // NULL unless it may be of Objective-C or Swift objects
	const char *binary;     // empty where heap names none
	bool is_swift;
	uint64_t blocks;
	uint64_t bytes;
	uint64_t bytes_by_average; // more exact where the bytes are given in K or M
};

struct heap_text {
	GStringChunk *strings;
	GArray *lines;          // struct heap_line: of all zones, each block once
	uint64_t stated_blocks; // by the line above the table; 0 if there is none
};

// "-" is standard input.
struct heap_text *heap_text_load(const char *path, GError **error);
// The error does not name the file.
struct heap_text *heap_text_parse(const char *bytes, size_t size, GError **error);
void heap_text_free(struct heap_text *text);
typedef struct heap_text HeapText;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapText, heap_text_free)
