// Findings in sentences.
#pragma once

#include "analysis/table.h"

#include <stdio.h>

// "reorder: 56 -> 32. Saves 1.6 MB." Not yet safe to print.
char *finding_sentence(const struct finding *finding);

// The row's advice, however little it saves, and its other findings.
void advice_text_print(FILE *out, const struct table *table, const struct row *row);
