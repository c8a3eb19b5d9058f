// Package paths checks the keys and URLs that drivers are given.
package paths

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

// Check keeps a path from a damaged or hostile table inside that table.
func Check(key string) error {
	for segment := range strings.SplitSeq(key, "/") {
		if segment == ".." || segment == "." || segment == "" && key != "" {
			return errs.New(errs.Corrupt, "the path %q is not inside the table", key)
		}
	}
	return nil
}

// Parse returns a table URL's path, with no slash at either end, and its options, which must be known ones.
// Errors quote nothing from the URL, since it may hold credentials.
func Parse(u *url.URL, known ...string) (root string, options url.Values, err error) {
	root = strings.Trim(u.Path, "/")
	options, err = url.ParseQuery(u.RawQuery)
	_, hasPassword := u.User.Password()
	switch {
	case hasPassword:
		return "", nil, errs.New(errs.Invalid, "the table's %s URL holds credentials: put them in the environment", u.Scheme)
	case u.Fragment != "":
		return "", nil, errs.New(errs.Invalid, "the table's %s URL has a fragment: write # in a name as %%23", u.Scheme)
	case err != nil, u.Opaque != "", Check(root) != nil:
		return "", nil, errs.New(errs.Invalid, "the table's %s URL is malformed", u.Scheme)
	}
	if len(options) > 0 && len(known) == 0 {
		return "", nil, errs.New(errs.Invalid, "the table's %s URL can have no options: write ? in a name as %%3F", u.Scheme)
	}
	for name := range options {
		if !slices.Contains(known, name) {
			return "", nil, errs.New(errs.Invalid, "the table's %s URL has an option that is not one of %v: write ? in a name as %%3F", u.Scheme, known)
		}
	}
	return root, options, nil
}

// Flag returns an option that is true or false.
func Flag(options url.Values, name string, fallback bool) (bool, error) {
	if !options.Has(name) {
		return fallback, nil
	}
	value, err := strconv.ParseBool(options.Get(name))
	if err != nil {
		return false, errs.New(errs.Invalid, "the option %s is true or false", name)
	}
	return value, nil
}

// Bucket returns the bucket that is a URL's host.
func Bucket(u *url.URL) (string, error) {
	if u.Host == "" || u.User != nil || strings.Contains(u.Host, ":") {
		return "", errs.New(errs.Invalid, "the table's URL must have the form %s://bucket/path", u.Scheme)
	}
	return u.Host, nil
}

// CheckEndpoint refuses a server's address that is not a plain HTTP URL. It may be empty.
func CheckEndpoint(endpoint string) error {
	u, err := url.Parse(endpoint)
	if endpoint != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "") {
		return errs.New(errs.Invalid, "the endpoint must have the form http[s]://host[:port][/path]")
	}
	return nil
}

// URI names a root as Hadoop does, with nothing escaped.
func URI(scheme, authority, root string) string { return scheme + "://" + authority + "/" + root }
