// Errors travel as GError up to main, which prints "heapslack: MESSAGE" and exits with 2.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Sets the error and returns false. The message names the thing, the fault and the remedy.
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
