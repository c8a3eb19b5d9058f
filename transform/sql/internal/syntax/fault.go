package syntax

import "github.com/hudi-go/hudi/internal/errs"

// fault unwinds a recursive descent, as in text/template.
type fault struct{ err error }

// Fail reports a mistake in a query to the nearest [Catch].
func Fail(format string, args ...any) { panic(fault{errs.New(errs.Invalid, format, args...)}) }

// Refuse reports, to the nearest [Catch], something that Spark may have and this dialect lacks.
func Refuse(format string, args ...any) {
	panic(fault{errs.New(errs.Unsupported, format+" is not supported", args...)})
}

// Catch, when deferred, turns a [Fail] or [Refuse] into an error.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case fault:
		*err = r.err
	default:
		panic(r)
	}
}
