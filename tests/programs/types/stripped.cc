// Polymorphic classes, each allocated a different number of times, for a build without symbols.
#include "idiom.h"

struct Shape {
	APART Shape()
	{
	}
	virtual ~Shape() = default;
	long area = 0;
};
struct Circle : Shape {
	double radius = 1;
};
struct Square : Shape {
	APART Square()
	{
		KEEP(this);
	}
	double side = 2;
};
namespace art
{
template <typename T> struct Frame : Square {
	T width = 3;
};
} // namespace art

struct Engine {
	APART Engine()
	{
	}
	virtual ~Engine() = default;
	long power = 0;
};
// It begins with a vtable pointer, but is no Engine.
struct Car {
	Engine engine;
	long wheels = 4;
};

int main()
{
	KEEP(new Shape);
	for (size_t i = 1; i < three; i++)
		KEEP(new art::Frame<int>);
	for (size_t i = 0; i < three; i++)
		KEEP(new Square);
	for (size_t i = 2; i < seven; i++)
		KEEP(new Circle);
	KEEP(new Circle[2]);
	KEEP(new Car);
	return 0;
}
