// The finished capture: a header, then one zstd frame whose content is columns of LEB128 numbers.
// docs/formats.md lists the fields in the order that the writer and the reader share.
#pragma once

#include "capture/section.h"

#include <stdio.h>

#define FINISHED_MAGIC "HSLKFIN"
#define FINISHED_VERSION 1

struct finished_header {
	char magic[8];
	uint32_t version;
	uint32_t checksum; // CRC-32 of the zstd frame
	uint64_t packed_bytes;
};

// Like values lie together, where they compress best.
enum finished_column {
	FINISHED_TEXT,
	FINISHED_RECORDS,
	FINISHED_ADDRESSES,
	FINISHED_FRAMES,
	FINISHED_LINES,
	FINISHED_STACK_RISES,
	FINISHED_STACK_CALLS,
	FINISHED_BUCKET_STACKS,
	FINISHED_BUCKET_SIZES,
	FINISHED_BUCKET_TRAITS,
	FINISHED_BUCKET_BLOCKS,
	FINISHED_SECTIONS, // the rest of the content: a tag, a length and that many bytes, repeated
	FINISHED_COLUMNS
};

// The content starts with the length of each column but the last.
typedef uint32_t finished_lengths[FINISHED_SECTIONS];

struct finished_section_header {
	char tag[4];
	uint32_t bytes;
};

enum finished_string {
	FINISHED_NULL_STRING,
	FINISHED_NEW_STRING, // the next in the text column
	FINISHED_OLD_STRINGS // plus the index of an earlier one
};

enum finished_trait {
	FINISHED_RESIZED = 1 << 0,
	FINISHED_ASKED = 1 << 1,
	FINISHED_TAGGABLE = 1 << 2,
	FINISHED_IRREGULAR = 1 << 3, // the amounts are not multiples of one block's
	FINISHED_ALIGNED = 1 << 4,
	FINISHED_HEADED = 1 << 5,
};

// The objects that a section has fields for, given the types and buckets in the file's order.
GPtrArray *finished_subjects(const struct profile *profile, enum section_subject subject,
                             GPtrArray *types, GPtrArray *buckets);
// Compresses the columns and writes them behind a header.
bool finished_pack(GString *const columns[FINISHED_COLUMNS], FILE *out, GError **error);
// The checked and uncompressed content of a file.
GBytes *finished_unpack(int descriptor, GError **error);
// Any bytes are safe. A type comes after those of its members.
struct profile *finished_decode(const uint8_t *content, size_t bytes, GError **error);
