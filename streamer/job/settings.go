package job

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
)

// Status is what becomes of a setting.
type Status string

// The statuses.
const (
	Honoured Status = "honoured"
	// NotNeeded is for a setting that changes no result here.
	NotNeeded Status = "not needed"
	// Unknown is for a key that is ignored, since it is unlike any that could change the result.
	Unknown Status = "unknown"
	// Refused keeps the job from running.
	Refused Status = "refused"
)

// Setting is a flag or a property, as it was given.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Status Status `json:"status"`
	Note   string `json:"note,omitempty"`
}

// The prefixes of HoodieStreamer's own properties, and of its writer's.
const (
	streamerKey = "hoodie.streamer."
	formerKey   = "hoodie.deltastreamer."
	writeKey    = "hoodie.datasource.write."
)

// settings records what is made of each setting as it is asked for.
type settings struct {
	given   map[string]*Setting // by the newest spelling
	order   []*Setting
	asked   map[string]bool
	missing []error
	// idle is set while the settings of a part that the job does not use are asked for.
	idle bool
}

func newSettings() *settings {
	return &settings{given: map[string]*Setting{}, asked: map[string]bool{}}
}

func canonical(key string) string {
	if rest, former := strings.CutPrefix(key, formerKey); former {
		return streamerKey + rest
	}
	return key
}

// put lets the later of two settings win, unless that has the former spelling and the earlier the new.
func (s *settings) put(key, value string) {
	if earlier := s.given[canonical(key)]; earlier != nil && earlier.Key != key && key != canonical(key) {
		s.order = append(s.order, &Setting{key, value, NotNeeded, "overridden by " + earlier.Key})
	} else {
		s.override(key, value)
	}
}

func (s *settings) override(key, value string) {
	if earlier := s.given[canonical(key)]; earlier != nil {
		earlier.Status, earlier.Note = NotNeeded, "overridden"
	}
	setting := &Setting{Key: key, Value: value}
	s.given[canonical(key)], s.order = setting, append(s.order, setting)
}

// find returns the first of some keys of one meaning that is given, or nil.
func (s *settings) find(keys ...string) (first *Setting) {
	for _, key := range keys {
		s.asked[key] = true
		switch setting := s.given[key]; {
		case setting == nil:
		case s.idle:
			setting.mark(NotNeeded, "this job does not use it")
		case first != nil:
			setting.mark(NotNeeded, "overridden by "+first.Key)
		default:
			first = setting
			first.mark(Honoured, "")
		}
	}
	return first
}

var rank = map[Status]int{NotNeeded: 1, Honoured: 2, Refused: 3}

func (s *Setting) mark(status Status, note string) {
	if rank[status] > rank[s.Status] {
		s.Status, s.Note = status, note
	}
}

func (s *Setting) refuse(format string, args ...any) { s.mark(Refused, fmt.Sprintf(format, args...)) }

// within asks for the settings of one part, which count only if the job uses it.
func (s *settings) within(used bool, ask func()) {
	before := s.idle
	s.idle = before || !used
	ask()
	s.idle = before
}

func (s *settings) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return s.given[key] != nil })
}

func (s *settings) text(keys ...string) string {
	return strings.TrimSpace(cmp.Or(s.find(keys...), &Setting{}).Value)
}

func (s *settings) required(keys ...string) string {
	value := s.text(keys...)
	if value == "" {
		s.lack("%s must be set", keys[0])
	}
	return value
}

func (s *settings) lack(format string, args ...any) {
	if !s.idle {
		s.missing = append(s.missing, fmt.Errorf(format, args...))
	}
}

func (s *settings) fields(keys ...string) []string {
	return strings.FieldsFunc(s.text(keys...), func(r rune) bool { return r == ',' || r == ' ' })
}

// parsed returns the fallback if none of the keys is given, or if parse refuses the value.
func parsed[T any](s *settings, fallback T, parse func(string) (T, error), keys ...string) T {
	setting := s.find(keys...)
	if setting == nil {
		return fallback
	}
	value, err := parse(strings.TrimSpace(setting.Value))
	if err != nil {
		setting.refuse("%v", err)
		return fallback
	}
	return value
}

// choice takes a word in any letter case, or a class with or without its package.
func choice[T any](s *settings, fallback T, values map[string]T, keys ...string) T {
	return parsed(s, fallback, func(word string) (T, error) {
		for known, value := range values {
			if strings.EqualFold(known, simpleName(word)) {
				return value, nil
			}
		}
		return fallback, fmt.Errorf("use one of %s", strings.Join(slices.Sorted(maps.Keys(values)), ", "))
	}, keys...)
}

func simpleName(class string) string { return class[strings.LastIndexAny(class, ".$")+1:] }

func (s *settings) isOn(fallback bool, keys ...string) bool {
	return choice(s, fallback, map[string]bool{"true": true, "false": false}, keys...)
}

func (s *settings) number(fallback int64, keys ...string) int64 {
	return parsed(s, fallback, func(text string) (int64, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 0 {
			return 0, errors.New("give a whole number that is not negative")
		}
		return n, nil
	}, keys...)
}

func (s *settings) count(fallback int, keys ...string) int {
	return int(min(s.number(int64(fallback), keys...), 1<<31-1))
}

func (s *settings) seconds(fallback int, keys ...string) time.Duration {
	return time.Duration(s.count(fallback, keys...)) * time.Second
}

// under returns, without asking for them, the keys that have a prefix.
func (s *settings) under(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.given)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

var (
	secretKey   = regexp.MustCompile(`(?i)passw|secret|jaas|token|credential|user\.info|(keystore|access|account|api|private).?key`)
	plainValue  = regexp.MustCompile(`(?i)^(true|false|\d{1,9}[a-z]{0,3})$`)
	secretInURL = regexp.MustCompile(`(?i)(://[^/:@\s]*:)[^\s]*(@)|([?&;](?:\w*password|pwd|sig|\w*secret\w*|\w*token\w*)=)[^&;\s]*`)
)

func (s *settings) list() []Setting {
	all := make([]Setting, len(s.order))
	for i, setting := range s.order {
		// The value of a key that is not understood may be anything.
		understood := s.asked[canonical(setting.Key)] || setting.Status == NotNeeded && plainValue.MatchString(setting.Value)
		if all[i] = *setting; secretKey.MatchString(setting.Key) || !understood {
			all[i].Value = "***"
		}
		all[i].Value = secretInURL.ReplaceAllString(all[i].Value, "$1$3***$2")
	}
	return all
}

func (s *settings) err() error {
	faults := slices.Clone(s.missing)
	for _, setting := range s.list() {
		if setting.Status == Refused {
			faults = append(faults, fmt.Errorf("%s=%s: %s", setting.Key, setting.Value, setting.Note))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return errs.New(errs.Invalid, "%w", errors.Join(faults...))
}
