// As much of Foundation as a class needs, so that no SDK is.
__attribute__((objc_root_class))
@interface NSObject {
	Class isa;
}
@end

@interface UIView : NSObject
@end

// Its subclasses in other files do not see the ivars in model.m.
@interface Model : NSObject
@end
