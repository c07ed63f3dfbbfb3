// Where results go. A file appears under its name only once it is whole.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct output {
	FILE *stream;
	char *path;      // NULL for standard output
	char *temporary; // NULL when written in place: a pipe or a device
};

// A path of NULL or "-" is standard output. The umask applies to the mode.
struct output *output_open(const char *path, int mode, GError **error);
// A device, a pipe or an open descriptor: written in place.
bool output_is_stream(const char *path);
// Finds most reasons for output_open() to fail, and changes nothing.
bool output_check(const char *path, GError **error);
// Reports any write error on the stream, or else puts the file in place.
bool output_close(struct output *output, GError **error);
// Discards the file unless output_close() succeeded.
void output_free(struct output *output);
typedef struct output Output;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)
