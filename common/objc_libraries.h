// The libraries that Objective-C programs are built on, by their files' names.
#pragma once

#include <stddef.h>
#include <string.h>

enum objc_library {
	OBJC_LIBRARY_NONE,
	OBJC_LIBRARY_RUNTIME,
	OBJC_LIBRARY_FRAMEWORK, // Foundation, AppKit and their like
};

static inline enum objc_library objc_library_named(const char *file_name)
{
	static const struct {
		const char *prefix;
		enum objc_library library;
	} libraries[] = {
	        {"libobjc.so", OBJC_LIBRARY_RUNTIME},
	        {"libobjc2.so", OBJC_LIBRARY_RUNTIME},
	        {"libobjc_gc.so", OBJC_LIBRARY_RUNTIME},
	        {"libobjfwrt.so", OBJC_LIBRARY_RUNTIME},
	        {"libBlocksRuntime.so", OBJC_LIBRARY_RUNTIME},
	        {"libgnustep-", OBJC_LIBRARY_FRAMEWORK},
	        {"libobjfw", OBJC_LIBRARY_FRAMEWORK},
	};
	for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
		if (strncmp(file_name, libraries[i].prefix, strlen(libraries[i].prefix)) == 0)
			return libraries[i].library;
	return OBJC_LIBRARY_NONE;
}
