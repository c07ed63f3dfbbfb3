// Folded stacks, as flamegraph.pl and speedscope read them: "main;load;parse 4096". A diff has two
// numbers on each line, before and after.
#include "analysis/flame.h"
#include "model/progress.h"
#include "report/report.h"
#include "report/safe_text.h"

#include <inttypes.h>

#define NO_NODE 0

struct links {
	uint32_t first_callee;
	uint32_t next_sibling;
	size_t path_length; // up to and including this node
};

static struct links *link_nodes(const GArray *nodes)
{
	struct links *links = g_new0(struct links, nodes->len);
	for (uint32_t i = nodes->len; i-- > 1;) {
		struct links *caller = &links[g_array_index(nodes, struct flame_node, i).caller];
		links[i].next_sibling = caller->first_callee;
		caller->first_callee = i;
	}
	return links;
}

// Depth first; NO_NODE after the last.
static uint32_t next_node(const GArray *nodes, const struct links *links, uint32_t node)
{
	if (links[node].first_callee != NO_NODE)
		return links[node].first_callee;
	while (node != NO_NODE && links[node].next_sibling == NO_NODE)
		node = g_array_index(nodes, struct flame_node, node).caller;
	return links[node].next_sibling;
}

// The format has no escape for its separator.
static void *printable_name(const void *name, void *unused G_GNUC_UNUSED)
{
	return g_strdelimit(safe_text(name), ";", ':');
}

// In a diff, the weights of the flame hold the sum of both sides.
static void write_lines(FILE *out, const struct flame *flame, enum weight weight,
                        const GArray *before)
{
	g_autoptr(GPtrArray) names = g_ptr_array_copy(flame->names, printable_name, NULL);
	g_autofree struct links *links = link_nodes(flame->nodes);
	g_autoptr(GString) path = g_string_new(NULL);
	size_t done = 0;
	for (uint32_t i = 0; (i = next_node(flame->nodes, links, i)) != NO_NODE && !ferror(out);) {
		const struct flame_node *node = &g_array_index(flame->nodes, struct flame_node, i);
		progress_step("writing stacks", done++, flame->nodes->len);
		g_string_truncate(path, links[node->caller].path_length);
		if (node->caller != NO_NODE)
			g_string_append_c(path, ';');
		links[i].path_length = g_string_append(path, names->pdata[node->name])->len;
		if (node->weights[weight] == 0)
			continue;
		fwrite(path->str, 1, path->len, out);
		int64_t old = before && i < before->len
		                      ? g_array_index(before, struct flame_node, i).weights[weight]
		                      : 0;
		if (before)
			fprintf(out, " %" PRId64, old);
		fprintf(out, " %" PRId64 "\n", node->weights[weight] - old);
	}
}

bool report_write_folded(FILE *out, const struct report *report, GError **error G_GNUC_UNUSED)
{
	g_autoptr(Flame) flame = flame_new();
	g_autoptr(GArray) before = NULL;
	if (report->before) {
		g_autoptr(GPtrArray) rows = report_side_rows(report, report->before);
		flame_add(flame, report->before, rows);
		before = g_array_copy(flame->nodes);
	}
	const struct table *table = report->after ? report->after : report->table;
	g_autoptr(GPtrArray) rows = report_side_rows(report, table);
	flame_add(flame, table, rows);
	write_lines(out, flame, report->weight, before);
	return true;
}
