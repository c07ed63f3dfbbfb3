#include "report/owners_text.h"

#include "analysis/inside.h"
#include "report/grid.h"
#include "report/lines.h"

#define MAX_OWNERS 5
#define MAX_CHAIN 12

static char *chain_text(struct held held)
{
	GString *chain = g_string_new(held.owner->name);
	const struct owner *owner = held.owner;
	for (int count = 0; count < MAX_CHAIN && inside_parent(held.reading, owner); count++) {
		owner = inside_parent(held.reading, owner);
		g_string_prepend(g_string_prepend(chain, " -> "), owner->name);
	}
	if (owner->kind == OWNER_MEMBER)
		g_string_prepend(chain, owner->parent ? "... -> " : "(several roots) -> ");
	return g_string_free(chain, false);
}

void owners_text_print(FILE *out, const struct table *table, const struct row *row)
{
	g_autoptr(GArray) owners = inside_owners_of(table, row);
	if (owners->len)
		fputs("\nHeld by\n", out);
	for (guint i = 0; i < MIN(owners->len, MAX_OWNERS); i++) {
		struct held held = g_array_index(owners, struct held, i);
		g_autofree char *chain = chain_text(held);
		paragraph_print(out, 2, 4, "%s: %s", as_bytes(held.footprint_bytes).text, chain);
	}
	if (owners->len > MAX_OWNERS)
		line_print(out, "  and %s more owners", as_count(owners->len - MAX_OWNERS).text);
}
