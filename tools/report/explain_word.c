#include "report/explain.h"
#include "report/grid.h"
#include "report/lines.h"

#include <inttypes.h>
#include <jansson.h>

static char *value_text(const struct fact *fact)
{
	switch (fact->kind) {
	case FACT_NUMBER:
		return g_strdup_printf("%" PRId64, fact->number);
	case FACT_HEX:
		return g_strdup_printf("0x%" PRIx64, (uint64_t)fact->number);
	case FACT_FLAG:
		return g_strdup(fact->number ? "yes" : "no");
	default:
		return g_strdup(fact->text);
	}
}

static void print_fact(FILE *out, const struct fact *fact)
{
	char bits[24] = "";
	if (fact->bits.count == 1)
		g_snprintf(bits, sizeof bits, "bit %u", fact->bits.low);
	else if (fact->bits.count > 1)
		g_snprintf(bits, sizeof bits, "bits %u-%u", fact->bits.low,
		           fact->bits.low + fact->bits.count - 1);
	g_autofree char *value = value_text(fact);
	line_print(out, "  %-10s  %-23s  %s", bits, fact->name, value);
}

void explain_word_text(FILE *out, const struct word_explanation *word)
{
	line_print(out, "%s 0x%016" PRIx64, word->subject, word->word);
	for (guint i = 0; i < word->decodings->len; i++) {
		const struct decoding *decoding = word->decodings->pdata[i];
		fputc('\n', out);
		paragraph_print(out, 0, 2, "%s (%s):", decoding->layout, decoding->used_on);
		paragraph_print(out, 2, 2, "%s", decoding->summary);
		for (guint fact = 0; fact < decoding->facts->len; fact++)
			print_fact(out, &g_array_index(decoding->facts, struct fact, fact));
		for (guint note = 0; note < decoding->notes->len; note++)
			paragraph_print(out, 2, 2, "%s",
			                (const char *)decoding->notes->pdata[note]);
	}
}

// Addresses are strings, since JSON readers round numbers above 2^53.
static json_t *value_json(const struct fact *fact)
{
	if (fact->kind == FACT_NUMBER)
		return json_integer(fact->number);
	if (fact->kind == FACT_FLAG)
		return json_boolean(fact->number);
	g_autofree char *text = value_text(fact);
	return json_string(text);
}

static json_t *decoding_json(const struct decoding *decoding)
{
	json_t *object =
	        json_pack("{ss ss ss sb}", "layout", decoding->layout, "used_on", decoding->used_on,
	                  "summary", decoding->summary, "plausible", decoding->plausible);
	for (guint i = 0; i < decoding->facts->len; i++) {
		const struct fact *fact = &g_array_index(decoding->facts, struct fact, i);
		json_object_set_new(object, fact->name, value_json(fact));
	}
	json_t *notes = json_array();
	for (guint i = 0; i < decoding->notes->len; i++)
		json_array_append_new(notes, json_string(decoding->notes->pdata[i]));
	json_object_set_new(object, "notes", notes);
	return object;
}

void explain_word_json(FILE *out, const struct word_explanation *word)
{
	json_t *decodings = json_array();
	for (guint i = 0; i < word->decodings->len; i++)
		json_array_append_new(decodings, decoding_json(word->decodings->pdata[i]));
	json_auto_t *document =
	        json_pack("{si so so}", "schema", 1, word->subject,
	                  json_sprintf("0x%016" PRIx64, word->word), "readings", decodings);
	json_dumpf(document, out, JSON_INDENT(2));
	fputc('\n', out);
}
