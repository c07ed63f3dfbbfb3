// Folders for heapslack's own files, out of a program's sight.
#pragma once

// The existing ones of $TMPDIR, /var/tmp, /tmp and /dev/shm, by their real paths. Those come last
// that lie in the working folder, or in a folder that one of the arguments (or NULL) names.
char **scratch_folders(char *const *arguments);
