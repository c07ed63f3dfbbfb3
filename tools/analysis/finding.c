#include "analysis/finding.h"

#include <string.h>

const char *const certainty_names[CERTAINTY_COUNT] = {"certain", "observed", "at_most"};

const struct finding *advice_first(const struct advice *advice)
{
	const struct findings *findings = &advice->findings;
	return findings->count && findings->list[0].advised ? &findings->list[0] : NULL;
}

const struct finding *advice_finding(const struct advice *advice, const char *kind)
{
	for (uint32_t i = 0; i < advice->findings.count; i++)
		if (strcmp(advice->findings.list[i].kind->name, kind) == 0)
			return &advice->findings.list[i];
	return NULL;
}
