#include "process/tree.h"

#include "base/failure.h"
#include "base/identity.h"
#include "base/order.h"
#include "base/progress.h"
#include "process/missed.h"

struct tree_file {
	char *path;
	struct image image;
};

// By parent and pid: 1 + the signal that the parent saw.
static void note_child_ends(GHashTable *ends, const struct raw_header *header)
{
	for (size_t i = 0; i < RAW_CHILD_ENDS; i++) {
		struct raw_child_end both[] = {header->exited_children[i],
		                               header->killed_children[i]};
		for (size_t kind = 0; kind < G_N_ELEMENTS(both); kind++) {
			if (!both[kind].pid || both[kind].signal > MAX_SIGNAL)
				continue;
			uintptr_t *end = IDENTITY_SLOT(ends, header->pid, both[kind].pid);
			*end = MAX(*end, both[kind].signal + 1);
		}
	}
}

static int compare_latest_first(const void *left, const void *right)
{
	return ORDER(((const struct tree_file *)right)->image.start_unix_ns,
	             ((const struct tree_file *)left)->image.start_unix_ns);
}

// How a process ended belongs to its last image.
static void settle_ends(GArray *files, GHashTable *ends, const struct launched *root)
{
	g_autoptr(GHashTable) began_with_exec = identity_map_new();
	for (guint i = 0; i < files->len; i++) {
		struct image *image = &g_array_index(files, struct tree_file, i).image;
		uintptr_t *later = IDENTITY_SLOT(began_with_exec, image->parent_pid, image->pid);
		image->replaced |= *later && !image->exited;
		*later = !image->forked;
		image->is_root = root && image->pid == (uint32_t)root->pid &&
		                 image->parent_pid == (uint32_t)root->parent_pid;
		uintptr_t seen = image->is_root
		                         ? (uintptr_t)root->signal + 1
		                         : *IDENTITY_SLOT(ends, image->parent_pid, image->pid);
		// A program may crash after its last exit handler, but a child's pid may be reused.
		if (image->replaced || (image->exited && !image->is_root))
			image->end.known = true;
		else if (seen)
			image->end =
			        (struct process_end){.known = true, .signal = (uint32_t)seen - 1};
		if (image->is_root && !image->replaced && !root->children_page_faults)
			image->end.max_rss_bytes = root->max_rss_bytes;
	}
}

static void lose_process(struct capture_merger *merger, GError **error)
{
	profile_add_loss(capture_merger_profile(merger), "a process is missing: %s",
	                 (*error)->message);
	g_clear_error(error);
}

static void tree_file_clear(void *file)
{
	g_free(((struct tree_file *)file)->path);
}

bool tree_merge(struct capture_merger *merger, const char *folder, const struct launched *root)
{
	struct profile *profile = capture_merger_profile(merger);
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) entries = g_dir_open(folder, 0, &error);
	if (!entries) {
		profile_add_loss(profile,
		                 "the raw captures are lost: %s; set TMPDIR to a folder that "
		                 "the program leaves alone",
		                 error->message);
		return false;
	}
	bool whole = true;
	g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct tree_file));
	g_array_set_clear_func(files, tree_file_clear);
	g_autoptr(GHashTable) ends = identity_map_new();
	g_autoptr(Missed) missed = missed_new(profile, root);
	g_autofree struct raw_header *header = g_new(struct raw_header, 1);
	for (const char *name; (name = g_dir_read_name(entries));) {
		if (!g_str_has_suffix(name, ".slack"))
			continue;
		struct tree_file file = {.path = g_build_filename(folder, name, NULL)};
		if (capture_read_raw_header(file.path, header)) {
			file.image = missed_read_header(missed, header);
			note_child_ends(ends, header);
		}
		g_array_append_val(files, file);
	}
	g_array_sort(files, compare_latest_first);
	settle_ends(files, ends, root);
	for (guint i = files->len; i--;) {
		struct tree_file *file = &g_array_index(files, struct tree_file, i);
		progress_step("reading captures", files->len - i, files->len);
		if (file->image.pid)
			missed_add_image(missed, &file->image);
		if (!capture_merger_add_member(merger, file->path, file->image.end, &error)) {
			lose_process(merger, &error);
			whole = false;
		}
	}
	if (whole)
		missed_report(missed);
	return whole;
}

bool tree_merge_path(struct capture_merger *merger, const char *path, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return capture_merger_add(merger, path, error);
	size_t images = capture_merger_members(merger);
	tree_merge(merger, path, NULL);
	return capture_merger_members(merger) > images ||
	       fail(error, "%s: the folder holds no capture that can be read; name a .slack file",
	            path);
}
