// Badly ordered types under a base class and inside containers.
#include <list>
#include <map>
#include <memory>

struct Widget {
	virtual ~Widget() = default;
	int id;
};

struct Named {
	const char *name;
};

#include "widgets.h"

int main()
{
	std::list<Entry> queue;
	std::map<int, Entry> index;
	std::list<std::shared_ptr<Entry>> shared;
	std::list<std::unique_ptr<Widget>> widgets;
	std::list<Label> labels;
	for (int made = 0; made < 10000; made++) {
		queue.emplace_back();
		labels.emplace_back();
		index[made].used = true;
		shared.push_back(std::make_shared<Entry>());
		widgets.emplace_back(new Button);
	}
	return 0;
}
