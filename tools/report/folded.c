// Folded stacks, as flamegraph.pl and speedscope read them: "main;load;parse 4096". A diff has two
// numbers on each line, before and after.
#include "analysis/flame.h"
#include "base/number_text.h"
#include "base/progress.h"
#include "report/report.h"
#include "report/safe_text.h"

#define NO_NODE 0
#define NODES_PER_STEP 4096

// Depth first; NO_NODE after the last.
static uint32_t next_node(const struct flame_node *nodes, uint32_t node)
{
	if (nodes[node].first_callee != NO_NODE)
		return nodes[node].first_callee;
	while (node != NO_NODE && nodes[node].next_sibling == NO_NODE)
		node = nodes[node].caller;
	return nodes[node].next_sibling;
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
	const struct flame_node *nodes = (const struct flame_node *)flame->nodes->data;
	g_autofree uint32_t *path_lengths = g_new0(uint32_t, flame->nodes->len);
	g_autoptr(GString) line = g_string_new(NULL);
	size_t done = 0;
	for (uint32_t i = next_node(nodes, 0); i != NO_NODE; i = next_node(nodes, i)) {
		if (done++ % NODES_PER_STEP == 0)
			progress_step("writing stacks", done, flame->nodes->len);
		g_string_truncate(line, path_lengths[nodes[i].caller]);
		if (nodes[i].caller != NO_NODE)
			g_string_append_c(line, ';');
		path_lengths[i] = g_string_append(line, names->pdata[nodes[i].name])->len;
		if (nodes[i].weights[weight] == 0)
			continue;
		int64_t old = before && i < before->len
		                      ? g_array_index(before, struct flame_node, i).weights[weight]
		                      : 0;
		if (before)
			number_append(g_string_append_c(line, ' '), old);
		number_append(g_string_append_c(line, ' '), nodes[i].weights[weight] - old);
		g_string_append_c(line, '\n');
		if (fwrite(line->str, line->len, 1, out) != 1)
			return;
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
