package catalog

import "strings"

var sameStore = map[string]string{"": "file", "s3a": "s3", "s3n": "s3", "abfss": "abfs", "wasbs": "wasb"}

// canonical gives one text for the spellings of a location. It is no URL: as in Hadoop, nothing is escaped.
func canonical(location string) string {
	scheme, path, found := strings.Cut(location, ":/")
	if !found || strings.Contains(scheme, "/") {
		scheme, path = "", strings.TrimPrefix(location, "/")
	}
	var authority string
	if rest, has := strings.CutPrefix(path, "/"); has {
		authority, path, _ = strings.Cut(rest, "/")
	}
	if scheme = strings.ToLower(scheme); scheme == "hdfs" {
		authority = strings.TrimSuffix(authority, ":8020")
	} else if same, has := sameStore[scheme]; has {
		scheme = same
	}
	return strings.TrimRight(scheme+"://"+strings.ToLower(authority)+"/"+path, "/") + "/"
}

func sameLocation(a, b string) bool { return canonical(a) == canonical(b) }

func isInside(location, root string) bool {
	return strings.HasPrefix(canonical(location), canonical(root))
}
