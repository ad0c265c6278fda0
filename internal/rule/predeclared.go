package rule

import "assay/internal/syntax"

// predeclared holds the names that every file sees without an import, beyond those in [builtIn].
var predeclared = map[syntax.Language]string{
	syntax.Go: "append bool byte complex complex64 complex128 false float32 float64 imag int int8 int16 int32 int64 iota make nil panic real recover rune " +
		"string true uint uint8 uint16 uint32 uint64 uintptr",
	syntax.Python: "ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError BrokenPipeError BufferError BytesWarning " +
		"ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError ConnectionResetError DeprecationWarning EOFError Ellipsis " +
		"EncodingWarning EnvironmentError Exception ExceptionGroup FileExistsError FileNotFoundError FloatingPointError FutureWarning GeneratorExit " +
		"IOError ImportError ImportWarning IndentationError IndexError InterruptedError IsADirectoryError KeyError KeyboardInterrupt LookupError " +
		"MemoryError ModuleNotFoundError NameError NotADirectoryError NotImplemented NotImplementedError OSError OverflowError " +
		"PendingDeprecationWarning PermissionError ProcessLookupError RecursionError ReferenceError ResourceWarning RuntimeError RuntimeWarning " +
		"StopAsyncIteration StopIteration SyntaxError SyntaxWarning SystemError SystemExit TabError TimeoutError TypeError UnboundLocalError " +
		"UnicodeDecodeError UnicodeEncodeError UnicodeError UnicodeTranslateError UnicodeWarning UserWarning ValueError Warning ZeroDivisionError abs " +
		"aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex copyright credits delattr dict dir " +
		"divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter " +
		"len license list locals map max memoryview min next object oct open ord pow print property quit range repr reversed round set setattr slice " +
		"sorted staticmethod str sum super tuple type vars zip PythonFinalizationError WindowsError",
	syntax.Java: "AbstractMethodError Appendable ArithmeticException ArrayIndexOutOfBoundsException ArrayStoreException AssertionError AutoCloseable Boolean " +
		"BootstrapMethodError Byte CharSequence Character Class ClassCastException ClassCircularityError ClassFormatError ClassLoader " +
		"ClassNotFoundException ClassValue CloneNotSupportedException Cloneable Comparable Compiler Deprecated Double Enum " +
		"EnumConstantNotPresentException Error Exception ExceptionInInitializerError Float FunctionalInterface IO IllegalAccessError " +
		"IllegalAccessException IllegalArgumentException IllegalCallerException IllegalMonitorStateException IllegalStateException " +
		"IllegalThreadStateException IncompatibleClassChangeError IndexOutOfBoundsException InheritableThreadLocal InstantiationError " +
		"InstantiationException Integer InternalError InterruptedException Iterable LayerInstantiationException LinkageError Long MatchException Math " +
		"Module ModuleLayer NegativeArraySizeException NoClassDefFoundError NoSuchFieldError NoSuchFieldException NoSuchMethodError " +
		"NoSuchMethodException NullPointerException Number NumberFormatException Object OutOfMemoryError Override Package Process ProcessBuilder " +
		"ProcessHandle Readable Record ReflectiveOperationException Runnable Runtime RuntimeException RuntimePermission SafeVarargs ScopedValue " +
		"SecurityException SecurityManager Short StackOverflowError StackTraceElement StackWalker StrictMath String StringBuffer StringBuilder " +
		"StringIndexOutOfBoundsException SuppressWarnings System Thread ThreadDeath ThreadGroup ThreadLocal Throwable TypeNotPresentException " +
		"UnknownError UnsatisfiedLinkError UnsupportedClassVersionError UnsupportedOperationException VerifyError VirtualMachineError Void " +
		"WrongThreadException",
	syntax.Rust: "AsMut AsRef AsyncFn AsyncFnMut AsyncFnOnce Clone Copy DoubleEndedIterator Drop Eq Err ExactSizeIterator Extend Fn FnMut FnOnce FromIterator " +
		"Future IntoFuture IntoIterator Iterator None Ok Ord PartialEq PartialOrd Send Sized Some Sync ToOwned ToString TryFrom TryInto Unpin " +
		"align_of align_of_val size_of size_of_val",
}

// fallsBack reports whether a mention now means the language's own name. An import of it still fails.
func (r *removal) fallsBack(m mention) bool {
	return m.role == reads && m.owner == "" && hasWord(predeclared[r.old.Language], r.Name)
}
