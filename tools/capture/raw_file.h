// A raw capture's chunks, copied out of a file that a running process may still be changing.
#pragma once

#include "common/raw_format.h"

#include <glib.h>
#include <stdbool.h>

struct raw_copy {
	union {
		struct raw_chunk header;
		uint64_t units[RAW_CHUNK_BYTES / RAW_ID_UNIT];
	};
	uint32_t resolved[RAW_CHUNK_BYTES / RAW_ID_UNIT]; // the reader's own word for each id
};

struct raw_file {
	int descriptor;
	struct raw_header header; // as it was when the file was opened; its strings are terminated
	const struct raw_file *origin; // of a forked child, once it has been found
	GPtrArray *chunks;             // struct raw_copy, or NULL for buckets and unused chunks
};

struct raw_file *raw_file_open(int descriptor, GError **error);
void raw_file_free(struct raw_file *file);
typedef struct raw_file RawFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RawFile, raw_file_free)

// The tallies are NULL unless the bucket is wide.
typedef bool raw_bucket_visitor(void *context, uint32_t id, const struct raw_bucket *bucket,
                                const struct raw_byte_tally *tallies, GError **error);

// Visits the buckets, and only then copies the other chunks: whatever a bucket refers to was
// complete before the bucket, and so is in the copy.
bool raw_file_load(struct raw_file *file, raw_bucket_visitor *visit, void *context, GError **error);

// Only visits the buckets.
bool raw_file_visit(struct raw_file *file, raw_bucket_visitor *visit, void *context,
                    GError **error);

// The id at the start of the chunk that has that place in the file.
uint32_t raw_file_chunk_id(const struct raw_file *file, size_t index);

// NULL unless the id starts a whole record of that kind and size. Also gives its resolved word.
const void *raw_file_record(const struct raw_file *file, uint32_t id, enum raw_chunk_kind kind,
                            size_t bytes, uint32_t **resolved);
