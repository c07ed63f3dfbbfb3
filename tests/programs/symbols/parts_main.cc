#include "parts.h"

Part *volatile spare;
Order *volatile order;

int main(int argc, char **)
{
	spare = new Part();
	order = make_order(argc + 4);
	order->parts.push_back(*spare);
}
