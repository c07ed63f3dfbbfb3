// Leaves one block or more of each kind of the standard library's containers.
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace shop
{
// 24 bytes, which could be 16.
struct Customer {
	char kind;
	long number;
	char level;
};
struct Item {
	long price[3];
};
struct Order {
	long first[5];
};
} // namespace shop

namespace archive
{
struct Order {
	long first[7];
};
} // namespace archive

template <class Last> struct AVeryLongNameThatFillsMostOfANarrowColumn {
	template <class> struct AndAnotherOneThatFollowsTheDifference {
		long words[9];
	};
};
template <class T>
using Long = typename AVeryLongNameThatFillsMostOfANarrowColumn<
        T>::template AndAnotherOneThatFollowsTheDifference<int>;

struct Everything {
	std::shared_ptr<void> customer = std::make_shared<shop::Customer>();
	std::shared_ptr<void> open = std::make_shared<shop::Order>();
	std::shared_ptr<void> closed = std::make_shared<archive::Order>();
	std::map<std::string, std::string> names{{"a", "b"}};
	std::set<std::pair<int, int>> pairs{{1, 2}};
	std::unordered_map<long, std::vector<int>> lists{{1, {}}};
	std::unordered_set<unsigned long> numbers{1};
	std::list<shop::Customer> queue{{}};
	std::forward_list<shop::Item> stack{{}};
	std::vector<shop::Item> items{{}, {}};
	std::deque<double> times{1.0};
	std::vector<Long<float>> floats{{}};
	std::vector<Long<short>> shorts{{}};
};

Everything *volatile everything;
int *volatile plain;

int main(int count, char **)
{
	everything = new Everything;
	plain = new int[count + 4];
}
