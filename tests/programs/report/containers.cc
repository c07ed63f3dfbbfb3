#include <map>
#include <memory>
#include <string>
#include <vector>

struct Order {
	long id = 0;
};

static void fill_index(std::map<int, std::string> &index)
{
	for (int i = 0; i < 100; i++)
		index[i] = std::string(40, 'x');
}

static void fill_orders(std::vector<std::shared_ptr<Order>> &orders)
{
	for (int i = 0; i < 100; i++)
		orders.push_back(std::make_shared<Order>());
}

int main()
{
	std::map<int, std::string> index;
	std::vector<std::shared_ptr<Order>> orders;
	fill_index(index);
	fill_orders(orders);
}
