#include "agent/system/mappings.h"

#include "agent/system/kernel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A line starts as in "7f00-7f20 rw-s 00000000 fe:00 1234".
static struct mapping parse(char *line)
{
	struct mapping mapping = {.start = strtoull(line, &line, 16)};
	mapping.bytes = strtoull(line + 1, &line, 16) - mapping.start;
	mapping.is_shared = line[sizeof "rwx"] == 's';
	for (int field = 0; field < 3; field++)
		line = strchrnul(line + 1, ' ');
	mapping.inode = strtoull(line, NULL, 10);
	return mapping;
}

bool mappings_visit(void (*visit)(const struct mapping *mapping, void *context), void *context)
{
	if (!kernel_allows(close, STDERR_FILENO + 1))
		return false;
	long descriptor = kernel(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC), bytes;
	if (descriptor < 0)
		return false;
	char text[1024], line[128];
	size_t length = 0;
	while ((bytes = kernel(read, descriptor, text, sizeof text)) > 0) {
		for (const char *next = text; next < text + bytes; next++) {
			if (*next == '\n') {
				line[length] = 0;
				length = 0;
				struct mapping mapping = parse(line);
				visit(&mapping, context);
			} else if (length + 1 < sizeof line) {
				line[length++] = *next;
			}
		}
	}
	kernel(close, descriptor);
	return bytes == 0;
}
