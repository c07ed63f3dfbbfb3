#include "analysis/short_name.h"
#include "analysis/type_label.h"
#include "report/safe_text.h"

#define STRING \
	"std::__1::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> >"

// As the debug info of libc++, Rust and Qt spells them.
static const char *const examples[][2] = {
        {"std::__1::__shared_ptr_emplace<shop::Customer, std::__1::allocator<shop::Customer> >",
         "make_shared<Customer>"},
        {"std::__1::__tree_node<std::__1::__value_type<" STRING ", " STRING " >, void *>",
         "map<string, string> node"},
        {"std::__1::__tree_node<std::__1::pair<int, int>, void *>", "set<pair<int, int>> node"},
        {"std::__1::__hash_node<std::__1::__hash_value_type<long, char>, void *>",
         "unordered_map<long, char> node"},
        {"std::__1::__list_node<shop::Customer, void *>", "list<Customer> node"},
        {"std::_Sp_counted_ptr<Item*, (__gnu_cxx::_Lock_policy)2>", "shared_ptr<Item> counts"},
        {"std::_Rb_tree_node<std::pair<char const* const, int> >", "map<char const*, int> node"},
        {"std::_Rb_tree_node<std::pair<const char *, int> >", "set<pair<const char *, int>> node"},
        {"alloc::rc::RcInner<alloc::vec::Vec<app::Item, alloc::alloc::Global>>", "Rc<Vec<Item>>"},
        {"alloc::sync::ArcInner<fn(u8) -> u32>", "Arc<fn(u8) -> u32>"},
        {"alloc::collections::btree::node::LeafNode<u32, ()>", "BTreeSet<u32> node"},
        {"hashbrown::raw::RawTable<(alloc::string::String, (u8, u16))>",
         "HashMap<String, (u8, u16)> storage"},
        {"hashbrown::raw::RawTable<(u32, ())>", "HashSet<u32> storage"},
        {"QHashPrivate::Node<int, Item>[]", "QHash<int, Item> storage"},
        {"QHashNode<QString, QHashDummyValue>", "QSet<QString> node"},
        {"app::Node<app::Item, app::less<int> >", "app::Node<Item, less<int>>"},
};

static void test_examples(void)
{
	g_autoptr(Profile) profile = profile_new();
	g_autoptr(GHashTable) names = short_names_new(profile);
	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
		g_autofree char *label = type_label_of_name(names, examples[i][0]);
		g_assert_cmpstr(label, ==, examples[i][1]);
	}
}

// A name that is cut anywhere has unbalanced brackets.
static void test_cut_names(void)
{
	g_autoptr(Profile) profile = profile_new();
	g_autoptr(GHashTable) names = short_names_new(profile);
	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
		for (size_t length = 1; examples[i][0][length]; length++) {
			g_autofree char *name = g_strndup(examples[i][0], length);
			g_autofree char *label = type_label_of_name(names, name);
			g_assert_cmpstr(label, !=, "");
		}
	}
}

static void test_shortened_texts_stay_apart(void)
{
	static const char *const words[] = {"Apple", "Apricot", "Äpfel", "Öl", "苹果", "梨"};
	for (int cells = 20; cells < 60; cells++) {
		g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
		for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
			g_ptr_array_add(texts,
			                g_strdup_printf("%0*d<%s>%0*d", 40, 1, words[i], 40, 2));
		safe_text_fit_apart(texts, cells);
		for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
			g_assert_cmpint(safe_text_width(texts->pdata[i]), <=, cells);
			g_assert_nonnull(strstr(texts->pdata[i], words[i]));
		}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/type_label/examples", test_examples);
	g_test_add_func("/type_label/cut_names", test_cut_names);
	g_test_add_func("/type_label/shortened_texts_stay_apart", test_shortened_texts_stay_apart);
	return g_test_run();
}
