package jdbc

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

// address is a parsed JDBC URL. No error about one quotes it, since any part may be a misplaced password.
type address struct {
	dialect      *dialect
	hosts, ports []string
	database     string
	parameters   parameters
}

var hostAndPort = regexp.MustCompile(`^(?:([\w.-]*)|\[([\w:.%]+)\])(?::(\d{1,5}))?$`)

// parseURL reads a prefix and then //host:port,host:port/database?parameters, or a database's name alone.
func parseURL(o Options) (address, error) {
	d := postgres
	if strings.HasPrefix(o.URL, mySQL.prefix) {
		d = mySQL
	}
	text, known := strings.CutPrefix(o.URL, d.prefix)
	if !known {
		return address{}, errs.New(errs.Unsupported, "the URL must start with %s or %s", postgres.prefix, mySQL.prefix)
	}
	malformed := errs.New(errs.Invalid, "the URL is not of the form //host:port/database?name=value&name=value; give the user and password apart")
	path, query, _ := strings.Cut(text, "?")
	hosts := ""
	if rest, ok := strings.CutPrefix(path, "//"); ok {
		hosts, path, _ = strings.Cut(rest, "/")
	}
	database, pathErr := url.PathUnescape(path)
	values, queryErr := url.ParseQuery(query)
	if pathErr != nil || queryErr != nil || strings.ContainsAny(path, "/@;&=") {
		return address{}, malformed
	}
	a := address{dialect: d, database: database, parameters: newParameters(values, o.Properties)}
	for host := range strings.SplitSeq(hosts, ",") {
		parts := hostAndPort.FindStringSubmatch(host)
		if parts == nil {
			return address{}, malformed
		}
		a.hosts, a.ports = append(a.hosts, cmp.Or(parts[1], parts[2], "localhost")), append(a.ports, cmp.Or(parts[3], d.port))
	}
	for name, value := range map[string]string{"user": o.User, "password": o.Password} {
		if value != "" {
			a.parameters[name] = value
		}
	}
	return a, nil
}

func (a address) first() string { return net.JoinHostPort(a.hosts[0], a.ports[0]) }

// parameters are those that have not been dealt with yet, by their names in lower case.
type parameters map[string]string

func newParameters(query url.Values, properties map[string]string) parameters {
	p := parameters{}
	for name, value := range properties {
		p[strings.ToLower(name)] = value
	}
	for name, values := range query {
		p[strings.ToLower(name)] = values[len(values)-1]
	}
	// Options of Spark's reader that change only its speed.
	p.drop("driver fetchsize batchsize numpartitions partitioncolumn lowerbound upperbound querytimeout isolationlevel " +
		"pushdownpredicate pushdownaggregate pushdownlimit pushdownoffset pushdowntablesample")
	return p
}

func (p parameters) take(name string) string {
	value := p[name]
	delete(p, name)
	return value
}

// flag takes a boolean, in either spelling that Connector/J has.
func (p parameters) flag(name string, otherwise bool) (bool, error) {
	switch strings.ToLower(p.take(name)) {
	case "":
		return otherwise, nil
	case "true", "yes":
		return true, nil
	case "false", "no":
		return false, nil
	}
	return false, errs.New(errs.Invalid, "the parameter %s must be true or false", name)
}

func (p parameters) drop(names string) {
	for name := range strings.FieldsSeq(names) {
		delete(p, name)
	}
}

var plainName = regexp.MustCompile(`^[a-z][\w.]*$`)

// refuseOthers fails if a parameter is left, because it may be one that decides security or results.
func (p parameters) refuseOthers() error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if p[name] != "" && plainName.MatchString(name) {
			return errs.New(errs.Unsupported, "the parameter %s is not supported: remove it if it does not matter", name)
		}
	}
	if len(p) > 0 {
		return errs.New(errs.Invalid, "a parameter is not of the form name=value: write & in a value as %%26")
	}
	return nil
}
