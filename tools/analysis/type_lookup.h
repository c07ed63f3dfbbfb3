// From a type's name, as the user gives it, to the type and its blocks.
#pragma once

#include "analysis/table.h"

// const struct type: every one of that name, at least one. "struct rec *" finds rec. Case, scopes
// and then any other part may be left out, as long as one name remains. The caller frees the array.
GPtrArray *type_lookup(const struct profile *profile, const char *name, GError **error);

// The table's blocks of that type, arrays included. The row's shares are kept in the given array.
struct row type_lookup_row(const struct table *table, const struct type *type, GArray *shares);

// const struct row: those of a table by type whose type holds this one, as a member or a base.
// The caller frees the array.
GPtrArray *type_lookup_holders(const struct table *table, const struct type *type);

// Gives the type to those of the row's blocks that it fits, and updates the row. False if none.
bool type_lookup_assign(struct profile *profile, const struct table *table, struct row *row,
                        const struct type *type);
