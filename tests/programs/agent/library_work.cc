// Allocates from deep inside optimised library code: regular expressions, streams, exceptions and
// threads.
#include <map>
#include <regex>
#include <sstream>
#include <thread>

static void work()
{
	std::map<std::string, std::vector<std::string>> groups;
	for (int round = 0; round < 100; round++) {
		std::ostringstream pattern;
		pattern << "(a|b(c|d){" << round % 5 << "})+[x-z]*" << (round % 7 ? "" : "(");
		try {
			groups[std::regex_replace("abcdx and more text", std::regex(pattern.str()),
			                          "<$1>")]
			        .push_back(pattern.str());
		} catch (const std::regex_error &error) {
			groups[error.what()].emplace_back();
		}
	}
}

int main()
{
	std::thread other(work);
	work();
	other.join();
}
