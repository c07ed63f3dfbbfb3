// Input for the compiler: the whole standard library, and some of its heavier templates.
#include <bits/stdc++.h>

bool matches_any(const std::map<std::string, std::vector<int>> &index)
{
	return !index.empty() && std::regex_match(index.begin()->first, std::regex("a+"));
}
