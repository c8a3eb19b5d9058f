package job

import (
	"context"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

func (j *Job) resolve(pathOrURL string) string {
	if j.env.DefaultFS != "" && strings.HasPrefix(pathOrURL, "/") {
		return strings.TrimSuffix(j.env.DefaultFS, "/") + pathOrURL
	}
	return pathOrURL
}

// locate opens a folder for the length of the run.
func (j *Job) locate(ctx context.Context, what, pathOrURL string) (storage.Location, error) {
	loc, err := storage.Open(ctx, j.resolve(pathOrURL), j.env.Openers...)
	if err != nil {
		return loc, fmt.Errorf("the %s: %w", what, err)
	}
	j.closers = append(j.closers, loc)
	j.env.Logger.InfoContext(ctx, "located", "what", what, "at", loc)
	return loc, nil
}

func isURL(pathOrURL string) bool { return strings.Index(pathOrURL, ":/") > 1 }

// splitFile returns a file's folder with any options of its URL, and its name.
func splitFile(file string) (folder, options, name string) {
	if !isURL(file) {
		return filepath.ToSlash(filepath.Dir(file)) + "/", "", filepath.Base(file)
	}
	if at := strings.Index(file, "?"); at >= 0 {
		file, options = file[:at], file[at:]
	}
	folder, name = path.Split(file)
	return folder, options, name
}

func (j *Job) readText(ctx context.Context, file string) (string, error) {
	folder, options, name := splitFile(j.resolve(file))
	loc, err := storage.Open(ctx, folder+options, j.env.Openers...)
	if err != nil {
		return "", err
	}
	defer loc.Close() //nolint:errcheck // nothing was written
	content, err := loc.Read(ctx, name)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", loc.Absolute(name), err)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	return text, err
}

func (j *Job) readProperties(ctx context.Context, file string, depth int) error {
	const deepest = 16
	if depth > deepest {
		return errs.New(errs.Invalid, "properties files include each other more than %d deep: look for a circle", deepest)
	}
	text, err := j.readText(ctx, file)
	if err != nil {
		return err
	}
	for key, value := range propertiesIn(text) {
		if key != "include" {
			j.settings.put(key, value)
			continue
		}
		if folder, options, _ := splitFile(file); !isURL(value) && !strings.HasPrefix(value, "/") {
			value = folder + value + options
		}
		if err := j.readProperties(ctx, value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// propertiesIn reads text as HoodieStreamer does, to which a backslash is no escape. It also
// takes a backslash that continues a line, "key: value", and the quotes of Flink's SQL.
func propertiesIn(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		var joined strings.Builder
		for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n") + "\n#") {
			line = strings.TrimSpace(line)
			if line == "" || joined.Len() == 0 && (line[0] == '#' || line[0] == '!') {
				continue
			}
			line, continues := strings.CutSuffix(line, `\`)
			if joined.WriteString(line); !continues {
				if !yield(splitProperty(joined.String())) {
					return
				}
				joined.Reset()
			}
		}
	}
}

func splitProperty(line string) (key, value string) {
	end := strings.IndexAny(line, "=: \t")
	if end < 0 {
		return line, ""
	}
	key, value = line[:end], strings.TrimSpace(line[end:])
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = strings.TrimSpace(value[1:])
	}
	if strings.HasPrefix(key, "'") {
		unquoted := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSuffix(value, ","), "'"), "'")
		return strings.Trim(key, "'"), strings.ReplaceAll(unquoted, "''", "'")
	}
	return key, value
}
