// The tagged sections of a finished capture. A section adds fields to every object of one kind.
// A reader skips a tag that it does not know, and fields that a capture lacks stay zero.
//
// One function describes a section's fields. The same calls write them, read them, and move them
// into another profile when captures are merged.
#pragma once

#include "model/profile.h"

enum section_subject {
	SECTION_OF_MODULE,
	SECTION_OF_TYPE,
	SECTION_OF_TYPING,
	SECTION_OF_PROCESS,
	SECTION_OF_BUCKET,
};

enum codec_mode {
	CODEC_WRITE,
	CODEC_READ,
	CODEC_IMPORT,
};

struct codec {
	enum codec_mode mode;
	struct profile *profile; // that strings are read or imported into
	// Types and stacks become their numbers in the file, or their copies in that profile.
	GHashTable *types;
	const uint32_t *stacks;
	GHashTable *bucket_places; // a process to the places in the file of its buckets
	GString *out;
	GHashTable *written_strings;
	const uint8_t *next, *end;
	GPtrArray *read_strings;
	uint64_t records; // list items and strings so far
	bool damaged;
};

struct section {
	char tag[5]; // a released tag keeps its fields for ever; new fields need a new tag
	enum section_subject subject;
	void (*fields)(struct codec *codec, void *object);
};

// Ends with a row without fields.
extern const struct section sections[];

// Each returns or leaves a harmless value in a damaged capture.
uint64_t codec_number(struct codec *codec, uint64_t value, uint64_t limit);
// Writing leaves the profile untouched, as another thread may be reading it.
#define CODEC_NUMBER(codec, field, limit) \
	((codec)->mode == CODEC_READ ? (uint64_t)((field) = codec_number(codec, field, limit)) \
	                             : codec_number(codec, field, limit))
// May be NULL.
void codec_string(struct codec *codec, const char **text);
// May be NULL. Not for sections of types, which are imported before other types are.
void codec_type(struct codec *codec, const struct type **type);
// May be NULL. Merging moves a process, and so keeps its address.
void codec_process(struct codec *codec, struct process **process);
// The index of one of the process's buckets.
void codec_bucket(struct codec *codec, const struct process *process, uint32_t *index);
void codec_stack(struct codec *codec, uint32_t *stack);
// The length of a list whose items each have a field. The caller then describes each item.
guint codec_count(struct codec *codec, guint count);
// The same, and sets the length of an array that clears its new items.
guint codec_list(struct codec *codec, GArray *items);
