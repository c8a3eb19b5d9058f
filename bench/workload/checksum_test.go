package workload

import (
	"testing"
	"time"
)

func sumOfEvents(t *testing.T, events ...Event) Checksum {
	t.Helper()
	data, err := NewDataset("events", 1)
	if err != nil {
		t.Fatal(err)
	}
	sum, err := data.SumRows(func(visit func(any)) error {
		for _, event := range events {
			visit(event)
		}
		return nil
	}, data.Whole().Columns)
	if err != nil {
		t.Fatal(err)
	}
	return sum
}

func TestChecksumSeesEveryValueButNotOrder(t *testing.T) {
	first := Event{
		ID: "a", Kind: "k", Account: new(int64(0)), Amount: new("1.50"), Occurred: time.Unix(1, 0),
		Tags: []string{"x", "y"}, Device: &Device{},
	}
	second := Event{ID: "b", Kind: "l", Occurred: time.Unix(2, 0), Tags: []string{}}
	want := sumOfEvents(t, first, second)
	if got := sumOfEvents(t, second, first); got != want {
		t.Errorf("in another order: got %v, want %v", got, want)
	}
	for name, change := range map[string]func(a, b *Event){
		"a number":                   func(a, _ *Event) { a.Severity++ },
		"the last column":            func(a, _ *Event) { a.TS++ },
		"a decimal":                  func(a, _ *Event) { a.Amount = new("1.51") },
		"a microsecond":              func(a, _ *Event) { a.Occurred = a.Occurred.Add(time.Microsecond) },
		"null for 0":                 func(a, _ *Event) { a.Account = nil },
		"null for an empty list":     func(_, b *Event) { b.Tags = nil },
		"null for a struct of zeros": func(a, _ *Event) { a.Device = nil },
		"a nested field":             func(a, _ *Event) { a.Device = &Device{Build: 1} },
		"the order of a list":        func(a, _ *Event) { a.Tags = []string{"y", "x"} },
		"values that swap columns":   func(a, _ *Event) { a.ID, a.Kind = a.Kind, a.ID },
		"values that swap rows":      func(a, b *Event) { a.Kind, b.Kind = b.Kind, a.Kind },
	} {
		a, b := first, second
		if change(&a, &b); sumOfEvents(t, a, b) == want {
			t.Errorf("the checksum misses %s", name)
		}
	}
}
