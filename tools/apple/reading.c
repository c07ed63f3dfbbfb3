#include "apple/reading.h"

static void reading_free(void *data)
{
	struct reading *reading = data;
	g_free(reading->summary);
	g_array_unref(reading->facts);
	g_ptr_array_unref(reading->notes);
	g_free(reading);
}

GPtrArray *reading_list_new(void)
{
	return g_ptr_array_new_with_free_func(reading_free);
}

struct reading *reading_add(GPtrArray *readings, const char *layout, const char *used_on)
{
	struct reading *reading = g_new(struct reading, 1);
	*reading = (struct reading){
	        .layout = layout,
	        .used_on = used_on,
	        .facts = g_array_new(false, false, sizeof(struct fact)),
	        .notes = g_ptr_array_new(),
	};
	g_ptr_array_add(readings, reading);
	return reading;
}

uint64_t bit_field_value(struct bit_field bits, uint64_t word)
{
	return (word >> bits.low) & ((UINT64_C(1) << bits.count) - 1);
}

int64_t bit_field_signed(struct bit_field bits, uint64_t word)
{
	return (int64_t)(word << (64 - bits.low - bits.count)) >> (64 - bits.count);
}

uint64_t reading_add_field(struct reading *reading, const char *name, enum fact_kind kind,
                           struct bit_field bits, uint64_t word)
{
	struct fact fact = {name, kind, bits, (int64_t)bit_field_value(bits, word), ""};
	if (bits.count)
		g_array_append_val(reading->facts, fact);
	return (uint64_t)fact.number;
}

void reading_add_number(struct reading *reading, const char *name, enum fact_kind kind,
                        int64_t number)
{
	struct fact fact = {.name = name, .kind = kind, .number = number};
	g_array_append_val(reading->facts, fact);
}

void reading_add_text(struct reading *reading, const char *name, const char *text)
{
	struct fact fact = {.name = name, .kind = FACT_TEXT};
	g_strlcpy(fact.text, text, sizeof fact.text);
	g_array_append_val(reading->facts, fact);
}

void reading_add_note(struct reading *reading, const char *note)
{
	g_ptr_array_add(reading->notes, (char *)note);
}
