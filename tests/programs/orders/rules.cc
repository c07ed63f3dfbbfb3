// Types that each show one rule of layout or of a safe order. main() allocates one of each.
#include <atomic>
#include <exception>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>

// clang-format off
struct Nothing {};
struct Built { Built() {} long key; char kind; };
struct Plain { long key; char kind; };

struct InTail : Built { void *next; int count; short flags; };
struct AfterPlain : Plain { void *next; int count; short flags; };
struct AfterPlainToo : Plain {};
struct Grandchild : AfterPlainToo { void *next; int count; short flags; };
struct Tagged { int id; void *next; [[no_unique_address]] Nothing tag; int count; };
struct Overlaid { char state; void *owner; [[no_unique_address]] Built head; short flags; void *next; };
struct EndsOverlaid { void *owner; [[no_unique_address]] Built head; char state; };
struct Failure : std::runtime_error {
	Failure() : runtime_error("") {}
	bool fatal; long code; bool logged;
};

struct Cleared { char state; long id; char from[0]; char hits; long total; char to[0]; char mode; long stamp; };
struct Trailing { char state; long id; char mode; union { long words[1]; char bytes[1]; } data; };
struct Counters { long capacity; alignas(64) std::atomic<long> head; alignas(64) std::atomic<long> tail; };
struct Spaced { alignas(64) long head; long near[6]; int count; long far; int limit; long more[7]; };
struct Closing { ~Closing() {} int handle; };
struct Session { Closing log; std::string name; Closing socket; };
struct Gapped { char state; char : 8; char mode; long id; char last; };

struct Aligned { char state; long id; alignas(16) char key; long stamp; char mode; long more; };
struct Anonymous { char state; union { long whole; double real; }; char mode; };
template <class T> struct Boxed { char state; T value; char mode; };
class Mixed { public: char state; private: long id; public: char mode; void touch() { id = 0; } };

struct Item { char state; long id; char mode; };
struct Holder { std::optional<int> limit; std::thread worker; Item item; };
// clang-format on

static void *volatile kept;

template <class Type, class... Others> static void allocate()
{
	kept = new Type;
	if constexpr (sizeof...(Others) > 0)
		allocate<Others...>();
}

int main()
{
	allocate<InTail, AfterPlain, Grandchild, Tagged, Overlaid, EndsOverlaid, Failure, Cleared,
	         Trailing, Counters, Spaced, Session, Gapped, Aligned, Anonymous, Boxed<long>,
	         Mixed, Holder>();
	(*new std::map<int, Item>)[1] = Item();
	return 0;
}
