// The names under which Swift registers its classes with the Objective-C runtime.
#pragma once

// "Shop.Cart.Line" for "_TtCC4Shop4Cart4Line". NULL for any other kind of name. The caller frees
// it.
char *swift_name_demangle(const char *mangled);
