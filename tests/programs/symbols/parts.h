// What the two units of a program share, so that a package keeps its type units only once.
#include <map>
#include <vector>

struct Size {
	char unit;
	double width;
	char finish;
};

struct Part {
	char kind;
	Size size;
	int count;
};

struct Order {
	std::vector<Part> parts;
	std::map<int, Size> sizes;
};

Order *make_order(int count);
