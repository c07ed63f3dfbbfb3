#include <cstdio>
#include <cstdlib>

void *operator new(size_t bytes)
{
	std::puts("the plugin's operator new");
	return std::malloc(bytes);
}

void operator delete(void *block) noexcept
{
	std::free(block);
}
void operator delete(void *block, size_t) noexcept
{
	std::free(block);
}

extern "C" void *object_copy(const char *text)
{
	std::puts(text);
	return nullptr;
}

extern "C" void *plugin_allocate()
{
	object_copy("the plugin's object_copy");
	return new int;
}
