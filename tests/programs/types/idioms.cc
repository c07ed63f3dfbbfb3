// Ways in which C++ programs allocate. A star in an expected name stands for any text.
#include "idiom.h"

#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#define RECORD(name) \
	struct name { \
		long id; \
		double weight; \
		char tag; \
	}

RECORD(Plain);
RECORD(Valued);
RECORD(Unique);
RECORD(Owned);
RECORD(Shared);
RECORD(SharedOwned);
RECORD(Listed);
RECORD(Forward);
RECORD(Mapped);
RECORD(Hashed);
RECORD(Element);
RECORD(Queued);
RECORD(Member);
RECORD(Pushed);
RECORD(Arrayed);
RECORD(UniqueArray);
RECORD(Spare);
RECORD(Placed);
RECORD(Reset);

struct Built {
	APART explicit Built(int id) : id(id)
	{
		KEEP(this);
	}
	long id, more[2] = {};
};
struct Animal {
	virtual ~Animal() = default;
	virtual int legs() const
	{
		return 0;
	}
	int age = 0;
};
#define ANIMAL(name, count, members) \
	struct name : Animal { \
		int legs() const override \
		{ \
			return count; \
		} \
		members \
	}
ANIMAL(Dog, 4, long tricks[2] = {};);
ANIMAL(Cat, 5, long lives[2] = {};);
ANIMAL(Snake, 6, );
ANIMAL(Ant, 7, long load = 0;);
ANIMAL(Bee, 8, long load = 0;);
ANIMAL(Moth, 9, long load = 0;);
struct Puppy : Dog {
	APART Puppy()
	{
		KEEP(this);
	}
	long toys = 0;
};
struct Swimmer {
	virtual ~Swimmer() = default;
	long depth = 0;
};
struct Duck : Animal, Swimmer {
	long feathers = 0;
};
struct Left : virtual Animal {
	long left = 0;
};
struct Right : virtual Animal {
	long right = 0;
};
struct Diamond : Left, Right {
	char facet = 0;
};
struct Point {
	long x, y;
};
struct Labelled : Point {
	Labelled() : Point{1, 2}
	{
	}
	long label = 3, colour = 4;
};
struct Weighted : Point {
	long weight, volume;
};
struct Counted {
	~Counted()
	{
		KEEP(this);
	}
	long id = 1, count = 2;
};
struct alignas(64) Wide {
	char line[70];
};
struct Kennel {
	Dog dog;
	long size = 0;
};
struct Named {
	std::string name;
};
struct SelfAllocating {
	static APART void *operator new(size_t bytes)
	{
		return calloc(1, bytes);
	}
	static void operator delete(void *block)
	{
		free(block);
	}
	long id, more[2];
};
struct Owner {
	APART Owner() : member(new Member)
	{
	}
	long count = 0;
	Member *member;
};
namespace geometry
{
template <typename T, int N> struct Vector {
	T parts[N];
};
} // namespace geometry
namespace
{
ANIMAL(Hidden, 10, long secret = 0;);
}

// Lives on, so that its blocks stay allocated, without being a block itself.
#define FOREVER(name, ...) \
	alignas(__VA_ARGS__) static char storage[sizeof(__VA_ARGS__)]; \
	KEEP(storage); \
	auto &name = *new (storage) __VA_ARGS__

APART Animal *adopt(size_t kind)
{
	if (kind == 3)
		return new Cat;
	return new Dog;
}

APART std::unique_ptr<Animal> hatch()
{
	return std::make_unique<Moth>();
}

IDIOM(new, "Plain")
{
	auto *object = new Plain;
	KEEP(object);
}

IDIOM(value_initialised, "Valued")
{
	auto *object = new Valued();
	KEEP(object);
}

IDIOM(nothrow, "Spare")
{
	auto *object = new (std::nothrow) Spare;
	KEEP(object);
}

IDIOM(constructor_only, "Built")
{
	KEEP(new Built(1));
}

IDIOM(derived, "Dog")
{
	Animal *object = new Dog;
	KEEP(object);
}

IDIOM(same_size_derived, "Snake")
{
	Animal *object = new Snake;
	KEEP(object);
}

IDIOM(base_itself, "Animal")
{
	auto *object = new Animal;
	KEEP(object);
}

IDIOM(twice_derived, "Puppy")
{
	Animal *object = new Puppy;
	KEEP(object);
}

IDIOM(second_base, "Duck")
{
	Swimmer *object = new Duck;
	KEEP(object);
}

IDIOM(virtual_base, "Diamond")
{
	Animal *object = new Diamond;
	KEEP(object);
}

IDIOM(plain_derived, "Labelled")
{
	Point *object = new Labelled;
	KEEP(object);
}

IDIOM(factory, "Cat")
{
	Animal *object = adopt(three);
	KEEP(object);
}

IDIOM(hidden, "(anonymous namespace)::Hidden")
{
	Animal *object = new Hidden;
	KEEP(object);
}

IDIOM(over_aligned, "Wide")
{
	auto *object = new Wide;
	KEEP(object);
}

IDIOM(polymorphic_member, "Kennel")
{
	auto *object = new Kennel;
	KEEP(object);
}

IDIOM(string_member, "Named")
{
	auto *object = new Named;
	KEEP(object);
}

IDIOM(template, "geometry::Vector<float, 5>")
{
	auto *object = new geometry::Vector<float, 5>;
	KEEP(object);
}

IDIOM(own_operator, "SelfAllocating")
{
	auto *object = new SelfAllocating;
	KEEP(object);
}

IDIOM(scalar, "double")
{
	auto *object = new double(1);
	KEEP(object);
}

IDIOM(array, "Arrayed[]")
{
	auto *object = new Arrayed[seven];
	KEEP(object);
}

IDIOM(array_cookie, "Counted[]")
{
	auto *object = new Counted[seven];
	KEEP(object);
}

IDIOM(int_array, "int[]")
{
	int *object = new int[100];
	KEEP(object);
}

IDIOM(placement, "Placed")
{
	auto *object = new (malloc(sizeof(Placed))) Placed;
	KEEP(object);
}

IDIOM(member, "Member")
{
	Owner owner;
	KEEP(&owner);
}

IDIOM(in_loop, "Ant")
{
	for (size_t i = 0; i < seven; i++) {
		Animal *animal = new Ant;
		KEEP(animal);
	}
}

IDIOM(make_unique, "Unique")
{
	KEEP(std::make_unique<Unique>().release());
}

IDIOM(make_unique_array, "UniqueArray[]")
{
	KEEP(std::make_unique<UniqueArray[]>(seven).release());
}

IDIOM(unique_factory, "Moth")
{
	KEEP(hatch().release());
}

IDIOM(unique_from_new, "Owned")
{
	std::unique_ptr<Owned> owned(new Owned);
	KEEP(&owned);
	KEEP(owned.release());
}

IDIOM(unique_reset, "Reset")
{
	FOREVER(box, std::unique_ptr<Reset>);
	box.reset(new Reset);
	STAY();
}

IDIOM(make_shared, "std::_Sp_counted_ptr_inplace<Shared,*")
{
	FOREVER(box, std::shared_ptr<Shared>);
	box = std::make_shared<Shared>();
	STAY();
}

IDIOM(shared_from_new, "SharedOwned;std::_Sp_counted_ptr<SharedOwned*")
{
	FOREVER(box, std::shared_ptr<SharedOwned>);
	box = std::shared_ptr<SharedOwned>(new SharedOwned);
	STAY();
}

IDIOM(list, "std::_List_node<Listed>")
{
	FOREVER(box, std::list<Listed>);
	box.emplace_back();
	STAY();
}

IDIOM(forward_list, "std::_Fwd_list_node<Forward>")
{
	FOREVER(box, std::forward_list<Forward>);
	box.emplace_front();
	STAY();
}

IDIOM(map, "std::_Rb_tree_node<std::pair<*Mapped>*")
{
	FOREVER(box, std::map<int, Mapped>);
	box[1].id = 1;
	STAY();
}

IDIOM(set, "std::_Rb_tree_node<int>")
{
	FOREVER(box, std::set<int>);
	box.insert(1);
	STAY();
}

IDIOM(unordered_map,
      "std::__detail::_Hash_node<std::pair<*Hashed>*;std::__detail::_Hash_node_base *[]")
{
	FOREVER(box, std::unordered_map<int, Hashed>);
	box[1].id = 1;
	STAY();
}

IDIOM(vector, "Element[]")
{
	FOREVER(box, std::vector<Element>);
	for (size_t i = 0; i < seven; i++)
		box.emplace_back();
	STAY();
}

IDIOM(deque, "Queued[];Queued *[]")
{
	FOREVER(box, std::deque<Queued>);
	box.emplace_back();
	STAY();
}

IDIOM(pointer_vector, "Pushed;Pushed *[]")
{
	FOREVER(box, std::vector<Pushed *>);
	box.reserve(4);
	box.push_back(new Pushed);
	STAY();
}

IDIOM(derived_vector, "Bee;Animal *[]")
{
	FOREVER(box, std::vector<Animal *>);
	box.reserve(4);
	box.push_back(new Bee);
	STAY();
}

IDIOM(function, "Callback")
{
	struct Callback {
		long operator()() const
		{
			return state[0];
		}
		long state[5];
	};
	FOREVER(box, std::function<long()>);
	box = Callback();
	STAY();
}

IDIOM(string, "char[]")
{
	FOREVER(box, std::string);
	box = std::string("too long to fit in the string itself");
	STAY();
}

TRAP(aggregate_derived, "Weighted")
{
	Point *object = new Weighted;
	KEEP(object);
}

TRAP(first_member, "Kennel")
{
	KEEP(&(new Kennel)->dog);
}

TRAP(polymorphic_array, "Dog[]")
{
	KEEP(new Dog[3]);
}

TRAP(raw_storage, "")
{
	KEEP(::operator new(sizeof(Plain)));
}

TRAP(only_member, "Named")
{
	KEEP(new Named{"short"});
}

struct Counts {
	long a, b, c;
};
struct Weights {
	double x, y, z;
};

static APART void *make_either(bool counts)
{
	if (counts)
		return std::make_unique<Counts>().release();
	return std::make_unique<Weights>().release();
}

TRAP(merged_counts, "Counts")
{
	KEEP(make_either(three == 3));
}

TRAP(merged_weights, "Weights")
{
	KEEP(make_either(three != 3));
}

int main()
{
	return 0;
}
