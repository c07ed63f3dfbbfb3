#include "parts.h"

struct Crate {
	bool sealed;
	Part part;
	short shelf;
};

Crate *volatile crate;

Order *make_order(int count)
{
	auto *order = new Order;
	for (int i = 0; i < count; i++) {
		order->sizes[i].width = i;
		crate = new Crate();
	}
	return order;
}
