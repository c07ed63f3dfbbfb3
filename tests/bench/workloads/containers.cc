// Builds, copies and queries an inverted index out of node-based standard containers.
#include <cstdio>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

struct Document {
	std::string title;
	std::vector<std::string> words;
};

using Index = std::map<std::string, std::list<std::shared_ptr<Document>>>;

static std::shared_ptr<Document> make_document(std::mt19937 &random)
{
	auto document = std::make_shared<Document>();
	document->title = "a document numbered " + std::to_string(random());
	for (unsigned count = random() % 20; count > 0; count--)
		document->words.push_back("a-rather-long-word-" + std::to_string(random() % 5000));
	return document;
}

static size_t count_titles(const Index &index)
{
	std::unordered_map<std::string, int> mentions;
	for (const auto &[word, documents] : index)
		for (const auto &document : documents)
			mentions[document->title + word.back()]++;
	return mentions.size();
}

int main()
{
	std::mt19937 random(1);
	size_t titles = 0;
	for (int round = 0; round < 4; round++) {
		Index index;
		for (int count = 0; count < 10000; count++) {
			auto document = make_document(random);
			for (const auto &word : document->words)
				index[word].push_back(document);
		}
		titles += count_titles(Index(index));
	}
	std::printf("%zu\n", titles);
}
