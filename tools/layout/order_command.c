#include "layout/order_command.h"

#include <string.h>

const char *order_member_name(const struct member *member)
{
	for (int depth = 0; !member->name && depth < LAYOUT_MAX_DEPTH; depth++)
		if (member->type && layout_member_count(member->type))
			member = layout_member(member->type, 0);
	return member->name ?: "(unnamed)";
}

char *order_member_label(const struct member *member)
{
	if (member->name || !member->type)
		return g_strdup(order_member_name(member));
	return g_strdup_printf("the %s of %s",
	                       member->type->kind == TYPE_UNION ? "union" : "struct",
	                       order_member_name(member));
}

char *order_member_place(const struct member *member)
{
	g_autofree char *file =
	        member->file && member->line ? g_path_get_basename(member->file) : NULL;
	return file ? g_strdup_printf("%s:%u", file, member->line) : NULL;
}

// The tool swaps the text of members, from the type to the name, and leaves the rest in place.
const char *order_command_obstacle(const struct type *reordered)
{
	if ((reordered->language != LANGUAGE_C && reordered->language != LANGUAGE_CXX) ||
	    !(reordered->unit ?: reordered->file))
		return "";
	if (!reordered->tag)
		return g_str_has_suffix(reordered->name, ">")
		               ? "it does not handle templates"
		               : "it finds a struct only by a plain tag";
	const GArray *steps = reorder_steps(reordered);
	for (guint i = 0; i < steps->len; i++) {
		const struct order_step *step = &g_array_index(steps, struct order_step, i);
		if (!step->member.name)
			return "it does not handle anonymous members";
		if (step->was != i && step->has_attribute)
			return "it would leave alignas or [[no_unique_address]] behind";
		if (step->was >= steps->len ||
		    step->member.access !=
		            g_array_index(steps, struct order_step, step->was).member.access)
			return "it does not move members between access labels";
	}
	return NULL;
}

static void append_word(GString *command, const char *option, const char *word)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,:/";
	g_autofree char *quoted = word[strspn(word, plain)] ? g_shell_quote(word) : NULL;
	g_string_append_printf(command, " %s%s", option, quoted ?: word);
}

char *order_command(const struct type *reordered)
{
	if (order_command_obstacle(reordered))
		return NULL;
	const GArray *steps = reorder_steps(reordered);
	g_autoptr(GString) names = g_string_new(NULL);
	for (guint i = 0; i < steps->len; i++)
		g_string_append_printf(names, "%s%s", i ? "," : "",
		                       g_array_index(steps, struct order_step, i).member.name);
	const char *source = reordered->unit ?: reordered->file;
	GString *command = g_string_new("clang-reorder-fields -i");
	// It would read a header as C.
	if (!reordered->unit && reordered->language == LANGUAGE_CXX)
		g_string_append(command, " --extra-arg-before=-xc++");
	append_word(command, "--record-name=", reordered->tag);
	append_word(command, "--fields-order=", names->str);
	append_word(command, *source == '-' ? "./" : "", source);
	return g_string_free(command, FALSE);
}

char *order_caution(const struct type *type, bool has_command)
{
	GString *text = g_string_new(NULL);
	if (type->kind != TYPE_OBJC_CLASS)
		g_string_append(text, "Check first that nothing relies on the order: initializers, "
		                      "casts, files or an ABI.");
	if (type->language == LANGUAGE_CXX)
		g_string_append(text, " Members are initialized in the new order, so check those "
		                      "that read another.");
	if (has_command)
		g_string_append(text, " The command needs one member to a declaration. Run it "
		                      "once, and add every source file that initializes the type.");
	return g_strchug(g_string_free(text, FALSE));
}
