// Names come from profiled programs. These keep them text.
// Every result is the caller's to free.
#pragma once

#include "base/number_text.h"

#include <glib.h>

// Valid UTF-8 on one line, with control characters written as escapes. NULL gives "".
char *safe_text(const char *text);
// As safe_text(), shortened in the middle to at most that many terminal cells.
char *safe_text_fit(const char *text, int cells);
// Fits each of the texts, which it frees and replaces. Those that would then look the same keep
// the part in which they differ.
void safe_text_fit_apart(GPtrArray *texts, int cells);
// The terminal cells that safe text takes.
int safe_text_width(const char *safe);
