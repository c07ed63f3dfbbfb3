// The HTML report: the page as built, followed by its data.
#include "advice/advice.h"
#include "analysis/flame.h"
#include "analysis/grouping.h"
#include "analysis/ranking.h"
#include "analysis/table_build.h"
#include "base/progress.h"
#include "layout/layout.h"
#include "web/page_data.h"

#include <string.h>

#define DATA_LIMIT_BYTES 4500000

extern const char page_shell[];
// Global, because LTO may put its user in another object file.
__asm__(".pushsection .rodata\n"
        ".globl page_shell\n"
        "page_shell: .incbin \"tools/web/shell.html\"\n"
        ".byte 0\n"
        ".popsection");

// No "<" is left, so no name can end the script element or open a comment in it.
static int append_escaped(const char *json, size_t length, void *data)
{
	for (const char *bracket; (bracket = memchr(json, '<', length));) {
		g_string_append(g_string_append_len(data, json, bracket - json), "\\u003c");
		length -= bracket + 1 - json;
		json = bracket + 1;
	}
	g_string_append_len(data, json, (gssize)length);
	return 0;
}

// Frees the part of the document, after adding its members to the text.
static void dump_part(void *part, void *data)
{
	if (json_object_size(part)) {
		json_dump_callback(part, append_escaped, data,
		                   JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(7));
		g_string_append_c(data, ',');
	}
	json_decref(part);
}

static void dump_document(GString *data, struct page *page)
{
	typedef void page_part(json_t * document, const struct page *page);
	static page_part *const diff_parts[] = {page_add_diff_overview, page_add_tables, NULL};
	static page_part *const report_parts[] = {
	        page_add_overview,   page_add_layouts,  page_add_tables,
	        page_add_advice,     page_add_flame,    page_add_staircases,
	        page_add_allocators, page_add_timeline, NULL};
	static page_part *const mapping_parts[] = {page_add_mapping_overview, page_add_tables,
	                                           page_add_flame, NULL};
	g_autoptr(GHashTable) layout_numbers = g_hash_table_new(NULL, NULL);
	page->layout_numbers = layout_numbers;
	g_autoptr(GHashTable) text_numbers =
	        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	page->text_numbers = text_numbers;
	page->texts = json_array();
	// One part is turned into text on a second thread while the next is made.
	GThreadPool *dumper =
	        g_thread_pool_new(dump_part, g_string_assign(data, "{"), 1, TRUE, NULL);
	for (page_part *const *part = page->report->before       ? diff_parts
	                              : page->tables[BY_MAPPING] ? mapping_parts
	                                                         : report_parts;
	     *part; part++) {
		progress_step("drawing the page", 0, 0);
		json_t *members = json_object();
		(*part)(members, page);
		g_thread_pool_push(dumper, members, NULL);
	}
	g_thread_pool_push(dumper, json_pack("{so}", "texts", page->texts), NULL);
	g_thread_pool_free(dumper, FALSE, TRUE);
	data->str[data->len - 1] = '}';
}

static bool is_wanted(const struct table *table, enum grouping by)
{
	if (by == BY_OWNER)
		return table->totals.traced_bytes > 0;
	return groupings[by].on_page && (by != BY_CLASS || table->census.objects);
}

static void add_groupings(struct page *page, GPtrArray *built)
{
	for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
		if (page->tables[by] || !is_wanted(page->report->table, by))
			continue;
		struct table *table = table_regroup(page->report->table, by);
		layouts_share_searches(table->layouts, page->report->table->layouts);
		if (by != BY_MODULE)
			advice_fill(table);
		table_sort(table);
		g_ptr_array_add(built, table);
		page->tables[by] = table;
	}
}

bool report_write_html(FILE *out, const struct report *report, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GPtrArray) built = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
	g_autoptr(Flame) flame = flame_new();
	struct page page = {.report = report, .flame = flame};
	page.tables[report->table->query.by] = report->table;
	if (!report->before) {
		if (!page.tables[BY_MAPPING])
			add_groupings(&page, built);
		struct report every_site = {.table = page.tables[BY_MAPPING]
		                                             ?: page.tables[BY_SITE]};
		g_autoptr(GPtrArray) rows = report_side_rows(&every_site, every_site.table);
		flame_add(flame, every_site.table, rows);
		flame_sum(flame);
	}
	g_autoptr(GString) data = g_string_new(NULL);
	page.thrift = 1;
	do {
		dump_document(data, &page);
		page.thrift *= 2;
	} while (data->len > DATA_LIMIT_BYTES && page.thrift);
	fprintf(out,
	        "%s<script id=\"report\" type=\"application/json\">%s</script>\n</body>\n</html>\n",
	        page_shell, data->str);
	return true;
}
