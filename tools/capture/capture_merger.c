#include "base/failure.h"
#include "base/order.h"
#include "base/progress.h"
#include "capture/bounds.h"
#include "capture/capture.h"
#include "capture/finished.h"
#include "capture/launches.h"
#include "capture/process_summer.h"
#include "capture/raw_process.h"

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
	struct launches *launches; // while a whole process tree is read
	size_t captures;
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
	if (merger->launches)
		launches_read(merger->launches, &file->header);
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

static bool add_entries(struct capture_merger *merger, const char *folder)
{
	struct profile *profile = merger->catalog.profile;
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) entries = g_dir_open(folder, 0, &error);
	if (!entries) {
		profile_add_loss(profile,
		                 "the raw captures are lost: %s; write the capture where the "
		                 "program leaves it alone",
		                 error->message);
		return false;
	}
	bool whole = true;
	// Losses go to the catalog's profile, so no capture here may stand alone.
	merger->captures++;
	for (const char *name; (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		progress_step("reading captures", merger->captures, 0);
		if (!g_str_has_suffix(name, ".slack") || add_file(merger, path, O_NOFOLLOW, &error))
			continue;
		profile_add_loss(profile, "a process is missing: %s", error->message);
		g_clear_error(&error);
		whole = false;
	}
	return whole;
}

bool capture_merger_add_tree(struct capture_merger *merger, const char *folder, uint32_t root_pid,
                             const char *root_program)
{
	merger->launches = launches_new(merger->catalog.profile);
	if (root_pid)
		launches_expect(merger->launches, root_pid, 1, root_program);
	bool whole = add_entries(merger, folder);
	if (whole)
		launches_check(merger->launches);
	g_clear_pointer(&merger->launches, launches_free);
	return whole;
}

bool capture_merger_add(struct capture_merger *merger, const char *path, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return add_file(merger, path, 0, error);
	if (merger->lone && !import(merger, g_steal_pointer(&merger->lone), error))
		return false;
	double weight = merger->weight;
	capture_merger_add_tree(merger, path, 0, NULL);
	return merger->weight > weight ||
	       fail(error, "%s: the folder holds no capture that can be read; name a .slack file",
	            path);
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
	catalog_clear(&merger->catalog);
	g_ptr_array_sort(profile->processes, compare_starts);
	if (merger->lone) {
		profile_free(profile);
		profile = merger->lone;
	}
	g_free(merger);
	return profile;
}
