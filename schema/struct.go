package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/tags"
)

// Of returns the schema of the struct type T. Any fault in T is reported by
// [Schema.Err], and by the call that is given the schema.
//
// A field's `hudi` tag gives its column name, then options:
//
//	key, partition, ordering   the field's role in the table
//	decimal(10,2)              a decimal, held in a string, number or text-marshalling type
//	millis, micros, nanos      the unit of a timestamp (micros if not given)
//	local                      a timestamp with no zone
//	date                       a time.Time that holds only a day
//	time                       a time.Duration since midnight
//	enum(NEW|PAID)             a string with these values only
//	required                   a slice or map that is never null; nil is stored as empty
//
// Leave timestamps in micros if Spark is to write the table too: before Hudi 1.1
// its writes misread millis. A write cuts a time to its column's unit, and a date
// or local timestamp takes what the time's own wall clock shows.
//
// Pointers, slices, maps and types like sql.NullString are nullable. The fields of
// an embedded struct count as T's own; an embedded pointer needs a column name.
// The tag "-" leaves a field out.
func Of[T any]() *Schema {
	var roles Roles
	goType := reflect.TypeFor[T]()
	for goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	row, err := typeOfStruct(goType, "", &roles, nil)
	if err != nil {
		return &Schema{row: &Type{Kind: Struct}, err: errs.New(errs.Invalid, "schema of %v: %w", goType, err)}
	}
	s := New(row.Fields...)
	s.roles = roles
	return s
}

func typeOfStruct(goType reflect.Type, prefix string, roles *Roles, enclosing []reflect.Type) (*Type, error) {
	if goType.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%v is not a struct", goType)
	}
	t := &Type{Kind: Struct}
	members, err := tags.Members(goType)
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		path := prefix + member.Name
		var options []string
		for _, option := range member.Options {
			switch option {
			case "key":
				roles.Key = append(roles.Key, path)
			case "partition":
				roles.Partition = append(roles.Partition, path)
			case "ordering":
				roles.Ordering = append(roles.Ordering, path)
			default:
				options = append(options, option)
			}
		}
		memberType, err := typeOfGo(member.Type, path+".", options, roles, enclosing)
		if err == nil && memberType.Kind == String && slices.Contains(member.Options, "ordering") && !holdsString(member.Type) {
			err = fmt.Errorf("a %v would be ordered by its text: add an option such as decimal(38,0) or micros", member.Type)
		}
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", member.Name, err)
		}
		t.Fields = append(t.Fields, Field{Name: member.Name, Type: memberType})
	}
	return t, nil
}

func holdsString(goType reflect.Type) bool {
	if inner := inside(goType); inner != nil {
		return holdsString(inner)
	}
	return goType.Kind() == reflect.String
}

// inside returns the type that a pointer or optional type makes nullable, or nil.
func inside(goType reflect.Type) (inner reflect.Type) {
	if goType.Kind() == reflect.Pointer {
		return goType.Elem()
	}
	if tags.IsOptional(goType) {
		inner, _ = tags.Optional(goType)
	}
	return inner
}

var goKinds = map[reflect.Kind]Kind{
	reflect.Bool: Boolean, reflect.Int8: Int, reflect.Int16: Int, reflect.Int32: Int, reflect.Uint8: Int, reflect.Uint16: Int,
	reflect.Int: Long, reflect.Int64: Long, reflect.Uint: Long, reflect.Uint32: Long, reflect.Uint64: Long,
	reflect.Float32: Float, reflect.Float64: Double, reflect.String: String,
}

func typeOfGo(goType reflect.Type, prefix string, options []string, roles *Roles, enclosing []reflect.Type) (t *Type, err error) {
	if slices.Contains(enclosing, goType) {
		return nil, fmt.Errorf("%v contains itself", goType)
	}
	enclosing = append(enclosing, goType)
	kind, inner := goType.Kind(), inside(goType)
	nullable := inner != nil || kind == reflect.Slice || kind == reflect.Map
	if i := slices.Index(options, "required"); i >= 0 {
		nullable, options = false, slices.Delete(slices.Clone(options), i, i+1)
	}
	switch {
	case inner != nil:
		t, err = typeOfGo(inner, prefix, options, roles, enclosing)
	case tags.IsTime(goType):
		t, err = refine(&Type{Kind: Timestamp}, options)
	case tags.IsText(goType):
		t, err = refine(&Type{Kind: kindOfText(options)}, options)
	case tags.IsBytes(goType):
		t, err = refine(&Type{Kind: Bytes}, options)
	case kind == reflect.Slice || kind == reflect.Array:
		t = &Type{Kind: List}
		t.Elem, err = typeOfGo(goType.Elem(), prefix, options, &Roles{}, enclosing)
	case kind == reflect.Map && goType.Key().Kind() == reflect.String:
		t = &Type{Kind: Map}
		t.Elem, err = typeOfGo(goType.Elem(), prefix, options, &Roles{}, enclosing)
	case kind == reflect.Struct:
		if t, err = typeOfStruct(goType, prefix, roles, enclosing); err == nil {
			t, err = refine(t, options)
		}
	case goKinds[kind] != 0:
		t, err = refine(&Type{Kind: goKinds[kind]}, options)
	default:
		err = fmt.Errorf("a table cannot hold %v", goType)
	}
	if err != nil {
		return nil, err
	}
	t.Nullable = nullable
	return t, nil
}

var unitOptions = map[string]Unit{"millis": Millis, "micros": Micros, "nanos": Nanos}

// kindOfText returns the kind that a text-marshalling type's options refine.
func kindOfText(options []string) Kind {
	if slices.Contains(options, "time") {
		return Long
	}
	for _, option := range options {
		if _, isUnit := unitOptions[option]; isUnit || option == "date" || option == "local" {
			return Timestamp
		}
	}
	return String
}

// refine applies a tag's options to the type that the Go type has by itself.
func refine(t *Type, options []string) (*Type, error) {
	if i := slices.Index(options, "time"); i >= 0 && t.Kind == Long {
		t, options = &Type{Kind: Time}, slices.Delete(slices.Clone(options), i, i+1)
	}
	for _, option := range options {
		name, arguments, _ := strings.Cut(strings.ReplaceAll(option, " ", ""), "(")
		unit, isUnit := unitOptions[option]
		switch {
		case isUnit && (t.Kind == Timestamp || t.Kind == Time):
			t.Unit = unit
		case option == "local" && t.Kind == Timestamp:
			t.Local = true
		case option == "date" && t.Kind == Timestamp:
			t = &Type{Kind: Date}
		case name == "enum" && t.Kind == String:
			t = &Type{Kind: Enum, Symbols: strings.Split(strings.TrimSuffix(arguments, ")"), "|")}
		case name == "decimal" && t.Kind >= Int && t.Kind <= String:
			var precision, scale int
			if _, err := fmt.Sscanf(arguments, "%d,%d)", &precision, &scale); err != nil {
				return nil, fmt.Errorf("option %q should read like decimal(10,2)", option)
			}
			t = DecimalOf(precision, scale)
		default:
			return nil, fmt.Errorf("option %q is unknown, or does not apply to a %v", option, t.Kind)
		}
	}
	return t, nil
}
