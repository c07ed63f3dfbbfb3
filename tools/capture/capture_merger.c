#include "base/failure.h"
#include "base/order.h"
#include "capture/bounds.h"
#include "capture/capture.h"
#include "capture/finished.h"
#include "capture/process_summer.h"
#include "capture/raw_end.h"
#include "capture/raw_process.h"
#include "capture/raw_timeline.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct capture_merger {
	struct catalog catalog;
	struct process_summer *summer;
	// A finished capture that is the only one so far, and so needs no catalog.
	struct profile *lone;
	struct process_end end; // of the capture that is being read
	size_t captures;
	size_t members;
	double weight;
};

enum capture_kind capture_kind_of(const char *path)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return CAPTURE_NONE;
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (descriptor < 0)
		return CAPTURE_NONE;
	char magic[sizeof(RAW_MAGIC)];
	bool whole = read(descriptor, magic, sizeof(magic)) == sizeof(magic);
	close(descriptor);
	if (whole && memcmp(magic, RAW_MAGIC, sizeof(magic)) == 0)
		return CAPTURE_RAW;
	return whole && memcmp(magic, FINISHED_MAGIC, sizeof(magic)) == 0 ? CAPTURE_FINISHED
	                                                                  : CAPTURE_NONE;
}

bool capture_read_raw_header(const char *path, struct raw_header *header)
{
	int descriptor = capture_kind_of(path) == CAPTURE_RAW
	                         ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
	                         : -1;
	if (descriptor < 0)
		return false;
	g_autoptr(RawFile) file = raw_file_open(descriptor, NULL);
	close(descriptor);
	if (file)
		*header = file->header;
	return file != NULL;
}

struct capture_merger *capture_merger_new(enum summing summing)
{
	struct capture_merger *merger = g_new0(struct capture_merger, 1);
	merger->catalog = catalog_new();
	merger->summer = process_summer_new(merger->catalog.profile, summing);
	return merger;
}

// Accounts for the processes from that index on.
static bool admit(struct capture_merger *merger, guint first, GError **error)
{
	const struct profile *profile = merger->catalog.profile;
	double weight = merger->weight;
	for (guint i = first; i < profile->processes->len; i++)
		weight += bounds_weigh(profile->processes->pdata[i]);
	if (weight > LIMIT_WEIGHT) {
		catalog_drop_processes(&merger->catalog, first);
		return fail(error, "the captures' figures are too large to add up; merge fewer");
	}
	merger->weight = weight;
	return (process_summer_update(merger->summer) <= LIMIT_BUCKETS &&
	        profile->stacks->len <= LIMIT_STACKS) ||
	       fail_too_large(error);
}

static bool import(struct capture_merger *merger, struct profile *source, GError **error)
{
	guint first = merger->catalog.profile->processes->len;
	catalog_import(&merger->catalog, source);
	return admit(merger, first, error);
}

static bool read_finished(struct capture_merger *merger, int descriptor, GError **error)
{
	g_autoptr(GBytes) content = finished_unpack(descriptor, error);
	if (!content)
		return false;
	struct profile *source =
	        finished_decode(g_bytes_get_data(content, NULL), g_bytes_get_size(content), error);
	if (source && merger->captures == 1) {
		merger->lone = source;
		return true;
	}
	return source && import(merger, source, error);
}

static bool read_raw(struct capture_merger *merger, int descriptor, const char *path,
                     GError **error)
{
	GPtrArray *processes = merger->catalog.profile->processes;
	guint first = processes->len;
	g_autoptr(RawFile) file = raw_file_open(descriptor, error);
	if (!file || !raw_read(&merger->catalog, file, path, error))
		return false;
	raw_end_read(processes->pdata[first], &file->header, merger->end);
	if (file->header.flags & RAW_UNTOUCHED_FORK)
		g_ptr_array_set_size(processes, (int)first);
	return admit(merger, first, error);
}

static bool read_file(struct capture_merger *merger, int descriptor, const char *path,
                      GError **error)
{
	merger->captures++;
	if (merger->lone && !import(merger, g_steal_pointer(&merger->lone), error))
		return false;
	char magic[8] = {0};
	ssize_t bytes = pread(descriptor, magic, sizeof(magic), 0);
	if (bytes < 0)
		return fail(error, "%s", g_strerror(errno));
	if (bytes == 0)
		return fail(error, "the file is empty; record a capture with heapslack run");
	if (memcmp(magic, FINISHED_MAGIC, (size_t)bytes) == 0)
		return read_finished(merger, descriptor, error);
	if (memcmp(magic, RAW_MAGIC, (size_t)bytes) == 0)
		return read_raw(merger, descriptor, path, error);
	return fail(error, "not a heapslack capture; record one with heapslack run");
}

bool capture_merger_read(struct capture_merger *merger, int descriptor, GError **error)
{
	return read_file(merger, descriptor, "", error);
}

static bool add_file(struct capture_merger *merger, const char *path, int flags, GError **error)
{
	// O_NONBLOCK: opening a pipe must not wait for a writer.
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | flags);
	struct stat status;
	bool added = false;
	if (descriptor < 0 || fstat(descriptor, &status) != 0)
		fail(error, "%s", g_strerror(errno));
	else if (!S_ISREG(status.st_mode))
		fail(error, "not a regular file; save the capture to one first");
	else if ((flags & O_NOFOLLOW) && status.st_nlink > 1)
		fail(error, "a link to another file");
	else
		added = read_file(merger, descriptor, path, error);
	if (descriptor >= 0)
		close(descriptor);
	if (!added)
		g_prefix_error(error, "%s: ", path);
	return added;
}

bool capture_merger_add(struct capture_merger *merger, const char *path, GError **error)
{
	return add_file(merger, path, 0, error);
}

bool capture_merger_add_member(struct capture_merger *merger, const char *path,
                               struct process_end end, GError **error)
{
	merger->end = end;
	bool added = add_file(merger, path, O_NOFOLLOW, error);
	merger->end = (struct process_end){0};
	merger->members += added;
	return added;
}

struct profile *capture_merger_profile(struct capture_merger *merger)
{
	// Now no capture may stand alone.
	merger->captures++;
	if (merger->lone)
		import(merger, g_steal_pointer(&merger->lone), NULL);
	return merger->catalog.profile;
}

size_t capture_merger_members(const struct capture_merger *merger)
{
	return merger->members;
}

static int compare_starts(const void *left_data, const void *right_data)
{
	const struct process *left = *(const struct process *const *)left_data;
	const struct process *right = *(const struct process *const *)right_data;
	return ORDER(left->start_unix_ns, right->start_unix_ns) ?: ORDER(left->pid, right->pid);
}

struct profile *capture_merger_finish(struct capture_merger *merger)
{
	struct profile *profile = merger->catalog.profile;
	process_summer_finish(merger->summer);
	timelines_limit_parts(profile);
	catalog_clear(&merger->catalog);
	g_ptr_array_sort(profile->processes, compare_starts);
	if (merger->lone) {
		profile_free(profile);
		profile = merger->lone;
	}
	g_free(merger);
	return profile;
}
