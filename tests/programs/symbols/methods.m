// Allocates 101, 102 and 103 bytes in methods, whose symbols would lose the underscores.
#include <objc/runtime.h>
#include <stdlib.h>

static void *volatile kept;

__attribute__((objc_root_class))
@interface Shop_Cart {
	Class isa;
}
+ (id)new_cart;
- (void)add:(int)bytes with_note:(int)note;
@end

@interface Shop_Cart (Checkout)
+ (void)pay;
@end

@implementation Shop_Cart
+ (id)new_cart
{
	kept = malloc(101);
	return class_createInstance(self, 0);
}
- (void)add:(int)bytes with_note:(int)note
{
	kept = malloc(bytes + note);
}
@end

@implementation Shop_Cart (Checkout)
+ (void)pay
{
	kept = malloc(103);
}
@end

int main(void)
{
	[[Shop_Cart new_cart] add:100 with_note:2];
	[Shop_Cart pay];
	return 0;
}
