// Sizes on the command line.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// As size_parse() in common/size_parse.h. The error quotes the text.
bool size_text_parse(const char *text, uint64_t *bytes, GError **error);
