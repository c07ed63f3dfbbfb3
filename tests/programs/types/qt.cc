// A corpus as described in idiom.h, for Qt 5 and Qt 6. Each idiom leaks what it makes.
#include "idiom.h"

#include <QByteArray>
#include <QHash>
#include <QList>
#include <QMap>
#include <QSet>
#include <QSharedPointer>
#include <QString>
#include <QStringList>
#include <QVarLengthArray>
#include <QVector>

// 40 bytes, which could be 24.
struct Item {
	char a;
	double p;
	char b;
	double q;
	char c;
};

struct Lookalike {
	double values[5];
};

struct alignas(64) Line {
	long count;
};

// An object that is never destroyed, and is not on the heap.
#define LASTING(name, ...) \
	alignas(__VA_ARGS__) static char room[sizeof(__VA_ARGS__)]; \
	auto &name = *new (room) __VA_ARGS__
#define END(name) \
	KEEP(&name); \
	STAY()

IDIOM(vector, "Item[]")
{
	LASTING(all, QVector<Item>)(10);
	END(all);
}

IDIOM(append, "Item[]")
{
	LASTING(all, QVector<Item>);
	for (size_t i = 0; i < 9 * seven; i++)
		all.append(Item());
	END(all);
}

IDIOM(append_lookalike, "Lookalike[]")
{
	LASTING(all, QVector<Lookalike>);
	for (size_t i = 0; i < 9 * seven; i++)
		all.append(Lookalike());
	END(all);
}

IDIOM(numbers, "int[]")
{
	LASTING(all, QVector<int>);
	for (size_t i = 0; i < 9 * seven; i++)
		all.append(1);
	END(all);
}

IDIOM(aligned, "Line[]")
{
	LASTING(all, QVector<Line>)(3);
	END(all);
}

IDIOM(nested, "Q*<short*>[];short*[]")
{
	LASTING(all, QVector<QVector<short>>)(3);
	all[1].resize(40);
	END(all);
}

IDIOM(list, "Item;Item[];void *[]")
{
	LASTING(all, QList<Item>);
	for (size_t i = 0; i < seven; i++)
		all.append(Item());
	END(all);
}

IDIOM(hash, "QHashNode<int, Item>;QHashData;void *[];QHashPrivate::*<int, Item>*")
{
	LASTING(all, QHash<int, Item>);
	for (size_t i = 0; i < 9 * seven; i++)
		all.insert(i, Item());
	END(all);
}

IDIOM(set, "QHashNode<int, *>;QHashData;void *[];QHashPrivate::*<int, *")
{
	LASTING(all, QSet<int>);
	all.insert(three);
	END(all);
}

IDIOM(map, "QMapNode<int, Item>;QMapData*;std::*<*int*, Item>*")
{
	LASTING(all, QMap<int, Item>);
	for (size_t i = 0; i < seven; i++)
		all.insert(i, Item());
	END(all);
}

IDIOM(short_array, "Item[]")
{
	LASTING(all, QVarLengthArray<Item, 2>);
	for (size_t i = 0; i < seven; i++)
		all.append(Item());
	END(all);
}

IDIOM(shared, "QtSharedPointer::ExternalRefCountWithContiguousData<Item>")
{
	LASTING(item, QSharedPointer<Item>)(QSharedPointer<Item>::create());
	END(item);
}

IDIOM(string, "char16_t[]")
{
	LASTING(text, QString)("some words");
	END(text);
}

IDIOM(formatted, "char16_t[]")
{
	LASTING(text, QString)(QString("row %1").arg(7));
	END(text);
}

IDIOM(bytes, "char[]")
{
	LASTING(bytes, QByteArray)(100, 'x');
	END(bytes);
}

IDIOM(encoded, "char[]")
{
	LASTING(bytes, QByteArray)(QString("some words").toUtf8());
	END(bytes);
}

TRAP(split, "char16_t[];QString[];void *[]")
{
	LASTING(words, QStringList)(QString("some more words").split(' '));
	END(words);
}

int main()
{
}
