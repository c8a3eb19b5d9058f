// Package schema describes the rows of a table, and converts that description
// to and from Avro schemas, Arrow schemas and Go struct types.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

// Limits on a schema, far above what tables have.
const (
	maxDepth = 64
	maxNodes = 100_000
)

// Schema is an immutable list of fields.
type Schema struct {
	row   *Type
	avro  string // the text that it was parsed from, if it was
	roles Roles
	err   error
}

// Roles are the fields that a struct's tags mark as key, partition and ordering.
type Roles struct {
	Key, Partition, Ordering []string
}

// New returns a schema of the given fields. Any fault in them is reported by
// [Schema.Err], and by the call that is given the schema.
func New(fields ...Field) *Schema { return (&Schema{row: &Type{}}).With(fields...) }

// With is like [New], but keeps the name that s has in Avro.
func (s *Schema) With(fields ...Field) *Schema {
	out := &Schema{row: &Type{Kind: Struct, Fields: slices.Clone(fields), name: s.row.name, namespace: s.row.namespace}}
	if err := out.row.check("", 0); err != nil {
		out.err = errs.New(errs.Invalid, "schema: %w", err)
	}
	return out
}

// Err returns what is wrong with the schema, or nil.
func (s *Schema) Err() error { return s.err }

// Row returns the type of a whole row, a struct.
func (s *Schema) Row() *Type { return s.row }

// Fields returns the top-level fields. The caller must not change them.
func (s *Schema) Fields() []Field { return s.row.Fields }

// Roles returns what the tags declared, for a schema made by [Of].
func (s *Schema) Roles() Roles { return s.roles }

func (s *Schema) String() string { return s.row.String() }

var avroName = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)

const nameRule = "must start with a letter or _ and hold only letters, digits and _"

func (t *Type) check(path string, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("types nest deeper than %d levels", maxDepth)
	}
	if t == nil || t.Kind < Boolean || t.Kind > Map {
		return fmt.Errorf("field %q has no type", path)
	}
	if err := t.checkParameters(); err != nil {
		if path == "" {
			return err
		}
		return fmt.Errorf("field %q: %w", path, err)
	}
	if t.Kind == List || t.Kind == Map {
		return t.Elem.check(path, depth+1)
	}
	seen := make(map[string]bool, len(t.Fields))
	for _, f := range t.Fields {
		inner := strings.TrimPrefix(path+"."+f.Name, ".")
		if !avroName.MatchString(f.Name) {
			return fmt.Errorf("field name %q %s", inner, nameRule)
		}
		folded := strings.ToLower(f.Name)
		if seen[folded] {
			return fmt.Errorf("field %q appears twice (letter case does not count)", inner)
		}
		seen[folded] = true
		if f.Default != nil && !json.Valid(f.Default) {
			return fmt.Errorf("the default of field %q is not JSON", inner)
		}
		if err := f.Type.check(inner, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (t *Type) checkParameters() error {
	switch {
	case t.Unit > Nanos, t.Kind == Time && t.Unit == Nanos:
		return errors.New("a time of day is in millis or micros, a timestamp also in nanos")
	case t.Kind == Struct && len(t.Fields) == 0:
		return errors.New("there are no fields")
	case t.Kind == Fixed && (t.Size < 1 || t.Size > 1<<20):
		return fmt.Errorf("a fixed size must be from 1 to %d", 1<<20)
	case t.Kind == Enum && len(t.Symbols) == 0:
		return errors.New("an enum needs symbols")
	case t.Kind == Decimal && (t.Precision < 1 || t.Precision > MaxPrecision || t.Scale < 0 || t.Scale > t.Precision):
		return fmt.Errorf("%v needs a precision from 1 to %d and a scale from 0 to the precision", t, MaxPrecision)
	case t.Kind == Decimal && t.Size != 0 && (t.Size < DecimalOf(t.Precision, 0).Size || t.Size > 64):
		return fmt.Errorf("%v cannot be stored in %d bytes", t, t.Size)
	}
	seen := make(map[string]bool, len(t.Symbols))
	for _, symbol := range t.Symbols {
		if !avroName.MatchString(symbol) || seen[symbol] {
			return fmt.Errorf("enum symbol %q must be unique and %s", symbol, nameRule)
		}
		seen[symbol] = true
	}
	return nil
}
