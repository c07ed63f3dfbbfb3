// A server whose threads fill one store. SIGUSR1 adds 5,000 sessions.
#include "ready.h"

#include <csignal>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

struct Point {
	double x, y;
};

struct Handler {
	virtual ~Handler() = default;
	int calls = 0;
};

struct Upload : Handler {
	long bytes[5] = {};
};

struct Session {
	bool open = true;
	long id;
	bool secure = false;
	void *hook = nullptr;
	short port = 443;
	std::string agent;
	std::vector<Point> trail;
	std::unique_ptr<Handler> handler;
};

struct Store {
	std::map<long, Session *> sessions;
	std::unordered_map<int, Point> places;
	std::list<Point> recent;
} store;

static std::mutex lock;

static void add_sessions(long first, long count)
{
	for (long id = first; id < first + count; id++) {
		auto *session = new Session;
		session->id = id * 0x100000001;
		session->agent = "Mozilla/5.0 (X11; Linux x86_64) with a long tail";
		session->trail.reserve(32);
		session->trail.push_back({id + 0.1, id + 0.3});
		session->handler = std::make_unique<Upload>();
		std::lock_guard<std::mutex> guard(lock);
		store.sessions[id] = session;
		store.places[int(id)] = {id + 0.7, 2.5};
		store.recent.push_back({id + 0.9, 1.5});
	}
}

__attribute__((noinline)) static void leak()
{
	for (int i = 0; i < 1000; i++) {
		void *volatile block = calloc(1, 200);
		(void)block;
	}
}

int main()
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &signals, nullptr);
	leak();
	std::vector<std::thread> threads;
	for (long i = 0; i < 4; i++)
		threads.emplace_back([i] {
			add_sessions(5000 * i, 5000);
			for (;;)
				pause();
		});
	for (bool full = false; !full; usleep(1000)) {
		std::lock_guard<std::mutex> guard(lock);
		full = store.sessions.size() == 20000;
	}
	for (long next = 20000;; next += 5000) {
		say_ready();
		int signal;
		sigwait(&signals, &signal);
		add_sessions(next, 5000);
	}
}
