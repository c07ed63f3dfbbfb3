#include "report/mappings_text.h"

#include "report/lines.h"

char *mappings_text_summary(const struct table *table, const struct figures *figures)
{
	g_autofree char *resident =
	        figures->blocks && figures->resident_bytes == figures->footprint_bytes
	                ? g_strdup_printf("%s resident of ", as_bytes(figures->resident_bytes).text)
	                : g_strdup("");
	return g_strdup_printf("%s%s in %s mapping%s %s", resident,
	                       as_bytes(figures->requested_bytes).text,
	                       as_count(figures->blocks).text, figures->blocks == 1 ? "" : "s",
	                       table_moment(table));
}
