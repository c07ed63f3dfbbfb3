#include "report/advice_text.h"

#include "advice/advice.h"
#include "analysis/summary.h"
#include "analysis/time_notes.h"
#include "base/number_text.h"
#include "report/grid.h"
#include "report/lines.h"

#define MAX_FINDINGS 12

static char *sentence(const char *text, int64_t saving_bytes, enum certainty certainty)
{
	if (!saving_bytes)
		return g_strconcat(text, ".", NULL);
	return g_strdup_printf("%s. Saves %s%s%s.", text,
	                       certainty == CERTAINTY_AT_MOST ? "at most " : "",
	                       as_bytes(saving_bytes).text,
	                       certainty == CERTAINTY_OBSERVED ? " on this run's data" : "");
}

char *finding_sentence(const struct finding *finding)
{
	return sentence(finding->text, finding->saving_bytes, finding->certainty);
}

static bool is_explained(struct findings findings, uint32_t index)
{
	for (uint32_t i = 0; i < index; i++)
		if (findings.list[i].kind == findings.list[index].kind)
			return true;
	return false;
}

static void print_findings(FILE *out, struct findings findings)
{
	bool combined = findings.count > 1 && findings.list[1].advised;
	// The advice names only a few of its changes, so none of them is left out here.
	uint32_t shown = MIN(findings.count, MAX_FINDINGS);
	while (shown < findings.count && findings.list[shown].advised)
		shown++;
	for (uint32_t i = 0; i < shown; i++) {
		const struct finding *finding = &findings.list[i];
		g_autofree char *text = finding_sentence(finding);
		if (i || combined)
			paragraph_print(out, 2, 4, "%s: %s", finding->advised ? "Alone" : "Or",
			                text);
		if (!is_explained(findings, i))
			paragraph_print(out, i || combined ? 4 : 2, i || combined ? 4 : 2, "%s",
			                finding->kind->explanation);
	}
	if (findings.count > shown)
		line_print(out, "  and %u more findings", findings.count - shown);
}

void advice_text_print(FILE *out, const struct table *table, const struct row *row)
{
	struct advice advice = advice_for_row(table, row);
	g_autofree char *text = sentence(
	        advice.findings.count ? advice.text : "no change that would save much is known",
	        advice.saving_bytes, advice.certainty);
	fputc('\n', out);
	paragraph_print(out, 0, 2, "Advice: %s", text);
	if (advice.lost_bytes) {
		g_autofree char *own = bytes_text(advice_phase_saving_bytes(&advice));
		g_autofree char *next = time_notes_describe_point(table, advice.next_peak_point);
		paragraph_print(out, 2, 2,
		                "It takes %s from these blocks, but the next peak is %s.", own,
		                next);
	}
	print_findings(out, advice.findings);
	const struct note *contents = table_find_note(table, "contents");
	if (contents && summary_of(table).coverage < 1)
		paragraph_print(out, 2, 2, "%s.", contents->text);
	if (advice.untouched_bytes)
		paragraph_print(
		        out, 2, 2,
		        "%s of the rounding is whole pages that are never touched. They take "
		        "no memory, and are no part of a saving.",
		        as_bytes(advice.untouched_bytes).text);
	if (row_may_use_rounding(row))
		paragraph_print(
		        out, 2, 2,
		        "The program asks for these blocks' size, so the rounding may be in use.");
}
