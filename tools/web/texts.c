// Texts as they enter the page.
#include "report/advice_text.h"
#include "report/safe_text.h"
#include "report/terminal.h"
#include "web/page_data.h"

#include <stdlib.h>
#include <string.h>

#define TEXT_LIMIT_CELLS 600
#define PRINTED_CELLS 120
#define MOST_FINDINGS 12

// A cut in the middle would take out a function's own name, so its templates' arguments go first.
static char *without_arguments(const char *text)
{
	GString *rest = g_string_new(NULL);
	int depth = 0;
	for (const char *next = text; *next; next++) {
		depth -= *next == '>' && depth;
		if (!depth)
			g_string_append_c(rest, *next);
		if (*next == '<' && !depth++)
			g_string_append(rest, "…");
	}
	return g_string_free(depth ? g_string_assign(rest, text) : rest, false);
}

json_t *page_text(const char *text)
{
	if (!text)
		return json_null();
	g_autofree char *shorter = strlen(text) > TEXT_LIMIT_CELLS ? without_arguments(text) : NULL;
	g_autofree char *safe = safe_text_fit(shorter ?: text, TEXT_LIMIT_CELLS);
	return json_string(safe);
}

json_t *page_printf(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return page_text(text);
}

json_t *page_findings(struct findings findings)
{
	json_t *list = json_array();
	for (uint32_t i = 0; i < MIN(findings.count, MOST_FINDINGS); i++) {
		g_autofree char *text = finding_sentence(&findings.list[i]);
		json_array_append_new(list, page_text(text));
	}
	return list;
}

json_t *page_text_number(const struct page *page, char *text)
{
	size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(page->text_numbers, text));
	if (!number) {
		json_array_append_new(page->texts, page_text(text));
		number = json_array_size(page->texts);
	}
	g_hash_table_insert(page->text_numbers, text, GSIZE_TO_POINTER(number));
	return json_integer((json_int_t)number - 1);
}

FILE *page_printer_open(struct page_printer *printer)
{
	terminal_fix_width(PRINTED_CELLS);
	printer->stream = open_memstream(&printer->text, &printer->length);
	if (!printer->stream)
		g_error("out of memory");
	return printer->stream;
}

json_t *page_printer_close(struct page_printer *printer)
{
	terminal_fix_width(0);
	fclose(printer->stream);
	json_t *text = json_string(printer->text);
	free(printer->text);
	return text;
}
