// Qt's vectors with spare capacity that holds old elements.
#include <QVector>
#include <random>

struct Track {
	QVector<double> points;
};

int main()
{
	std::mt19937_64 dice(1); // NOLINT: the same values each time
	for (int i = 0; i < 2000; i++) {
		static Track *volatile tracks[2000];
		Track *track = tracks[i] = new Track;
		track->points.reserve(100);
		for (int k = 0; k < 100; k++)
			track->points.append((double)dice());
		track->points.resize(10);
	}
}
