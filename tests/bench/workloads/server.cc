// A key-value server with a thread per Unix socket, and its clients. The store is shared, so
// one thread often frees what another allocated.
#include <cstdio>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>
#include <unordered_map>
#include <vector>

using Fields = std::vector<std::string>;

static std::mutex store_lock;
static std::unordered_map<std::string, std::unique_ptr<Fields>> store;

static size_t put(const std::string &line)
{
	std::istringstream words(line);
	auto fields = std::make_unique<Fields>();
	for (std::string word; words >> word;)
		fields->push_back(word);
	std::lock_guard<std::mutex> guard(store_lock);
	store[fields->front()].swap(fields);
	return store.size();
}

static void serve(int socket)
{
	char packet[8192];
	for (ssize_t bytes; (bytes = recv(socket, packet, sizeof packet, 0)) > 0;) {
		std::istringstream lines(std::string(packet, bytes));
		std::string reply;
		for (std::string line; std::getline(lines, line);)
			reply += std::to_string(put(line)) + '\n';
		send(socket, reply.data(), reply.size(), 0);
	}
}

static void ask(int socket, int client)
{
	char reply[8192];
	for (int batch = 0; batch < 2000; batch++) {
		std::string request;
		for (int line = 0; line < 32; line++)
			request += "session-of-a-user-" +
			           std::to_string((batch * 32 + line + client) * 7919 % 50021) +
			           " name=someone-or-other " + std::string(16 + line, 'x') + '\n';
		send(socket, request.data(), request.size(), 0);
		recv(socket, reply, sizeof reply, 0);
	}
	close(socket);
}

int main()
{
	std::vector<std::thread> threads;
	for (int client = 0; client < 4; client++) {
		int ends[2];
		if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
			return 1;
		threads.emplace_back(serve, ends[0]);
		threads.emplace_back(ask, ends[1], client);
	}
	for (auto &thread : threads)
		thread.join();
	std::printf("%zu\n", store.size());
}
