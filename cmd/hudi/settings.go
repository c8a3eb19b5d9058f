package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/table"
)

// setting is a flag that stands for one field of a table's settings.
type setting interface {
	flagName() string
	// define adds the flag, whose value goes to its field of given.
	define(cmd *cobra.Command, given *table.Config)
	agrees(c, given *table.Config) bool
	// makeRoom changes the other fields of c that would contradict a new value.
	makeRoom(c *table.Config)
	assign(c, given *table.Config)
	format(c *table.Config) string
}

type field[T any] struct {
	flag, usage string
	syntax      syntax[T]
	in          func(*table.Config) *T
	adjust      func(*table.Config)
}

func fieldFlag[T any](name string, s syntax[T], in func(*table.Config) *T, usage string) field[T] {
	return field[T]{flag: name, usage: usage, syntax: s, in: in, adjust: func(*table.Config) {}}
}

// after returns the flag with a change that each new value needs first.
func (f field[T]) after(adjust func(*table.Config)) field[T] {
	f.adjust = adjust
	return f
}

func (f field[T]) define(cmd *cobra.Command, given *table.Config) {
	f.syntax.define(cmd, f.in(given), f.flag, f.usage)
}

func (f field[T]) flagName() string                   { return f.flag }
func (f field[T]) agrees(c, given *table.Config) bool { return f.syntax.same(*f.in(c), *f.in(given)) }
func (f field[T]) makeRoom(c *table.Config)           { f.adjust(c) }
func (f field[T]) assign(c, given *table.Config)      { *f.in(c) = *f.in(given) }
func (f field[T]) format(c *table.Config) string      { return f.syntax.format(*f.in(c)) }

// settings is some such flags of one command.
type settings struct {
	cmd   *cobra.Command
	flags []setting
	given table.Config
}

func defineSettings(cmd *cobra.Command, groups ...[]setting) *settings {
	s := &settings{cmd: cmd}
	for _, group := range groups {
		for _, flag := range group {
			flag.define(cmd, &s.given)
			s.flags = append(s.flags, flag)
		}
	}
	return s
}

// presume takes the flags that were not given to have been, with whatever values c sets.
func (s *settings) presume(c table.Config) {
	for _, flag := range s.flags {
		if defined := s.cmd.Flag(flag.flagName()); !defined.Changed && !flag.agrees(&c, &table.Config{}) {
			flag.assign(&s.given, &c)
			defined.Changed = true
		}
	}
}

// differing returns the flags that were given, and with another value than c has.
func (s *settings) differing(c table.Config) (flags []setting) {
	for _, flag := range s.flags {
		if s.cmd.Flags().Changed(flag.flagName()) && !flag.agrees(&c, &s.given) {
			flags = append(flags, flag)
		}
	}
	return flags
}

func (s *settings) apply(c *table.Config) {
	for _, flag := range s.differing(*c) {
		flag.makeRoom(c)
	}
	// Making room may have undone a value that another flag asks for.
	for _, flag := range s.differing(*c) {
		flag.assign(c, &s.given)
	}
}

// save changes the table's settings, if the flags call for it.
func (s *settings) save(ctx context.Context, t *table.Table) error {
	if len(s.differing(t.Config())) == 0 {
		return nil
	}
	return t.Configure(ctx, s.apply)
}

// require fails, with the given advice, unless the table's settings agree with the flags.
func (s *settings) require(t *table.Table, advice string) error {
	stored := t.Config()
	differing := s.differing(stored)
	if len(differing) == 0 {
		return nil
	}
	flag := differing[0]
	return fmt.Errorf("--%s is %s, but on the table it is %s: %s",
		flag.flagName(), cmp.Or(flag.format(&s.given), "not set"), cmp.Or(flag.format(&stored), "not set"), advice)
}
