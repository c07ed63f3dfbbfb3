#include "apple/decoding.h"

static void decoding_free(void *data)
{
	struct decoding *decoding = data;
	g_free(decoding->summary);
	g_array_unref(decoding->facts);
	g_ptr_array_unref(decoding->notes);
	g_free(decoding);
}

GPtrArray *decoding_list_new(void)
{
	return g_ptr_array_new_with_free_func(decoding_free);
}

struct decoding *decoding_add(GPtrArray *decodings, const char *layout, const char *used_on)
{
	struct decoding *decoding = g_new(struct decoding, 1);
	*decoding = (struct decoding){
	        .layout = layout,
	        .used_on = used_on,
	        .facts = g_array_new(false, false, sizeof(struct fact)),
	        .notes = g_ptr_array_new(),
	};
	g_ptr_array_add(decodings, decoding);
	return decoding;
}

uint64_t bit_field_value(struct bit_field bits, uint64_t word)
{
	return (word >> bits.low) & ((UINT64_C(1) << bits.count) - 1);
}

int64_t bit_field_signed(struct bit_field bits, uint64_t word)
{
	return (int64_t)(word << (64 - bits.low - bits.count)) >> (64 - bits.count);
}

uint64_t decoding_add_field(struct decoding *decoding, const char *name, enum fact_kind kind,
                            struct bit_field bits, uint64_t word)
{
	struct fact fact = {name, kind, bits, (int64_t)bit_field_value(bits, word), ""};
	if (bits.count)
		g_array_append_val(decoding->facts, fact);
	return (uint64_t)fact.number;
}

void decoding_add_number(struct decoding *decoding, const char *name, enum fact_kind kind,
                         int64_t number)
{
	struct fact fact = {.name = name, .kind = kind, .number = number};
	g_array_append_val(decoding->facts, fact);
}

void decoding_add_text(struct decoding *decoding, const char *name, const char *text)
{
	struct fact fact = {.name = name, .kind = FACT_TEXT};
	g_strlcpy(fact.text, text, sizeof fact.text);
	g_array_append_val(decoding->facts, fact);
}

void decoding_add_note(struct decoding *decoding, const char *note)
{
	g_ptr_array_add(decoding->notes, (char *)note);
}
