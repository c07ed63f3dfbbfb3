// libFuzzer target for heapslack classes. An input is a binary; or, if it is none, the text of heap
// for the file that tests/fuzz/run leaves as seeds/shop.
#include "advice/advised_table.h"
#include "capture/capture.h"
#include "classes/audit.h"
#include "classes/class_files.h"
#include "report/report.h"
#include "report/show_text.h"

#include <sys/mman.h>
#include <unistd.h>

static void report_on(const struct profile *profile)
{
	g_autoptr(Table) table = advised_table_build(profile, &(struct query){0}, NULL);
	FILE *out = fopen("/dev/null", "w");
	report_write_text(out, &(struct report){.table = table}, NULL);
	report_write_json(out, &(struct report){.table = table}, NULL);
	for (guint i = 0; i < table->rows->len; i++)
		show_print_row(out, table, &g_array_index(table->rows, struct row, i));
	fclose(out);
}

// Whatever is accepted can be saved, and opened again.
static void save_and_open(const struct profile *profile)
{
	FILE *file = fdopen(memfd_create("capture", 0), "w");
	g_assert_true(capture_write(profile, file, NULL));
	fflush(file);
	struct capture_merger *merger = capture_merger_new(SUM_AT_LIMIT);
	g_assert_true(capture_merger_read(merger, fileno(file), NULL));
	profile_free(capture_merger_finish(merger));
	fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int descriptor = memfd_create("binary", 0);
	g_assert_cmpint(write(descriptor, data, size), ==, size);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
	g_autoptr(HeapText) counts =
	        class_files_format(path) ? NULL : heap_text_parse((const char *)data, size, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(Profile) profile =
	        audit_files((const char *[]){counts ? "seeds/shop" : path, NULL},
	                    (struct audit_options){.counts = counts}, &error);
	g_assert_true(!profile != !error);
	// Both take many times as long as the reading.
	g_autoptr(GBytes) input = g_bytes_new_static(data, size);
	guint choice = g_bytes_hash(input) % 8;
	if (profile && choice < 2)
		(choice ? report_on : save_and_open)(profile);
	close(descriptor);
	return 0;
}
