#include "analysis/type_label.h"

#include "analysis/short_name.h"
#include "model/call.h"

#include <string.h>

#define MAX_FRAMES 32

// A library's own struct for a part of a container.
struct part {
	const char *name; // as plain_scope() leaves it
	const char *of_values;
	const char *of_pairs; // NULL unless it may hold a key and a value
	const char *suffix;
	bool takes_two; // the key and the value are arguments of its own
};

static const struct part parts[] = {
        // libstdc++
        {"_Sp_counted_ptr_inplace<", "make_shared", NULL, "", false},
        {"_Rb_tree_node<", "set", "map", " node", false},
        {"_Hash_node<", "unordered_set", "unordered_map", " node", false},
        {"_List_node<", "list", NULL, " node", false},
        {"_Fwd_list_node<", "forward_list", NULL, " node", false},
        {"_Sp_counted_ptr<", "shared_ptr", NULL, " counts", false},
        {"_Sp_counted_deleter<", "shared_ptr", NULL, " counts", false},
        // libc++
        {"__shared_ptr_emplace<", "make_shared", NULL, "", false},
        {"__tree_node<", "set", "map", " node", false},
        {"__hash_node<", "unordered_set", "unordered_map", " node", false},
        {"__list_node<", "list", NULL, " node", false},
        {"__forward_list_node<", "forward_list", NULL, " node", false},
        {"__shared_ptr_pointer<", "shared_ptr", NULL, " counts", false},
        // Rust
        {"alloc::rc::RcBox<", "Rc", NULL, "", false},
        {"alloc::rc::RcInner<", "Rc", NULL, "", false},
        {"alloc::sync::ArcInner<", "Arc", NULL, "", false},
        {"alloc::collections::linked_list::Node<", "LinkedList", NULL, " node", false},
        {"alloc::collections::btree::node::LeafNode<", "BTreeSet", "BTreeMap", " node", true},
        {"alloc::collections::btree::node::InternalNode<", "BTreeSet", "BTreeMap", " inner node",
         true},
        {"hashbrown::raw::RawTable<", "HashTable", "HashMap", " storage", false},
        // Qt
        {"QHashNode<", "QSet", "QHash", " node", true},
        {"QMapNode<", "QMap", "QMap", " node", true},
        {"QHashPrivate::Node<", "QSet", "QHash", " storage", true},
        {"QHashPrivate::Span<", "QSet", "QHash", " buckets", false},
        {"QHashPrivate::Data<", "QSet", "QHash", " header", false},
        {"QtSharedPointer::ExternalRefCountWithContiguousData<", "QSharedPointer", NULL, "::create",
         false},
};

// What a set keeps in the place of a value.
static const char *const no_values[] = {"()", "alloc::collections::btree::set_val::SetValZST",
                                        "QHashDummyValue", NULL};

// A function that makes an array for its container.
struct array_owner {
	const char *function; // its start, as plain_scope() leaves it
	const char *before;   // the element's name
	const char *after;    // NULL if the element goes without saying
};

static const struct array_owner array_owners[] = {
        {"vector<bool", "vector<bool> storage", NULL},
        {"vector<", "vector<", "> storage"},
        {"_Vector_base<", "vector<", "> storage"},
        {"deque<", "deque<", "> storage"},
        {"_Deque_base<", "deque<", "> storage"},
        {"basic_string<char,", "string storage", NULL},
        {"_Hashtable_alloc<", "hash table buckets", NULL},
        {"__hash_table<", "hash table buckets", NULL},
        {"alloc::string::String", "String storage", NULL},
        {"alloc::vec::", "Vec<", "> storage"},
        {"alloc::collections::vec_deque::", "VecDeque<", "> storage"},
        {"alloc::rc::", "Rc<[", "]>"},
        {"alloc::sync::", "Arc<[", "]>"},
        {"QVector<", "QVector<", "> storage"},
        {"QList<", "QList<", "> storage"},
        {"QVarLengthArray<", "QVarLengthArray<", "> storage"},
        {"QListData::", "QList storage", NULL},
        {"QHashData::", "QHash buckets", NULL},
        {"QString::", "QString storage", NULL},
        {"QByteArray::", "QByteArray storage", NULL},
};

// Without std:: and the namespaces that its implementations add.
static const char *plain_scope(const char *name)
{
	if (!g_str_has_prefix(name, "std::"))
		return name;
	name += strlen("std::");
	size_t length = strcspn(name, ":<");
	return g_str_has_prefix(name, "__") && g_str_has_prefix(name + length, "::")
	               ? name + length + 2
	               : name;
}

// False if the type itself is not const, as the key of a map is.
static bool drop_const(char *type)
{
	size_t length = strlen("const");
	if (g_str_has_suffix(type, " const") || g_str_has_suffix(type, "*const"))
		type[strlen(type) - length] = '\0';
	else if (g_str_has_prefix(type, "const ") && !g_str_has_suffix(type, "*"))
		memset(type, ' ', length);
	else
		return false;
	g_strstrip(type);
	return true;
}

// The key and the value, or NULL if the entry is no pair of them.
static char **split_entry(const char *entry)
{
	static const char *const pairs[] = {"__value_type<*", "__hash_value_type<*",
	                                    "QHashPrivate::Node<*", "(*,*)"};
	const char *name = plain_scope(entry);
	bool is_pair = false;
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		is_pair |= g_pattern_match_simple(pairs[i], name);
	if (!is_pair && !g_str_has_prefix(name, "pair<"))
		return NULL;
	g_auto(GStrv) halves = short_name_split(strpbrk(name, "<("), &name);
	if (!is_pair && !drop_const(halves[0]))
		return NULL;
	return g_strv_length(halves) == 2 ? g_steal_pointer(&halves) : NULL;
}

static char *part_label(GHashTable *names, const struct part *part, char **arguments)
{
	g_auto(GStrv) entry = part->of_pairs && !part->takes_two ? split_entry(arguments[0]) : NULL;
	char **pair = part->takes_two && arguments[1] ? arguments : entry;
	g_autofree char *first = short_name(names, pair ? pair[0] : arguments[0], false);
	if (g_str_equal(part->of_values, "shared_ptr") && g_str_has_suffix(first, "*"))
		first[strlen(first) - 1] = '\0';
	if (!pair || g_strv_contains(no_values, pair[1]))
		return g_strdup_printf("%s<%s>%s",
		                       pair && *arguments[0] == '(' ? "HashSet" : part->of_values,
		                       g_strchomp(first), part->suffix);
	g_autofree char *second = short_name(names, pair[1], false);
	return g_strdup_printf("%s<%s, %s>%s", part->of_pairs, first, second, part->suffix);
}

char *type_label_of_name(GHashTable *names, const char *type_name)
{
	const char *name = plain_scope(type_name);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		if (!g_str_has_prefix(name, parts[i].name))
			continue;
		const char *rest = NULL;
		g_auto(GStrv) arguments = short_name_split(strchr(name, '<'), &rest);
		if (!*rest || g_str_equal(rest, "[]"))
			return part_label(names, &parts[i], arguments);
	}
	return short_name(names, type_name, true);
}

static bool only_allocates(const char *function)
{
	static const char *const words[] = {"alloc",    "new",      "__split_buffer", "ArrayData",
	                                    "ArrayOps", "QVLABase", "to_vec"};
	// Rust's <Type as Trait>::method has no name before its brackets.
	size_t length = *function == '<' ? strlen(function) : strcspn(function, "<");
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (g_strstr_len(function, (gssize)length, words[i]))
			return true;
	return false;
}

static const struct array_owner *owner_named(const char *function)
{
	const char *name = plain_scope(function + (*function == '<'));
	for (size_t i = 0; i < G_N_ELEMENTS(array_owners); i++)
		if (*name == *array_owners[i].function &&
		    g_str_has_prefix(name, array_owners[i].function))
			return &array_owners[i];
	return NULL;
}

static const struct array_owner *owner_on_stack(const struct profile *profile, uint32_t stack,
                                                const char *element)
{
	const struct array_owner *vec = owner_named("alloc::vec::");
	const struct array_owner *found = NULL;
	struct call call = {stack, 0};
	for (int i = 0; i < MAX_FRAMES && !call_is_root(call);
	     i++, call = call_caller(profile, call)) {
		const char *function = call_frame(profile, call)->function;
		const struct array_owner *owner = function ? owner_named(function) : NULL;
		if (!function || (!owner && !only_allocates(function)))
			break;
		// A String is a Vec<u8>, which only a frame further out shows.
		if (owner == vec && g_str_equal(element, "u8"))
			found = vec;
		else if (owner)
			return found && owner->after ? found : owner;
	}
	return found;
}

// NULL unless one kind of container made all of the row's arrays.
static const struct array_owner *owner_of_row(const struct table *table, const struct row *row)
{
	const struct array_owner *common = NULL;
	for (uint32_t i = 0; i < row->share_count; i++) {
		const struct bucket *bucket = row->shares[i].bucket;
		const struct typing *typing = bucket->typing;
		if (!typing || !typing->type || typing->shape != SHAPE_ARRAY)
			return NULL;
		for (uint32_t k = 0; k < row->shares[i].bucket_count; k++) {
			const struct array_owner *owner = owner_on_stack(
			        table->profile, row->shares[i].stacks[k].stack, typing->type->name);
			if (!owner || (common && strcmp(owner->before, common->before) != 0))
				return NULL;
			common = owner;
		}
	}
	return common;
}

char *type_label(const struct table *table, const struct row *row)
{
	if (!row->type_name)
		return NULL;
	// The blocks of a difference are those of other tables.
	const struct array_owner *owner =
	        row->before || row->after ? NULL : owner_of_row(table, row);
	if (!owner)
		return type_label_of_name(table->short_names, row->type_name);
	if (!owner->after)
		return g_strdup(owner->before);
	g_autofree char *element =
	        short_name(table->short_names, row->shares[0].bucket->typing->type->name, false);
	// A deque also has an array of pointers to its chunks.
	if (g_str_has_prefix(owner->before, "deque") && g_str_has_suffix(element, "*"))
		return g_strconcat(element, "[]", NULL);
	return g_strconcat(owner->before, element, owner->after, NULL);
}
