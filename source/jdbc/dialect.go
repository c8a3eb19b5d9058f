package jdbc

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"regexp"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

// dialect is what differs between databases.
type dialect struct {
	prefix, port string
	connector    func(address) (driver.Connector, error)
	quoteMark    string
	// fold gives the name that one without quotes stands for.
	fold func(string) string
	// describe says how to read the values of a type that the driver names.
	describe func(typeName string) sqlType
	// bind returns the SQL for parameter n, and its argument, for a value of the incremental column.
	bind func(n int, c *field, value string) (placeholder string, argument any)
}

// sqlType is how the values of a database's type are read.
type sqlType struct {
	kind   schema.Kind
	digits int  // of a decimal whose precision the driver does not report
	zoned  bool // an instant, and not a wall clock's reading
	bits   bool // a number, as big-endian bytes
	array  bool // a list of the kind, in PostgreSQL's text
}

// dialectOf asks the server, since a caller's driver may be any, or a wrapper.
func dialectOf(ctx context.Context, db *sql.DB) (*dialect, error) {
	var version string
	switch err := db.QueryRowContext(ctx, "SELECT version()").Scan(&version); {
	case err != nil:
		return nil, err
	case strings.HasPrefix(version, "PostgreSQL"):
		return postgres, nil
	case version != "" && '0' <= version[0] && version[0] <= '9':
		return mySQL, nil
	}
	return nil, errs.New(errs.Unsupported, "the database is neither PostgreSQL nor MySQL, but %q", version)
}

func (d *dialect) quote(name string) string {
	return d.quoteMark + strings.ReplaceAll(name, d.quoteMark, d.quoteMark+d.quoteMark) + d.quoteMark
}

const identifier = "\"(?:[^\"]|\"\")+\"|`(?:[^`]|``)+`|[\\pL\\p{Nd}_$-]+"

var (
	namePart      = regexp.MustCompile(identifier)
	qualifiedName = regexp.MustCompile(`^(?:` + identifier + `)(?:\.(?:` + identifier + `))*$`)
	aliasedQuery  = regexp.MustCompile(`(?is)^\(.*\)\s*(?:as\s+)?(` + identifier + `)$`)
)

// unquote returns the name that an identifier stands for.
func (d *dialect) unquote(name string) string {
	for _, mark := range []string{`"`, "`"} {
		if len(name) > 2 && strings.HasPrefix(name, mark) && strings.HasSuffix(name, mark) {
			return strings.ReplaceAll(name[1:len(name)-1], mark+mark, mark)
		}
	}
	return d.fold(name)
}

// relation returns what follows FROM, and a short name for it.
func (d *dialect) relation(table string) (from, name string, _ error) {
	table = strings.TrimSpace(table)
	if query := aliasedQuery.FindStringSubmatch(table); query != nil {
		return table, query[1], nil
	}
	if !qualifiedName.MatchString(table) {
		return "", "", errs.New(errs.Invalid, "the table must be a name, or a query in parentheses with an alias, such as (SELECT * FROM orders) o")
	}
	return namePart.ReplaceAllStringFunc(table, func(part string) string { return d.quote(d.unquote(part)) }), table, nil
}
