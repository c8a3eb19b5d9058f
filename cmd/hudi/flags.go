package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/filter"
)

// syntax is how a flag's values are written.
type syntax[T any] struct {
	name string // in help
	// parse is given the value so far, which a flag that can be repeated adds to.
	parse func(text string, before T) (T, error)
	// format returns "" for a value that is not set.
	format func(T) string
	// anyCase says that values which differ only in letter case are the same.
	anyCase bool
	// words are all the values, if they can be listed.
	words []string
}

func (s syntax[T]) same(a, b T) bool {
	x, y := s.format(a), s.format(b)
	return x == y || s.anyCase && strings.EqualFold(x, y)
}

// define adds a flag whose value goes to target.
func (s syntax[T]) define(cmd *cobra.Command, target *T, name, usage string) {
	flag := cmd.Flags().VarPF(flagValue[T]{s, target}, name, "", usage)
	if _, isSwitch := any(target).(*bool); isSwitch {
		flag.NoOptDefVal = "true"
	} else if s.name != "FILE" {
		completeWith(cmd, name, s.words)
	}
}

type flagValue[T any] struct {
	syntax[T]
	target *T
}

func (v flagValue[T]) Type() string   { return v.name }
func (v flagValue[T]) String() string { return v.format(*v.target) }

func (v flagValue[T]) Set(text string) (err error) {
	*v.target, err = v.parse(text, *v.target)
	return err
}

// scalar is the syntax of a value that replaces any before it.
func scalar[T comparable](name string, parse func(string) (T, error)) syntax[T] {
	return syntax[T]{
		name:  name,
		parse: func(text string, _ T) (T, error) { return parse(text) },
		format: func(value T) string {
			var unset T
			if value == unset {
				return ""
			}
			return fmt.Sprint(value)
		},
	}
}

func verbatim(name string) syntax[string] {
	return scalar(name, func(text string) (string, error) { return text, nil })
}

// choice is the syntax of a word that stands for a value.
func choice[T comparable](name string, values map[string]T) syntax[T] {
	words := slices.Sorted(maps.Keys(values))
	s := scalar(name, func(word string) (T, error) {
		value, known := values[strings.ToLower(word)]
		if !known {
			return value, fmt.Errorf("use one of %s", strings.Join(words, ", "))
		}
		return value, nil
	})
	asStored := s.format
	s.words = words
	s.format = func(value T) string {
		if i := slices.IndexFunc(words, func(word string) bool { return values[word] == value }); i >= 0 {
			return words[i]
		}
		return asStored(value)
	}
	return s
}

// oneOf is a choice among values that are their own words.
func oneOf[T ~string](name string, values ...T) syntax[T] {
	byWord := map[string]T{}
	for _, value := range values {
		byWord[strings.ToLower(string(value))] = value
	}
	return choice(name, byWord)
}

var (
	boolean  = scalar("bool", strconv.ParseBool)
	count    = scalar("N", parseCount)
	duration = scalar("DURATION", time.ParseDuration)
	size     = scalar("SIZE", parseSize)
	hours    = scalar("N", parseHours)

	// fieldList is names between commas. The flag can also be repeated.
	fieldList = syntax[[]string]{
		name: "FIELDS",
		parse: func(text string, before []string) ([]string, error) {
			return append(before, strings.Fields(strings.ReplaceAll(text, ",", " "))...), nil
		},
		format:  func(names []string) string { return strings.Join(names, ",") },
		anyCase: true,
	}

	// partitionList is paths between commas, with CSV's quotes for one that holds a comma.
	partitionList = syntax[[]string]{
		name: "PATHS",
		parse: func(text string, before []string) ([]string, error) {
			paths, err := csv.NewReader(strings.NewReader(text)).Read()
			if errors.Is(err, io.EOF) {
				err = errors.New("name at least one partition")
			}
			return append(before, paths...), err
		},
		format: fieldList.format,
	}

	// condition is a filter. If the flag is repeated, all must match.
	condition = syntax[filter.Expr]{
		name: "CONDITION",
		parse: func(text string, before filter.Expr) (filter.Expr, error) {
			parsed, err := filter.Parse(text)
			if before.Op != "" {
				parsed = filter.And(before, parsed)
			}
			return parsed, err
		},
		format: func(filter.Expr) string { return "" }, // it has no default to show
	}
)

// repeated is the syntax of a flag that is given once for each value, because a value may hold a comma.
func repeated(name string) syntax[[]string] {
	return syntax[[]string]{
		name:   name,
		parse:  func(text string, before []string) ([]string, error) { return append(before, text), nil },
		format: func(values []string) string { return strings.Join(values, " ") },
	}
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, errors.New("give a whole number that is not negative")
	}
	return n, nil
}

func parseHours(text string) (time.Duration, error) {
	if _, err := parseCount(text); err != nil {
		return 0, err
	}
	return time.ParseDuration(text + "h")
}

var sizeUnits = map[string]int64{"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}

func parseSize(text string) (int64, error) {
	suffix := strings.TrimLeft(text, "-0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
	unit, known := sizeUnits[strings.ToLower(strings.TrimSpace(suffix))]
	if err != nil || !known || n > math.MaxInt64/unit || n < math.MinInt64/unit {
		return 0, errors.New("give bytes, or a whole number of KB, MB, GB, KiB, MiB or GiB")
	}
	return n * unit, nil
}
