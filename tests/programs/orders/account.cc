// Prints the same line whatever the order of the members, if the initializers follow them.
#include <cstdio>

namespace bank
{
class Account
{
      public:
	Account() : open('y'), balance(12.5), grade('b'), limit(100)
	{
	}

	virtual ~Account() = default;

	void print() const
	{
		printf("%c %g %c %g %c ", open, balance, grade, limit, region);
	}

      private:
	char open;
	double balance;
	char grade;
	double limit;
	char region = 'n';
};
} // namespace bank

struct Entry {
	char sign;
	long amount;
	char currency;
};

static bank::Account *account;
static Entry *entry;

int main()
{
	account = new bank::Account;
	entry = new Entry{'+', 40, 'e'};
	account->print();
	printf("%c %ld %c\n%zu %zu\n", entry->sign, entry->amount, entry->currency, sizeof *account,
	       sizeof *entry);
	return 0;
}
