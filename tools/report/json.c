// Streamed, as a report may have a million rows. Jansson quotes the strings.
#include "analysis/grouping.h"
#include "analysis/model_totals.h"
#include "analysis/resident.h"
#include "analysis/summary.h"
#include "analysis/timeline.h"
#include "base/number_text.h"
#include "base/progress.h"
#include "base/word_map.h"
#include "report/diff_columns.h"
#include "report/report.h"

#include <jansson.h>

#define SCHEMA 1
#define NEXT_PEAK_SITES 10
#define FLUSH_BYTES 65536

struct json {
	const struct report *report;
	GString *text;
	GStringChunk *pieces;
	// A piece for each string, which outlives the report, by its address.
	struct word_map quoted;
	struct word_map frames; // a piece for each struct frame
};

static const char *recall(const struct word_map *map, const void *subject)
{
	return (const char *)word_map_get(map, (uintptr_t)subject);
}

static const char *remember(struct json *json, struct word_map *map, const void *subject,
                            const char *piece)
{
	const char *copy = g_string_chunk_insert(json->pieces, piece);
	word_map_intern(map, (uintptr_t)subject, (uintptr_t)copy);
	return copy;
}

static const char *quote(struct json *json, const char *string)
{
	const char *known = string ? recall(&json->quoted, string) : "null";
	if (known)
		return known;
	g_autofree char *valid = g_utf8_make_valid(string, -1);
	json_auto_t *value = json_string(valid);
	g_autofree char *quoted = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	return remember(json, &json->quoted, string, quoted);
}

// Starts a member of an object, or with a NULL key an element of an array.
static void put_key(struct json *json, const char *key)
{
	GString *text = json->text;
	char last = text->str[text->len - 1];
	if (last != '{' && last != '[')
		g_string_append_c(text, ',');
	if (!key)
		return;
	size_t length = strlen(key);
	char *next = text_extend(text, length + strlen("\"\":"));
	*next++ = '"';
	next = mempcpy(next, key, length);
	*next++ = '"';
	*next = ':';
}

static void put(struct json *json, const char *key, const char *value)
{
	put_key(json, key);
	text_append(json->text, value);
}

static void put_string(struct json *json, const char *key, const char *string)
{
	put(json, key, quote(json, string));
}

static void put_flag(struct json *json, const char *key, bool flag)
{
	put(json, key, flag ? "true" : "false");
}

static void put_number(struct json *json, const char *key, int64_t number)
{
	put_key(json, key);
	number_append(json->text, number);
}

static void put_number_if(struct json *json, const char *key, bool is_known, int64_t number)
{
	if (is_known)
		put_number(json, key, number);
	else
		put(json, key, "null");
}

static void put_if(struct json *json, const char *key, int64_t number)
{
	put_number_if(json, key, number != 0, number);
}

static void end(struct json *json, char bracket)
{
	g_string_append_c(json->text, bracket);
}

static void put_findings(struct json *json, struct findings findings)
{
	put(json, "findings", "[");
	for (uint32_t i = 0; i < findings.count; i++) {
		const struct finding *finding = &findings.list[i];
		put(json, NULL, "{");
		put_string(json, "kind", finding->kind->name);
		put_string(json, "member", finding->member);
		put_string(json, "certainty", certainty_names[finding->certainty]);
		put_number(json, "saving_bytes", finding->saving_bytes);
		put_string(json, "text", finding->text);
		put_flag(json, "advised", finding->advised);
		end(json, '}');
	}
	end(json, ']');
}

static void put_notes(struct json *json, const struct table *table)
{
	static const char *const levels[] = {
	        [NOTE_LOSS] = "loss", [NOTE_WARNING] = "warning", [NOTE_REMARK] = "remark"};
	put(json, "warnings", "[");
	for (size_t i = 0; table_warning(table, i); i++)
		put_string(json, NULL, table_warning(table, i)->text);
	end(json, ']');
	put(json, "notes", "[");
	for (guint i = 0; i < table->notes->len; i++) {
		const struct note *note = &g_array_index(table->notes, struct note, i);
		put(json, NULL, "{");
		put_string(json, "kind", note->kind);
		put_string(json, "level", levels[note->level]);
		put_string(json, "text", note->text);
		end(json, '}');
	}
	end(json, ']');
}

static void put_cells(struct json *json, const struct row *row, const struct column *list,
                      size_t count)
{
	for (const struct column *column = list; column < list + count; column++) {
		struct cell cell = column->cell(row);
		if (!cell.known || column->kind == COLUMN_TEXT)
			put_string(json, column->key, cell.text);
		else if (column->kind == COLUMN_FINDINGS)
			put_findings(json, row->advice.findings);
		else if (column->kind == COLUMN_FLAG)
			put_flag(json, column->key, cell.number);
		else
			put_number(json, column->key, cell.number);
	}
}

static void put_totals(struct json *json, const char *key, const struct table *table)
{
	put(json, key, "{");
	put_cells(json, &(struct row){.figures = table->totals}, columns, FIGURE_COLUMNS);
	end(json, '}');
}

static void put_strings(struct json *json, const char *key, const GPtrArray *strings)
{
	put(json, key, "[");
	for (guint i = 0; i < strings->len; i++)
		put_string(json, NULL, strings->pdata[i]);
	end(json, ']');
}

static void put_processes(struct json *json, const struct table *table)
{
	put(json, "processes", "[");
	for (guint i = 0; i < table->profile->processes->len; i++) {
		const struct process *process = table->profile->processes->pdata[i];
		g_autoptr(GArray) members = process_members(process);
		for (guint index = 0; index < members->len; index++) {
			struct summed_process member =
			        g_array_index(members, struct summed_process, index);
			put(json, NULL, "{");
			put_number(json, "pid", member.pid);
			put_string(json, "command", member.command);
			put_flag(json, "selected", table_selects(table, process));
			put_number(json, "peak_footprint_bytes",
			           (int64_t)member.peak_footprint_bytes);
			put_string(json, "program", process->program);
			put_if(json, "parent_pid", process->parent_pid);
			put_if(json, "signal", member.signal);
			put_string(json, "allocator", process->allocator);
			end(json, '}');
		}
	}
	end(json, ']');
}

static void put_contents(struct json *json, const struct summary *summary)
{
	put(json, "contents", summary->was_read ? "{" : "null");
	if (!summary->was_read)
		return;
	char coverage[G_ASCII_DTOSTR_BUF_SIZE];
	put_number(json, "footprint_bytes", summary->read_heap_bytes);
	put(json, "coverage",
	    g_ascii_formatd(coverage, sizeof(coverage), "%.4g", summary->coverage));
	end(json, '}');
}

static void put_account(struct json *json, const char *key, struct account account)
{
	put(json, key, account_rss_bytes(&account) ? "{" : "null");
	if (!account_rss_bytes(&account))
		return;
	put_number(json, "rss_bytes", (int64_t)account_rss_bytes(&account));
	for (enum account_part part = 0; part < ACCOUNT_PARTS; part++)
		if (account_knows(&account, part))
			put_number(json, account_part_names[part].key,
			           (int64_t)account.bytes[part]);
		else
			put(json, account_part_names[part].key, "null");
	end(json, '}');
}

static void put_memory(struct json *json, const struct table *table)
{
	struct account account = resident_at_view(table).account;
	put_account(json, "memory", account);
	put_account(json, "highest_memory", resident_highest(table).account);
	if (account.knows_blocks && account_rss_bytes(&account))
		put_number(json, "allocator_table_bytes", (int64_t)account.table_bytes);
	else
		put(json, "allocator_table_bytes", "null");
}

static void put_seconds(struct json *json, uint64_t time_ns)
{
	char seconds[G_ASCII_DTOSTR_BUF_SIZE];
	put(json, "seconds",
	    g_ascii_formatd(seconds, sizeof(seconds), "%.9f", (double)time_ns / 1e9));
}

static void put_timeline(struct json *json, const struct timeline *timeline)
{
	put_if(json, "timeline_pid", timeline ? timeline->process->pid : 0);
	put(json, "timeline", timeline ? "[" : "null");
	if (!timeline)
		return;
	for (uint32_t i = 0; i < timeline->point_count; i++) {
		const struct timeline_point *point = &timeline->points[i];
		put(json, NULL, "{");
		put_seconds(json, point->time_ns);
		put_number(json, "footprint_bytes", (int64_t)point->footprint_bytes);
		put_if(json, "rss_bytes", (int64_t)point->rss_bytes);
		end(json, '}');
	}
	end(json, ']');
}

static void put_series(struct json *json, const struct table *table, const struct series *series)
{
	put(json, "timeline_bytes", series ? "[" : "null");
	if (!series)
		return;
	for (uint32_t i = 0; i < table->timeline->point_count; i++)
		if (series->bytes[i] == SERIES_UNKNOWN)
			put(json, NULL, "null");
		else
			put_number(json, NULL, series->bytes[i]);
	end(json, ']');
}

static void put_next_peak(struct json *json, const struct table *table)
{
	const struct next_peak *next = table->next_peak;
	put(json, "next_peak", next ? "{" : "null");
	if (!next)
		return;
	const struct timeline_point *point = &table->timeline->points[next->point];
	put_seconds(json, point->time_ns);
	put_number(json, "footprint_bytes", (int64_t)point->footprint_bytes);
	put_number(json, "saving_bytes", next->saving_bytes);
	put_number(json, "phase_saving_bytes", next->phase_saving_bytes);
	put(json, "sites", "[");
	g_autoptr(GArray) sites = timeline_sites_at(table, next->point);
	for (guint i = 0; i < MIN(sites->len, NEXT_PEAK_SITES); i++) {
		static const char *const keys[] = {"function", "file", "line", "module",
		                                   "footprint_bytes"};
		put(json, NULL, "{");
		for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
			put_cells(json, &g_array_index(sites, struct row, i), column_named(keys[k]),
			          1);
		end(json, '}');
	}
	end(json, ']');
	end(json, '}');
}

static void put_summary(struct json *json, const struct table *table)
{
	struct summary summary = summary_of(table);
	put_if(json, "max_rss_bytes", summary.max_rss_bytes);
	put_number(json, "peak_error_bytes", summary.peak_error_bytes);
	put_number(json, "sampling_error_bytes", sampling_error_bytes(table->sampling_variance));
	put_number_if(json, "stacks", !table->is_walked, table->census.stacks);
	put_number_if(json, "cut_stacks", !table->is_walked, table->census.cut_stacks);
	put_number_if(json, "taggable_blocks", !table->is_walked, table->census.taggable_blocks);
	put_contents(json, &summary);
	put_memory(json, table);
	put_strings(json, "wrappers", table->wrappers);
	put_findings(json, table->findings);
	put_timeline(json, table->timeline);
	put_next_peak(json, table);
	put(json, "savings", "{");
	for (enum certainty certainty = 0; certainty < CERTAINTY_COUNT; certainty++)
		put_number(json, certainty_names[certainty], summary.saving_bytes[certainty]);
	end(json, '}');

	struct model_totals totals = model_totals_of(table);
	put(json, "modelled_footprint_bytes", "{");
	for (int i = 0; i < ALLOCATOR_MODEL_COUNT; i++)
		put_number_if(json, allocator_models[i].name, !table->totals.unsized_bytes,
		              totals.modelled[i].footprint_bytes);
	end(json, '}');

	g_autoptr(GArray) zones = summary_zone_objects(table);
	put(json, "zone_objects", "[");
	for (guint i = 0; i < zones->len; i++) {
		struct zone_objects zone = g_array_index(zones, struct zone_objects, i);
		put(json, NULL, "{");
		put_string(json, "type", zone.type->name);
		put_number(json, "objects", (int64_t)zone.allocated);
		end(json, '}');
	}
	end(json, ']');
}

static void put_frame(struct json *json, const struct table *table, struct call call)
{
	const struct frame *frame = call_frame(table->profile, call);
	const char *known = recall(&json->frames, frame);
	put(json, NULL, known ?: "{");
	if (known)
		return;
	size_t start = json->text->len - 1;
	const struct module *module = call_location(table->profile, call)->module;
	put_string(json, "function", table_call_name(table, call));
	put_string(json, "file", frame->file);
	put_if(json, "line", frame->line);
	put_string(json, "module", module ? module->name : NULL);
	end(json, '}');
	remember(json, &json->frames, frame, json->text->str + start);
}

static void put_stack(struct json *json, const struct row *row)
{
	const struct table *table = NULL;
	struct call call = report_row_site(json->report, row, &table);
	put(json, "stack", "[");
	for (; !call_is_root(call); call = call_caller(table->profile, call))
		put_frame(json, table, call);
	end(json, ']');
	put_flag(json, "stack_cut", call.stack == STACK_CUT);
}

static void put_rows(struct json *json, FILE *out)
{
	const struct table *table = json->report->table;
	size_t count = report_row_count(json->report);
	put(json, "rows", "[");
	for (size_t i = 0; i < count && !ferror(out); i++) {
		const struct row *row = &g_array_index(table->rows, struct row, i);
		put(json, NULL, "\n{");
		if (json->text->len > FLUSH_BYTES) {
			// The bracket stays, for put_key() to see.
			fwrite(json->text->str, 1, json->text->len - 1, out);
			g_string_assign(json->text, "{");
			progress_step("writing rows", i, count);
		}
		put_cells(json, row, columns, column_count);
		put_cells(json, row, diff_columns, json->report->before ? DIFF_COLUMNS : 0);
		if (!json->report->before)
			put_series(json, table, row->series);
		if (table->query.by == BY_STACK)
			put_stack(json, row);
		end(json, '}');
	}
	end(json, ']');
}

bool report_write_json(FILE *out, const struct report *report, G_GNUC_UNUSED GError **error)
{
	const struct table *table = report->table;
	g_autoptr(GString) text = g_string_new("{");
	g_autoptr(GStringChunk) pieces = g_string_chunk_new(4096);
	struct json json = {.report = report, .text = text, .pieces = pieces};
	put_number(&json, "schema", SCHEMA);
	put_string(&json, "view", query_view_name(&table->query));
	put_string(&json, "by", groupings[table->query.by].name);
	put_string(&json, "allocator", table->allocator);
	put_flag(&json, "measured", table->measured);
	put_flag(&json, "complete", table->complete);
	put_notes(&json, table);
	put_processes(&json, report->after ?: table);
	put_totals(&json, "totals", table);
	if (report->before && report->after) {
		put_totals(&json, "before", report->before);
		put_totals(&json, "after", report->after);
	} else {
		put_summary(&json, table);
	}
	put_rows(&json, out);
	fprintf(out, "%s}\n", text->str);
	word_map_clear(&json.quoted);
	word_map_clear(&json.frames);
	return true;
}
