#include "base/failure.h"
#include "base/order.h"
#include "base/progress.h"
#include "capture/bounds.h"
#include "capture/capture.h"
#include "capture/finished.h"
#include "capture/launches.h"
#include "capture/pool.h"
#include "capture/raw_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct gathering {
	struct catalog catalog;
	struct pool *pool;
	// A finished capture that is the only one so far, and so needs no catalog.
	struct profile *lone;
	struct launches *launches; // while a whole process tree is read
	size_t captures;
	double weight;
};

struct gathering *gathering_new(enum pooling pooling)
{
	struct gathering *gathering = g_new0(struct gathering, 1);
	gathering->catalog = catalog_new();
	gathering->pool = pool_new(gathering->catalog.profile, pooling);
	return gathering;
}

// Accounts for the processes from that index on.
static bool admit(struct gathering *gathering, guint first, GError **error)
{
	const struct profile *profile = gathering->catalog.profile;
	double weight = gathering->weight;
	for (guint i = first; i < profile->processes->len; i++)
		weight += bounds_weigh(profile->processes->pdata[i]);
	if (weight > LIMIT_WEIGHT) {
		g_ptr_array_set_size(profile->processes, (int)first);
		return fail(error, "the captures' figures are too large to add up; merge fewer");
	}
	gathering->weight = weight;
	return (pool_update(gathering->pool) <= LIMIT_BUCKETS &&
	        profile->stacks->len <= LIMIT_STACKS) ||
	       fail_too_large(error);
}

static bool import(struct gathering *gathering, struct profile *source, GError **error)
{
	guint first = gathering->catalog.profile->processes->len;
	catalog_import(&gathering->catalog, source);
	return admit(gathering, first, error);
}

static bool read_finished(struct gathering *gathering, int descriptor, GError **error)
{
	g_autoptr(GBytes) content = finished_unpack(descriptor, error);
	if (!content)
		return false;
	struct profile *source =
	        finished_decode(g_bytes_get_data(content, NULL), g_bytes_get_size(content), error);
	if (source && gathering->captures == 1) {
		gathering->lone = source;
		return true;
	}
	return source && import(gathering, source, error);
}

static bool read_raw(struct gathering *gathering, int descriptor, GError **error)
{
	GPtrArray *processes = gathering->catalog.profile->processes;
	guint first = processes->len;
	g_autoptr(RawFile) file = raw_file_open(descriptor, error);
	if (!file || !raw_read(&gathering->catalog, file, error))
		return false;
	if (gathering->launches)
		launches_read(gathering->launches, &file->header);
	if (file->header.flags & RAW_UNTOUCHED_FORK)
		g_ptr_array_set_size(processes, (int)first);
	return admit(gathering, first, error);
}

bool gathering_read(struct gathering *gathering, int descriptor, GError **error)
{
	gathering->captures++;
	if (gathering->lone && !import(gathering, g_steal_pointer(&gathering->lone), error))
		return false;
	char magic[8] = {0};
	ssize_t bytes = pread(descriptor, magic, sizeof(magic), 0);
	if (bytes < 0)
		return fail(error, "%s", g_strerror(errno));
	if (bytes == 0)
		return fail(error, "the file is empty; record a capture with heapslack run");
	if (memcmp(magic, FINISHED_MAGIC, (size_t)bytes) == 0)
		return read_finished(gathering, descriptor, error);
	if (memcmp(magic, RAW_MAGIC, (size_t)bytes) == 0)
		return read_raw(gathering, descriptor, error);
	return fail(error, "not a heapslack capture; record one with heapslack run");
}

static bool add_file(struct gathering *gathering, const char *path, int flags, GError **error)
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
		added = gathering_read(gathering, descriptor, error);
	if (descriptor >= 0)
		close(descriptor);
	if (!added)
		g_prefix_error(error, "%s: ", path);
	return added;
}

static bool add_entries(struct gathering *gathering, const char *folder)
{
	struct profile *profile = gathering->catalog.profile;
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
	gathering->captures++;
	for (const char *name; (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		progress_step("reading captures", gathering->captures, 0);
		if (!g_str_has_suffix(name, ".slack") ||
		    add_file(gathering, path, O_NOFOLLOW, &error))
			continue;
		profile_add_loss(profile, "a process is missing: %s", error->message);
		g_clear_error(&error);
		whole = false;
	}
	return whole;
}

bool gathering_add_tree(struct gathering *gathering, const char *folder, uint32_t root_pid,
                        const char *root_program)
{
	gathering->launches = launches_new(gathering->catalog.profile);
	if (root_pid)
		launches_expect(gathering->launches, root_pid, 1, root_program);
	bool whole = add_entries(gathering, folder);
	if (whole)
		launches_check(gathering->launches);
	g_clear_pointer(&gathering->launches, launches_free);
	return whole;
}

bool gathering_add(struct gathering *gathering, const char *path, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return add_file(gathering, path, 0, error);
	if (gathering->lone && !import(gathering, g_steal_pointer(&gathering->lone), error))
		return false;
	double weight = gathering->weight;
	gathering_add_tree(gathering, path, 0, NULL);
	return gathering->weight > weight ||
	       fail(error, "%s: the folder holds no capture that can be read; name a .slack file",
	            path);
}

static int compare_starts(const void *left_data, const void *right_data)
{
	const struct process *left = *(const struct process *const *)left_data;
	const struct process *right = *(const struct process *const *)right_data;
	return ORDER(left->start_unix_ns, right->start_unix_ns) ?: ORDER(left->pid, right->pid);
}

struct profile *gathering_finish(struct gathering *gathering)
{
	struct profile *profile = gathering->catalog.profile;
	pool_finish(gathering->pool);
	catalog_clear(&gathering->catalog);
	g_ptr_array_sort(profile->processes, compare_starts);
	if (gathering->lone) {
		profile_free(profile);
		profile = gathering->lone;
	}
	g_free(gathering);
	return profile;
}
