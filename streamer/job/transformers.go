package job

import (
	"context"
	"errors"
	"strings"

	"github.com/hudi-go/hudi/transform"
	"github.com/hudi-go/hudi/transform/sql"
)

const (
	transformerFlag = "--transformer-class"
	sqlKey          = streamerKey + "transformer.sql"
)

func (j *Job) describeTransformers(ctx context.Context) {
	s, st := j.settings, &j.Streamer
	if names := parsed(s, nil, parseMapping, kafkaKey+"column.mapping"); names != nil {
		st.Transformers = append(st.Transformers, transform.Rename(names))
	}
	s.within(false, func() { s.find(sqlKey, sqlKey+".file") })
	if s.has(sqlKey, sqlKey+".file") && !s.has(transformerFlag) {
		s.lack("%s is set, but would not run without %s SqlQueryBasedTransformer", sqlKey, transformerFlag)
	}
	for _, step := range s.fields(transformerFlag) {
		class, suffix := step, ""
		if id, rest, named := strings.Cut(step, ":"); named {
			class, suffix = rest, "."+id
		}
		transformer, err := j.transformer(ctx, class, j.properties(suffix))
		if err != nil {
			s.find(transformerFlag).refuse("%s: %v", simpleName(class), err)
		}
		st.Transformers = append(st.Transformers, transformer)
	}
}

func (j *Job) transformer(ctx context.Context, class string, get Properties) (_ transform.Transformer, err error) {
	if own := j.env.Transformers[class]; own != nil {
		return own(ctx, get)
	}
	switch simpleName(class) {
	case "FlatteningTransformer":
		return transform.Flatten(), nil
	case "AWSDmsTransformer":
		return transform.Add("Op", ""), nil
	case "SqlQueryBasedTransformer", "SqlFileBasedTransformer", "SQLTransformer":
	default:
		return nil, errors.New("it names Java code: use SQL, or register a Go transformer under this name")
	}
	query, key := "", sqlKey
	if simpleName(class) != "SqlFileBasedTransformer" {
		query = get(key)
	} else if key += ".file"; get(key) != "" {
		query, err = j.readText(ctx, get(key))
	}
	if err == nil && query == "" {
		err = errors.New(key + " must be set")
	}
	if err != nil {
		return nil, err
	}
	return sql.New(query, sql.Options{})
}

func parseMapping(text string) (map[string]string, error) {
	names := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		from, to, found := strings.Cut(pair, ":")
		if !found {
			return nil, errors.New("give from:to,from:to")
		}
		names[strings.TrimSpace(from)] = strings.TrimSpace(to)
	}
	return names, nil
}
