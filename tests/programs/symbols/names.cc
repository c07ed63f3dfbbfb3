// Allocates 101 to 104 bytes in functions whose names are mangled.
#include <cstdlib>

static void *volatile kept;

namespace shop
{
template <typename T> struct Cart {
	__attribute__((noinline)) void add(T bytes)
	{
		kept = malloc(bytes);
	}
};
} // namespace shop

namespace
{
inline __attribute__((always_inline)) void hidden()
{
	kept = malloc(102);
}
} // namespace

// Where Rust's two manglings would put crate::module::function.
static void older() __asm__("_ZN4shop4cart5older17h0123456789abcdefE");
static void newer() __asm__("_RNvNtCs1234_4shop4cart5newer");

__attribute__((noinline)) static void older()
{
	kept = malloc(103);
}

__attribute__((noinline)) static void newer()
{
	kept = malloc(104);
}

int main()
{
	shop::Cart<int>().add(101);
	hidden();
	older();
	newer();
	return 0;
}
