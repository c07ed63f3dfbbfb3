// One way to read a word of an Objective-C process: what it means, and the facts behind that.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum fact_kind {
	FACT_NUMBER,
	FACT_HEX,
	FACT_FLAG,
	FACT_TEXT,
};

// Bits low to low + count - 1. None for a fact that is derived, or a field that a layout lacks.
struct bit_field {
	uint8_t low;
	uint8_t count;
};

struct fact {
	const char *name;
	enum fact_kind kind;
	struct bit_field bits;
	int64_t number;
	char text[40];
};

struct decoding {
	const char *layout; // "arm64e", "split"
	const char *used_on;
	char *summary;
	bool plausible;   // nothing in the word speaks against this decoding
	GArray *facts;    // struct fact
	GPtrArray *notes; // const char
};

GPtrArray *decoding_list_new(void);
struct decoding *decoding_add(GPtrArray *decodings, const char *layout, const char *used_on);

uint64_t bit_field_value(struct bit_field bits, uint64_t word);
int64_t bit_field_signed(struct bit_field bits, uint64_t word);

// Returns the field's value. Adds nothing for a field without bits.
uint64_t decoding_add_field(struct decoding *decoding, const char *name, enum fact_kind kind,
                            struct bit_field bits, uint64_t word);
void decoding_add_number(struct decoding *decoding, const char *name, enum fact_kind kind,
                         int64_t number);
void decoding_add_text(struct decoding *decoding, const char *name, const char *text);
// The note must outlive the decoding.
void decoding_add_note(struct decoding *decoding, const char *note);
