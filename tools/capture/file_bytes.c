#include "capture/file_bytes.h"

#include "base/failure.h"
#include "capture/bounds.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_bytes_read(int descriptor, void *buffer, size_t bytes, uint64_t offset, GError **error)
{
	for (size_t done = 0; done < bytes;) {
		ssize_t count = pread(descriptor, (char *)buffer + done, bytes - done,
		                      (off_t)(offset + done));
		if (count < 0)
			return fail(error, "%s", g_strerror(errno));
		if (count == 0)
			return fail_cut(error, offset + done, offset + bytes);
		done += (size_t)count;
	}
	return true;
}

bool file_bytes_expect(int descriptor, uint64_t bytes, GError **error)
{
	struct stat status;
	if (fstat(descriptor, &status) != 0)
		return fail(error, "%s", g_strerror(errno));
	return (uint64_t)status.st_size >= bytes ||
	       fail_cut(error, (uint64_t)status.st_size, bytes);
}
