#include "agent/system/capture_file.h"

#include "agent/system/kernel.h"
#include "agent/system/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// The file starts as a hole of this size, which it can fill without its name: after chroot, say.
#define FIRST_FILE_BYTES (128 << 20)
#define FIRST_SEGMENT_BYTES (256 << 10)
#define LAST_SEGMENT_BYTES (16 << 20)
// Mapped past each segment, to be stretched into the next one. A whole page on every kernel.
#define SEED_BYTES (64 << 10)
#define MAX_NAME_ATTEMPTS 100000

struct segment {
	char *memory;
	size_t bytes;
};

static char name_pattern[PATH_MAX];
static const char *program_name;

static struct {
	char path[PATH_MAX];
	dev_t device;
	ino_t inode;
	uint64_t length_bytes;
	uint64_t used_bytes;
	size_t segment_used_bytes;
	bool trimmed;
} file;

// The one that is being filled. Earlier ones stay mapped, and so do those of a forked child's
// parent.
static struct segment segment;

void capture_file_configure(const char *pattern, const char *program)
{
	program_name = program;
	size_t length = 0;
	if (pattern[0] != '/' && kernel(getcwd, file.path, sizeof file.path) > 0) {
		for (const char *next = file.path; *next && length + 3 < PATH_MAX; next++) {
			if (*next == '%')
				name_pattern[length++] = '%';
			name_pattern[length++] = *next;
		}
		name_pattern[length++] = '/';
	}
	snprintf(name_pattern + length, PATH_MAX - length, "%s", pattern);
}

// A later attempt puts its number before the extension.
static bool expand_name(uint32_t pid, unsigned attempt)
{
	const char *end = strchr(name_pattern, 0), *extension = strrchr(name_pattern, '.');
	if (!extension || strchr(extension, '/') || strchr(extension, '%'))
		extension = end;
	size_t length = 0;
	for (const char *next = name_pattern; length + NAME_MAX + 16 < PATH_MAX; next++) {
		if (attempt && next == extension)
			length += sprintf(file.path + length, ".%u", attempt);
		if (next[0] == '%' && next[1] == 'p')
			length += sprintf(file.path + length, "%u", pid);
		else if (next[0] == '%' && next[1] == 'n')
			length += sprintf(file.path + length, "%.200s", program_name);
		else
			file.path[length++] = *next;
		if (next == end)
			return true;
		next += next[0] == '%' && next[1] && strchr("pn%", next[1]);
	}
	return false;
}

// Passing RLIMIT_FSIZE would raise SIGXFSZ.
static uint64_t allowed_length(uint64_t wanted_bytes)
{
	uint64_t limit = kernel_limit(RLIMIT_FSIZE);
	uint64_t most_bytes = limit < RAW_MAX_BYTES ? limit : RAW_MAX_BYTES;
	return wanted_bytes < most_bytes ? wanted_bytes : most_bytes;
}

// A descriptor that could not be closed would stay open, and an unknown limit could be passed.
static bool may_use_file(void)
{
	const int descriptor = STDERR_FILENO + 1;
	return kernel_allows(openat, AT_FDCWD, file.path, O_RDWR) &&
	       kernel_allows(fstat, descriptor, &file) &&
	       kernel_allows(ftruncate, descriptor, FIRST_FILE_BYTES) &&
	       kernel_allows(close, descriptor) &&
	       kernel_allows(prlimit64, 0, RLIMIT_FSIZE, NULL, &file);
}

static long open_new(uint32_t pid)
{
	long descriptor = -EEXIST;
	for (unsigned attempt = 0; descriptor == -EEXIST && attempt < MAX_NAME_ATTEMPTS;
	     attempt++) {
		if (!expand_name(pid, attempt))
			return -ENAMETOOLONG;
		descriptor = kernel(openat, AT_FDCWD, file.path,
		                    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	return descriptor;
}

static long map_first_segment(long descriptor)
{
	struct stat status = {0};
	kernel(fstat, descriptor, &status);
	file.device = status.st_dev;
	file.inode = status.st_ino;
	file.length_bytes = allowed_length(FIRST_FILE_BYTES);
	if (file.length_bytes < RAW_HEADER_BYTES)
		return -EFBIG;
	long result = kernel(ftruncate, descriptor, file.length_bytes);
	if (result < 0)
		return result;
	// With room after it, each later segment is stretched where it lies.
	uintptr_t wish = kernel_place_apart(RAW_MAX_BYTES + 2 * LAST_SEGMENT_BYTES);
	return kernel(mmap, wish, FIRST_SEGMENT_BYTES + SEED_BYTES, PROT_READ | PROT_WRITE,
	              MAP_SHARED, descriptor, 0);
}

int capture_file_create(uint32_t pid)
{
	if (!may_use_file() || !kernel_allows(getpid))
		return KERNEL_REFUSED;
	long descriptor = open_new(pid);
	if (descriptor < 0)
		return (int)descriptor;
	long memory = map_first_segment(descriptor);
	kernel(close, descriptor);
	if (memory < 0) {
		capture_file_remove();
		return (int)memory;
	}
	// Reading ahead in a hole only fills the page cache with zeros.
	kernel(madvise, memory, FIRST_SEGMENT_BYTES + SEED_BYTES, MADV_RANDOM);
	segment = (struct segment){(char *)memory, FIRST_SEGMENT_BYTES};
	file.used_bytes = file.segment_used_bytes = 0;
	file.trimmed = false;
	return 0;
}

const char *capture_file_path(void)
{
	return file.path;
}

// The name may have come to mean another file, which must be left alone.
static void set_length(uint64_t bytes)
{
	if (!may_use_file())
		return;
	long descriptor = kernel(openat, AT_FDCWD, file.path,
	                         O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (descriptor < 0)
		return;
	struct stat status = {0};
	kernel(fstat, descriptor, &status);
	if (status.st_dev == file.device && status.st_ino == file.inode &&
	    kernel(ftruncate, descriptor, bytes) == 0)
		file.length_bytes = bytes;
	kernel(close, descriptor);
}

static bool lengthen(uint64_t needed_bytes)
{
	uint64_t bytes = allowed_length(file.trimmed ? needed_bytes : 2 * needed_bytes);
	if (bytes > file.length_bytes)
		set_length(bytes);
	return file.length_bytes >= needed_bytes;
}

static long map_next_segment(void)
{
	size_t bytes = segment.bytes < LAST_SEGMENT_BYTES ? 2 * segment.bytes : segment.bytes;
	if (!kernel_can_spare(bytes))
		return -ENOMEM;
	long memory = kernel(mremap, segment.memory + segment.bytes, SEED_BYTES, bytes + SEED_BYTES,
	                     MREMAP_MAYMOVE);
	if (memory < 0)
		return memory;
	segment = (struct segment){(char *)memory, bytes};
	file.segment_used_bytes = 0;
	return 0;
}

void *capture_file_extend(size_t bytes, uint32_t *loss)
{
	if (file.used_bytes + bytes > file.length_bytes && !lengthen(file.used_bytes + bytes)) {
		*loss = may_use_file() ? RAW_LOST_FILE_SIZE : RAW_LOST_SANDBOX;
		return NULL;
	}
	long error = file.segment_used_bytes == segment.bytes ? map_next_segment() : 0;
	*loss = loss_after(error, RAW_LOST_MEMORY);
	if (error)
		return NULL;
	char *memory = segment.memory + file.segment_used_bytes;
	for (size_t offset = 0; offset < bytes && !error; offset += SMALL_PAGE_BYTES)
		error = kernel_reserve_page(memory + offset);
	*loss = loss_after(error, RAW_LOST_DISK);
	if (error)
		return NULL;
	file.segment_used_bytes += bytes;
	file.used_bytes += bytes;
	return memory;
}

uint64_t capture_file_used_bytes(void)
{
	return file.used_bytes;
}

void capture_file_trim(void)
{
	if (file.length_bytes > file.used_bytes &&
	    allowed_length(file.used_bytes) == file.used_bytes)
		set_length(file.used_bytes);
	file.trimmed = true;
}

void capture_file_untrim(void)
{
	file.trimmed = false;
	lengthen(file.used_bytes > FIRST_FILE_BYTES / 2 ? file.used_bytes : FIRST_FILE_BYTES / 2);
}

void capture_file_remove(void)
{
	kernel(unlinkat, AT_FDCWD, file.path, 0);
}
